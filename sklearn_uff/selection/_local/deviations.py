"""How each sample departs from the mean of its batch.

C, of shape (n_samples, n_features), is X less those means. It is never formed: a block
holds features as rows, and the centring is applied to the small side of each product.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._matrix import (
    Block,
    BlockResult,
    Blocks,
    Cost,
    dense,
    eigenpairs,
    in_safe_range,
    rescaled,
    squared_lengths,
)
from ..._utils.parallel import slices
from ..._utils.ranking import best_first
from ..._utils.typing import FloatArray, IntArray
from .sample import Sample

# Enough for the classes of a bulk study or the cell types of a tissue.
_N_COMPONENTS = 30
# The mean of fewer features follows the classes rather than the sample's brightness.
_FEWEST_FOR_BRIGHTNESS = 50
# Up to this many samples, their Gram matrix gives the components exactly and quickly.
_MOST_FOR_GRAM = 1000
# Beyond, the components come from this many features, as many as scanpy's users keep.
_SHORTLIST = 2000
# They are converted this many at a time, which takes 8 MB.
_GATHERED_AT_ONCE = 100
# Power iteration follows ten more directions than are wanted, for as many steps as
# scikit-learn's randomised SVD. Its own mixes two BLAS libraries, and takes 3x as long.
_SEARCHED, _POWER_STEPS = _N_COMPONENTS + 10, 4
# This share of the median scatter keeps nearly constant features from being blown up.
_SCATTER_FLOOR = 0.1
# What rounding leaves of a sum of squares that should have cancelled.
_ROUNDING = 1e-12


def without_offset(block: Block) -> Block:
    """Shift each dense row to start at zero, so that its sums do not cancel."""
    return block if sparse.issparse(block) else block - block[:, :1]


@dataclass(frozen=True)
class Batches:
    """The samples' batches, as a sparse (n_batches, n_samples) matrix of ones."""

    members: sparse.csr_array
    sizes: IntArray

    @classmethod
    def of(cls, codes: IntArray) -> "Batches":
        places = codes, np.arange(codes.size)
        return cls(sparse.csr_array((np.ones(codes.size), places)), np.bincount(codes))

    def centred(self, values: FloatArray) -> FloatArray:
        """Subtract its batch's mean from each row of (n_samples, k) values."""
        if self.sizes.size == 1:
            return values - values.mean(axis=0)
        return values - self.members.T @ (self.members @ values / self.sizes[:, None])

    def sums(self, block: Block) -> FloatArray:
        """Sum each row within each batch, giving (n_rows, n_batches)."""
        if self.sizes.size == 1:
            return block @ np.ones((block.shape[1], 1))
        return dense(block @ self.members.T)

    def scatter(self, block: Block, sums: FloatArray | None = None) -> FloatArray:
        """Return each row's sum of squares within the batches; 0 for a constant."""
        sums = self.sums(block) if sums is None else sums
        squares = squared_lengths(block)
        scatter = squares - np.square(sums) @ (1 / self.sizes)
        return np.where(scatter <= _ROUNDING * squares, 0, scatter)


class Deviations(NamedTuple):
    """What a pass over C finds, on the scale of `features`."""

    features: Blocks
    batches: Batches
    #: Each feature's sum of squares in C, and what is added to it before dividing.
    scatter: FloatArray
    floor: float
    #: The mean of each row of C, or zeros where the features are too few to tell.
    brightness: FloatArray
    #: The samples on the leading components of C less the brightness: (n_samples, k).
    coordinates: FloatArray


def feature_weights(scatter: FloatArray, floor: float) -> FloatArray:
    """Return ``(scatter + floor) ** -0.25``: half way to standardising, in logs."""
    return (scatter > 0) / np.sqrt(np.sqrt(scatter + floor))


def _fourth_moments(block: Block) -> FloatArray:
    """Return each row's sum of ``(x - mean) ** 4``."""
    n, is_sparse = block.shape[1], sparse.issparse(block)
    power = block.copy()
    power_values, values = (power.data, block.data) if is_sparse else (power, block)
    sums = [power @ np.ones(n)]
    for _ in range(3):
        power_values *= values
        sums.append(power @ np.ones(n))
    mean, second, third, fourth = sums[0] / n, *sums[1:]
    return fourth - 4 * mean * third + 6 * mean**2 * second - 3 * n * mean**4


