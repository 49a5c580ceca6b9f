"""Putting intensities and counts on the log scale."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._utils.checks import check_flag, check_number
from .._utils.errors import Parameter, ParameterError
from .._utils.frames import is_dask
from .._utils.gaps import with_nan_gaps
from .._utils.migration import MigrationMixin
from .._utils.typing import FloatArray, MatrixLike
from ._values import (
    least,
    row_totals,
    scale_rows,
    stored,
    validate_lazy,
    validate_values,
    whole_rows,
)

#: The learned floor of positive data leaves out the lowest thousandth, whose
#: logarithms can be far below the rest.
_LOW_QUANTILE = 0.001
#: The quantiles behind the floor are taken from about this many values at most.
_VALUES_FOR_FLOOR = 2**20


class Log2Transformer(
    MigrationMixin, OneToOneFeatureMixin, TransformerMixin, BaseEstimator
):
    """Take ``log2(max(x, floor) + pseudocount)``, optionally of counts per million.

    Gaps pass through as NaN. Each row is transformed alone, and nothing is learned
    unless `floor` or `missing_values` is "auto".

    Read more in the :doc:`User Guide </guide/preparation>`.

    Parameters
    ----------
    floor : float or "auto", default=None
        Raise smaller values to this one. Usual for microarray intensities, which
        can be zero or negative. "auto" learns it: see the Notes.
    pseudocount : float, default=0.0
        Add this to every value. Usual for counts; with 1, zero stays zero and
        sparse input stays sparse.
    per_million : bool, default=False
        First scale each sample so that its observed values add up to a million.
        A sample of zeros stays as it is.
    missing_values : float or "auto", default=np.nan
        The marker of a gap, such as the 0 of proteomics. It becomes NaN. "auto" is 0
        unless the training data has negative values, among which 0 is a measurement.
    max_flattened : float, default=0.9
        `fit` refuses a given floor that makes more than this share of the values
        equal. Those already tied at the lowest value, such as zeros, do not count.

    Attributes
    ----------
    floor_ : float or None
        The floor in use.
    missing_values_ : float
        The marker in use.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they were all strings.

    Notes
    -----
    A true intensity is not negative, so negative values show the size of the noise.
    The learned floor is their median size, but at most the lower quartile of the
    positive values and at least their 0.1st percentile.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_uff.preprocessing import Log2Transformer
    >>> Log2Transformer(floor=1).fit_transform([[8.0, -3.0, np.nan]])
    array([[ 3.,  0., nan]])
    >>> Log2Transformer(pseudocount=1).fit_transform([[0, 1, 7]])
    array([[0., 1., 3.]])
    """

    def __init__(
        self,
        *,
        floor: float | str | None = None,
        pseudocount: float = 0.0,
        per_million: bool = False,
        missing_values: float | str = np.nan,
        max_flattened: float = 0.9,
    ) -> None:
        self.floor = floor
        self.pseudocount = pseudocount
        self.per_million = per_million
        self.missing_values = missing_values
        self.max_flattened = max_flattened

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Check the data, and learn what was left to "auto".

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
            Values on a linear scale.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The transformer.
        """
        (self._lazily if is_dask(X) else self._prepare)(X, reset=True)
        return self

    def transform(self, X: MatrixLike) -> MatrixLike:
        """Return the logarithms.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
            Values on a linear scale.

        Returns
        -------
        {ndarray, sparse matrix, Dask array} of shape (n_samples, n_features)
            float32 if `X` is, and float64 otherwise. CSR and CSC keep their format,
            and a Dask array stays lazy.
        """
        return self._apply(X, reset=False)

    def fit_transform(self, X: MatrixLike, y: object = None) -> MatrixLike:
        """Record the features and return the logarithms.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
            Values on a linear scale.
        y : None
            Ignored.

        Returns
        -------
        {ndarray, sparse matrix, Dask array} of shape (n_samples, n_features)
            As from `transform`.
        """
        return self._apply(X, reset=True)

    def _apply(self, X: MatrixLike, *, reset: bool) -> MatrixLike:
        if is_dask(X):
            return self._lazily(X, reset=reset)
        X = self._prepare(X, reset=reset)
        np.log2(stored(X), out=stored(X))
        return X

    def _lazily(self, X: Any, *, reset: bool) -> MatrixLike:
        """Transform each chunk when it is computed, and check its values then."""
        from dask.array.utils import meta_from_array

        self._check_parameters()
        X = validate_lazy(self, X, reset=reset)
        X = whole_rows(X) if self.per_million else X
        if reset and self._learns():
            learned = clone(self).fit(_some_rows(X).compute())
            self.floor_, self.missing_values_ = learned.floor_, learned.missing_values_
        elif reset:
            self.floor_, self.missing_values_ = self.floor, self.missing_values
        floor, marker = self._floor_and_marker()
        fixed = clone(self).set_params(floor=floor, missing_values=marker)
        return X.map_blocks(_log2_of_chunk, fixed, meta=meta_from_array(X))

    def _check_parameters(self) -> None:
        check_number("floor", self.floor, also=[None, "auto"])
        check_number("pseudocount", self.pseudocount, at_least=0)
        check_flag("per_million", self.per_million)
        check_number("max_flattened", self.max_flattened, at_least=0, at_most=1)

    def _learns(self) -> bool:
        return "auto" in (self.floor, self.missing_values)

    def _floor_and_marker(self) -> tuple[Any, Any]:
        if not self._learns():
            return self.floor, self.missing_values
        check_is_fitted(self, "floor_")
        return self.floor_, self.missing_values_

    def _prepare(self, X: MatrixLike, *, reset: bool) -> MatrixLike:
        """Return a copy of `X` that needs only its logarithm taken."""
        self._check_parameters()
        X = validate_values(self, X, reset=reset, copy=True)
        # Only now: validation turns a frame of sparse columns into a sparse matrix.
        if sparse.issparse(X) and not self._keeps_zero():
            raise ValueError(
                "Sparse input stays sparse only if zero stays zero. Use "
                "pseudocount=1 with no floor and no missing_values=0, or make X "
                "dense with X.toarray() or, for a frame, X.sparse.to_dense()."
            )
        if not reset:
            floor, marker = self._floor_and_marker()
        elif (marker := self.missing_values) == "auto":
            marker = np.nan if least(X) < 0 else 0.0
        if sparse.issparse(X):
            values = X.data = with_nan_gaps(X.data, marker)
        else:
            values = X = with_nan_gaps(X, marker)

        if self.per_million:
            _scale_to_million(X)
        if reset:
            if (floor := self.floor) == "auto":
                floor = _learn_floor(_some_rows(X))
            elif floor is not None:
                _check_flattening(values, float(floor), self.max_flattened)
            self.floor_, self.missing_values_ = floor, marker
        if floor is not None:
            np.maximum(values, floor, out=values)
        _check_positive(least(X), self.pseudocount)
        if self.pseudocount:
            values += self.pseudocount
        return X

    def _keeps_zero(self) -> bool:
        if self._learns() or self.missing_values == 0:
            return False
        return max(float(self.floor or 0), 0) + self.pseudocount == 1

    def _migrated(self, state: dict[str, Any]) -> dict[str, Any]:
        return {"max_flattened": 1.0} | state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self._learns()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = self._keeps_zero()
        tags.input_tags.positive_only = self.floor is None or self.per_million
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _log2_of_chunk(chunk: MatrixLike, transformer: Log2Transformer) -> MatrixLike:
    return chunk if 0 in chunk.shape else transformer._apply(chunk, reset=False)


