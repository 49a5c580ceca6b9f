"""The local least squares imputer."""

from typing import Any

import numpy as np

from .._utils.checks import check_number
from .._utils.typing import FloatArray
from ._completing import CompletingImputer
from ._local_regression import LocalRegression
from ._tuning import best_setting

# The first wins a tie, so the safest comes first.
_N_NEIGHBORS = (1000, 300, 100, 30, 10)
_SHRINKAGES = (3.0, 1.0, 0.3, 0.1, 0.02, 0.002)
#: The neighbours' own gaps need only a rough guess, which Bayesian PCA has by then.
_PREFILL_STEPS = 30
#: Up to this many features, the exact regressions on 100 samples take about a second.
_MOST_EXACT_FEATURES = 2500


class LLSImputer(CompletingImputer):
    """Fill a gap by regressing its feature on the features most correlated with it.

    This is local least squares with an intercept and a ridge penalty. Without the
    penalty, the published method explodes when the number of neighbours is near
    the number of samples. The result is deterministic.

    Read more in the :doc:`User Guide </guide/imputation>`.

    Parameters
    ----------
    n_neighbors : int or "auto", default="auto"
        The number of features in each regression; fewer if fewer are available.
        "auto" tries 10, 30, 100, 300 and 1000 on known cells that it hides.
    shrinkage : float or "auto", default="auto"
        The ridge penalty, as a multiple of the neighbours' total variance; at least
        1e-6. "auto" tries six values from 0.002 to 3 on the same cells.
    algorithm : {"auto", "exact", "approximate"}, default="auto"
        "exact" ranks all the features as neighbours. "approximate" ranks a thousand
        or more likely ones, and lets the average feature stand in for all but the best
        few dozen. "auto" searches exactly up to 2500 features. On a small matrix,
        only "exact" tries its settings on every cell.
    safeguards : bool, default=True
        Keep the fills within what the data can be, and draw those of a nearly empty
        sample to the feature means. False gives the bare regressions.
    missing_values : float, default=np.nan
        The marker of a gap. NaN is always a gap too.
    n_jobs : int, default=None
        The number of joblib threads; None means one, and -1 all cores. With one,
        BLAS keeps its own threads.
    verbose : bool, default=False
        Show progress bars.

    Attributes
    ----------
    algorithm_ : {"exact", "approximate"}
        The search in use.
    n_neighbors_ : int
        The number of neighbours in use.
    shrinkage_ : float
        The shrinkage in use.
    feature_means_ : ndarray of shape (n_features,)
        The training means, which fill an empty sample. A feature with no training
        value is filled with the mean of the matrix.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they were all strings.

    See Also
    --------
    BPCAImputer : One model for all features; faster on very wide data.
    FeatureKNNImputer : Averages the neighbours; faster and less accurate.

    Notes
    -----
    Neighbours are ranked by their absolute correlation with the feature, over the
    training samples in which it is observed. Their own gaps are first filled by
    30 steps of Bayesian PCA.

    The coefficients would be far larger than the data, so they are not stored:
    `transform` fits one regression for each feature that has a gap. Many rows in
    one call cost much less than one call for each.

    References
    ----------
    Kim, Golub and Park (2005). Missing value estimation for DNA microarray gene
    expression data: local least squares imputation. Bioinformatics 21, 187-198.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_uff.impute import LLSImputer
    >>> X = np.outer(np.arange(10.0), [1, -2, 3])
    >>> LLSImputer().fit(X).transform([[2.5, np.nan, 7.5]]).round(1)
    array([[ 2.5, -5. ,  7.5]])
    """

    def __init__(
        self,
        n_neighbors: int | str = "auto",
        *,
        shrinkage: float | str = "auto",
        algorithm: str = "auto",
        safeguards: bool = True,
        missing_values: float = np.nan,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.shrinkage = shrinkage
        self.algorithm = algorithm
        self.safeguards = safeguards
        self.missing_values = missing_values
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _migrated(self, state: dict[str, Any]) -> dict[str, Any]:
        if "algorithm" not in state and "n_neighbors_" in state:
            state = state | {"algorithm_": "exact"}
        return super()._migrated(state)

    def _learn(self, X: FloatArray) -> None:
        k, shrinkage = self.n_neighbors, self.shrinkage
        check_number("n_neighbors", k, integer=True, at_least=1, also=["auto"])
        check_number("shrinkage", shrinkage, at_least=1e-6, also=["auto"])
        exact = self.algorithm == "exact"
        prefill = "exact" if exact else "auto"
        self._complete(X, None, _PREFILL_STEPS, tol=1e-4, algorithm=prefill)
        self.algorithm_ = self.algorithm
        if self.algorithm == "auto":
            quick = X.shape[1] <= _MOST_EXACT_FEATURES
            self.algorithm_ = "exact" if quick else "approximate"

        others = self._completed.shape[1] - 1
        wanted = _N_NEIGHBORS if k == "auto" else [int(k)]
        ks = list(dict.fromkeys(min(k, others) for k in wanted))
        shrinkages = _SHRINKAGES if shrinkage == "auto" else [float(shrinkage)]
        self.n_neighbors_, self.shrinkage_ = best_setting(
            self._regression(), ks, shrinkages, self.n_jobs, thorough=exact
        )

    def _regression(self) -> LocalRegression:
        approximate = self.algorithm_ == "approximate"
        return LocalRegression(self._completed, self._observed, approximate=approximate)

    def _fill_rows(self, X: FloatArray) -> FloatArray:
        filled = super()._fill_rows(X)
        features = np.flatnonzero(np.isnan(X).any(axis=0))
        filled[:, features] = self._regression().predict(
            filled,
            features,
            self.n_neighbors_,
            self.shrinkage_,
            self.n_jobs,
            self.verbose,
        )
        return np.where(np.isnan(X), filled, X)
