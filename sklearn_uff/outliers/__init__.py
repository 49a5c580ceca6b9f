"""Finding and explaining outlying samples."""

from ._explain import explain_outliers
from ._scores import udo_scores
from ._udo import UDOOutlierDetector

__all__ = ["UDOOutlierDetector", "explain_outliers", "udo_scores"]
