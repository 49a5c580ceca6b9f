"""The distribution of each row's gaps given its other values, under a normal model.

A centred row z of d numbers has a precision in proportion to H. With m its gaps and
o the rest, the gaps have the mean ``-H[m, m]^-1 H[m, o] z[o]`` and a covariance in
proportion to ``H[m, m]^-1``.
"""

from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from .._utils.parallel import map_blocks, slices
from .._utils.typing import BoolArray, FloatArray, IntArray
from ._arrays import CACHED_NUMBERS, locate, magnitude, zero_filled

#: Every block makes dozens of calls, so it may be larger than a core's own cache.
_BLOCK_NUMBERS = 8 * CACHED_NUMBERS
#: So many small matrices are inverted together at full speed.
_EFFICIENT_ROWS = 96
#: Up to this size, looping over a matrix costs more than looping across a stack.
_SMALL = 16


class Precision:
    """The symmetric matrix ``H = I - V W'``, for V and W of shape (d, q)."""

    def __init__(self, V: FloatArray, W: FloatArray) -> None:
        self.V, self.W = V, W
        #: Whether two narrow products with the factors take less time than one with H.
        self.thin = 3 * V.shape[1] < len(V)
        self.diagonal = 1 - np.einsum("ij,ij->i", V, W)

    @cached_property
    def matrix(self) -> FloatArray:
        """H itself."""
        return np.eye(len(self.V), dtype=self.V.dtype) - self.V @ self.W.T

    def times(self, rows: FloatArray) -> FloatArray:
        """Return ``rows @ H``."""
        if not self.thin:
            return rows @ self.matrix
        product = rows @ self.V @ self.W.T
        return np.subtract(rows, product, out=product)


def approach_means(
    Z: FloatArray, gaps: np.ndarray, precision: Precision, n_steps: int
) -> None:
    """Move the gaps of each row z of `Z` most of the way to their conditional means.

    The means minimise z'Hz. Each step of conjugate gradients, scaled by the diagonal of
    H, takes one product with H and no inversion. `gaps` is 1 or True at the gaps.
    """
    scales = 1 / np.maximum(precision.diagonal, 1e-6)
    slope = precision.times(Z)
    slope *= gaps
    direction, previous = np.zeros_like(Z), np.inf
    for _ in range(n_steps):
        scaled = slope * scales
        size = np.einsum("ij,ij->i", slope, scaled)[:, None] + 1e-30
        direction *= size / previous
        direction += scaled
        response = precision.times(direction)
        response *= gaps
        curvature = np.einsum("ij,ij->i", direction, response)[:, None]
        step = size / np.maximum(curvature, 1e-6 * size)
        Z -= np.multiply(direction, step, out=scaled)
        slope -= np.multiply(response, step, out=response)
        previous = size


class _Block(NamedTuple):
    """Rows with about as many gaps, padded to one count with a spare column."""

    rows: slice
    columns: IntArray  # of shape (rows, gaps a row)
    #: "F" for few gaps a row, so that NumPy's inner loops run along the many rows.
    order: Literal["C", "F"]


