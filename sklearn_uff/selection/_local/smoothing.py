"""The matrix that local UFF scores."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._matrix import Block, BlockResult, Blocks, Cost, RowMap, dense, squared_lengths
from ..._utils.typing import FloatArray
from .deviations import (
    Batches,
    Deviations,
    feature_weights,
    measure_deviations,
    without_offset,
)
from .graph import averaging_matrix, covering, directions, nearest
from .sample import Sample

# Ten for each component of the graph. The time of the scores grows with its square.
_MOST_ROWS = 300
# UFF rejects the first component, so a constant row is added to be that component. With
# this many times the sum of squares of the rest, it is as dominant as the level of
# logged intensities.
_LEVEL_WEIGHT = 30
# A smoothed matrix of up to 32 MB is kept. A larger one would be a second copy of a
# wide X, so each pass makes its blocks anew.
_WORTH_KEEPING = 2**22


class Smoothed(NamedTuple):
    """The features to score, as rows, and each one's sum of squares within batches."""

    features: Blocks
    scatter: FloatArray


class _Smoother(NamedTuple):
    """Turns a block of features of X into the same features of S."""

    #: Some rows of ``W W``, of shape (n_rows, n_samples).
    averages: Any
    batches: Batches
    brightness: FloatArray
    floor: float
    #: `averages` of the brightness and of each batch's ones: (1 + n_batches, n_rows).
    offsets: FloatArray

    def apply(self, level: float, block: Block) -> FloatArray:
        """Return ``weight * (W W (c - slope * brightness), level)`` for each row c.

        The slope is the feature's own, kept between 0 and 1, so that a feature which
        does not follow the brightness is not made to.
        """
        block = without_offset(block)
        sums = self.batches.sums(block)
        slopes = block @ self.brightness / (self.brightness @ self.brightness or 1)
        removed = np.column_stack([slopes.clip(0, 1), sums / self.batches.sizes])
        smoothed = dense(block @ self.averages.T)
        smoothed -= removed @ self.offsets
        weights = feature_weights(self.batches.scatter(block, sums), self.floor)
        smoothed *= weights[:, None]
        smoothed[:, -1] = level
        return smoothed


def _smoother(deviations: Deviations, n_neighbors: int) -> _Smoother:
    points = directions(deviations.coordinates)
    W = averaging_matrix(nearest(points, n_neighbors))
    n = len(points)
    if sparse.issparse(W):
        rows = W.tocsr()[covering(points, min(n, _MOST_ROWS))] @ W
        averages = sparse.vstack([rows, sparse.csr_array((1, n))], format="csr")
    else:
        averages = np.vstack([W @ W, np.zeros(n)])  # the last row is left for the level
    batches, brightness = deviations.batches, deviations.brightness
    offsets = np.vstack([averages @ brightness, batches.sums(averages).T])
    return _Smoother(averages, batches, brightness, deviations.floor, offsets)


def _as_columns(block: Block) -> BlockResult:
    return None, block.T


def _sum_of_squares(block: Block) -> BlockResult:
    return squared_lengths(block).sum(), None


def smooth(sample: Sample, n_neighbors: int) -> Smoothed | None:
    """Return S with its constant row, transposed. None if nothing in X varies."""
    if (deviations := measure_deviations(sample)) is None:
        return None
    smoother = _smoother(deviations, n_neighbors)
    n_features, n_samples = deviations.features.shape
    width = smoother.averages.shape[0]

    def lazily(level: float) -> Blocks:
        row_map = RowMap(partial(smoother.apply, level), width)
        return replace(deviations.features, row_map=row_map)

    def level_for(total: float) -> float:
        return math.sqrt(_LEVEL_WEIGHT * total / n_features) or 1.0

    cost = Cost(2 * smoother.averages.size, width)
    if n_features * width > _WORTH_KEEPING and n_samples < 4 * width:
        total = lazily(0).fold(_sum_of_squares, cost)[0]
        return Smoothed(lazily(level_for(total)), deviations.scatter)
    S = lazily(0).fold(_as_columns, cost)[1]
    S[-1] = level_for(squared_lengths(S.T).sum())
    return Smoothed(Blocks(S.T, sample.features.n_jobs), deviations.scatter)
