"""Reading what the displays need from estimators and matrices."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from .._utils.gaps import unmasked
from .._utils.typing import MatrixLike


def require_fitted(estimator: Any, attribute: str, example: str) -> None:
    """Require a fitted estimator of the kind that has `attribute`."""
    check_is_fitted(estimator)
    if not hasattr(estimator, attribute):
        raise TypeError(
            f"This plot needs an estimator with `{attribute}`, such as {example}; got "
            f"{type(estimator).__name__}. From a Pipeline, pass that step."
        )


def as_matrix(X: MatrixLike, selector: Any = None) -> Any:
    """Return X as an array or a CSR matrix, as wide as `selector` expects."""
    X = check_array(
        unmasked(X),
        accept_sparse="csr",
        dtype=[np.float64, np.float32],
        ensure_all_finite=False,
    )
    _check_squares(X.data if sparse.issparse(X) else X.ravel("K"))
    if selector is not None and X.shape[1] != selector.n_features_in_:
        raise ValueError(
            f"X has {X.shape[1]} features, but the selector was fitted on "
            f"{selector.n_features_in_}. Pass the matrix that it was fitted on."
        )
    return X


def _check_squares(values: NDArray[Any]) -> None:
    """Refuse, in one pass, values that have no variance to draw."""
    with np.errstate(all="ignore"):
        total = values @ values
    if np.isnan(total):
        raise ValueError("X has gaps. Pass it as the selector saw it, after imputing.")
    if np.isinf(total) or (total < np.finfo(values.dtype).tiny and values.any()):
        raise ValueError(
            f"Values that reach {np.abs(values).max():.0e} cannot be plotted: their "
            f"squares do not fit in {values.dtype}. Rescale them, or take logarithms."
        )


def one_each(name: str, values: ArrayLike, count: int) -> NDArray[Any]:
    """Return `values` as an array, which must hold `count` of them."""
    array = np.asarray(values)
    if array.shape != (count,):
        raise ValueError(f"`{name}` must hold {count} values; got shape {array.shape}.")
    return array


def names_of_features(given: ArrayLike | None, source: Any, count: int) -> NDArray[Any]:
    """Return the given names, an estimator's or a dataframe's, or x0, x1, ..."""
    if given is None:
        given = getattr(source, "feature_names_in_", getattr(source, "columns", None))
    if given is None:
        given = np.char.add("x", np.arange(count).astype(str))
    return one_each("feature_names", given, count)
