"""The checks that UFF and UDO share, made before the kernels run."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from .._utils.checks import check_n_jobs, check_number, make_rng
from .._utils.frames import validate_wide
from .._utils.gaps import unmasked
from .._utils.typing import MatrixLike, Seed
from .blocks import is_dask
from .criteria import CRITERIA, Criterion, CriterionLike, Custom


def check_criterion(criterion: CriterionLike) -> Criterion:
    """Resolve the ``criterion`` parameter."""
    if callable(criterion):
        return Custom(criterion)
    if isinstance(criterion, str) and criterion in CRITERIA:
        return CRITERIA[criterion]
    raise ValueError(
        f"`criterion` must be {', '.join(map(repr, CRITERIA))} or a function of the "
        f"spectrum; got {criterion!r}."
    )


def check_options(n_components: int | None, n_jobs: int | None, seed: Seed) -> None:
    """Check the parameters that say how the matrix is decomposed."""
    check_number("n_components", n_components, integer=True, at_least=1, also=[None])
    if n_components == 1:  # scikit-learn's common checks forbid refusing it
        warnings.warn(
            "With n_components=1 the spectrum cannot change, so every score is zero "
            "and the result is arbitrary. Use at least 2.",
            UserWarning,
            stacklevel=3,
        )
    check_n_jobs(n_jobs)
    if seed is not None and not isinstance(seed, np.random.RandomState):
        make_rng(seed)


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
