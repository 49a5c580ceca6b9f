"""Validating a dataframe with thousands of columns at the cost of an array."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_X_y, validate_data

from .gaps import unmasked
from .typing import MatrixLike


def is_dense_frame(X: MatrixLike) -> bool:
    """Recognise pandas data, unless validation would turn it into a sparse matrix."""
    return hasattr(X, "iloc") and not hasattr(X, "sparse")


def validate_wide(
    estimator: BaseEstimator, X: MatrixLike, *y: Any, reset: bool = True, **checks: Any
) -> Any:
    """Do what ``validate_data`` does, without its loops over a frame's columns.

    They take 4 microseconds a column, which is far more than most transforms do.
    """
    if not is_dense_frame(X) or (values := X.to_numpy()).dtype.kind not in "fiu":
        return validate_data(estimator, unmasked(X), *y, reset=reset, **checks)
    if values.ndim == 2:
        validate_data(estimator, X, *y, reset=reset, skip_check_array=True)
    if y:
        return check_X_y(values, *y, estimator=estimator, **checks)
    return check_array(values, input_name="X", estimator=estimator, **checks)
