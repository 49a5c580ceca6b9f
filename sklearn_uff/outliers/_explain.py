"""Which features make a sample stand out."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array

from .._matrix import check_finite
from .._utils.gaps import unmasked
from .._utils.typing import FloatArray, MatrixLike

# The ridge penalty, in units of the mean eigenvalue.
_RIDGE = 0.03


def _standardised(X: FloatArray) -> FloatArray:
    """Return a copy whose columns have mean 0 and length 1, or are zero."""
    largest = np.maximum(X.max(axis=0), -X.min(axis=0))
    check_finite(largest.max())
    Z = X / np.where(largest > 0, largest, 1)
    Z -= Z[0].copy()  # leaves no rounding in a constant feature
    Z -= Z.mean(axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->j", Z, Z))
    Z /= np.where(lengths > 0, lengths, 1)
    return Z


def _residuals(Z: FloatArray) -> FloatArray:
    """Return what a ridge regression on the other rows leaves of each row.

    The weights of the other rows sum to 1, since centred rows would otherwise predict
    each other exactly. With P the inverse of ZZ' + penalty on the centred subspace,
    row i's residual is (PZ)_i / P_ii.
    """
    n, m = Z.shape
    gram = Z @ Z.T if n <= m else Z.T @ Z
    penalty = _RIDGE * gram.trace() / len(gram) or 1.0
    inverse = np.linalg.inv(gram + penalty * np.eye(len(gram)))
    if n <= m:
        product, diagonal = inverse @ Z, inverse.diagonal() - 1 / (n * penalty)
    else:
        product = Z @ inverse
        diagonal = (1 - 1 / n - np.einsum("ij,ij->i", product, Z)) / penalty
    product /= diagonal[:, None]
    return product


def explain_outliers(X: MatrixLike, rows: ArrayLike) -> FloatArray:
    """Say how far each feature of some samples is from what the others predict.

    Each sample is predicted from the other samples by ridge regression on the
    standardised features, so what it shares with its class does not count against it.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        All the samples, dense and with no gaps.
    rows : array-like of int or bool
        The positions of the samples to explain, or a mask such as ``labels == -1``.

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
    X = check_array(
        unmasked(X),
        dtype=np.float64,
        ensure_all_finite=False,
        ensure_min_samples=3,
        input_name="X",
    )
    rows = np.atleast_1d(rows)
    if rows.dtype == bool and rows.shape == (len(X),):
        rows = np.flatnonzero(rows)
    if rows.ndim != 1 or (
        rows.size
        and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= len(X))
    ):
        raise ValueError(
            f"`rows` must be positions from 0 to {len(X) - 1}, or a mask of that many "
            f"samples such as `labels == -1`; got {np.array2string(rows, threshold=8)}."
        )
    residuals = _residuals(_standardised(X))
    typical = np.sqrt(np.einsum("ij,ij->j", residuals, residuals) / len(X))
    return residuals[rows.astype(np.intp)] / np.where(typical > 0, typical, 1)
