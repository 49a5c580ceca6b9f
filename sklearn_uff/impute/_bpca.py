"""The Bayesian PCA imputer."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._utils.checks import check_number
from .._utils.typing import FloatArray
from ._completing import CompletingImputer
from ._compression import compressed, find_knee

_TOLERABLE_DRIFT = 0.1


class BPCAImputer(CompletingImputer):
    """Fill gaps by Bayesian principal component analysis.

    A prior switches off the components that the data does not support, so their
    number needs no tuning. The result is deterministic. The model assumes noise of
    one size everywhere, as on a log scale.

    Read more in the :doc:`User Guide </guide/imputation>`.

    Parameters
    ----------
    n_components : int, default=None
        The most components with which to complete the training matrix. None, or
        too large a number, means ``min(n_samples, n_features) - 1``.
    max_iter : int, default=100
        The most steps.
    tol : float, default=1e-4
        Stop when ten steps change the log10 of the noise variance by less than this.
    algorithm : {"auto", "exact", "approximate"}, default="auto"
        "exact" makes the published steps. "approximate" updates the gaps' covariances
        only now and then, and arrives at nearly the same fills. "auto" takes it where
        that is much faster: with many gaps in each of many observations.
    safeguards : bool, default=True
        Keep the fills within what the data can be, and draw those of a nearly empty
        sample to the feature means. Model unlogged intensities and counts on a
        nearly logarithmic scale. False gives the published rule, as in R.
    missing_values : float, default=np.nan
        The marker of a gap. NaN is always a gap too.
    n_jobs : int, default=None
        The number of joblib threads; None means one, and -1 all cores. With one,
        BLAS keeps its own threads.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    n_iter_ : int
        The number of steps taken; 1 if wide training data has no gaps.
    feature_means_ : ndarray of shape (n_features,)
        The training means, which fill an empty sample. A feature with no training
        value is filled with the mean of the matrix.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they were all strings.

    Warns
    -----
    ConvergenceWarning
        If the last ten of `max_iter` steps still moved the estimates by more than
        a tenth of their standard error. Reaching `max_iter` is otherwise harmless.

    See Also
    --------
    LLSImputer : A regression for each feature; usually a little more accurate.

    Notes
    -----
    As published, the features are the observations and the samples the dimensions.
    A new row is then filled by a ridge regression of its observed values on the
    completed training samples, with the penalty of highest marginal likelihood.
    With more samples than features the roles are swapped, and a new row is one more
    observation of the model.

    With d the shorter side and N the longer, an exact step takes time in proportion to
    ``N * (d**2 + m**3)``, where m is the number of gaps in one observation.

    References
    ----------
    Oba et al. (2003). A Bayesian missing value estimation method for gene
    expression profile data. Bioinformatics 19, 2088-2096.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_uff.impute import BPCAImputer
    >>> X = np.outer([1.0, 2.0, 3.0, 4.0], np.arange(-50, 51))
    >>> X[1, 57] = np.nan  # it was 14
    >>> print(BPCAImputer().fit_transform(X)[1, 57].round())
    14.0
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        max_iter: int = 100,
        tol: float = 1e-4,
        algorithm: str = "auto",
        safeguards: bool = True,
        missing_values: float = np.nan,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.tol = tol
        self.algorithm = algorithm
        self.safeguards = safeguards
        self.missing_values = missing_values
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _migrated(self, state: dict[str, Any]) -> dict[str, Any]:
        if "n_iter_" in state and "_knee" not in state:
            state = state | {"_knee": None}
        return super()._migrated(state)

    def _learn(self, X: FloatArray) -> None:
        check_number(
            "n_components", self.n_components, integer=True, at_least=1, also=[None]
        )
        check_number("max_iter", self.max_iter, integer=True, at_least=1)
        check_number("tol", self.tol, at_least=0)
        self._knee = find_knee(X) if self.safeguards else None
        completion = self._complete(
            compressed(X, self._knee),
            self.n_components,
            self.max_iter,
            self.tol,
            self.algorithm,
        )
        self.n_iter_ = completion.n_iter
        if completion.drift > _TOLERABLE_DRIFT:
            warnings.warn(
                f"After max_iter={self.max_iter} steps the estimates still moved by "
                f"{completion.drift:.0%} of their standard error. Raise `max_iter`, "
                "and check that the data is on a log scale.",
                ConvergenceWarning,
                stacklevel=4,
            )

    def _fill_rows(self, X: FloatArray) -> FloatArray:
        X = compressed(X, self._knee)
        filled = super()._fill_rows(X)
        if self._knee is None:
            return filled
        # Expanding would magnify a fill beyond all the values that were seen.
        lows = np.fmin.reduce(X, axis=1, initial=self._completed.min(), keepdims=True)
        highs = np.fmax.reduce(X, axis=1, initial=self._completed.max(), keepdims=True)
        return self._knee * np.sinh(np.clip(filled, lows, highs))
