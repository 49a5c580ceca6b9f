"""Ranking with one tie rule: the lower index wins."""

import numpy as np

from .typing import FloatArray, IntArray


def best_first(scores: FloatArray, tolerance: FloatArray | float = 0.0) -> IntArray:
    """Return the indices from the highest score to the lowest, with NaN last.

    Neighbouring scores no further apart than `tolerance` (one for all, or one for
    each score) count as tied.
    """
    # An unstable sort that is mended where it met ties is several times faster
    # than a stable one.
    keys = -np.asarray(scores, dtype=np.float64)
    keys[np.isnan(keys)] = np.inf
    order = np.argsort(keys)
    keys = keys[order]
    slack = tolerance[order[:-1]] if isinstance(tolerance, np.ndarray) else tolerance
    slack += keys[:-1]
    tied = keys[1:] <= slack
    if tied.any():
        follows = np.concatenate([[False], tied])
        places = np.flatnonzero(follows | np.concatenate([tied, [False]]))
        run = np.cumsum(~follows[places])
        order[places] = np.sort(run * order.size + order[places]) % order.size
    return order


def ranks_of(order: IntArray) -> IntArray:
    """Turn indices listed best first into ranks that run from 1."""
    ranks = np.empty(order.size, dtype=np.intp)
    ranks[order] = np.arange(1, order.size + 1)
    return ranks


def evenly_spread(order: IntArray, count: int) -> IntArray:
    """Return the entries at the middles of `count` equal parts of `order`."""
    return order[(2 * np.arange(count) + 1) * order.size // (2 * count)]
