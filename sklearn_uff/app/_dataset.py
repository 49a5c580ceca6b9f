"""A matrix with its names and labels, and the steps that got it."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._utils.typing import MatrixLike, Table
from ..datasets import load_srbct
from ..io import read_labels, read_matrix
from ._messages import collecting_warnings
from ._options import Reading


class Step(NamedTuple):
    """One thing done, in words and as the Python that repeats it."""

    text: str
    code: str


@dataclass
class Dataset:
    """What an analysis starts from."""

    name: str
    data: MatrixLike
    feature_names: NDArray[Any]
    sample_names: NDArray[Any]
    original_names: NDArray[Any]
    descriptions: NDArray[Any]
    annotations: Table
    labels: NDArray[Any] | None
    steps: list[Step]
    notes: list[str] = field(default_factory=list)
    #: Whether the files are copies in a passing folder, which the steps leave out.
    uploaded: bool = False


def call(function: str, *args: str, **options: Any) -> str:
    """Return a call as source code; `args` are code already."""
    keywords = (f"{name}={value!r}" for name, value in options.items())
    return f"{function}({', '.join([*args, *keywords])})"


def shown_path(path: str, uploaded: bool) -> str:
    """Return a path as source code, an upload by its name alone."""
    return repr(Path(path).name if uploaded else path)


def pick_column(table: Table, option: str, name: str) -> NDArray[Any]:
    """Return the annotation that an option names."""
    if name not in table:
        has = ", ".join(map(repr, list(table)[:30])) or "none"
        raise ValueError(
            f"`{option}` names {name!r}, which is not among the file's annotations. "
            f"It has {has}."
        )
    return table[name]


def load_example() -> Dataset:
    """Return the SRBCT tumours."""
    srbct = load_srbct()
    names = np.asarray(srbct.feature_names, dtype=object)
    step = Step(
        "Loaded the small round blue cell tumours of Khan et al. (2001): {} samples x "
        "{:,} genes, as expression ratios.".format(*srbct.data.shape),
        "from sklearn_uff.datasets import load_srbct\n"
        "matrix = load_srbct()\n"
        "X, names = matrix.data, matrix.feature_names\n"
        "labels = matrix.target_names[matrix.target]",
    )
    return Dataset(
        "SRBCT",
        srbct.data,
        names,
        np.asarray(srbct.sample_names, dtype=object),
        original_names=names,
        descriptions=np.full(names.size, "", dtype=object),
        annotations={},
        labels=srbct.target_names[srbct.target],
        steps=[step],
    )


def load_file(path: str, reading: Reading, *, uploaded: bool = False) -> Dataset:
    """Read a matrix and, if asked for, its labels."""
    given = {
        name: value
        for name, value in asdict(reading).items()
        if value and not name.startswith("label")
    }
    notes: list[str] = []
    with collecting_warnings(notes):
        matrix = read_matrix(path, **given)
        if reading.label_sheet and not reading.labels:
            if matrix.sheet is None:
                raise ValueError("`label_sheet` needs a workbook. Give it as `labels`.")
            reading = replace(reading, labels=path)
        labels, label_steps = _load_labels(matrix, reading, uploaded)
    name = Path(path).resolve().name
    sheet = f", sheet {matrix.sheet}" if matrix.sheet else ""
    text = "Read {} ({} format{}): {:,} samples x {:,} features.".format(
        name, matrix.format, sheet, *matrix.data.shape
    )
    aside = [*matrix.feature_annotations, *matrix.sample_annotations]
    if aside and matrix.format == "table":
        text += f" Columns kept as annotations, not values: {', '.join(aside)}."
    step = Step(
        text,
        "from sklearn_uff.io import read_matrix\n"
        f"matrix = {call('read_matrix', shown_path(path, uploaded), **given)}\n"
        "X, names = matrix.data, matrix.feature_names",
    )
    return Dataset(
        name,
        matrix.data,
        matrix.feature_names,
        matrix.sample_names,
        original_names=matrix.original_feature_names,
        descriptions=matrix.descriptions,
        annotations=matrix.feature_annotations,
        labels=labels,
        steps=[step, *label_steps],
        notes=notes,
        uploaded=uploaded,
    )


def _load_labels(
    matrix: Any, reading: Reading, uploaded: bool
) -> tuple[NDArray[Any] | None, list[Step]]:
    path, column = reading.labels, reading.label_column
    if path:
        sheet, encoding = reading.label_sheet, reading.encoding
        options = {"column": column, "sheet": sheet, "encoding": encoding}
        given: dict[str, Any] = {key: value for key, value in options.items() if value}
        try:
            labels = read_labels(path, sample_names=matrix.sample_names, **given)
        except ValueError as error:
            error.args = (str(error).replace("`sheet`", "`label_sheet`"),)
            raise
        arguments = shown_path(path, uploaded), "sample_names=matrix.sample_names"
        origin = Path(path).name
        code = (
            "from sklearn_uff.io import read_labels\n"
            f"labels = {call('read_labels', *arguments, **given)}"
        )
    elif column:
        labels = pick_column(matrix.sample_annotations, "label_column", column)
        origin = f"the annotation {column}"
        code = f"labels = matrix.sample_annotations[{column!r}]"
    else:
        return None, []
    text = f"Took the labels from {origin}. They play no part in any score or cluster."
    return labels, [Step(text, code)]
