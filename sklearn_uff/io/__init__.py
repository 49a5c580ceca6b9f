"""Matrices and labels from files."""

from ._files import AmbiguousFileError
from ._gene_map import read_gene_map
from ._labels import read_labels
from ._matrix import list_sheets, read_matrix

__all__ = [
    "AmbiguousFileError",
    "list_sheets",
    "read_gene_map",
    "read_labels",
    "read_matrix",
]