class GaussianGaps:
    """A matrix of shape (N, d) whose gaps follow the latest model of its rows.

    `Z` must have zeros in its gaps. The private arrays have a spare last column of
    zeros, at which the padding points.
    """

    def __init__(self, Z: FloatArray, gaps: BoolArray, n_jobs: int | None) -> None:
        d = Z.shape[1]
        counts = gaps.sum(axis=1)
        self._order = np.argsort(counts, kind="stable")
        gaps, counts = gaps[self._order], counts[self._order]
        self._values = np.zeros((len(Z), d + 1))
        self._values[:, :d] = Z[self._order]
        self._gaps = np.hstack([gaps, np.zeros((len(Z), 1), bool)])
        self._cells = np.flatnonzero(self._gaps)
        self._observed_squares = float(np.einsum("ij,ij", Z, Z))
        self._n_jobs = n_jobs
        #: The work of `update`, in operations of a large matrix product. Small
        #: inversions and the indexing around them are about five times as slow.
        self.inversion_flops = 5 * float(np.sum(counts**3.0))
        self.product_flops = 3.0 * Z.size * d

        self._blocks = []
        start = int(np.count_nonzero(counts == 0))
        self._whole_scatter = self._values[:start].T @ self._values[:start]
        while start < len(Z):
            stop = _end_of_group(counts, start)
            size = max(_BLOCK_NUMBERS, 2 * d * d) // (d + counts[stop - 1] ** 2)
            for part in slices(stop - start, size):
                rows = slice(start + part.start, start + part.stop)
                used = np.arange(counts[rows.stop - 1]) < counts[rows, None]
                order: Literal["C", "F"] = "F" if used.shape[1] <= _SMALL else "C"
                columns = np.full(used.shape, d, order=order)
                columns[used] = locate(gaps[rows])[1]
                self._blocks.append(_Block(rows, columns, order))
            start = stop

    def update(self, V: FloatArray, W: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Put their conditional means into the gaps, for ``H = I - V W'``.

        Returns ``Z'Z V``, and the sum over the rows of ``H[m, m]^-1``, each in its
        place in a d x d matrix.
        """
        precision = _padded(V, W)
        H = precision.matrix
        H[-1, -1] = 0  # so that repeated padding gives a block of the identity

        def update(block: _Block) -> tuple[FloatArray, FloatArray]:
            values, (_, columns, order) = self._values[block.rows], block
            pairs = np.add(
                (columns * len(H))[:, :, None], columns[:, None], order=order
            )
            inverses = H.take(pairs.ravel(order))
            K = inverses.reshape(pairs.shape, order=order)
            np.einsum("nii->ni", K)[...] += columns == len(H) - 1
            invert_each(K)
            # The means minimise z'Hz, so one Newton step from the last ones finds them.
            cells = np.arange(0, values.size, len(H))[:, None] + columns
            slopes = precision.times(values).take(cells)
            values.reshape(-1)[cells] -= np.einsum("nij,nj->ni", K, slopes)
            scatter = values.T @ (values @ precision.V if precision.thin else values)
            spread = np.bincount(pairs.ravel(order), inverses, H.size)
            return scatter, np.asarray(spread, np.float64)

        whole, spread = self._whole_scatter, np.zeros(H.size)
        total = whole @ precision.V if precision.thin else whole.copy()
        flops = self.inversion_flops + self.product_flops
        for scatter, inverses in map_blocks(update, self._blocks, self._n_jobs, flops):
            total += scatter
            spread += inverses
        if not precision.thin:
            total = total @ precision.V
        return total[:-1], spread.reshape(H.shape)[:-1, :-1]

    def approach(self, V: FloatArray, W: FloatArray) -> FloatArray:
        """Move the gaps close to their means, with no inversion; return ``Z'Z V``."""
        Z, precision = self._values, _padded(V, W)
        for rows in slices(len(Z), max(_BLOCK_NUMBERS // len(V), len(V))):
            approach_means(Z[rows], self._gaps[rows], precision, n_steps=2)
        return (Z.T @ (Z @ precision.V) if precision.thin else Z.T @ Z @ precision.V)[
            :-1
        ]

    def sum_of_squares(self) -> float:
        """Return the trace of ``Z'Z``."""
        estimates = self.estimates()
        return self._observed_squares + float(np.einsum("i,i", estimates, estimates))

    def estimates(self) -> FloatArray:
        """Return the gaps' values, always in the same order."""
        return self._values.take(self._cells)

    def matrix(self) -> FloatArray:
        """Return the rows in their first order."""
        return self._values[np.argsort(self._order), :-1]


def condition(
    X: FloatArray, means: FloatArray, precision: FloatArray, n_jobs: int | None
) -> FloatArray:
    """Return `X` with its gaps at their means under a normal model of its rows."""
    gaps = np.isnan(X)
    centered = zero_filled(X - means)
    scale = magnitude(centered)
    conditional = GaussianGaps(centered / scale, gaps, n_jobs)
    identity = np.eye(len(precision))
    conditional.update(identity - precision, identity)
    return np.where(gaps, conditional.matrix() * scale + means, X)


def _end_of_group(counts: IntArray, start: int) -> int:
    """Return where the rows end that are padded to one of the ascending `counts`.

    Padding wastes work, but so does each block, about as much as `spare` numbers.
    """
    spare = CACHED_NUMBERS // 4
    stops = np.searchsorted(counts, np.unique(counts[start:]), side="right")
    widths = counts[stops - 1]
    waste = (stops - start) * widths**2 - np.cumsum(counts[start:] ** 2)[
        stops - start - 1
    ]
    few = (stops - start < _EFFICIENT_ROWS) & (widths <= 1.2 * counts[start] + 1)
    return int(stops[(waste < spare) | few][-1])


def _padded(V: FloatArray, W: FloatArray) -> Precision:
    """Return the precision with a spare dimension, independent of the others."""
    spare = np.zeros((1, V.shape[1]))
    return Precision(np.vstack([V, spare]), np.vstack([W, spare]))


def invert_each(A: FloatArray) -> FloatArray:
    """Overwrite each positive definite ``A[i]`` with its inverse, and return `A`.

    LAPACK is several times slower on many small matrices than these two methods, and
    twice as slow on a large one. The sizes at which they part were found by timing.
    """
    count, size, _ = A.shape
    if size > _SMALL and count * size > 128:
        # The inverse in four blocks, from the Schur complement of the first.
        a, b = slice(size // 2), slice(size // 2, size)
        U = invert_each(A[:, a, a]) @ A[:, a, b]
        A[:, b, b] -= A[:, b, a] @ U
        np.negative(U, out=U)
        np.matmul(U, invert_each(A[:, b, b]), out=A[:, a, b])
        A[:, b, a] = A[:, a, b].swapaxes(1, 2)
        A[:, a, a] += U @ A[:, b, a]
    elif count > _EFFICIENT_ROWS // 2:
        # All the inverses grow together, by one row and column at a time.
        K = np.ascontiguousarray(A.T)
        for k in range(size):
            u = np.einsum("ijn,jn->in", K[:k, :k], K[k, :k])
            K[k, k] = 1 / (K[k, k] - np.einsum("in,in->n", u, K[k, :k]))
            K[k, :k] = K[:k, k] = u * -K[k, k]
            K[:k, :k] -= u[:, None] * K[k, :k]
        A[...] = K.T
    else:
        A[...] = np.linalg.inv(A)
    return A
