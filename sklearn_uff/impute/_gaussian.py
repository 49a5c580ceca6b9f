"""The distribution of each row's gaps given its other values, under a normal model."""

from functools import partial
from typing import NamedTuple

import numpy as np

from .._utils.parallel import map_blocks, slices
from .._utils.typing import BoolArray, FloatArray, IntArray
from ._arrays import locate


class _Block(NamedTuple):
    """Rows with about as many gaps, padded to one count with a spare column."""

    rows: slice
    columns: IntArray  # of shape (gaps a row, rows)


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
                self._blocks.append(_Block(rows, columns.T.copy()))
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
        pairs = columns[:, None] * width + columns
        A = H.take(pairs)
        np.einsum("iin->in", A)[...] += columns == width - 1
        K = _invert_each(A)
        # The means minimise z'Hz, so one Newton step from the last ones finds them.
        cells = np.arange(len(values)) * width + columns
        slopes = (values @ H).take(cells)
        values.reshape(-1)[cells] -= np.einsum("ijn,jn->in", K, slopes)
        spread = np.bincount(pairs.ravel(), K.ravel(), H.size).reshape(H.shape)
        return values.T @ values, spread


def _invert_each(A: FloatArray) -> FloatArray:
    """Invert the positive definite matrices ``A[:, :, i]``; `A` may be overwritten."""
    size, _, count = A.shape
    if size > 24:
        return _invert_by_halves(A.T.copy()).T
    if count < 48:
        return np.linalg.inv(A.T).T
    # LAPACK spends most of a small matrix's time on getting started. Here all the
    # inverses grow together, by one row and column at a time.
    A = np.ascontiguousarray(A)
    for k in range(size):
        K, border = A[:k, :k], A[k, :k]
        u = np.einsum("ijn,jn->in", K, border)
        A[k, k] = 1 / (A[k, k] - np.einsum("in,in->n", u, border))
        A[k, :k] = A[:k, k] = u * -A[k, k]
        K -= u[:, None] * A[k, :k]
    return A


def _invert_by_halves(A: FloatArray) -> FloatArray:
    """Overwrite each ``A[i]`` with its inverse, mostly by matrix products."""
    half = A.shape[1] // 2
    if half <= 8:
        A[...] = _invert_each(A.T).T
        return A
    top, side, bottom = A[:, :half, :half], A[:, :half, half:], A[:, half:, half:]
    U = _invert_by_halves(top) @ side
    bottom -= A[:, half:, :half] @ U
    side[...] = -(U @ _invert_by_halves(bottom))
    A[:, half:, :half] = side.swapaxes(1, 2)
    top -= U @ A[:, half:, :half]
    return A
