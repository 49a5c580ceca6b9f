"""Dropping features that have too many gaps."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets

from .._utils.checks import check_flag, check_number
from .._utils.errors import Parameter, ParameterWarning
from .._utils.frames import validate_wide
from .._utils.gaps import with_nan_gaps
from .._utils.labels import refuse_missing
from .._utils.migration import MigrationMixin
from .._utils.selector import SupportMixin
from .._utils.typing import MatrixLike


class MissingRateFilter(MigrationMixin, SupportMixin, BaseEstimator):
    """Drop the features that are missing in too many training samples.

    Read more in the :doc:`User Guide </guide/preparation>`.

    Parameters
    ----------
    max_missing_rate : float, default=0.05
        The highest share of gaps that a kept feature may have. If every feature has
        more, those with the fewest are kept, with a warning.
    per_class : bool, default=False
        Keep a feature that is within the limit in any one class of `y`, such as a
        protein that only the treated samples have. This uses the labels, so fit it
        inside the cross-validation.
    missing_values : float, default=np.nan
        The value that marks a gap; proteomics software often writes 0. NaN always does.

    Attributes
    ----------
    missing_rates_ : ndarray of shape (n_features,)
        Each feature's share of gaps; with `per_class`, in the class where it is lowest.
    support_ : ndarray of shape (n_features,)
        The mask of the kept features.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, when X has string column names.

    Notes
    -----
    Where a gap means low abundance, as in proteomics, the features with many gaps may
    be the interesting ones. There, prefer a high limit or `per_class`, and then
    :class:`CensoredImputer`.

    Examples
    --------
    >>> from numpy import nan
    >>> from sklearn_uff import MissingRateFilter
    >>> X = [[1, nan, 3], [4, nan, nan], [7, 8, 9]]
    >>> MissingRateFilter(0.5).fit(X).get_support()
    array([ True, False,  True])
    """

    def __init__(
        self,
        max_missing_rate: float = 0.05,
        *,
        per_class: bool = False,
        missing_values: float = np.nan,
    ) -> None:
        self.max_missing_rate = max_missing_rate
        self.per_class = per_class
        self.missing_values = missing_values

    def fit(self, X: MatrixLike, y: Any = None) -> Self:
        """Count each feature's gaps.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The data.
        y : array-like of shape (n_samples,), default=None
            The classes, if `per_class` is set. Otherwise it is ignored.

        Returns
        -------
        self : MissingRateFilter
            The fitted filter.
        """
        check_number("max_missing_rate", self.max_missing_rate, at_least=0, at_most=1)
        check_flag("per_class", self.per_class)
        checks: Any = {"dtype": [np.float64, np.float32], "ensure_all_finite": False}
        if self.per_class:
            refuse_missing("y", y)
            X, y = validate_wide(self, X, y, **checks)
            check_classification_targets(y)
            groups: Any = [y == label for label in np.unique(y)]
        else:
            X, groups = validate_wide(self, X, **checks), [slice(None)]
        gaps = np.isnan(with_nan_gaps(X, self.missing_values))
        self.missing_rates_ = np.min([gaps[rows].mean(axis=0) for rows in groups], 0)
        lowest = self.missing_rates_.min()
        if lowest > self.max_missing_rate:
            warnings.warn(
                ParameterWarning(
                    f"Every feature has more than {self.max_missing_rate:.1%} gaps, so "
                    f"those with the fewest ({lowest:.1%}) are kept. Raise ",
                    Parameter("max_missing_rate"),
                    ", or drop the samples that are mostly empty.",
                ),
                stacklevel=2,
            )
        self.support_ = self.missing_rates_ <= max(self.max_missing_rate, lowest)
        return self

    def _migrated(self, state: dict[str, Any]) -> dict[str, Any]:
        return {"per_class": False} | state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = bool(self.per_class)
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
