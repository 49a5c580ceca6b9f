"""The page's form: a field for each declared option.

Each matrix gets a new form whose fields have new ids, so nothing that was set for
the last one can carry over.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from shiny import Inputs, reactive, ui

from .._utils.errors import Parameter, ParameterError
from ._options import OPTIONS, Group, Option, Options, Reading, from_values, number

FILE_OPTIONS = [option for option in OPTIONS if option.n_files]
_NUMERIC = (int, float, number)


class Form:
    """The options for one matrix: the file of this `name`, or the example if None."""

    def __init__(
        self,
        input: Inputs,
        serial: int,
        folder: Path,
        name: str | None,
        sheets: dict[str, list[str]],
    ) -> None:
        self.input, self.serial, self.folder, self.name = input, serial, folder, name
        #: The sheets of each file in the folder; most have none.
        self.sheets = sheets
        self.title = ", ".join(sheets) or "The example: SRBCT"
        self.attached = {
            option.name: reactive.value[list[str]]([]) for option in FILE_OPTIONS
        }
        # The example is there to reproduce the paper.
        self._presets = {} if name else {"paper": True}

    def id(self, name: str) -> str:
        """Return the id of a field of this form."""
        return f"{name}_{self.serial}"

    def reading(self) -> Reading:
        """Return the options that the preview depends on."""
        return from_values(self._values(Group.READING, Group.SAMPLES))[0]

    def choices(self) -> tuple[Reading, Options]:
        """Return all the options."""
        return from_values(self._values(*Group))

    def _values(self, *groups: Group) -> dict[str, Any]:
        chosen = {o.name: self._value(o) for o in OPTIONS if o.group in groups}
        return {name: value for name, value in chosen.items() if value is not None}

    def _value(self, option: Option) -> Any:
        """Return what a field holds, or None if it is blank."""
        if option.n_files:
            names = self.attached[option.name]()
            return (names if option.n_files > 1 else names[0]) if names else None
        field = self.input[self.id(option.name)]
        value: Any = field() if field.is_set() else self._presets.get(option.name)
        if value is None or option.is_switch:
            return value
        if option.repeatable:
            return list(value) or None
        text = str(value) if option.name in self.sheet_lists() else str(value).strip()
        try:
            return option.parse(text) if text else None
        except ValueError:
            raise ParameterError(
                Parameter(option.name), f" takes whole numbers; got {text}."
            ) from None

    def sheet_lists(self) -> dict[str, list[str]]:
        """Return the sheets on offer, by the option that picks one."""
        own = self.sheets.get(self.name or "", [])
        labels = self.attached["labels"]()
        return {"sheet": own, "label_sheet": self.sheets[labels[0]] if labels else own}

    def layout(self) -> Any:
        """Return the fields, as they start."""
        unused = {"sheet"} if not self.sheet_lists()["sheet"] else set()
        options = [
            option
            for option in OPTIONS
            if option.name not in unused
            and (self.name or option.group is not Group.READING)
        ]
        panels = [
            ui.accordion_panel(group.value, *map(self._field, folded))
            for group in Group
            if (folded := [o for o in options if o.group is group and not o.prominent])
        ]
        prominent = [self._field(option) for option in options if option.prominent]
        return ui.TagList(*prominent, ui.accordion(*panels, open=False))

    def _field(self, option: Option) -> Any:
        sentence = f"{option.help[0].upper()}{option.help[1:]}."
        return ui.div(self._control(option), hint(sentence), class_="field")

    def _control(self, option: Option) -> Any:
        id, label = self.id(option.name), option.label
        if option.n_files:
            picker = file_picker(id, label, multiple=option.n_files > 1)
            return ui.TagList(picker, ui.output_ui(f"{option.name}_attached"))
        if option.is_switch:
            return ui.input_checkbox(id, label, self._presets.get(option.name, False))
        if option.repeatable:
            # Any text is one entry, commas and all.
            typed: Any = {"create": True, "createOnBlur": True, "delimiter": "\n"}
            return ui.input_selectize(
                id, label, [], multiple=True, remove_button=True, options=typed
            )
        if option.name in (sheets := self.sheet_lists()):
            return ui.input_select(id, label, with_blank(sheets[option.name]))
        if option.choices:
            return ui.input_select(id, label, with_blank(option.choices))
        if option.parse in _NUMERIC:
            return ui.input_numeric(id, label, option.default, step="any")  # type: ignore[arg-type]
        return ui.input_text(id, label, update_on="blur")


def with_blank(choices: Mapping[str, str] | Sequence[str]) -> dict[str, str]:
    """Return the entries of a list, after the one that leaves the choice open."""
    if not isinstance(choices, Mapping):
        choices = {choice: choice for choice in choices}
    return {"": "not set", **choices}


def file_picker(id: str, label: str | None, *, multiple: bool) -> Any:
    """Return a button that uploads. What is in use is named by the server alone."""
    return ui.input_file(id, label, multiple=multiple, button_label="Choose a file…")


def hint(text: str) -> Any:
    """Return a line of explanation."""
    return ui.div(text, class_="text-muted small")
