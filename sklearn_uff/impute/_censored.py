"""The imputer that learns how far a gap means "too low"."""

import hashlib

import numpy as np

from .._utils.checks import check_number
from .._utils.typing import BoolArray, FloatArray
from ._arrays import magnitude, observed_means, zero_filled
from ._base import BaseImputer
from ._censored_completion import complete_censored, fill_new
from ._censoring import Curve

#: New samples are regressed on this many training samples at most.
_MOST_SAMPLES = 2000


class CensoredImputer(BaseImputer):
    """Fill gaps from the other values, and lower where low values go unseen.

    In proteomics a gap mostly means that there was too little to detect; on a
    microarray it means a scratch. This imputer learns from the training data how the
    chance of a gap depends on the value, so it serves both, and mixtures of them.
    Intensities should be on a log scale. The result is deterministic.

    Read more in the :doc:`User Guide </guide/preparation>`.

    Parameters
    ----------
    max_iter : int, default=20
        The most steps.
    tol : float, default=0.03
        Stop when a step moves the fills by less than this share of their standard
        error.
    missing_values : float, default=np.nan
        The marker of a gap. NaN is always a gap too.

    Attributes
    ----------
    censored_share_ : float
        The estimated share of the training gaps that are due to a low value.
    detection_limit_ : float
        The value that a typical sample sees half of the time; ``-inf`` if the gaps
        look random.
    n_iter_ : int
        The number of steps taken; 1 if the training data has no gaps.
    feature_means_ : ndarray of shape (n_features,)
        The means of the observed training values. A feature with none is filled with
        the mean of the matrix.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they were all strings.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_uff import CensoredImputer
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(20, 2, 500) + rng.normal(size=(12, 500))
    >>> X[X < 18] = np.nan
    >>> imputer = CensoredImputer().fit(X)
    >>> print(f"{imputer.detection_limit_:.0f} {imputer.censored_share_:.0%}")
    18 100%
    """

    def __init__(
        self, *, max_iter: int = 20, tol: float = 0.03, missing_values: float = np.nan
    ) -> None:
        self.max_iter = max_iter
        self.tol = tol
        self.missing_values = missing_values

    def _learn(self, X: FloatArray) -> None:
        check_number("max_iter", self.max_iter, integer=True, at_least=1)
        check_number("tol", self.tol, at_least=0)
        self.feature_means_, self._centre = observed_means(X, axis=0)
        gaps = np.isnan(X)
        self._seen = ~gaps.all(axis=0)
        rows = ~gaps.all(axis=1)
        X, gaps = X[rows].compress(self._seen, axis=1), gaps[rows][:, self._seen]
        centred = zero_filled(X - self._centre)
        size = magnitude(centred)
        self._unit = (
            size * float(np.linalg.norm(centred / size) / np.sqrt((~gaps).sum())) or 1.0
        )
        Z = (X - self._centre) / self._unit
        self._curve: tuple[float, ...] = ()
        self._variances: FloatArray = np.empty(0)
        self.n_iter_, self._training_fills, curve = 1, {}, None
        if gaps.any():
            Z, curve, self._variances, self.n_iter_ = complete_censored(
                Z, self.max_iter, self.tol
            )
            self._curve = tuple(curve or ())
            self._training_fills = {
                _fingerprint(X[i]): Z[i, gaps[i]]
                for i in np.flatnonzero(gaps.any(axis=1))
            }
        self._samples = Z[:: -(-len(Z) // _MOST_SAMPLES)].copy()
        self.censored_share_, self.detection_limit_ = 0.0, -np.inf
        if curve and curve.slope:
            self.censored_share_ = 1 - curve.loss / gaps.mean()
            self.detection_limit_ = (
                self._centre - self._unit * curve.intercept / curve.slope
            )

    def _estimate(self, X: FloatArray, gaps: BoolArray) -> FloatArray:
        filled = np.tile(self.feature_means_, (len(X), 1))
        values = X.compress(self._seen, axis=1)
        Z = (values - self._centre) / self._unit
        new = []
        for i in np.flatnonzero(np.isnan(Z).any(axis=1)):
            if (fills := self._training_fills.get(_fingerprint(values[i]))) is None:
                new.append(i)
            else:
                Z[i, np.isnan(Z[i])] = fills
        if new:
            Z[new] = fill_new(
                Z[new],
                self._samples,
                Curve(*self._curve) if self._curve else None,
                self._variances,
            )
        filled[:, self._seen] = Z * self._unit + self._centre
        return filled[gaps]


def _fingerprint(row: FloatArray) -> str:
    return hashlib.sha256((np.fmin(row, np.inf) + 0.0).tobytes()).hexdigest()
