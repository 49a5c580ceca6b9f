"""Small operations on matrices with gaps, which several imputers need."""

import hashlib
from functools import reduce

import numpy as np

from .._utils.parallel import slices
from .._utils.typing import BoolArray, FloatArray, IntArray

#: A block of this many numbers and a few temporaries fit in a core's cache of 1 MB.
CACHED_NUMBERS = 2**15
#: What one core does in float64 matrix products. It serves only to foresee long runs.
FLOPS_PER_SECOND = 4e10


def locate(mask: BoolArray) -> tuple[IntArray, IntArray]:
    """Return ``np.nonzero(mask)`` of a matrix, which itself is 3 to 6 times slower."""
    return np.divmod(np.flatnonzero(mask), mask.shape[1])


def zero_filled(X: FloatArray) -> FloatArray:
    """Return a copy with 0 for NaN; ``np.where`` is 3 times slower on many gaps."""
    filled = np.fmax(X, 0)
    filled += np.fmin(X, 0)
    return filled


def observed_means(X: FloatArray, axis: int) -> tuple[FloatArray, float]:
    """Return the means along `axis`, and the grand mean that empty ones take."""
    counts = X.shape[axis] - np.isnan(X).sum(axis=axis, dtype=np.int32)
    blocks = slices(len(X), CACHED_NUMBERS // X.shape[1])
    sums = (zero_filled(X[rows]).sum(axis=axis) for rows in blocks)
    totals = np.concatenate(list(sums)) if axis == 1 else reduce(np.add, sums)
    grand_mean = float(totals.sum() / max(1, counts.sum()))
    return np.where(counts, totals / np.maximum(counts, 1), grand_mean), grand_mean


def largest(X: FloatArray) -> float:
    """Return the largest absolute value among those observed."""
    return float(max(np.fmax.reduce(X, axis=None), -np.fmin.reduce(X, axis=None)))


def magnitude(X: FloatArray) -> float:
    """Return a power of two to divide by, so that squares stay within range."""
    return float(np.ldexp(1.0, np.frexp(largest(X))[1]))


def fingerprint(row: FloatArray) -> str:
    """Return a digest by which to recognise a row and its gaps."""
    # There are many bit patterns for NaN, and two for zero.
    return hashlib.sha256((np.fmin(row, np.inf) + 0.0).tobytes()).hexdigest()


def sort_keys(costs: FloatArray, indices: IntArray, n_indices: int) -> IntArray:
    """Overwrite costs >= 0 with integers that sort by cost, then by index.

    The index takes the place of the last bits. So costs that differ by rounding
    alone are tied, and a plain partition, far faster than ``argpartition``, finds
    the smallest. `key_indices` reads the indices back.
    """
    keys = costs.view(f"i{costs.itemsize}")
    unit = _key_unit(keys, n_indices)
    keys += unit // 2
    keys &= -unit
    keys |= indices
    return keys


def key_indices(keys: IntArray, n_indices: int) -> IntArray:
    """Return the indices that `sort_keys` stored."""
    return keys & (_key_unit(keys, n_indices) - 1)


def _key_unit(keys: IntArray, n_indices: int) -> int:
    # A float64 always gives up 20 bits: costs that agree to ten digits are tied.
    return 1 << max(20 if keys.itemsize == 8 else 1, (n_indices - 1).bit_length())
