"""Telling what kind of values a matrix holds, and the usual steps for that kind."""

from ._kind import DataKind, detect_kind
from ._pipeline import make_preparation

__all__ = ["DataKind", "detect_kind", "make_preparation"]
