"""Dataframes and Dask arrays: recognising, validating and indexing them."""

import sys
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_X_y, validate_data

from .gaps import is_pandas, unmasked
from .typing import IntArray, MatrixLike


def is_dask(X: object) -> bool:
    """Recognise a Dask array without importing Dask."""
    return isinstance(X, getattr(sys.modules.get("dask.array"), "Array", ()))


def refuse_anndata(X: object) -> None:
    """Name the call that takes an AnnData."""
    if isinstance(X, getattr(sys.modules.get("anndata"), "AnnData", ())):
        raise TypeError(
            "X is an AnnData. To select its genes, call "
            "sklearn_uff.highly_variable_genes(adata). Estimators take its matrix, "
            "adata.X."
        )


def take_rows(X: MatrixLike, rows: IntArray) -> MatrixLike:
    """Return some rows of a matrix or a vector, as the same kind of object."""
    frame = nw.from_native(X, eager_only=True, allow_series=True, pass_through=True)
    if frame is not X:
        return frame[rows].to_native()
    if sparse.issparse(X):
        return X.tocsr()[rows]
    return X[rows] if hasattr(X, "shape") else np.asarray(X)[rows]


def is_dense_frame(X: MatrixLike) -> bool:
    """Recognise pandas data, unless validation would turn it into a sparse matrix."""
    return is_pandas(X) and not hasattr(X, "sparse")


def validate_wide(
    estimator: BaseEstimator, X: MatrixLike, *y: Any, reset: bool = True, **checks: Any
) -> Any:
    """Do what ``validate_data`` does, without its loops over a frame's columns.

    They take 4 microseconds a column, which is far more than most transforms do.
    """
    refuse_anndata(X)
    if is_dask(X) and sparse.issparse(X._meta):
        raise TypeError(
            f"{type(estimator).__name__} cannot read a Dask array of sparse chunks. "
            "Bring it into memory first, with X.compute()."
        )
    if not is_dense_frame(X) or (values := X.to_numpy()).dtype.kind not in "fiu":
        return validate_data(estimator, unmasked(X), *y, reset=reset, **checks)
    if values.ndim == 2:
        validate_data(estimator, X, *y, reset=reset, skip_check_array=True)
    if y:
        return check_X_y(values, *y, estimator=estimator, **checks)
    return check_array(values, input_name="X", estimator=estimator, **checks)
