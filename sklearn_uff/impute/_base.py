"""The contract that all the imputers share."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._utils.errors import Parameter, ParameterError
from .._utils.frames import validate_wide
from .._utils.gaps import with_nan_gaps
from .._utils.typing import BoolArray, FloatArray, MatrixLike
from ._arrays import largest

#: Sums of larger values, and their extrapolations, could overflow.
_LIMIT = 1e250


class BaseImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator, ABC):
    """Validates, finds the gaps and writes the estimates into a copy.

    A subclass sees C-ordered float64 data with NaN for gaps, and must not write
    to it. It estimates each row from the fitted state and that row alone.
    """

    def __init__(self, *, missing_values: float = np.nan) -> None:
        self.missing_values = missing_values

    @abstractmethod
    def _learn(self, X: FloatArray) -> None:
        """Check the parameters and store the fitted state."""

    @abstractmethod
    def _estimate(self, X: FloatArray, gaps: BoolArray) -> FloatArray | float:
        """Return the values of ``X[gaps]``, of which there is at least one."""

    def _fit(self, X: FloatArray) -> None:
        """Call `_learn`. With `_fills`, this is where a family adds shared rules."""
        self._learn(X)

    def _fills(self, X: FloatArray, gaps: BoolArray) -> FloatArray | float:
        return self._estimate(X, gaps)

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Learn from the training samples.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training samples, with or without gaps.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted imputer.
        """
        self._fit(self._validate(X, reset=True)[0])
        return self

    def transform(self, X: MatrixLike) -> FloatArray:
        """Fill the gaps of each row from the fitted state and that row alone.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training samples or new ones.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            A finite copy of `X` with its observed values unchanged. It is
            float32 if `X` is, and float64 otherwise.
        """
        check_is_fitted(self)
        return self._fill(*self._validate(X, reset=False))

    def fit_transform(self, X: MatrixLike, y: object = None) -> FloatArray:
        """Learn from the samples and fill them, as ``fit(X).transform(X)`` does.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training samples.
        y : None
            Ignored.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            A copy of `X` with its gaps filled.
        """
        X, dtype = self._validate(X, reset=True)
        self._fit(X)
        return self._fill(X, dtype)

    def _validate(self, X: MatrixLike, *, reset: bool) -> tuple[FloatArray, np.dtype]:
        X = validate_wide(
            self,
            X,
            reset=reset,
            dtype=[np.float64, np.float32],
            ensure_all_finite=False,
        )
        X = with_nan_gaps(X, self.missing_values)
        if largest(X) > _LIMIT:
            raise ParameterError(
                f"X has a value beyond {_LIMIT:g} in size, too large to add up. If it "
                "marks a gap, pass it as ",
                Parameter("missing_values"),
                "; otherwise rescale X.",
            )
        if reset and np.isnan(X[0, 0]) and np.isnan(X).all():
            raise ParameterError(
                "Every value of X is missing, so there is nothing to learn from. "
                "Check the data and ",
                Parameter("missing_values"),
                ".",
            )
        return np.ascontiguousarray(X, dtype=np.float64), X.dtype

    def _fill(self, X: FloatArray, dtype: np.dtype) -> FloatArray:
        gaps = np.isnan(X)
        filled = X.astype(dtype)
        if gaps.any():
            limit = np.finfo(dtype).max
            estimates = np.clip(self._fills(X, gaps), -limit, limit)
            filled.reshape(-1)[np.flatnonzero(gaps)] = estimates
        return filled

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
