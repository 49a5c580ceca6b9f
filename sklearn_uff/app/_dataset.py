"""A matrix with its names and labels, and the start of the script that reads them."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.errors import Parameter, ParameterError
from .._utils.typing import MatrixLike, Table
from ..datasets import load_srbct
from ..io import read_labels, read_matrix
from ._messages import collecting_warnings, counted, parameters_set_by
from ._options import OPTIONS, Group, Reading
from ._script import Expression, Script

#: The option that sets each parameter of ``read_labels``.
_LABEL_OPTIONS = {
    "sheet": "label_sheet",
    "header_rows": "label_header_rows",
    "separator": "label_separator",
    "encoding": "label_encoding",
}


@dataclass
class Dataset:
    """What an analysis starts from. Samples that the user left out are gone."""

    name: str
    data: MatrixLike
    feature_names: NDArray[Any]
    sample_names: NDArray[Any]
    original_names: NDArray[Any]
    descriptions: NDArray[Any]
    #: For each feature, "decoy", "contaminant" or the like, or "".
    flags: NDArray[Any]
    #: It has set ``matrix``, ``X`` and, if there are any, ``labels`` and ``batches``.
    script: Script
    #: Sentences on what was read, and where the labels and batches came from.
    origin: list[str]
    annotations: Table = field(default_factory=dict)
    genes: NDArray[Any] | None = None
    format: str | None = None
    #: The kind of values, if the format tells it.
    kind: str | None = None
    labels: NDArray[Any] | None = None
    batches: NDArray[Any] | None = None
    excluded: list[str] = field(default_factory=list)
    is_example: bool = False
    notes: list[Warning] = field(default_factory=list)


def check_annotation(table: Table, option: str, name: str) -> None:
    """Require the annotation that an option names."""
    if name not in table:
        has = ", ".join(map(repr, list(table)[:30])) or "none"
        raise ParameterError(
            Parameter(option),
            f" names {name!r}, which is not an annotation of the file. It has {has}.",
        )


def load_example(reading: Reading | None = None) -> Dataset:
    """Return the SRBCT tumours."""
    script = Script()
    script.section("Reading the data")
    script["matrix"] = script.use(load_srbct)()
    matrix = script["matrix"]
    script["X"] = matrix.data
    script["labels"] = matrix.target_names[matrix.target]
    names = np.asarray(matrix.feature_names.value, dtype=object)
    blank = np.full(names.size, "", dtype=object)
    origin = (
        "Loaded the small round blue cell tumours of Khan et al. (2001): {} samples x "
        "{:,} genes, as expression ratios.".format(*matrix.data.shape.value)
    )
    dataset = Dataset(
        "SRBCT",
        matrix.data.value,
        names,
        np.asarray(matrix.sample_names.value, dtype=object),
        original_names=names,
        descriptions=blank,
        flags=blank,
        script=script,
        origin=[origin],
        is_example=True,
    )
    with collecting_warnings(dataset.notes):
        _describe_samples(dataset, reading or Reading(), annotations={})
    return dataset


def load_file(path: str, reading: Reading) -> Dataset:
    """Read a matrix and, if asked for, its labels and batches."""
    given = {
        option.name: value
        for option in OPTIONS
        if option.group is Group.READING
        and (value := getattr(reading, option.name)) != option.default
    }
    script = Script()
    notes: list[Warning] = []
    with collecting_warnings(notes):
        script.section("Reading the data")
        script["matrix"] = script.use(read_matrix)(path, **given)
        script["X"] = script["matrix"].data
        matrix = script["matrix"].value
        dataset = Dataset(
            matrix.name,
            matrix.data,
            matrix.feature_names,
            matrix.sample_names,
            original_names=matrix.original_feature_names,
            descriptions=matrix.descriptions,
            flags=matrix.feature_flags,
            script=script,
            origin=[_what_was_read(matrix)],
            annotations=matrix.feature_annotations,
            genes=matrix.gene_symbols if any(matrix.gene_symbols) else None,
            format=matrix.format,
            kind=matrix.kind,
            notes=notes,
        )
        if reading.label_sheet and not reading.labels and matrix.sheet is not None:
            reading = replace(reading, labels=path)
        _describe_samples(dataset, reading, matrix.sample_annotations)
    return dataset


def _what_was_read(matrix: Any) -> str:
    sheet = f", sheet {matrix.sheet}" if matrix.sheet else ""
    text = "Read {} ({} format{}): {:,} samples x {:,} features.".format(
        matrix.name, matrix.format, sheet, *matrix.data.shape
    )
    aside = [*matrix.feature_annotations, *matrix.sample_annotations]
    if aside and matrix.format == "table":
        text += f" Kept as annotations, not values: {', '.join(aside)}."
    return text


def _describe_samples(dataset: Dataset, reading: Reading, annotations: Table) -> None:
    """Leave out the unwanted samples, and give the others their labels and batches."""
    script = dataset.script
    if reading.label_sheet and not reading.labels:
        raise ParameterError(
            Parameter("label_sheet"),
            " needs a workbook. Give it as ",
            Parameter("labels"),
            ".",
        )
    if reading.exclude_samples:
        _exclude(dataset, list(reading.exclude_samples))

    def take(option: str, from_sheet: bool) -> tuple[Expression, str]:
        column = getattr(reading, option)
        if from_sheet:
            sheet = Path(str(reading.labels)).name
            where = f"the column {column} of {sheet}" if column else sheet
            return _read_sheet(script, reading, option), where
        check_annotation(annotations, option, column)
        values = script["matrix"].sample_annotations[column]
        return _remaining(script, values), f"the annotation {column}"

    sheet_has_batches = False
    if column := reading.batch_column:
        sheet_has_batches = bool(reading.labels) and column not in annotations
        script["batches"], where = take("batch_column", sheet_has_batches)
        dataset.origin.append(f"Took the batches from {where}.")
    if reading.labels or reading.label_column:
        labels, where = take("label_column", bool(reading.labels))
        # A sheet of batches alone gives its one column again, which is no label.
        is_guess = sheet_has_batches and not reading.label_column
        if not (is_guess and np.array_equal(labels.value, script.get("batches"))):
            script["labels"] = labels
            dataset.origin.append(
                f"Took the labels from {where}. They play no part in any score or "
                "cluster."
            )
    dataset.labels, dataset.batches = script.get("labels"), script.get("batches")


def _exclude(dataset: Dataset, names: list[str]) -> None:
    known = set(dataset.sample_names)
    if unknown := [name for name in names if name not in known]:
        raise ParameterError(
            Parameter("exclude_samples"),
            f" names {unknown[0]!r}, which is not a sample. There are ",
            f"{counted(dataset.sample_names)}",
        )
    script = dataset.script
    script["rows"] = script.use(np.isin)(
        script["matrix"].sample_names, names, invert=True
    )
    for variable in "X", "labels":
        if script.get(variable) is not None:
            script[variable] = _remaining(script, script[variable])
    dataset.excluded = list(dict.fromkeys(names))
    dataset.data = script.get("X")
    dataset.sample_names = dataset.sample_names[script.get("rows")]
    dataset.origin.append(f"Left out, as asked: {', '.join(dataset.excluded)}.")


def _remaining(script: Script, per_sample: Expression) -> Expression:
    return per_sample if script.get("rows") is None else per_sample[script["rows"]]


def _read_sheet(script: Script, reading: Reading, column_option: str) -> Expression:
    """Read a column of the sample sheet, or the CLS file."""
    options = {"column": column_option, **_LABEL_OPTIONS}
    values = {name: getattr(reading, option) for name, option in options.items()}
    values["encoding"] = reading.label_encoding or reading.encoding
    given = {name: value for name, value in values.items() if value is not None}
    read, names = script.use(read_labels), script["matrix"].sample_names
    with parameters_set_by(**options):
        try:
            return _remaining(script, read(reading.labels, sample_names=names, **given))
        except ValueError:
            if not reading.exclude_samples:
                raise
        # A sample that is left out needs no label.
        return read(reading.labels, sample_names=_remaining(script, names), **given)
