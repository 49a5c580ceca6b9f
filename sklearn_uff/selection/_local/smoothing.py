"""The matrix that local UFF scores."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..._matrix import Block, BlockResult, Blocks, Cost, RowMap, dense
from ..._utils.typing import FloatArray
from .deviations import (
    Batches,
    Deviations,
    feature_weights,
    measure_deviations,
    without_offset,
)
from .graph import (
    averaging_matrix,
    directions,
    nearest,
    representatives,
    within_replicates,
)
from .sample import Sample

# Ten for each component of the graph. The time of the scores grows with its square.
_MOST_ROWS = 300
# A smoothed matrix is kept if it has up to 32 MB, or up to 128 MB and under a quarter
# of the samples. Any other would be a second copy of a wide X, so each pass makes its
# blocks anew.
_SMALL, _LARGE, _MUCH_FEWER = 2**22, 2**24, 4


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

    def apply(self, block: Block) -> FloatArray:
        """Return ``weight * W W (c - slope * brightness)`` for each feature c of C.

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
        return smoothed


def _smoother(deviations: Deviations, n_neighbors: int) -> _Smoother:
    coordinates = deviations.coordinates
    neighbors = nearest(directions(coordinates), n_neighbors)
    rows = W = averaging_matrix(within_replicates(coordinates, neighbors))
    if len(coordinates) > _MOST_ROWS:
        rows = W[representatives(coordinates, _MOST_ROWS)]
    averages = rows @ W
    batches, brightness = deviations.batches, deviations.brightness
    offsets = np.vstack([averages @ brightness, batches.sums(averages).T])
    return _Smoother(averages, batches, brightness, deviations.floor, offsets)


def _as_columns(block: Block) -> BlockResult:
    return None, block.T


def smooth(sample: Sample, n_neighbors: int) -> Smoothed | None:
    """Return S, with its features as rows. None if nothing in X varies."""
    if (deviations := measure_deviations(sample)) is None:
        return None
    smoother = _smoother(deviations, n_neighbors)
    n_features, n_samples = deviations.features.shape
    width = smoother.averages.shape[0]
    S = replace(deviations.features, row_map=RowMap(smoother.apply, width))
    if n_features * width <= (_LARGE if n_samples > _MUCH_FEWER * width else _SMALL):
        columns = S.fold(_as_columns, Cost(2 * smoother.averages.size))[1]
        S = Blocks(columns.T, S.n_jobs)
    return Smoothed(S, deviations.scatter)
