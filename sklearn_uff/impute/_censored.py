"""The imputer that learns how far a gap means "too low"."""

from contextlib import nullcontext

import numpy as np

from .._utils.checks import check_number
from .._utils.parallel import serial_blas
from .._utils.typing import BoolArray, FloatArray
from ._arrays import fingerprint, magnitude, zero_filled
from ._censored_completion import complete_censored
from ._censored_ridge import fill_new
from ._censoring import Curve, mean_of_unknown_gap
from ._safeguards import SafeguardedImputer

#: New samples are regressed on this many training samples at most.
_MOST_SAMPLES = 2000
#: On a shorter side than this, waking the threads of BLAS costs more than they save.
_THREADS_FROM = 200


class CensoredImputer(SafeguardedImputer):
    r"""Fill gaps from the other values, and lower where low values go unseen.

    In proteomics a gap mostly means that there was too little to detect; on a
    microarray it means a scratch. This imputer learns from the training data how the
    chance of a gap depends on the value, so it serves both, and mixtures of them.
    Intensities should be on a log scale. The result is deterministic.

    Read more in the :doc:`User Guide </guide/preparation>`.

    Parameters
    ----------
    max_iter : int, default=20
        The most steps. Later ones only lower the fills of features that are mostly
        gaps a little further.
    tol : float, default=0.03
        Stop when a step moves the fills by less than this share of their standard
        error.
    missing_values : float, default=np.nan
        The marker of a gap. NaN is always a gap too.
    safeguards : bool, default=True
        Keep fills on the scale of the data, such as between 0 and 1 for proportions,
        and draw those of a sample with under a tenth of the usual number of values
        towards the feature means.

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
        The means of the observed training values. A feature with none has the mean of
        the matrix, and is filled with that, less what a gap says about a value.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they were all strings.

    See Also
    --------
    BPCAImputer : Assumes that gaps are random.
    LowValueImputer : Assumes that every gap is low.

    Notes
    -----
    The other values predict a cell by ridge regression, with heavy-tailed errors.
    A value :math:`x` is lost at random with probability :math:`\rho`, and is otherwise
    seen with probability :math:`\Phi(b_i + b x)`, with an intercept for each sample.
    These are fitted by likelihood, in turn with the fills. A fill is the expected value
    given that the cell was not seen, so fills vary less than true values do.

    With d the shorter side and N the longer, a step takes time in proportion to
    ``N * d**2``, however many gaps there are.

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

    # The control of a pull-down truly has a fraction of the proteins, and its gaps
    # are the finding. The model copes with that, so only emptier rows need a guard.
    _nearly_empty = 0.1

    def __init__(
        self,
        *,
        max_iter: int = 20,
        tol: float = 0.03,
        missing_values: float = np.nan,
        safeguards: bool = True,
    ) -> None:
        self.max_iter = max_iter
        self.tol = tol
        self.missing_values = missing_values
        self.safeguards = safeguards

    def _learn(self, X: FloatArray) -> None:
        check_number("max_iter", self.max_iter, integer=True, at_least=1)
        check_number("tol", self.tol, at_least=0)
        self.censored_share_, self.detection_limit_, self.n_iter_ = 0.0, -np.inf, 1
        self._curve: tuple[float, ...] = ()
        self._variances: FloatArray = np.empty(0)
        self._unseen_fill = self._grand_mean
        self._training_fills: dict[str, FloatArray] = {}
        gaps = np.isnan(X)
        self._seen = ~gaps.all(axis=0)
        if gaps.any():
            X = X[~gaps.all(axis=1)].compress(self._seen, axis=1)
            gaps = np.isnan(X)
        self._usual_count = float(X.shape[1] - np.median(gaps.sum(axis=1)))
        if gaps.any():
            X = self._complete(X, gaps)
        self._samples = X[:: -(-len(X) // _MOST_SAMPLES)].copy()

    def _complete(self, X: FloatArray, gaps: BoolArray) -> FloatArray:
        """Fit the model, and keep the training rows' fills, which are its best."""
        centre, unit = self._grand_mean, _spread(X, self._grand_mean)
        with serial_blas() if min(X.shape) < _THREADS_FROM else nullcontext():
            fit = complete_censored((X - centre) / unit, self.max_iter, self.tol)
        completed = fit.matrix * unit + centre
        for row in np.flatnonzero(gaps.any(axis=1)):
            self._training_fills[fingerprint(X[row])] = completed[row, gaps[row]]
        self.n_iter_, self._unit = fit.n_iter, unit
        if (curve := fit.curve) and curve.slope:
            self._curve, self._variances = tuple(curve), fit.variances
            self.censored_share_ = float(1 - curve.loss / gaps.mean())
            self.detection_limit_ = centre - unit * curve.intercept / curve.slope
            self._unseen_fill += unit * mean_of_unknown_gap(curve)
        return completed

    def _estimate(self, X: FloatArray, gaps: BoolArray) -> FloatArray:
        values, new = X.compress(self._seen, axis=1), []
        for place, row in enumerate(values):
            if (missing := np.isnan(row)).any():
                if (fills := self._training_fills.get(fingerprint(row))) is None:
                    new.append(place)
                else:
                    row[missing] = fills
        if new:
            values[new] = self._fill_new(values[new])
        if self._seen.all():
            return values[gaps]
        filled = np.full(X.shape, self._unseen_fill)
        filled[:, self._seen] = values
        return filled[gaps]

    def _fill_new(self, X: FloatArray) -> FloatArray:
        centre, curve = self._grand_mean, Curve(*self._curve) if self._curve else None
        unit = self._unit if curve else _spread(self._samples, centre)
        X, samples = (X - centre) / unit, (self._samples - centre) / unit
        return (
            fill_new(X, samples, curve, self._variances, self._usual_count) * unit
            + centre
        )


def _spread(X: FloatArray, centre: float) -> float:
    """Return the values' root mean square distance from `centre`, or 1 for none."""
    distances = zero_filled(X - centre)
    distances /= (size := magnitude(distances))
    n_values = X.size - np.count_nonzero(np.isnan(X))
    return size * float(np.linalg.norm(distances) / np.sqrt(n_values)) or 1.0
