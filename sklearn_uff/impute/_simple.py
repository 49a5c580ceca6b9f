"""Imputers that fill a gap from means or a quantile."""

import warnings

import numpy as np

from .._utils.checks import check_number, check_option
from .._utils.errors import Parameter, ParameterWarning
from .._utils.parallel import slices
from .._utils.typing import BoolArray, FloatArray
from ._arrays import CACHED_NUMBERS, locate, observed_means
from ._base import BaseImputer
from ._safeguards import SafeguardedImputer


class ZeroImputer(BaseImputer):
    """Fill every gap with zero.

    A baseline. It makes sense only where zero means "no change", as on log ratios.

    Read more in the :doc:`User Guide </guide/imputation>`.

    Parameters
    ----------
    missing_values : float, default=np.nan
        The marker of a gap. NaN is always a gap too.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they were all strings.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_uff.impute import ZeroImputer
    >>> ZeroImputer().fit_transform([[0.5, np.nan], [-1.0, 2.0]])
    array([[ 0.5,  0. ],
           [-1. ,  2. ]])
    """

    def _learn(self, X: FloatArray) -> None:
        """There is nothing to learn."""

    def _estimate(self, X: FloatArray, gaps: BoolArray) -> float:
        return 0.0


class GrandMeanImputer(BaseImputer):
    """Fill every gap with the mean of the whole training matrix.

    Read more in the :doc:`User Guide </guide/imputation>`.

    Parameters
    ----------
    missing_values : float, default=np.nan
        The marker of a gap. NaN is always a gap too.

    Attributes
    ----------
    grand_mean_ : float
        The mean of the observed training values.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they were all strings.

    See Also
    --------
    sklearn.impute.SimpleImputer : Fills with each feature's own mean.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_uff.impute import GrandMeanImputer
    >>> GrandMeanImputer().fit_transform([[1.0, np.nan], [2.0, 6.0]])
    array([[1., 3.],
           [2., 6.]])
    """

    def _learn(self, X: FloatArray) -> None:
        self.grand_mean_ = observed_means(X, axis=0)[1]

    def _estimate(self, X: FloatArray, gaps: BoolArray) -> float:
        return self.grand_mean_


class WeightedAverageImputer(SafeguardedImputer):
    """Fill a gap with sample mean x feature mean / matrix mean.

    Read more in the :doc:`User Guide </guide/imputation>`.

    Parameters
    ----------
    model : {"auto", "multiplicative", "additive"}, default="auto"
        "multiplicative" is the quotient above. "additive" is sample mean +
        feature mean - matrix mean, the same model on the log scale. "auto" takes
        the quotient if the matrix mean is more than half the mean absolute value.
        That excludes log ratios, whose mean is near zero and makes it explode.
    safeguards : bool, default=True
        Keep the fills within what the data can be, and draw those of a nearly empty
        sample to the feature means. False gives the published rule.
    missing_values : float, default=np.nan
        The marker of a gap. NaN is always a gap too.

    Attributes
    ----------
    model_ : {"multiplicative", "additive"}
        The model in use. It is always "additive" if the matrix mean is zero.
    feature_means_ : ndarray of shape (n_features,)
        The training means; the matrix mean for a feature with no value.
    grand_mean_ : float
        The mean of the observed training values.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they were all strings.

    Notes
    -----
    The sample mean is that of the row being filled. An empty row gets the
    feature means.

    References
    ----------
    Varshavsky, Gottlieb, Horn and Linial (2007). Unsupervised feature selection
    under perturbations: meeting the challenges of biological data.
    Bioinformatics 23, 3343-3349.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_uff.impute import WeightedAverageImputer
    >>> imputer = WeightedAverageImputer().fit([[1.0, 2.0], [3.0, 10.0]])
    >>> imputer.model_
    'multiplicative'
    >>> imputer.transform([[8.0, np.nan]])
    array([[ 8., 12.]])
    """

    def __init__(
        self,
        model: str = "auto",
        *,
        safeguards: bool = True,
        missing_values: float = np.nan,
    ) -> None:
        self.model = model
        self.safeguards = safeguards
        self.missing_values = missing_values

    def _learn(self, X: FloatArray) -> None:
        check_option("model", self.model, ["auto", "multiplicative", "additive"])
        self.grand_mean_ = self._grand_mean
        size = self.grand_mean_  # the mean magnitude, unless values are negative
        if np.fmin.reduce(X, axis=None) < 0:
            size = observed_means(np.abs(X), axis=1)[1]
        if self.model == "multiplicative":
            multiply = abs(self.grand_mean_) > 1e-12 * size
            if abs(self.grand_mean_) <= size / 2:
                warnings.warn(
                    ParameterWarning(
                        f"The matrix mean, {self.grand_mean_:.3g}, is too near zero to "
                        "divide by. On log ratios, use ",
                        Parameter("model", "additive"),
                        ".",
                    ),
                    stacklevel=4,
                )
        else:
            multiply = self.model == "auto" and self.grand_mean_ > size / 2
        self.model_ = "multiplicative" if multiply else "additive"

    def _estimate(self, X: FloatArray, gaps: BoolArray) -> FloatArray:
        rows, columns = locate(gaps)
        sample_means = observed_means(X, axis=1)[0]
        sample_means[np.isnan(X).all(axis=1)] = self.grand_mean_
        feature_means = self.feature_means_[columns]
        if self.model_ == "additive":
            return (sample_means - self.grand_mean_)[rows] + feature_means
        return (sample_means / self.grand_mean_)[rows] * feature_means


