"""Removing the shift that each batch gives each feature."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.metrics.cluster import contingency_matrix
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from .._utils.errors import Parameter, ParameterError, ParameterWarning
from .._utils.labels import refuse_missing
from .._utils.typing import FloatArray, MatrixLike
from ._values import refuse_infinity, validate_values

#: Losing this share of the classes' difference costs as much as a third of the samples.
_TOLERABLE_CONFOUNDING = 1 / 3


class BatchCenterer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Give each feature the same mean in every batch: its mean over all of them.

    The shifts are learned in `fit`, so a new sample needs only the name of its batch.
    Use it on logarithms. Gaps pass through.

    Read more in the :doc:`User Guide </guide/preparation>`.

    Attributes
    ----------
    batches_ : ndarray of shape (n_batches,)
        The training batches, sorted. It is empty if none were given.
    shifts_ : ndarray of shape (n_batches, n_features)
        What is subtracted from the samples of each batch. It is 0 where a batch has
        fewer than two values of a feature, since centring would erase a lone one.
    confounding_ : float or None
        The share of the variation between the classes of `y` that the batches explain
        beyond chance, and that centring therefore removes. None without classes.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they were all strings.

    Warns
    -----
    UserWarning
        If `confounding_` is above a third.

    Notes
    -----
    `batch` is requested by default, so with scikit-learn's metadata routing it reaches
    this step from a Pipeline's ``fit``, ``predict`` and ``score``.

    Examples
    --------
    >>> from sklearn_uff import BatchCenterer
    >>> X = [[1.0], [3.0], [11.0], [13.0]]
    >>> BatchCenterer().fit_transform(X, batch=["May", "May", "June", "June"]).ravel()
    array([6., 8., 6., 8.])
    """

    __metadata_request__fit: ClassVar = {"batch": True}
    __metadata_request__transform: ClassVar = {"batch": True}

    def fit(self, X: MatrixLike, y: Any = None, batch: Any = None) -> Self:
        """Learn each batch's shifts.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Logarithms.
        y : array-like of shape (n_samples,), default=None
            Classes, which are only compared with the batches.
        batch : array-like of shape (n_samples,), default=None
            Each sample's batch. None means that there is one, and nothing changes.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        X = self._validate(X, reset=True, copy=False)
        self.batches_, self.shifts_ = np.empty(0), np.empty((0, X.shape[1]))
        self.confounding_: float | None = None
        if batch is None:
            return self
        self.batches_, codes, sizes = np.unique(
            _check_batch(batch, len(X)), return_inverse=True, return_counts=True
        )
        if (n_alone := np.count_nonzero(sizes == 1)) > len(X) / 2:
            raise ParameterError(
                Parameter("batch"),
                f" leaves {n_alone} of the {len(X)} samples alone in their batch, and "
                "centring would flatten them. Give the run, plate or site that "
                "several samples share.",
            )
        self.shifts_ = _shifts(X, codes)
        if y is not None:
            self._compare_with_classes(y, codes)
        return self

    def transform(self, X: MatrixLike, batch: Any = None) -> FloatArray:
        """Subtract from each sample the shifts of its batch.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training samples or new ones.
        batch : array-like of shape (n_samples,), default=None
            Each sample's batch; needed if `fit` saw several. The samples of a batch
            that `fit` did not see are left as they are, with a warning.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            float32 if `X` is, and float64 otherwise.
        """
        check_is_fitted(self)
        X = self._validate(X, reset=False, copy=True)
        if batch is None:
            if len(self.batches_) > 1:
                raise ParameterError(
                    Parameter("batch"),
                    " was given to fit, so transform needs it too. In a Pipeline, turn "
                    "on sklearn.set_config(enable_metadata_routing=True) and pass it.",
                )
            return X
        places = {name: place for place, name in enumerate(self.batches_.tolist())}
        names, codes = np.unique(_check_batch(batch, len(X)), return_inverse=True)
        for code, name in enumerate(names.tolist()):
            if name in places:
                X[codes == code] -= self.shifts_[places[name]]
        if unseen := [name for name in names.tolist() if name not in places]:
            warnings.warn(
                ParameterWarning(
                    Parameter("batch"),
                    f" holds {len(unseen)} that fit did not see, such as "
                    f"{unseen[0]!r}. Their samples are not centred.",
                ),
                stacklevel=3,
            )
        return X

    def fit_transform(
        self, X: MatrixLike, y: Any = None, batch: Any = None
    ) -> FloatArray:
        """Learn each batch's shifts, and subtract them.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Logarithms.
        y : array-like of shape (n_samples,), default=None
            Classes, which are only compared with the batches.
        batch : array-like of shape (n_samples,), default=None
            Each sample's batch.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            As from `transform`.
        """
        return self.fit(X, y, batch).transform(X, batch)

    def _validate(self, X: MatrixLike, *, reset: bool, copy: bool) -> FloatArray:
        X = validate_values(self, X, reset=reset, copy=copy)
        if sparse.issparse(X):
            raise TypeError(
                "Centring would make sparse input dense. Pass the batches to "
                "UFFSelector.fit, which keeps it sparse, or pass X.toarray()."
            )
        refuse_infinity(X)
        return X

    def _compare_with_classes(self, y: Any, codes: Any) -> None:
        refuse_missing("y", y)
        if type_of_target(y) not in ("binary", "multiclass"):
            return
        self.confounding_ = _explained_share(contingency_matrix(codes, np.ravel(y)))
        if self.confounding_ > _TOLERABLE_CONFOUNDING:
            warnings.warn(
                ParameterWarning(
                    "The batches coincide with the labels: centring removes about "
                    f"{self.confounding_:.0%} of the variation between the classes. "
                    "Compare with a run without ",
                    Parameter("batch"),
                    ".",
                ),
                stacklevel=3,
            )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _check_batch(batch: Any, n_samples: int) -> Any:
    refuse_missing("batch", batch)
    batch = np.asarray(batch)
    if batch.shape != (n_samples,):
        raise ParameterError(
            Parameter("batch"),
            f" must have one entry for each of the {n_samples} samples; got shape "
            f"{batch.shape}.",
        )
    return batch


def _shifts(X: FloatArray, codes: Any) -> FloatArray:
    """Return each batch's means less the overall ones: (n_batches, n_features)."""
    totals = np.empty((codes.max() + 1, X.shape[1]))
    counts = np.empty_like(totals)
    for code in range(len(totals)):
        rows = X[codes == code]
        totals[code] = np.nansum(rows, axis=0, dtype=np.float64)
        counts[code] = len(rows) - np.isnan(rows).sum(axis=0)
    overall = totals.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    return np.where(counts > 1, totals / np.maximum(counts, 1) - overall, 0.0)


def _explained_share(table: Any) -> float:
    """Return the adjusted R² of the class indicators on the batches.

    `table` counts the samples of each batch (rows) and class (columns).
    """
    n_samples, sizes = table.sum(), table.sum(axis=1)
    total = n_samples - (table.sum(axis=0) ** 2).sum() / n_samples
    within = n_samples - ((table**2).sum(axis=1) / sizes).sum()
    if table.shape[1] == 1:
        return 0.0
    return max(0.0, 1 - within / (n_samples - len(table)) * (n_samples - 1) / total)
