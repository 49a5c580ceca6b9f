"""Matrices and labels from files."""

from ._files import AmbiguousFileError
from ._labels import read_labels
from ._matrix import read_matrix

__all__ = ["AmbiguousFileError", "read_labels", "read_matrix"]
