"""Agreement between clusterings, between selections, and with hidden values."""

from ._agreement import (
    nogueira_stability,
    nrmse,
    overlap_test,
    pair_jaccard_score,
    selection_similarity,
)
from ._curve import selection_curve

__all__ = [
    "nogueira_stability",
    "nrmse",
    "overlap_test",
    "pair_jaccard_score",
    "selection_curve",
    "selection_similarity",
]
