"""Matrices and labels from files."""

from ._labels import read_labels
from ._matrix import read_matrix

__all__ = ["read_labels", "read_matrix"]
