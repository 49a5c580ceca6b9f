"""Many small ridge regressions with intercepts, each on samples of its own."""

import numpy as np
from scipy.linalg.lapack import dposv

from .._utils.typing import BoolArray, FloatArray

#: A penalty so large that the sample it is put on has no say.
_IGNORED = 1e30
#: Here one Cholesky solve at a time is twice as fast as NumPy's batched LU. Below, the
#: calls cost more. Above, SciPy's own BLAS starts threads, which fight with NumPy's.
_CHOLESKY_SIZES = range(20, 128)


def centered_on(A: FloatArray, weights: FloatArray) -> FloatArray:
    """Centre the rows of each ``A[i]`` on the columns of weight 1; zero the others."""
    counts = np.maximum(weights.sum(axis=1), 1)[:, None, None]
    centered = A - A @ weights[:, :, None] / counts
    centered *= weights[:, None]
    return centered


def ridge(
    A: FloatArray, y: FloatArray, weights: FloatArray, penalties: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Regress each ``y[i]`` on the k rows of ``A[i]``, once for each penalty.

    Returns slopes of (targets, penalties, k) and intercepts of (targets, penalties, 1).
    """
    centered = centered_on(A, weights)
    gram, right = centered @ centered.swapaxes(1, 2), centered @ y[:, :, None]
    slopes = _solve(gram, penalties[:, :, None], right)[..., 0]
    shares = (weights / np.maximum(weights.sum(axis=1, keepdims=True), 1))[:, :, None]
    return slopes, y[:, None] @ shares - slopes @ (A @ shares)


def dual_ridge(
    gram: FloatArray, y: FloatArray, masks: BoolArray, penalties: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Do as `ridge` from the n x n matrices A'A, for more neighbours than samples.

    This solves ``(A'A + penalty I) a + b = y`` with ``sum(a) = 0`` on the masked
    samples. Returns a, whose product with A' is the slopes, and the intercepts b.
    """
    diagonals = np.where(masks[:, None], penalties[:, :, None], _IGNORED)
    right = np.ones((*y.shape, 2))
    right[:, :, 0] = y * masks
    solutions = _solve(gram, diagonals, right)
    for_y, for_ones = solutions[..., 0], solutions[..., 1]
    levels = for_y.sum(axis=2, keepdims=True) / for_ones.sum(axis=2, keepdims=True)
    return for_y - levels * for_ones, levels


def _solve(gram: FloatArray, diagonals: FloatArray, right: FloatArray) -> FloatArray:
    """Solve ``(gram[i] + diag(diagonals[i, j])) x = right[i]`` for each i and j."""
    systems = np.repeat(gram[:, None], diagonals.shape[1], axis=1)
    np.einsum("tsii->tsi", systems)[...] += diagonals
    if gram.shape[1] not in _CHOLESKY_SIZES:
        return np.linalg.solve(systems, right[:, None])
    solutions = np.empty((*systems.shape[:3], right.shape[2]))
    for i, j in np.ndindex(systems.shape[:2]):
        solutions[i, j] = dposv(systems[i, j].T, right[i], lower=1, overwrite_a=1)[1]
    return solutions
