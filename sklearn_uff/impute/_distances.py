"""Distances between features: the mean squared difference where both are observed.

Matrices here have one row per feature, and NaN for gaps.
"""

import numpy as np

from .._utils.parallel import slices
from .._utils.typing import FloatArray, IntArray
from ._arrays import zero_filled


def pair_distances(G: FloatArray, first: IntArray, second: IntArray) -> FloatArray:
    """Compute the listed pairs' distances from their differences; inf without any."""
    distances = np.full(len(first), np.inf)
    for block in slices(len(first), 2**15 // G.shape[1]):
        squares = G[first[block]]
        squares -= G[second[block]]
        squares *= squares
        shared = G.shape[1] - np.isnan(squares).sum(axis=1, dtype=np.int32)
        totals = np.fmax(squares, 0, out=squares).sum(axis=1)
        np.divide(totals, shared, out=distances[block], where=shared > 0)
    return distances


class Expansion:
    """The features as factors, whose matrix products give many distances at once.

    Over the samples that two features share, ``left[i] @ right[j]`` is the sum of
    their squared differences and ``weights[i] @ present[j]`` counts those samples.
    `noise` is the rounding error to allow for in a feature's smaller distances.
    """

    def __init__(self, G: FloatArray, dtype: type[np.floating]) -> None:
        # Moving each sample's bulk to zero changes no distance, and limits the
        # cancellation in a^2 + b^2 - 2ab.
        some = np.sort(G[:: 1 + len(G) // 128], axis=0)
        middle = np.count_nonzero(~np.isnan(some), axis=0) // 2
        centres = some[middle, np.arange(G.shape[1])]
        centres = np.where(np.isnan(centres), np.fmax.reduce(G, axis=0), centres)
        values = np.subtract(G, centres, out=np.empty(G.shape, dtype))
        self.observed = ~np.isnan(values)
        values = zero_filled(values)
        squares = values * values

        self.precision = 4 * np.sqrt(G.shape[1] + 16) * float(np.finfo(dtype).eps)
        self.noise = self.precision * squares.max(axis=1) + np.finfo(dtype).tiny * 2**20

        # All the samples without a gap fold into one column.
        whole = self.observed.all(axis=0)
        squares = np.column_stack([squares[:, ~whole], squares @ whole.astype(dtype)])
        present = np.ones_like(squares)
        present[:, :-1] = self.observed[:, ~whole]
        self.left = np.hstack([squares, present, -2 * values])
        self.right = np.hstack([present, squares, values])
        self.present = self.right[:, : present.shape[1]]
        present[:, -1] = whole.sum()
        self.weights = present

    def distances(
        self, rows: slice | IntArray, columns: slice | IntArray
    ) -> FloatArray:
        """Return a block of distances, with inf for features that share no sample."""
        distances = self.left[rows] @ self.right[columns].T
        with np.errstate(invalid="ignore"):
            distances /= self.weights[rows] @ self.present[columns].T
        return np.fmin(distances, np.inf, out=distances)
