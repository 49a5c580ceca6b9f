"""Removing each sample's sequencing depth or overall level."""

from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._utils.checks import check_flag, check_option
from .._utils.errors import Parameter, ParameterError
from .._utils.frames import is_dask
from .._utils.typing import FloatArray, IntArray, MatrixLike
from ._values import (
    count_positive,
    least,
    map_rows,
    refuse_infinity,
    row_totals,
    scale_rows,
    validate_lazy,
    validate_values,
    whole_rows,
)

#: A median of fewer ratios than this says more about those features than the sample.
_FEWEST_ANCHORS = 10
#: The median of this many ratios errs by about a tenth of one feature's noise.
_ENOUGH_ANCHORS = 150
#: The lowest value is a floor if this share of the values sit on it. Fewer do no harm.
_FLOORED_SHARE = 0.01
#: Logarithms this close to the floor are on it, in float32 as in float64.
_ON_FLOOR = 1e-5


class SampleNormalizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Bring every sample to the level of a reference learned from the training set.

    Each sample is compared with the reference alone, so its result does not depend on
    the samples that come with it. Gaps pass through.

    Read more in the :doc:`User Guide </guide/preparation>`.

    Parameters
    ----------
    method : {"median_ratio", "total", "median"}, default="median_ratio"
        - "median_ratio", for bulk counts: divide by DESeq2's size factor, the median
          ratio of the sample to the features' geometric means.
        - "total", for single cells: scale to the median total of the training samples.
        - "median", for logarithms: subtract the median difference between the sample
          and the features' means.
    keep_floor : bool, default=False
        With "median", whether a floor stays where it is: the values on it are not
        shifted, and no other is shifted below it. Otherwise a feature that is always
        on the floor would come out as the mirror image of the samples' levels.

    Attributes
    ----------
    levels_ : ndarray of shape (n_samples,)
        What was removed from each training sample: log2 of its size factor or, with
        "median", the shift. A failed sample stands out here, though it no longer does
        in the output. NaN marks a sample with nothing to compare; it is left as it is.
    size_factors_ : ndarray of shape (n_samples,)
        What each training sample is divided by. Not set with "median".
    n_detected_ : ndarray of shape (n_samples,)
        The number of values above zero in each training sample or, with "median", of
        values that are not gaps.
    anchors_ : ndarray of shape (n_anchors,)
        The indices of the features that samples are compared on. Not set with "total".
    reference_ : ndarray of shape (n_anchors,) or float
        Their mean logarithms or, with "total", the median total.
    floor_ : float or None
        With `keep_floor`, the lowest training value if over 1% of the values, and more
        than one for each sample, are equal to it. Otherwise None.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they were all strings.

    See Also
    --------
    make_preparation : Chooses the method by the kind of data.

    Notes
    -----
    With "median_ratio" the anchors are DESeq2's: the features with no zero in any
    sample, empty samples aside. Where fewer than 10 are left, the 150 detected most
    often stand in. With "median" they are the half of the features with the fewest
    gaps and, among equals, the highest means: these stay clear of the detection limit,
    whose gaps and floors would make a weak sample look stronger than it is.

    The two medians assume that most anchors do not differ between the samples.

    References
    ----------
    Anders and Huber (2010). Differential expression analysis for sequence count data.
    Genome Biology 11, R106.

    Examples
    --------
    >>> from sklearn_uff import SampleNormalizer
    >>> normalizer = SampleNormalizer()
    >>> normalizer.fit_transform([[10, 20, 30], [40, 80, 900]])
    array([[ 20.,  40.,  60.],
           [ 20.,  40., 450.]])
    >>> normalizer.size_factors_
    array([0.5, 2. ])
    """

    def __init__(
        self, method: str = "median_ratio", *, keep_floor: bool = False
    ) -> None:
        self.method = method
        self.keep_floor = keep_floor

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Learn the reference, and the level of each training sample.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
            Counts or, with "median", dense logarithms.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted normaliser.
        """
        self._learn(self._validate(X, reset=True, copy=False))
        return self

    def transform(self, X: MatrixLike) -> MatrixLike:
        """Bring each sample to the level of the reference.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
            Training samples or new ones.

        Returns
        -------
        {ndarray, sparse matrix, Dask array} of shape (n_samples, n_features)
            float32 if `X` is, and float64 otherwise. CSR and CSC keep their format,
            and a Dask array stays lazy.
        """
        check_is_fitted(self)
        return self._normalize(self._validate(X, reset=False, copy=True))

    def fit_transform(self, X: MatrixLike, y: object = None) -> MatrixLike:
        """Learn the reference, and bring each training sample to its level.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
            Counts or, with "median", dense logarithms.
        y : None
            Ignored.

        Returns
        -------
        {ndarray, sparse matrix, Dask array} of shape (n_samples, n_features)
            As from `transform`.
        """
        X = self._validate(X, reset=True, copy=True)
        self._learn(X)
        return self._normalize(X) if is_dask(X) else self._remove(X, self.levels_)

    def _validate(self, X: MatrixLike, *, reset: bool, copy: bool) -> Any:
        check_option("method", self.method, ["median_ratio", "total", "median"])
        check_flag("keep_floor", self.keep_floor)
        if is_dask(X):
            return whole_rows(validate_lazy(self, X, reset=reset))
        return self._checked(validate_values(self, X, reset=reset, copy=copy))

    def _checked(self, X: Any) -> Any:
        refuse_infinity(X)
        if self.method == "median" and sparse.issparse(X):
            raise ValueError(
                "Shifting the logarithms would make sparse input dense. Normalise the "
                "counts with `method='total'` first, or pass X.toarray()."
            )
        if self.method != "median" and (lowest := least(X)) < 0:
            raise ParameterError(
                f"Negative values in data, down to {lowest:g}: size factors are for "
                "counts. Check the ",
                Parameter("kind"),
                " of the data; logarithms are aligned by their medians.",
            )
        return X

    def _learn(self, X: Any) -> None:
        counted = map_rows(partial(self._count, check=is_dask(X)), X)
        self.n_detected_ = np.concatenate([by_row for by_row, _ in counted])
        if self.method == "total":
            totals = np.concatenate([totals for _, totals in counted])
            self.reference_: Any = (
                np.median(totals[totals > 0]) if totals.any() else 1.0
            )
            self.levels_ = _log2(totals / self.reference_)
        else:
            by_feature = np.sum([by_feature for _, by_feature in counted], axis=0)
            if self.method == "median":
                self.anchors_ = _best_observed(*by_feature)
            else:
                self.anchors_ = _always_detected(
                    by_feature, int(np.sum(self.n_detected_ > 0))
                )
            logs = np.concatenate(map_rows(self._anchor_logs, X))
            self.reference_, self.levels_ = _fit_levels(logs)
        if self.method != "median":
            self.size_factors_ = np.exp2(self.levels_)
        has_floor = self.keep_floor and self.method == "median"
        self.floor_ = _find_floor(X) if has_floor else None

    def _count(self, X: Any, *, check: bool) -> tuple[IntArray, Any]:
        """Return each row's number of detections, and the sums that `method` needs."""
        if check:
            self._checked(X)
        if self.method == "total":
            return count_positive(X, axis=1), row_totals(X)
        if self.method == "median_ratio":
            return count_positive(X, axis=1), count_positive(X, axis=0)
        seen = ~np.isnan(X)
        sums = X.sum(axis=0, dtype=np.float64, where=seen)
        return seen.sum(axis=1), [seen.sum(axis=0), sums]

    def _normalize(self, X: Any) -> MatrixLike:
        if is_dask(X):
            # Dask computes later, by when this normaliser may have been refitted.
            return X.map_blocks(_normalize_chunk, copy(self), meta=X._meta)
        if self.method == "total":
            return self._remove(X, _log2(row_totals(X) / self.reference_))
        return self._remove(X, _row_medians(self._anchor_logs(X) - self.reference_))

    def _anchor_logs(self, X: Any) -> FloatArray:
        if sparse.issparse(X):
            return _log2(X[:, self.anchors_].toarray())
        values = X.take(self.anchors_, axis=1)
        return values.astype(np.float64) if self.method == "median" else _log2(values)

    def _remove(self, X: Any, levels: FloatArray) -> MatrixLike:
        levels = np.nan_to_num(levels)
        if self.method != "median":
            scale_rows(X, np.exp2(-levels))
        elif self.floor_ is None:
            X -= levels.astype(X.dtype)[:, None]
        else:
            is_above = self.floor_ + _ON_FLOOR < X
            np.subtract(X, levels.astype(X.dtype)[:, None], out=X, where=is_above)
            np.maximum(X, self.floor_, out=X)
        return X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = tags.input_tags.positive_only = self.method != "median"
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _normalize_chunk(chunk: Any, normalizer: SampleNormalizer) -> MatrixLike:
    if not chunk.shape[0]:
        return chunk
    chunk = validate_values(BaseEstimator(), chunk, reset=True, copy=True)
    return normalizer._normalize(normalizer._checked(chunk))


