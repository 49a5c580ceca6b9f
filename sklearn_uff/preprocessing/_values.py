"""Reading and rescaling a matrix in one way, whether it is dense, sparse or Dask."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import assert_all_finite

from .._matrix import check_matrix
from .._utils.frames import is_dask, validate_wide
from .._utils.parallel import slices
from .._utils.typing import FloatArray, IntArray, MatrixLike

#: Sparse values are taken about this many at a time, so that temporaries stay in cache.
_BLOCK_VALUES = 2**17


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


def validate_lazy(estimator: BaseEstimator, X: Any, *, reset: bool) -> Any:
    """Return a Dask array as floats, without reading it."""
    X = check_matrix(X, estimator, reset=reset, min_size=1)
    return X.astype(np.float32 if X.dtype == np.float32 else np.float64)


def whole_rows(X: Any) -> Any:
    """Return a Dask array with no row split between chunks."""
    return X.rechunk({0: "auto", 1: -1}) if X.numblocks[1] > 1 else X


def map_rows(func: Callable[[Any], Any], X: Any) -> list[Any]:
    """Return ``[func(X)]`` or, for a Dask array, `func` of each block of its rows."""
    if not is_dask(X):
        return [func(X)]
    from dask import compute, delayed

    def checked(block: Any) -> Any:
        return func(validate_values(BaseEstimator(), block, reset=True, copy=False))

    X = whole_rows(X)
    blocks = zip(X.to_delayed().ravel(), X.chunks[0], strict=True)
    return list(compute(*(delayed(checked)(block) for block, size in blocks if size)))


def stored(X: Any) -> FloatArray:
    """Return the values that `X` holds in memory; writing to them changes `X`."""
    return X.data if sparse.issparse(X) else X


def least(X: Any) -> float:
    """Return the smallest stored value that is not a gap, or infinity."""
    return float(np.fmin.reduce(stored(X), axis=None, initial=np.inf))


def refuse_infinity(X: Any) -> None:
    """Raise scikit-learn's error if a value is infinite."""
    assert_all_finite(stored(X), allow_nan=True, input_name="X")


def count_positive(X: Any, axis: int) -> IntArray:
    """Count the values above zero in each column (`axis` 0) or row (`axis` 1)."""
    if not sparse.issparse(X):
        return (X > 0).sum(axis=axis, dtype=np.int32)
    if not X.data.min(initial=1) > 0:
        X = X > 0
    if axis == (X.format == "csr"):
        return np.diff(X.indptr)
    counts = np.zeros(length := X.shape[1 - axis], np.intp)
    for part in slices(X.nnz, max(_BLOCK_VALUES, length)):
        counts += np.bincount(X.indices[part], minlength=length)
    return counts


def row_totals(X: Any) -> FloatArray:
    """Add up each row in float64, skipping gaps; no value may be negative."""
    if sparse.issparse(X):
        values = np.fmax(X.data, 0) if np.isnan(X.data.sum()) else X.data
        if X.format == "csc":
            return np.bincount(X.indices, values, X.shape[0]).astype(np.float64)
        totals, filled = np.zeros(X.shape[0]), np.diff(X.indptr) > 0
        totals[filled] = np.add.reduceat(
            values, X.indptr[:-1][filled], dtype=np.float64
        )
        return totals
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
        lengths = np.diff(X.indptr)
        for rows in slices(len(lengths), _BLOCK_VALUES * len(lengths) // (X.nnz + 1)):
            part = slice(X.indptr[rows.start], X.indptr[rows.stop])
            X.data[part] *= factors[rows].repeat(lengths[rows])
    else:
        X.data *= factors[X.indices]
