"""The greedy searches. Each returns every feature, best first."""

from collections.abc import Callable, Iterable

import numpy as np

from .._matrix import Items
from .._spectrum import (
    Criterion,
    addition_scores,
    order_of,
    reference_of,
    removal_scores,
)
from .._utils.typing import IntArray

#: A search takes the items, the criterion, their order by score, and the number of
#: features to move in each round.
Search = Callable[[Items, Criterion, IntArray, Iterable[int]], IntArray]


def _rescored(items: Items, criterion: Criterion, pool: IntArray) -> IntArray:
    """Order the features of `pool` by their scores among themselves."""
    if pool.size < 2:
        return pool
    pool = np.sort(pool)
    return pool[order_of(removal_scores(items.subset(pool), criterion), pool.size)]


def forward_entropy(
    items: Items, criterion: Criterion, order: IntArray, steps: Iterable[int]
) -> IntArray:
    """From the top feature, add those that give the chosen set the highest value."""
    chosen, pool = order[:1], order[1:]
    for step in steps:
        reference = reference_of(items.subset(np.sort(chosen)))
        if reference.total > 0:  # features of zeros alone prefer no partner
            pool = np.sort(pool)
            gains = addition_scores(reference, items.compact, criterion)
            pool = pool[order_of(gains[pool], chosen.size)]
        chosen, pool = np.concatenate([chosen, pool[:step]]), pool[step:]
    return np.concatenate([chosen, pool])


def forward_score(
    items: Items, criterion: Criterion, order: IntArray, steps: Iterable[int]
) -> IntArray:
    """Take the top features out of the pool, and score the pool again."""
    order, taken = order.copy(), 0
    for step in steps:
        if taken:
            order[taken:] = _rescored(items, criterion, order[taken:])
        taken += step
    return order


def backward(
    items: Items, criterion: Criterion, order: IntArray, steps: Iterable[int]
) -> IntArray:
    """Drop the lowest features from the pool, and score the pool again."""
    order, left = order.copy(), order.size
    for step in steps:
        left -= step
        order[:left] = _rescored(items, criterion, order[:left])
    return order


#: Each search, and how many features it moves in all to select `count` of `total`.
SEARCHES: dict[str, tuple[Search, Callable[[int, int], int]]] = {
    "forward_entropy": (forward_entropy, lambda count, total: count - 1),
    "forward_score": (forward_score, lambda count, total: count),
    "backward": (backward, lambda count, total: total - count),
}
