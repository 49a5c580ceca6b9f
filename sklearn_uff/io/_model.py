"""What the readers are given, and what they return."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from .._utils.errors import Parameter
from .._utils.typing import MatrixLike, Table
from ._names import Names

#: The parts of a warning.
Remark: TypeAlias = tuple[str | Parameter, ...]


@dataclass(frozen=True)
class Options:
    """What the user said about a table, as `read_matrix` documents it."""

    features: str | None = None
    columns: re.Pattern[str] | None = None
    header_rows: Sequence[int] | None = None
    names_column: str | None = None
    annotation_rows: Sequence[str] | None = None
    annotation_columns: Sequence[str] = ()
    missing: Sequence[str] = ()
    decimal: str | None = None


@dataclass
class Axis:
    """The samples or the features of a matrix."""

    originals: Names
    annotations: Table = field(default_factory=dict)
    #: The names to use, where the format wraps them in a path or a prefix.
    shortened: Names | None = None


@dataclass
class Matrix:
    """Samples x features. A table starts out with its columns as the samples."""

    data: MatrixLike
    samples: Axis
    features: Axis
    format: str = "table"
    kind: str | None = None
    n_rows_set_aside: int = 0
    #: These become warnings once the file has been read, so none precedes an error.
    remarks: list[Remark] = field(default_factory=list)