class LowValueImputer(BaseImputer):
    """Fill a gap with a low quantile of its own sample.

    For proteomics and metabolomics, where a gap usually means that the abundance
    was below the limit of detection.

    Read more in the :doc:`User Guide </guide/imputation>`.

    Parameters
    ----------
    quantile : float, default=0.01
        Which quantile of the sample's observed values to take, from 0 (their
        minimum) to 1.
    missing_values : float, default=np.nan
        The marker of a gap. NaN is always a gap too.

    Attributes
    ----------
    low_value_ : float
        The median of that quantile over the training samples. It fills a sample
        that has no observed value.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they were all strings.

    Examples
    --------
    >>> from sklearn_uff.impute import LowValueImputer
    >>> imputer = LowValueImputer(quantile=0.0, missing_values=0)
    >>> imputer.fit_transform([[0, 20, 30], [25, 0, 22]])
    array([[20., 20., 30.],
           [25., 22., 22.]])
    """

    def __init__(
        self, quantile: float = 0.01, *, missing_values: float = np.nan
    ) -> None:
        self.quantile = quantile
        self.missing_values = missing_values

    def _learn(self, X: FloatArray) -> None:
        check_number("quantile", self.quantile, at_least=0, at_most=1)
        self.low_value_ = float(np.nanmedian(_row_quantiles(X, self.quantile)))

    def _estimate(self, X: FloatArray, gaps: BoolArray) -> FloatArray:
        lows = np.nan_to_num(_row_quantiles(X, self.quantile), nan=self.low_value_)
        return np.repeat(lows, gaps.sum(axis=1))


def _row_quantiles(X: FloatArray, quantile: float) -> FloatArray:
    """Return ``np.nanquantile(X, quantile, axis=1)``, whose loop is far slower."""
    places = quantile * np.maximum(X.shape[1] - np.isnan(X).sum(axis=1) - 1, 0)
    ends = np.column_stack([np.floor(places), np.ceil(places)]).astype(np.intp)
    last = ends.max()
    lowest = np.empty((len(X), last + 1))
    for rows in slices(len(X), CACHED_NUMBERS // X.shape[1]):
        block = np.fmin(X[rows], np.inf)  # partitioning is much slower with NaN
        block.partition(last)
        lowest[rows] = np.sort(block[:, : last + 1])
    lowest[np.isinf(lowest)] = np.nan
    below, above = np.take_along_axis(lowest, ends, axis=1).T
    return below + (above - below) * (places % 1)
