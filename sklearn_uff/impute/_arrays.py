"""Small operations on matrices with gaps, which several imputers need."""

import numpy as np

from .._utils.parallel import slices
from .._utils.typing import BoolArray, FloatArray, IntArray


def locate(mask: BoolArray) -> tuple[IntArray, IntArray]:
    """Return ``np.nonzero(mask)`` of a matrix, several times faster."""
    cells = np.flatnonzero(mask)
    rows = cells // mask.shape[1]
    return rows, cells - rows * mask.shape[1]


def zero_filled(X: FloatArray) -> FloatArray:
    """Return a copy with 0 for NaN; unlike ``np.where``, this does not branch."""
    filled = np.fmax(X, 0)
    filled += np.fmin(X, 0)
    return filled


def observed_means(X: FloatArray, axis: int) -> tuple[FloatArray, float]:
    """Return the means along `axis`, and the grand mean that empty ones take."""
    lines = X if axis == 1 else X.T
    counts = lines.shape[1] - np.isnan(lines).sum(axis=1, dtype=np.int32)
    parts = slices(len(lines), 2**16 // lines.shape[1])  # each stays in the cache
    totals = np.concatenate([zero_filled(lines[part]).sum(axis=1) for part in parts])
    grand_mean = float(totals.sum() / max(1, counts.sum()))
    return np.where(counts, totals / np.maximum(counts, 1), grand_mean), grand_mean


def largest(X: FloatArray) -> float:
    """Return the largest absolute value among those observed."""
    return float(max(np.fmax.reduce(X, axis=None), -np.fmin.reduce(X, axis=None)))


def magnitude(X: FloatArray) -> float:
    """Return a power of two to divide by, so that squares stay within range."""
    return float(np.ldexp(1.0, np.frexp(largest(X))[1]))


def sort_keys(costs: FloatArray, indices: IntArray, n_indices: int) -> IntArray:
    """Overwrite float64 costs >= 0 with integers that sort by cost, then by index.

    The index takes the place of the last bits. So costs that differ by rounding
    alone are tied, and a plain partition, far faster than ``argpartition``, finds
    the smallest. `key_indices` reads the indices back.
    """
    unit = _key_unit(n_indices)
    keys = costs.view(np.int64)
    keys += unit // 2
    keys &= -unit
    keys |= indices
    return keys


def key_indices(keys: IntArray, n_indices: int) -> IntArray:
    """Return the indices that `sort_keys` stored."""
    return keys & (_key_unit(n_indices) - 1)


def _key_unit(n_indices: int) -> int:
    return 1 << max(20, n_indices.bit_length())
