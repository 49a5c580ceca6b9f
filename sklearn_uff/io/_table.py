"""The table reader. It follows the user, then the format, and works out the rest."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from .._utils.errors import Parameter, ParameterError
from .._utils.typing import BoolArray, FloatArray
from . import _checks, _rows
from ._cells import read_cells, read_values
from ._columns import Cells, find_names, find_values, locate
from ._header import Header, check_is_header, second_header_error, take_text_rows
from ._model import Axis, Matrix, Options, Remark
from ._names import (
    Names,
    as_annotation,
    as_names,
    as_text,
    by_name,
    listed,
    make_unique,
)
from ._sources import Source
from ._titles import CLASSES, annotation_columns, announces_names, simplified

#: A warning names this many rows or columns, which is all of them in any usual table.
_NAMED = 50
#: Titles of annotations that are everyday names of samples as well.
_ALSO_SAMPLES = ("start", "end", "stop", "gc", "rt")


@dataclass(frozen=True)
class Layout:
    """What a format fixes about its columns. A plain table fixes nothing."""

    #: The columns that name the rows, joined if there are several.
    names: Sequence[int] | None = None
    values: Sequence[int] | None = None
    #: Columns that are not values, for a format that does not fix the `values`.
    annotations: Collection[int] = ()


def read_table(
    source: Source, header: Header, options: Options, layout: Layout
) -> Matrix:
    """Read the table below `header`, with its columns as the samples."""
    return _TableReader(source, header, options, layout).read()


class _TableReader:
    """The steps of `read_table`, and what they share."""

    cells: Cells
    #: The names of the rows that are left in `cells`.
    names: Names

    def __init__(
        self, source: Source, header: Header, options: Options, layout: Layout
    ) -> None:
        self.source, self.header = source, header
        self.options, self.layout = options, layout
        self.titles = header.titles
        self.remarks: list[Remark] = []
        #: Whether rows and columns may be set aside for what they look like.
        self.is_plain = layout.values is None
        self.excluded = {*layout.annotations}.union(
            *(
                locate(self.titles, column, "annotation_columns")
                for column in options.annotation_columns
            )
        )
        self.suspected: set[int] = set()
        if self.is_plain:
            self.suspected = annotation_columns(self.titles, options.features)

    def read(self) -> Matrix:
        header, options = self.header, self.options
        naming, picked = self._stated_names(), self._picked_columns()
        if self.is_plain:
            is_guessed = options.header_rows is None and self.layout.names is None
            if is_guessed and not self.source.starts_with_header:
                check_is_header(header)
            take_text_rows(header, options)
        text = {*(naming or ()), *self.suspected, *self.excluded}
        self.cells = read_cells(self.source, header, options, text, self.layout.values)
        if naming is None:
            at = find_names(self.cells, picked, self.suspected | self.excluded)
            naming = [] if at is None else [at]
        self.names = self._row_names(naming)
        n_rows, n_text_rows = len(self.names), len(header.annotations)

        self._set_rows_aside(naming)
        values = self._value_columns(naming, picked)
        samples = as_names(self.titles[at] for at in values)
        if self.is_plain:
            if options.names_column is None and self.layout.names is None:
                _checks.check_is_wide(self.cells, next(iter(naming), None), values)
            self._check_text_rows(naming, values, samples, n_text_rows)
        data = read_values(self.cells, values, self.names)
        if self.is_plain and options.features == "rows":
            data = self._set_classes_aside(samples, data)
        if options.features == "rows":
            self._check_samples(samples, data)

        others = sorted(set(self.cells.columns) - {*values, *naming[:1]})
        self._name_numeric_annotations(others, naming, picked)
        keys = make_unique(as_names(self.titles[at] for at in others))
        texts = (as_annotation(self.cells.columns[at]) for at in others)
        corner = naming[0] if naming else 0
        padded = (row + [""] * len(self.titles) for row in header.annotations)
        described = by_name(
            [row[corner], *(row[at] for at in values)] for row in padded
        )
        return Matrix(
            data,
            Axis(samples, described),
            Axis(self.names, dict(zip(keys, texts, strict=True))),
            n_rows_set_aside=n_rows - len(self.names),
            remarks=self.remarks,
        )

    def _stated_names(self) -> Sequence[int] | None:
        column = self.options.names_column
        if column is None:
            return self.layout.names
        return [] if column == "0" else locate(self.titles, column, "names_column")[:1]

    def _picked_columns(self) -> list[int] | None:
        pattern = self.options.columns
        if pattern is None:
            return None
        picked = [at for at, title in enumerate(self.titles) if pattern.search(title)]
        if not picked:
            raise ParameterError(
                Parameter("columns"),
                f" ({pattern.pattern!r}) matches none of {listed(self.titles, 8)}.",
            )
        return picked

    def _row_names(self, naming: Sequence[int]) -> Names:
        columns = self.cells.columns
        if not naming:
            return as_names(range(1, len(next(iter(columns.values()))) + 1))
        parts = [as_names(columns[at]) for at in naming]
        if len(parts) == 1:
            return parts[0]
        return as_names("_".join(filter(None, row)) for row in zip(*parts, strict=True))

    def _drop(self, rows: BoolArray, *, as_annotations: bool = False) -> None:
        if not rows.any():
            return
        if as_annotations:
            columns = self.cells.columns
            self.header.annotations += [
                [
                    as_text(columns[at][row]) if at in columns else ""
                    for at in range(len(self.titles))
                ]
                for row in np.flatnonzero(rows)
            ]
        self.names = self.names[~rows]
        self.cells.keep_rows(~rows)

    def _set_rows_aside(self, naming: Sequence[int]) -> None:
        stated = self.options.annotation_rows
        if stated:
            above = {as_text(cell) for row in self.header.annotations for cell in row}
            if absent := sorted(set(stated) - set(self.names) - above):
                raise ParameterError(
                    Parameter("annotation_rows"),
                    f" names {listed(absent)}, but the rows are {listed(self.names)}.",
                )
            self._drop(_rows.among(self.names, frozenset(stated)), as_annotations=True)
        if not self.names.size:
            return
        repeats = _rows.header_rows(self.names, self.cells, naming)
        unwanted = _rows.counter_rows(self.names)
        summaries = _rows.summary_rows(self.names, self.cells, naming) & ~repeats
        if repeats.any():
            self._remark("The rows ", repeats, " repeat the header, and are left out.")
        if stated is None:
            unwanted |= summaries
        elif stated and (kept := summaries & ~unwanted).any():
            self._remark(
                "The rows ",
                kept,
                " look like summaries, but are read as data: they are not among the ",
                Parameter("annotation_rows"),
                ".",
            )
        if unwanted.any():
            self._remark(
                "The rows ",
                unwanted,
                " are summaries or notes, not measurements, and are left out.",
                *(() if _rows.counter_rows(self.names[unwanted]).all() else _KEEP_ROWS),
            )
        self._drop(repeats | unwanted)

    def _remark(self, start: str, rows: BoolArray, *rest: str | Parameter) -> None:
        self.remarks.append((start, listed(self.names[rows], _NAMED), *rest))

    def _value_columns(
        self, naming: Sequence[int], picked: list[int] | None
    ) -> list[int]:
        cells, fixed = self.cells, self.layout.values
        first = next(iter(cells.columns))
        # Beside the names, a first column of row numbers is no sample.
        is_spare = not self.titles[first] or (
            announces_names(self.titles[first]) and cells.counts_rows(first)
        )
        if is_spare and naming and first < naming[0] and not picked:
            self.excluded.add(first)
        ruled_out = {*naming, *self.excluded}
        stated = picked or fixed or list(cells.columns)
        values = [at for at in stated if at in cells.columns and at not in ruled_out]
        if picked:
            values = [at for at in values if not cells.holds_text(at)]
        elif fixed is None:
            doubted = [at for at in values if at in self.suspected]
            values = find_values(
                cells, [at for at in values if at not in self.suspected]
            )
            values = sorted(values + self._samples_after_all(doubted, values))
        if not values or not self.names.size:
            raise ValueError(
                f"found no numbers below the header {listed(self.titles)}."
            )
        return values

    def _samples_after_all(self, doubted: list[int], values: list[int]) -> list[int]:
        """Return the columns, such as "Start", whose values belie their titles."""
        doubted = [at for at in doubted if self.titles[at].lower() in _ALSO_SAMPLES]
        if not (doubted and values):
            return []
        samples = np.array([self.cells.numbers(at) for at in values[:_NAMED]])

        def is_sample(at: int) -> bool:
            column = self.cells.numbers(at)
            is_position = self.titles[at].lower() in _ALSO_SAMPLES[:3]
            has_fractions = bool((column % 1 > 0).any())
            return (is_position and has_fractions) or _checks.follows_samples(
                column, samples
            )

        return list(filter(is_sample, doubted))

    def _check_text_rows(
        self, naming: Sequence[int], values: list[int], samples: Names, count: int
    ) -> None:
        """Refuse a second header; name the rows of text that are not classes."""
        stated, names = self.options.annotation_rows or (), []
        for place, row in enumerate(self.header.annotations[:count]):
            row = [as_text(cell) for cell in row] + [""] * len(self.titles)
            name, cells = row[naming[0] if naming else 0], [row[at] for at in values]
            if name in stated or CLASSES.fullmatch(simplified(name)):
                continue
            is_header = _rows.continues_header(samples, name, cells) or (
                announces_names(name)
                and not announces_names(self.titles[0])
                and len(set(cells)) == len(cells)
            )
            if is_header and place == 0 and self.options.header_rows is None:
                raise second_header_error(self.header)
            names.append(name)
        if names:
            self.remarks.append(
                (f"The rows {listed(names, _NAMED)} hold text, and are annotations.",)
            )

    def _set_classes_aside(self, samples: Names, data: FloatArray) -> FloatArray:
        if self.options.annotation_rows is not None:
            return data
        if (
            self.options.header_rows is None
            and not self.header.annotations
            and _rows.continues_header(samples, self.names[0], data[:, 0].tolist())
        ):
            raise second_header_error(self.header)
        classes = _rows.class_rows(self.names, data)
        if not classes.any():
            return data
        self._remark(
            "The rows ",
            classes,
            " seem to describe the samples, and are read as annotations.",
            *_KEEP_ROWS,
        )
        self._drop(classes, as_annotations=True)
        return data[:, ~classes]

    def _check_samples(self, samples: Names, data: FloatArray) -> None:
        doubts = {"are empty": _checks.empty_samples(data)}
        if self.is_plain and self.options.columns is None:
            doubts["are unlike the others in their values"] = _checks.unlike_samples(
                data
            )
        for doubt, mask in doubts.items():
            if mask.any():
                self.remarks.append(
                    (
                        f"The columns {listed(samples[mask], _NAMED)} are read as "
                        f"samples, but {doubt}. If they are not samples, list them in ",
                        Parameter("annotation_columns"),
                        ".",
                    )
                )

    def _name_numeric_annotations(
        self, others: list[int], naming: Sequence[int], picked: list[int] | None
    ) -> None:
        """Warn of the numbers that neither the user nor the format has set aside."""
        if picked is None and not self.is_plain:
            return
        unasked = set(others if picked is None else picked) & set(others)
        titles = [
            self.titles[at]
            for at in sorted(unasked - self.excluded - set(naming))
            if self.titles[at] and self.cells.holds_numbers(at)
        ]
        if titles:
            self.remarks.append(
                (
                    f"The columns {listed(titles, _NAMED)} are read as annotations, "
                    "though they hold numbers. If any is data, pick the values with ",
                    Parameter("columns"),
                    "; to confirm it, list them in ",
                    Parameter("annotation_columns"),
                    ".",
                )
            )


_KEEP_ROWS = (" To keep them as data, set ", Parameter("annotation_rows", "none"), ".")
