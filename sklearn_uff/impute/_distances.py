"""Distances between features: the mean squared difference where both are observed.

G is of shape (n_features, n_samples), with NaN for gaps.
"""

from functools import partial

import numpy as np

from .._utils.parallel import map_blocks, slices
from .._utils.typing import BoolArray, FloatArray, IntArray
from ._arrays import CACHED_NUMBERS, key_indices, sort_keys, zero_filled

_INFINITE_KEY = np.array(np.inf).view(np.int64)
#: So many features share a matrix product, which is efficient from this size.
_GROUP_SIZE = 64


def pair_distances(G: FloatArray, first: IntArray, second: IntArray) -> FloatArray:
    """Compute the listed pairs' distances from their differences; inf without any."""
    distances = np.full(len(first), np.inf)
    for block in slices(len(first), CACHED_NUMBERS // G.shape[1]):
        squares = G[first[block]]
        squares -= G[second[block]]
        squares *= squares
        shared = G.shape[1] - np.isnan(squares).sum(axis=1, dtype=np.int32)
        totals = np.fmax(squares, 0, out=squares).sum(axis=1)
        np.divide(totals, shared, out=distances[block], where=shared > 0)
    return distances


def nearest_observed(
    G: FloatArray,
    observed: BoolArray,
    rows: IntArray,
    columns: IntArray,
    k: int,
    n_jobs: int | None,
) -> IntArray:
    """For each cell, list the `k` features nearest its own that its row observes.

    This searches all the features. Lists are padded with -1.
    """
    expansion = Expansion(G, np.float64)
    barred = ~observed * _INFINITE_KEY
    shortlist = min(len(G), 200 + 8 * k)

    def search(cells: IntArray, stop: int) -> IntArray:
        features, inverse = np.unique(columns[cells], return_inverse=True)
        distances = expansion.distances(features, slice(stop))
        distances[distances <= expansion.noise[features, None]] = 0
        keys = sort_keys(distances, np.arange(stop), len(G))
        # One shortlist for each feature serves nearly all of its cells.
        short = _smallest(keys.copy(), min(shortlist, stop))[inverse]
        short |= barred[rows[cells, None], key_indices(short, len(G))]
        nearest = _smallest(short, k)
        left = np.flatnonzero(nearest[:, -1] >= _INFINITE_KEY)
        for part in (
            left[part] for part in slices(len(left), 4 * CACHED_NUMBERS // stop)
        ):
            allowed = keys[inverse[part]] | barred[rows[cells[part]], :stop]
            nearest[part] = _smallest(allowed, k)
        return np.sort(nearest)

    keys = np.empty((len(rows), k), np.int64)
    cells = np.argsort(columns)
    # Counts have crowds of identical features. A cell that finds `k` at distance
    # zero among the first features need look no further.
    for stop in (max(k, len(G) // 8), len(G)):
        ranks = np.unique(columns[cells], return_inverse=True)[1]
        groups = np.split(cells, np.flatnonzero(np.diff(ranks // _GROUP_SIZE)) + 1)
        blocks = [
            g[part]
            for g in groups
            for part in slices(len(g), 8 * CACHED_NUMBERS // shortlist)
        ]
        flops = 3 * len(groups) * _GROUP_SIZE * expansion.factors[:stop].size
        searches = map_blocks(partial(search, stop=stop), blocks, n_jobs, flops)
        for block, nearest in zip(blocks, searches, strict=True):
            keys[block] = nearest
        cells = cells[keys[cells, -1] >= len(G)]
    return np.where(keys < _INFINITE_KEY, key_indices(keys, len(G)), -1)


def _smallest(keys: IntArray, count: int) -> IntArray:
    """Return each row's `count` smallest keys, in no order; `keys` is reordered."""
    keys.partition(count - 1)
    return keys[:, :count]


class Expansion:
    """The features as factors, whose matrix products give many distances at once.

    A row of `factors` holds a feature's mask, its squares and its values. `noise`
    is the rounding error to allow for in the feature's smaller distances; the
    docstring of `_neighbors` derives it.
    """

    def __init__(self, G: FloatArray, dtype: type[np.floating]) -> None:
        # Moving each sample's bulk to zero changes no distance, and limits the
        # cancellation in a^2 + b^2 - 2ab.
        some = np.sort(G[:: 1 + len(G) // 128], axis=0)
        middle = np.count_nonzero(~np.isnan(some), axis=0) // 2
        centers = np.nan_to_num(some[middle, np.arange(G.shape[1])])

        self.observed = ~np.isnan(G)
        # Without gaps, one column can stand for the masks and one for the squares.
        self._width = 1 if self.observed.all() else G.shape[1]
        self.factors = np.empty((len(G), 2 * self._width + G.shape[1]), dtype)
        self.precision = 4 * (G.shape[1] + 16) ** 0.5 * float(np.finfo(dtype).eps)
        self.noise = np.full(len(G), np.finfo(dtype).tiny * 2**20, dtype)
        for rows in slices(len(G), CACHED_NUMBERS // 2 // G.shape[1]):
            masks, squares, values = self._parts(self.factors[rows])
            values[:] = centered = zero_filled((G[rows] - centers).astype(dtype))
            centered *= centered
            masks[:] = self.observed[rows, : self._width]
            squares[:] = centered if self._width > 1 else centered.sum(1, keepdims=True)
            self.noise[rows] += self.precision * centered.max(axis=1)

    def partners(
        self, rows: slice | IntArray, radii: FloatArray | int = 0
    ) -> FloatArray:
        """Return what turns `factors` into (distance - radius) x shared samples."""
        own = self.factors[rows]
        masks, squares, values = self._parts(own)
        first, second, third = self._parts(partners := np.empty_like(own))
        np.multiply(masks, radii * -(values.shape[1] // self._width), out=first)
        first += squares
        second[:] = masks
        np.multiply(values, -2, out=third)
        return partners

    def distances(
        self, rows: slice | IntArray, columns: slice | IntArray
    ) -> FloatArray:
        """Return a block of distances, with inf for features that share no sample."""
        factors, width = self.factors[columns], self._width
        masks = self.factors[rows, :width] * (self.observed.shape[1] // width)
        distances = self.partners(rows) @ factors.T
        with np.errstate(invalid="ignore"):
            distances /= masks @ factors[:, :width].T
        return np.fmin(distances, np.inf, out=distances)

    def _parts(self, factors: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        width = self._width
        return (
            factors[:, :width],
            factors[:, width : 2 * width],
            factors[:, 2 * width :],
        )
