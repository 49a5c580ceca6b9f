"""Which features make a sample stand out."""

from collections.abc import Iterable
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_array

from .._matrix import check_finite, dense
from .._utils.checks import check_number
from .._utils.gaps import unmasked
from .._utils.parallel import slices, within_working_memory
from .._utils.typing import FloatArray, IntArray, MatrixLike

#: The ridge penalty, in units of the mean eigenvalue.
_RIDGE = 0.03
#: The numbers that are dense at a time: 16 MB, enough for products at full speed.
_BLOCK_SIZE = 2**21
_ALL = slice(None)


class _Standardised:
    """A matrix whose columns have mean 0 and length 1, or are zero, made by blocks."""

    def __init__(self, X: MatrixLike) -> None:
        n_samples, n_features = X.shape
        size = within_working_memory(_BLOCK_SIZE)
        self.row_blocks = slices(n_samples, size // n_features)
        self.column_blocks = slices(n_features, size // n_samples)
        self.X = X
        largest = np.maximum(dense(X.max(axis=0)), -dense(X.min(axis=0))).ravel()
        check_finite(largest.max())
        # No square of these quotients overflows, and a constant column's are all
        # exactly 1 or -1, so that centring leaves no rounding in it.
        self.units = np.where(largest > 0, largest, 1).astype(np.float64)
        self.means, self.lengths = np.zeros(n_features), np.ones(n_features)
        sums = sum(self.block(rows).sum(axis=0) for rows in self.row_blocks)
        self.means += sums / n_samples
        squares = sum(_squares(self.block(rows)) for rows in self.row_blocks)
        self.lengths = np.sqrt(np.where(squares > 0, squares, 1))

    def block(self, rows: slice | IntArray = _ALL, columns: slice = _ALL) -> FloatArray:
        """Return some rows or some columns."""
        Z = dense(self.X[rows, columns]) / self.units[columns]
        Z -= self.means[columns]
        Z /= self.lengths[columns]
        return Z


def _squares(values: FloatArray) -> FloatArray:
    """Return the sum of squares of each column."""
    return np.einsum("ij,ij->j", values, values)


def _ridge_inverse(parts: Iterable[FloatArray]) -> tuple[FloatArray, float]:
    """Return the inverse of a Gram matrix plus the penalty, and that penalty."""
    gram = reduce(np.add, parts)
    penalty = _RIDGE * gram.trace() / len(gram) or 1.0
    return np.linalg.inv(gram + penalty * np.eye(len(gram))), penalty


def _wide_residuals(Z: _Standardised, rows: IntArray) -> tuple[FloatArray, FloatArray]:
    """Return what a ridge regression on the other rows leaves of each row of Z (n, m).

    The weights of the other rows sum to 1, since centred rows would otherwise predict
    each other exactly. With P (n, n) the inverse of ZZ' + penalty on the centred
    subspace, row i's residual is (PZ)_i / P_ii. The results are the residuals of
    `rows` (n_rows, m), and each column's sum of squared residuals over all rows (m,).
    """
    blocks = (Z.block(columns=part) for part in Z.column_blocks)
    inverse, penalty = _ridge_inverse(block @ block.T for block in blocks)
    inverse /= (inverse.diagonal() - 1 / (len(inverse) * penalty))[:, None]
    chosen, squares = [], []
    for part in Z.column_blocks:
        residuals = inverse @ Z.block(columns=part)
        chosen.append(residuals[rows])
        squares.append(_squares(residuals))
    return np.hstack(chosen), np.concatenate(squares)


def _tall_residuals(Z: _Standardised, rows: IntArray) -> tuple[FloatArray, FloatArray]:
    """Return the same through Q (m, m), the inverse of Z'Z + penalty.

    Then PZ = ZQ, and P_ii = (1 - 1 / n - z_i Q z_i') / penalty.
    """
    blocks = map(Z.block, Z.row_blocks)
    inverse, penalty = _ridge_inverse(block.T @ block for block in blocks)

    def residuals(block: FloatArray) -> FloatArray:
        product = block @ inverse
        leverages = 1 / Z.X.shape[0] + np.einsum("ij,ij->i", product, block)
        return product * (penalty / (1 - leverages))[:, None]

    squares = [_squares(residuals(Z.block(part))) for part in Z.row_blocks]
    return residuals(Z.block(rows)), np.sum(squares, axis=0)


def _positions(rows: ArrayLike, n_samples: int) -> IntArray:
    rows = np.atleast_1d(rows)
    if rows.dtype == bool and rows.shape == (n_samples,):
        rows = np.flatnonzero(rows)
    if rows.ndim != 1 or (
        rows.size
        and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n_samples)
    ):
        raise ValueError(
            f"`rows` must be positions from 0 to {n_samples - 1}, or a mask of that "
            "many samples such as `labels == -1`; got "
            f"{np.array2string(rows, threshold=8)}."
        )
    return rows.astype(np.intp)


def explain_outliers(
    X: MatrixLike, rows: ArrayLike, *, max_samples: int | None = 1000
) -> FloatArray:
    """Say how far each feature of some samples is from what the others predict.

    Each sample is predicted from the other samples by ridge regression on the
    standardised features, so what it shares with its class does not count against it.

    Read more in the :doc:`User Guide </guide/outliers>`.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        All the samples, with no gaps. A sparse matrix is never made dense as a whole.
    rows : array-like of int or bool
        The positions of the samples to explain, or a mask such as ``labels == -1``.
    max_samples : int or None, default=1000
        The work grows with the square of the shorter side of `X`. Where both sides
        are longer than this, only `rows` and a fixed random choice of this many
        samples are used. None always uses all.

    Returns
    -------
    deviations : ndarray of shape (n_rows, n_features)
        Each residual over that feature's root mean square residual; positive where the
        sample is higher than predicted. None exceeds ``sqrt(n_samples)`` in size.

    Examples
    --------
    >>> from sklearn_uff import explain_outliers
    >>> from sklearn_uff.datasets import make_expression
    >>> X = make_expression(random_state=0).data
    >>> X[5, 42] += 10
    >>> int(explain_outliers(X, [5])[0].argmax())
    42
    """
    check_number("max_samples", max_samples, integer=True, at_least=3, also=[None])
    X = check_array(
        unmasked(X),
        accept_sparse=("csr", "csc"),
        dtype=[np.float64, np.float32],
        ensure_all_finite=False,
        ensure_min_samples=3,
        input_name="X",
    )
    rows = _positions(rows, X.shape[0])
    if max_samples is not None and min(X.shape) > max_samples:
        drawn = np.random.default_rng(0).choice(X.shape[0], max_samples, replace=False)
        used = np.union1d(drawn, rows)
        X, rows = X[used], np.searchsorted(used, rows)
    wide = X.shape[0] <= X.shape[1]
    if sparse.issparse(X):  # stored in the direction in which it is read most
        X = X.tocsc() if wide else X.tocsr()
    residuals, squares = (_wide_residuals if wide else _tall_residuals)(
        _Standardised(X), rows
    )
    return residuals / np.sqrt(np.where(squares > 0, squares / X.shape[0], 1))
