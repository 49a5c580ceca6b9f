"""Choosing observed cells to hide, so that an imputer can be judged on them."""

import numpy as np

from .._utils.typing import BoolArray


def draw_hidden(
    observed: BoolArray, rate: float, rng: np.random.Generator
) -> BoolArray:
    """Return a mask of `rate` of the observed cells, and of at least one if any is."""
    cells = np.flatnonzero(observed)
    count = min(cells.size, max(1, round(rate * cells.size)))
    hidden = np.zeros(observed.size, dtype=bool)
    hidden[cells[rng.choice(cells.size, count, replace=False, shuffle=False)]] = True
    return hidden.reshape(observed.shape)