def _find_floor(X: Any) -> float | None:
    """Return the lowest value, if so many are equal to it that it is a floor."""
    lowest = min(map_rows(least, X))
    count = sum(map_rows(lambda rows: np.count_nonzero(rows == lowest), X))
    return lowest if count > max(X.shape[0], _FLOORED_SHARE * X.size) else None


def _always_detected(n_detected: IntArray, n_samples: int) -> IntArray:
    """Return the features seen in all `n_samples` or, if they are few, most often."""
    always = np.flatnonzero(n_detected == max(n_samples, 1))
    if len(always) >= min(_FEWEST_ANCHORS, len(n_detected) / 2):
        return always
    cut = np.sort(n_detected)[-_ENOUGH_ANCHORS:][0]
    return np.flatnonzero(n_detected >= max(cut, 1))


def _best_observed(n_observed: FloatArray, sums: FloatArray) -> IntArray:
    """Return the half of the features with the fewest gaps, then the highest means."""
    order = np.lexsort([-sums, -n_observed])
    best = order[: max(len(order) // 2, _ENOUGH_ANCHORS)]
    return np.sort(best[n_observed[best] > 0])


def _fit_levels(logs: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Fit ``logs[i, j] = reference[j] + levels[i]``, by means and then by medians.

    `logs` has shape (n_samples, n_anchors) and no empty column. A column with gaps
    averages other samples than the rest do, so it is averaged again once their levels
    are known.
    """
    if not np.isnan(logs).any():
        reference = logs.mean(axis=0)
    else:
        levels = _row_medians(logs - np.nanmean(logs, axis=0))
        reference = np.nanmean(logs - levels[:, None], axis=0)
    return reference, _row_medians(logs - reference)


def _row_medians(values: FloatArray) -> FloatArray:
    """Return ``np.nanmedian(values, axis=1)``, sorting `values` in place.

    NumPy's own loops over the rows in Python, and warns of an empty one.
    """
    if not values.shape[1]:
        return np.full(len(values), np.nan)
    n_observed = values.shape[1] - np.isnan(values).sum(axis=1)
    values.sort(axis=1)
    rows = np.arange(len(values))
    return (values[rows, (n_observed - 1) // 2] + values[rows, n_observed // 2]) / 2


def _log2(values: FloatArray) -> FloatArray:
    """Return logarithms in float64, with a gap for each zero."""
    return np.log2(np.where(values > 0, values, np.nan), dtype=np.float64)
