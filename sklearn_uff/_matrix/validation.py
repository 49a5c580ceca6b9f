"""Validating a matrix, however it is stored, without reading or copying it."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from .._utils.frames import is_dask, refuse_anndata, validate_wide
from .._utils.gaps import unmasked
from .._utils.typing import MatrixLike


def _check_dask(X: Any) -> None:
    if X.ndim != 2 or X.dtype.kind not in "biuf":
        raise ValueError(
            f"Expected a 2D array of real numbers; got {X.ndim}D of dtype {X.dtype}."
        )
    if np.isnan(X.shape).any():
        raise ValueError("X has chunks of unknown size. Call X.compute_chunk_sizes().")


def _is_plain_matrix(X: Any) -> bool:
    """Tell if X can skip ``check_array``, which takes as long as scoring a small X."""
    return type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind == "f" and X.size > 0


def check_matrix(
    X: MatrixLike,
    estimator: BaseEstimator | None = None,
    *,
    reset: bool = True,
    min_size: int = 2,
) -> MatrixLike:
    """Validate X without reading or copying it; the first pass checks its values."""
    options: dict[str, Any] = {
        "accept_sparse": ("csr", "csc"),
        "ensure_all_finite": False,
    }
    refuse_anndata(X)
    X = unmasked(X)
    if is_dask(X):
        _check_dask(X)
    if is_dask(X) or _is_plain_matrix(X):
        if estimator is not None:
            validate_data(estimator, X, reset=reset, skip_check_array=True)
    elif estimator is not None:
        X = validate_wide(estimator, X, reset=reset, **options)
    else:
        X = check_array(X, input_name="X", **options)
    if min(X.shape) < min_size:
        raise ValueError(
            f"At least {min_size} samples and {min_size} features are needed; got "
            f"n_samples={X.shape[0]}, n_features={X.shape[1]}. Rows must be samples "
            "and columns features."
        )
    return X
