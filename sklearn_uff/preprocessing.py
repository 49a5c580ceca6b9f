"""Putting intensities and counts on the log scale."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from ._matrix import check_matrix, is_dask
from ._utils.checks import check_flag, check_number
from ._utils.frames import validate_wide
from ._utils.gaps import with_nan_gaps
from ._utils.typing import FloatArray, MatrixLike

__all__ = ["Log2Transformer"]


class Log2Transformer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Take ``log2(max(x, floor) + pseudocount)``, optionally of counts per million.

    Gaps pass through as NaN. Nothing is learned: each row is transformed alone.

    Parameters
    ----------
    floor : float, default=None
        Raise smaller values to this one. Usual for microarray intensities, which
        can be zero or negative.
    pseudocount : float, default=0.0
        Add this to every value. Usual for counts; with 1, zero stays zero and
        sparse input stays sparse.
    per_million : bool, default=False
        First scale each sample so that its observed values add up to a million.
        A sample of zeros stays as it is.
    missing_values : float, default=np.nan
        The marker of a gap, such as the 0 of proteomics. It becomes NaN.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they were all strings.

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
        floor: float | None = None,
        pseudocount: float = 0.0,
        per_million: bool = False,
        missing_values: float = np.nan,
    ) -> None:
        self.floor = floor
        self.pseudocount = pseudocount
        self.per_million = per_million
        self.missing_values = missing_values

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Check the parameters and the data, and record the features.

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
        return _log2(self._prepare(X, reset=reset))

    def _lazily(self, X: Any, *, reset: bool) -> MatrixLike:
        """Transform each chunk when it is computed, and check its values then."""
        from dask.array.utils import meta_from_array

        self._check_parameters()
        X = check_matrix(X, self, reset=reset, min_size=1)
        X = X.astype(np.float32 if X.dtype == np.float32 else np.float64)
        if self.per_million and X.numblocks[1] > 1:
            X = X.rechunk({0: "auto", 1: -1})
        return X.map_blocks(
            _log2_of_chunk, meta=meta_from_array(X), **self.get_params()
        )

    def _check_parameters(self) -> None:
        check_number("floor", self.floor, also=[None])
        check_number("pseudocount", self.pseudocount, at_least=0)
        check_flag("per_million", self.per_million)

    def _prepare(self, X: MatrixLike, *, reset: bool) -> MatrixLike:
        """Return a copy of `X` that needs only its logarithm taken."""
        self._check_parameters()
        X = validate_wide(
            self,
            X,
            reset=reset,
            accept_sparse=["csr", "csc"],
            dtype=[np.float64, np.float32],
            ensure_all_finite=False,
            copy=True,
        )
        # Only now: validation turns a frame of sparse columns into a sparse matrix.
        if sparse.issparse(X):
            if not self._keeps_zero():
                raise ValueError(
                    "Sparse input stays sparse only if zero stays zero. Use "
                    "pseudocount=1 with no floor and no missing_values=0, or make X "
                    "dense with X.toarray() or, for a frame, X.sparse.to_dense()."
                )
            X.sum_duplicates()
            values = X.data = with_nan_gaps(X.data, self.missing_values)
        else:
            values = X = with_nan_gaps(X, self.missing_values)

        if self.per_million:
            if (least := _least(values)) < 0:
                raise ValueError(
                    f"Negative values in data, down to {least:g}: `per_million` is "
                    "for counts. Use `floor` or `pseudocount` without it."
                )
            values *= _per_million_factors(X)
        if self.floor is not None:
            np.maximum(values, self.floor, out=values)
        if (least := _least(values)) + self.pseudocount <= 0:
            raise ValueError(
                f"{'Negative values' if least < 0 else 'Zeros'} in data have no "
                f"logarithm (the least value is {least:g}). Set `floor` (1 is usual "
                "for intensities) or `pseudocount` (1 is usual for counts, with or "
                "without `per_million`), or `missing_values=0` if zero marks a gap. "
                "Data that is already on a log scale needs no transform."
            )
        if self.pseudocount:
            values += self.pseudocount
        return X

    def _keeps_zero(self) -> bool:
        return (
            self.missing_values != 0 and max(self.floor or 0, 0) + self.pseudocount == 1
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = self._keeps_zero()
        tags.input_tags.positive_only = self.floor is None or self.per_million
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _log2_of_chunk(chunk: MatrixLike, **params: Any) -> MatrixLike:
    if 0 in chunk.shape:
        return chunk
    return Log2Transformer(**params)._apply(chunk, reset=True)


def _least(values: FloatArray) -> float:
    return np.fmin.reduce(values, axis=None, initial=np.inf)


def _per_million_factors(X: Any) -> FloatArray:
    """Return what to multiply the stored values by; none of them is negative."""
    if not sparse.issparse(X):
        totals = np.fmax(X, 0).sum(axis=1, dtype=np.float64, keepdims=True)
        return (1e6 / np.where(totals, totals, 1e6)).astype(X.dtype)
    observed = type(X)((np.fmax(X.data, 0), X.indices, X.indptr), shape=X.shape)
    totals = observed @ np.ones(X.shape[1])
    factors = (1e6 / np.where(totals, totals, 1e6)).astype(X.dtype)
    return (
        factors.repeat(np.diff(X.indptr)) if X.format == "csr" else factors[X.indices]
    )


def _log2(X: Any) -> MatrixLike:
    values = X.data if sparse.issparse(X) else X
    np.log2(values, out=values)
    return X
