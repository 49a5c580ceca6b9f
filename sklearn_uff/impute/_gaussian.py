"""The distribution of each row's gaps given its other values, under a normal model."""

from functools import partial
from typing import NamedTuple

import numpy as np

from .._utils.parallel import map_blocks, slices
from .._utils.typing import BoolArray, FloatArray, IntArray
from ._arrays import locate, magnitude, zero_filled


class _Block(NamedTuple):
    """Rows with about as many gaps, padded to one count with a spare column."""

    rows: slice
    columns: IntArray  # of shape (rows, gaps a row)


class GaussianGaps:
    """A matrix whose gaps follow the latest precision matrix of its centred rows."""

    def __init__(self, Z: FloatArray, gaps: BoolArray, n_jobs: int | None) -> None:
        d = Z.shape[1]
        counts = gaps.sum(axis=1)
        self._order = np.argsort(counts, kind="stable")
        gaps, counts = gaps[self._order], counts[self._order]
        self._values = np.pad(Z[self._order], [(0, 0), (0, 1)])
        self._gaps = np.pad(gaps, [(0, 0), (0, 1)])
        self._n_jobs = n_jobs

        self._blocks = []
        start = int(np.count_nonzero(counts == 0))
        whole = self._values[:start]
        self._whole_scatter = whole.T @ whole
        while start < len(Z):
            stop = int(np.searchsorted(counts, 1.2 * counts[start] + 1, side="right"))
            for part in slices(
                stop - start, max(2**18, 2 * d * d) // (d + counts[stop - 1] ** 2)
            ):
                rows = slice(start + part.start, start + part.stop)
                used = np.arange(counts[rows.stop - 1]) < counts[rows, None]
                columns = np.full(used.shape, d)
                columns[used] = locate(gaps[rows])[1]
                self._blocks.append(_Block(rows, columns))
            start = stop

    def update(self, precision: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Put their conditional means into the gaps.

        Returns the sum over the rows of their outer products, and the sum of their
        gaps' conditional covariances.
        """
        update = partial(self._update_block, H=np.pad(precision, (0, 1)))
        scatter, spread = self._whole_scatter.copy(), np.zeros_like(self._whole_scatter)
        for outer, covariance in map_blocks(update, self._blocks, self._n_jobs):
            scatter += outer
            spread += covariance
        return scatter[:-1, :-1], spread[:-1, :-1]

    def estimates(self) -> FloatArray:
        """Return the gaps' values, always in the same order."""
        return self._values[self._gaps]

    def matrix(self) -> FloatArray:
        """Return the rows in their first order."""
        return self._values[np.argsort(self._order), :-1]

    def _update_block(
        self, block: _Block, H: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        values, columns, width = self._values[block.rows], block.columns, len(H)
        pairs = (columns * width)[:, :, None] + columns[:, None]
        K = H.take(pairs)
        np.einsum("nii->ni", K)[...] += columns == width - 1
        _invert_each(K)
        # The means minimise z'Hz, so one Newton step from the last ones finds them.
        cells = np.arange(0, values.size, width)[:, None] + columns
        slopes = (values @ H).take(cells)
        values.reshape(-1)[cells] -= np.einsum("nij,nj->ni", K, slopes)
        spread = np.bincount(pairs.ravel(), K.ravel(), H.size).reshape(H.shape)
        return values.T @ values, np.asarray(spread, np.float64)


def condition(
    X: FloatArray, means: FloatArray, precision: FloatArray, n_jobs: int | None
) -> FloatArray:
    """Return `X` with its gaps at their means under a normal model of its rows."""
    gaps = np.isnan(X)
    centred = zero_filled(X - means)
    scale = magnitude(centred)
    conditional = GaussianGaps(centred / scale, gaps, n_jobs)
    conditional.update(precision)
    return np.where(gaps, conditional.matrix() * scale + means, X)


def _invert_each(A: FloatArray) -> FloatArray:
    """Overwrite each positive definite ``A[i]`` with its inverse, and return `A`.

    LAPACK is several times slower on many small matrices than these two methods.
    """
    count, size, _ = A.shape
    if size > 16:
        a, b = slice(size // 2), slice(size // 2, size)
        U = _invert_each(A[:, a, a]) @ A[:, a, b]
        A[:, b, b] -= A[:, b, a] @ U
        A[:, a, b] = -(U @ _invert_each(A[:, b, b]))
        A[:, b, a] = A[:, a, b].swapaxes(1, 2)
        A[:, a, a] -= U @ A[:, b, a]
    elif count > 48:
        # All the inverses grow together, by one row and column at a time.
        K = A.T.copy()
        for k in range(size):
            u = np.einsum("ijn,jn->in", K[:k, :k], K[k, :k])
            K[k, k] = 1 / (K[k, k] - np.einsum("in,in->n", u, K[k, :k]))
            K[k, :k] = K[:k, k] = u * -K[k, k]
            K[:k, :k] -= u[:, None] * K[k, :k]
        A[...] = K.T
    else:
        A[...] = np.linalg.inv(A)
    return A
