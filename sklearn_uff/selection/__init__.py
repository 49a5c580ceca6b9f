"""Feature selectors and the scores behind them."""

from ._baselines import (
    entropy_scores,
    first_component_scores,
    range_scores,
    variance_scores,
)
from ._merge import merge_ranks
from ._missing_rate import MissingRateFilter
from ._sam import SAMSelector
from ._scores import applicability, svd_entropy, uff_scores
from ._uff import UFFSelector

__all__ = [
    "MissingRateFilter",
    "SAMSelector",
    "UFFSelector",
    "applicability",
    "entropy_scores",
    "first_component_scores",
    "merge_ranks",
    "range_scores",
    "svd_entropy",
    "uff_scores",
    "variance_scores",
]