def _some_rows(X: Any) -> Any:
    return X[:: max(1, X.size // _VALUES_FOR_FLOOR)]


def _learn_floor(values: FloatArray) -> float:
    """Return the size of the noise that the negative values show, within limits."""
    positive, negative = values[values > 0], values[values < 0]
    if not positive.size:
        raise ParameterError(
            "No value is above zero, so none has a logarithm. Check the ",
            Parameter("kind"),
            " of the data.",
        )
    lowest, highest = np.quantile(positive, [_LOW_QUANTILE, 0.25], method="lower")
    noise = -np.median(negative) if negative.size else 0.0
    return float(np.clip(noise, lowest, highest))


def _scale_to_million(X: Any) -> None:
    if (lowest := least(X)) < 0:
        raise ParameterError(
            f"Negative values in data, down to {lowest:g}: ",
            Parameter("per_million"),
            " is for counts. Use ",
            Parameter("floor"),
            " without it.",
        )
    totals = row_totals(X)
    scale_rows(X, 1e6 / np.where(totals, totals, 1e6))


def _check_flattening(values: FloatArray, floor: float, limit: float) -> None:
    """Refuse a floor that erases the differences among most of the values."""
    lowest = least(values)
    distinct = np.count_nonzero(values > lowest)
    flattened = distinct - np.count_nonzero(values > max(floor, lowest))
    if flattened > limit * distinct:
        raise ParameterError(
            Parameter("floor"),
            f" of {floor:g} would flatten {flattened / distinct:.0%} of the values; "
            f"their median is {np.median(values[values > lowest]):.3g}. Lower it, or "
            "leave it out.",
        )


def _check_positive(lowest: float, pseudocount: float) -> None:
    if lowest + pseudocount <= 0:
        raise ParameterError(
            f"{'Negative values' if lowest < 0 else 'Zeros'} in data have no "
            f"logarithm (the least value is {lowest:g}). Set ",
            Parameter("floor"),
            " (1 is usual for intensities) or ",
            Parameter("pseudocount"),
            " (1 is usual for counts, with or without ",
            Parameter("per_million"),
            "), or ",
            Parameter("missing_values", 0),
            " if zero marks a gap. Data that is already on a log scale needs no "
            "transform.",
        )
