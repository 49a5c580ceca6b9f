"""Ordering and cutting leave-one-out scores without selecting on rounding."""

import numpy as np

from .._utils.ranking import best_first
from .._utils.typing import FloatArray, IntArray


def rounding(scores: FloatArray | float, n_items: int) -> FloatArray:
    """Return how far rounding alone may move scores within a set of `n_items`."""
    return 1e-12 * (np.abs(scores) + 1 / n_items)


def order_of(scores: FloatArray, n_items: int) -> IntArray:
    """List the items best first; the lower index wins where only rounding differs."""
    return best_first(scores, rounding(scores, n_items))


def cuts(scores: FloatArray, n_std: float) -> tuple[float, float]:
    """Return mean - and mean + `n_std` SD, each moved outwards past rounding."""
    mean, spread = scores.mean(), n_std * scores.std()
    spread += rounding(abs(mean) + spread, scores.size)
    return float(mean - spread), float(mean + spread)
