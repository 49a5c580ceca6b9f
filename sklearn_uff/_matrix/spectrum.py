"""The normalised eigenvalues of a Gram matrix."""

from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from .._utils.parallel import serial_blas
from .._utils.typing import FloatArray

#: Eigenvalues below this share of the largest are rounding, not data.
NULL = 8 * np.finfo(np.float64).eps
# On a smaller side, LAPACK's threads spend longer meeting than computing.
_THREADS_FROM = 500


class Spectrum(NamedTuple):
    """The non-null eigenvalues, descending and summing to 1, of an item matrix."""

    values: FloatArray
    n_items: int
    dimension: int

    def size(self, extra_items: int = 0) -> int:
        """Count the singular values, null ones too, with that many items more."""
        return min(self.n_items + extra_items, self.dimension)


def eigenpairs(gram: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the non-null eigenvalues, descending, and their vectors as columns."""
    with serial_blas() if len(gram) < _THREADS_FROM else nullcontext():
        values, vectors = np.linalg.eigh(gram)
    rank = np.count_nonzero(values > NULL * max(values[-1], 0))
    return values[::-1][:rank], vectors[:, ::-1][:, :rank]


def proportions(values: FloatArray) -> FloatArray:
    """Scale descending eigenvalues, along the first axis, to a sum of 1.

    A matrix of zeros counts as having a single direction.
    """
    shares = np.where(values > NULL * values.max(axis=0), values, 0)
    shares[0] += ~shares.any(axis=0)
    return shares / shares.sum(axis=0)
