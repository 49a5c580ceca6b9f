"""The labellings that chance might have given, one to a row."""

import math
from itertools import product

import numpy as np

from ..._utils.typing import IntArray


def _log_n_orders(labels: IntArray) -> float:
    return math.lgamma(labels.size + 1) - sum(map(math.lgamma, np.bincount(labels) + 1))


def _all_orders(labels: IntArray) -> IntArray:
    """Return every distinct order of `labels`."""
    orders, left = np.empty((1, 0), dtype=np.intp), np.bincount(labels)[None]
    for _ in labels:
        rows, following = np.nonzero(left)
        orders, left = np.column_stack([orders[rows], following]), left[rows]
        left[np.arange(rows.size), following] -= 1
    return orders


def shuffle_labels(
    labels: IntArray,
    limit: int,
    rng: np.random.Generator,
    blocks: IntArray | None = None,
) -> IntArray:
    """Return every distinct order of `labels`, or `limit` random ones if fewer.

    Given the block of each label, labels move only within their blocks.
    """
    blocks = np.zeros_like(labels) if blocks is None else blocks
    places = [np.flatnonzero(blocks == block) for block in np.unique(blocks)]
    parts = [labels[own].astype(np.min_scalar_type(labels.max())) for own in places]
    if sum(_log_n_orders(part) for part in parts) > math.log(limit + 0.5):
        orders = np.tile(np.hstack(parts), (limit, 1))
        for own in np.split(
            orders, np.cumsum([part.size for part in parts[:-1]], dtype=int), 1
        ):
            rng.permuted(own, axis=1, out=own)
    else:
        orders = np.array([np.hstack(row) for row in product(*map(_all_orders, parts))])
    return orders.take(np.argsort(np.hstack(places)), axis=1)


def swap_pairs(n_pairs: int, limit: int, rng: np.random.Generator) -> IntArray:
    """Return every way to swap within pairs, or `limit` random ones if fewer."""
    if n_pairs <= math.log2(limit):
        return np.array(list(product([0, 1], repeat=n_pairs)))
    return rng.integers(2, size=(limit, n_pairs), dtype=np.uint8)
