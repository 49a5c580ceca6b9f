"""Dropping features that have too many gaps."""

import warnings
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from .._utils.checks import check_number
from .._utils.frames import validate_wide
from .._utils.gaps import with_nan_gaps
from .._utils.selector import SupportMixin
from .._utils.typing import MatrixLike


class MissingRateFilter(SupportMixin, BaseEstimator):
    """Drop the features that are missing in too many training samples.

    Parameters
    ----------
    max_missing_rate : float, default=0.05
        The highest share of gaps that a kept feature may have. If every feature has
        more, those with the fewest are kept, with a warning.
    missing_values : float, default=np.nan
        The value that marks a gap; proteomics software often writes 0. NaN always does.

    Attributes
    ----------
    missing_rates_ : ndarray of shape (n_features,)
        Each feature's share of gaps.
    support_ : ndarray of shape (n_features,)
        The mask of the kept features.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, when X has string column names.

    Notes
    -----
    Where a gap means low abundance, as in proteomics, the features with many gaps may
    be the interesting ones. There, prefer a high limit and :class:`LowValueImputer`.

    Examples
    --------
    >>> from numpy import nan
    >>> from sklearn_uff import MissingRateFilter
    >>> X = [[1, nan, 3], [4, nan, nan], [7, 8, 9]]
    >>> MissingRateFilter(0.5).fit(X).get_support()
    array([ True, False,  True])
    """

    def __init__(
        self, max_missing_rate: float = 0.05, *, missing_values: float = np.nan
    ) -> None:
        self.max_missing_rate = max_missing_rate
        self.missing_values = missing_values

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Count each feature's gaps.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The data.
        y : None
            Ignored.

        Returns
        -------
        self : MissingRateFilter
            The fitted filter.
        """
        check_number("max_missing_rate", self.max_missing_rate, at_least=0, at_most=1)
        X = validate_wide(
            self, X, dtype=[np.float64, np.float32], ensure_all_finite=False
        )
        gaps = np.isnan(with_nan_gaps(X, self.missing_values))
        self.missing_rates_ = np.count_nonzero(gaps, axis=0) / len(X)
        lowest = self.missing_rates_.min()
        if lowest > self.max_missing_rate:
            warnings.warn(
                f"Every feature has more than {self.max_missing_rate:.1%} gaps, so "
                f"those with the fewest ({lowest:.1%}) are kept. Raise "
                "`max_missing_rate`, or drop the samples that are mostly empty.",
                UserWarning,
                stacklevel=2,
            )
        self.support_ = self.missing_rates_ <= max(self.max_missing_rate, lowest)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
