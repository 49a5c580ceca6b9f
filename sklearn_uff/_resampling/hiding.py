"""Choosing observed cells to hide, so that an imputer can be judged on them."""

import numpy as np

from .._utils.typing import BoolArray


def count_lost(rate: float, total: int) -> int:
    """Return how many of `total` things a rate takes: at least one, if there is one."""
    return min(total, max(1, round(rate * total)))


def draw_hidden(
    observed: BoolArray, rate: float, rng: np.random.Generator
) -> BoolArray:
    """Return a mask of `rate` of the observed cells, and of at least one if any is."""
    n_observed = int(np.count_nonzero(observed))
    count = count_lost(rate, n_observed)
    cells = rng.choice(n_observed, count, replace=False, shuffle=False)
    if n_observed < observed.size:
        cells = np.flatnonzero(observed)[cells]
    hidden = np.zeros(observed.size, dtype=bool)
    hidden[cells] = True
    return hidden.reshape(observed.shape)
