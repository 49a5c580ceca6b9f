"""Dropping the features that were barely seen."""

import math
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from .._matrix import check_matrix
from .._utils.checks import check_count, check_number
from .._utils.frames import is_dask
from .._utils.selector import SupportMixin
from .._utils.typing import IntArray, MatrixLike
from ._values import (
    count_positive,
    map_rows,
    refuse_infinity,
    validate_lazy,
    validate_values,
)


class DetectionFilter(SupportMixin, BaseEstimator):
    """Drop the features that are above zero in too few training samples.

    It is for counts and intensities on their linear scale, where a zero, a negative
    value and a gap all mean that the feature was not detected.

    Read more in the :doc:`User Guide </guide/preparation>`.

    Parameters
    ----------
    min_samples : int or float, default=3
        The number, or as a float the share, of samples in which a kept feature is
        detected. A number is capped at half of the samples, so that a comparison of
        two against two keeps what one side lacks. If no feature is detected that
        often, those detected most often are kept.
    threshold : float, default=0
        A value counts as detected if it is above this.

    Attributes
    ----------
    n_detected_ : ndarray of shape (n_features,)
        The number of training samples in which each feature is detected.
    min_samples_ : int
        The number of samples that was required.
    support_ : ndarray of shape (n_features,)
        The mask of the kept features.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they were all strings.

    See Also
    --------
    MissingRateFilter : Counts gaps alone, so it suits logarithms too.

    Examples
    --------
    >>> from sklearn_uff import DetectionFilter
    >>> counts = [[9, 0, 4], [7, 0, 3], [8, 1, 0], [9, 0, 0]]
    >>> DetectionFilter().fit(counts).get_support()
    array([ True, False,  True])
    """

    def __init__(self, min_samples: float = 3, *, threshold: float = 0) -> None:
        self.min_samples = min_samples
        self.threshold = threshold

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Count the samples in which each feature is detected.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
            Values on a linear scale.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted filter.
        """
        check_count("min_samples", self.min_samples)
        check_number("threshold", self.threshold, at_least=0)
        if is_dask(X):
            X = validate_lazy(self, X, reset=True)
        else:
            X = validate_values(self, X, reset=True, copy=False)
        count = partial(_count_detected, self.threshold)
        self.n_detected_ = np.sum(map_rows(count, X), axis=0)
        if isinstance(self.min_samples, int | np.integer):
            required = min(int(self.min_samples), math.ceil(X.shape[0] / 2))
        else:  # rounded first, or 0.1 * 30 = 3.0000000000000004 would ask for 4
            required = math.ceil(round(self.min_samples * X.shape[0], 9))
        self.min_samples_ = min(required, int(self.n_detected_.max()))
        self.support_ = self.n_detected_ >= self.min_samples_
        return self

    def transform(self, X: MatrixLike) -> MatrixLike:
        """Keep the detected features, in their original order.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
            The data.

        Returns
        -------
        {ndarray, sparse matrix, Dask array} of shape (n_samples, n_kept)
            Its kept columns. A Dask array stays lazy.
        """
        columns = self.get_support(indices=True)
        X = check_matrix(X, self, reset=False, min_size=1)
        return X.take(columns, axis=1) if isinstance(X, np.ndarray) else X[:, columns]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _count_detected(threshold: float, X: Any) -> IntArray:
    refuse_infinity(X)
    return count_positive(threshold < X if threshold else X, axis=0)