def _measure_block(batches: Batches, with_gram: bool, block: Block) -> BlockResult:
    """Sum the samples' totals and Gram matrix; list each feature's moments."""
    with np.errstate(all="ignore"):
        block = without_offset(block)
        if sparse.issparse(block):
            block.sum_duplicates()
        totals = np.ones((1, block.shape[0])) @ block
        scatter = batches.scatter(block)
        if with_gram:
            return np.vstack([totals, dense(block.T @ block)]), scatter[None]
        return totals, np.stack([scatter, _fourth_moments(block)])


def _exact_components(gram: FloatArray, batches: Batches) -> tuple[FloatArray, ...]:
    """Return the eigenvalues and vectors of a Gram matrix, once it is centred."""
    values, vectors = eigenpairs(batches.centred(batches.centred(gram).T))
    real = values > _ROUNDING * abs(np.trace(gram))
    return values[real], vectors[:, real]


def _shortlist_components(
    deviations: Deviations, fourth_moments: FloatArray
) -> tuple[FloatArray, ...]:
    """Return the same, roughly, from some of the features, standardised.

    They are those whose deviations are largest when they occur, by
    ``sum(c**4) / sum(c**2)``. Unlike the variance, that is large for the markers of a
    rare population.
    """
    batches, floor = deviations.batches, deviations.floor
    sizes = fourth_moments / (deviations.scatter + floor)
    chosen = np.sort(best_first(sizes, 1e-9 * sizes)[:_SHORTLIST])

    matrix = np.empty((chosen.size, deviations.brightness.size), dtype=np.float32)
    weights = feature_weights(deviations.scatter[chosen], floor) ** 2
    for part in slices(chosen.size, _GATHERED_AT_ONCE):
        rows = batches.centred(deviations.features.take(chosen[part]).T).T
        rows -= deviations.brightness
        np.multiply(rows, weights[part, None], out=matrix[part])

    axes = np.random.default_rng(0).standard_normal((chosen.size, _SEARCHED))
    for _ in range(_POWER_STEPS):
        image = (axes.T.astype(np.float32) @ matrix).T
        axes = np.linalg.qr((matrix @ image).astype(np.float64))[0]
    image = (axes.T.astype(np.float32) @ matrix).T.astype(np.float64)
    values, vectors = eigenpairs(image.T @ image)
    return values, image @ (vectors / np.sqrt(values))


def _coordinates(values: FloatArray, vectors: FloatArray) -> FloatArray:
    """Weigh each component by the fourth root of its excess over the noise.

    The noise is the last leading eigenvalue, or the median one if that comes first.
    The root keeps the first component from deciding all the neighbours alone.
    """
    if values.size < 3:
        return vectors * values**0.25
    noise = min(_N_COMPONENTS - 1, (values.size + 1) // 2)
    if vectors.shape[0] > 2 * values.size:  # the rest was not computed, or is null
        noise = min(_N_COMPONENTS, values.size) - 1
    excess = values[:noise] - values[noise]
    return vectors[:, :noise] * np.maximum(excess, _ROUNDING * values[0]) ** 0.25


def measure_deviations(sample: Sample) -> Deviations | None:
    """Make the pass over C, and find its components. None if no feature varies."""
    features, batches = sample.features, Batches.of(sample.batches)
    n_features, n = features.shape
    with_gram = n <= _MOST_FOR_GRAM
    kernel = partial(_measure_block, batches, with_gram)
    cost = Cost(n * n, n, n * n) if with_gram else Cost(10 * n)
    with np.errstate(all="ignore"):
        sums, moments = features.fold(kernel, cost)
        if not in_safe_range(moments[0].sum()):
            features = rescaled(features)
            sums, moments = features.fold(kernel, cost)
    scatter = moments[0]
    if not scatter.any():
        return None

    means = sums[0] / n_features * (n_features >= _FEWEST_FOR_BRIGHTNESS)
    brightness = batches.centred(means[:, None])[:, 0]
    if n_features * brightness @ brightness < _ROUNDING * scatter.sum():
        brightness[:] = 0  # the samples were levelled already
    floor = _SCATTER_FLOOR * float(np.median(scatter[scatter > 0]))
    deviations = Deviations(features, batches, scatter, floor, brightness, np.empty(0))
    if with_gram:
        gram = sums[1:] - n_features * np.outer(brightness, brightness)
        components = _exact_components(gram, batches)
    else:
        components = _shortlist_components(deviations, moments[1])
    return deviations._replace(coordinates=_coordinates(*components))
