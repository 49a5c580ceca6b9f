"""Reading and rescaling a matrix in one way, whether it is dense or sparse."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from .._utils.frames import validate_wide
from .._utils.gaps import with_nan_gaps
from .._utils.typing import FloatArray, IntArray, MatrixLike


def validate_values(
    estimator: BaseEstimator, X: MatrixLike, *, reset: bool, copy: bool
) -> Any:
    """Return `X` as floats: an array, or CSR or CSC with each cell stored once."""
    X = validate_wide(
        estimator,
        X,
        reset=reset,
        accept_sparse=["csr", "csc"],
        dtype=[np.float64, np.float32],
        ensure_all_finite=False,
        copy=copy,
    )
    if sparse.issparse(X) and not X.has_canonical_format:
        X = X if copy else X.copy()
        X.sum_duplicates()
    return X


def stored(X: Any) -> FloatArray:
    """Return the values that `X` holds in memory; writing to them changes `X`."""
    return X.data if sparse.issparse(X) else X


def least(X: Any) -> float:
    """Return the smallest stored value that is not a gap, or infinity."""
    return float(np.fmin.reduce(stored(X), axis=None, initial=np.inf))


def refuse_infinity(X: Any) -> None:
    """Raise scikit-learn's error if a value is infinite."""
    with_nan_gaps(stored(X), np.nan)


def count_positive(X: Any, axis: int) -> IntArray:
    """Count the values above zero in each column (`axis` 0) or row (`axis` 1)."""
    if not sparse.issparse(X):
        return (X > 0).sum(axis=axis, dtype=np.int32)
    return _with_values(X, X.data > 0, np.float32).sum(axis=axis).astype(np.int32)


def row_totals(X: Any) -> FloatArray:
    """Add up each row in float64, skipping gaps; no value may be negative."""
    if sparse.issparse(X):
        return _with_values(X, np.fmax(X.data, 0), np.float64).sum(axis=1)
    totals = X.sum(axis=1, dtype=np.float64)
    with_gaps = np.isnan(totals)
    totals[with_gaps] = np.nansum(X[with_gaps], axis=1, dtype=np.float64)
    return totals


def scale_rows(X: Any, factors: FloatArray) -> None:
    """Multiply each row by its factor, in place."""
    factors = factors.astype(X.dtype)
    if not sparse.issparse(X):
        X *= factors[:, None]
    elif X.format == "csr":
        X.data *= factors.repeat(np.diff(X.indptr))
    else:
        X.data *= factors[X.indices]


def _with_values(X: Any, values: Any, dtype: type) -> Any:
    """Return a sparse array with other values in the cells of `X`."""
    container = sparse.csr_array if X.format == "csr" else sparse.csc_array
    values = values.astype(dtype, copy=False)
    return container((values, X.indices, X.indptr), shape=X.shape)
