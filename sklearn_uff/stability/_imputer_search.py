"""The imputer that picks the best of several, without labels."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    MetaEstimatorMixin,
    OneToOneFeatureMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._resampling.holdout import Units
from .._resampling.tasks import Tasks
from .._utils.checks import check_n_jobs, check_number, check_option, make_rng
from .._utils.frames import validate_wide
from .._utils.gaps import with_nan_gaps
from .._utils.ranking import best_first
from .._utils.typing import FloatArray, MatrixLike, Seed
from ..selection import UFFSelector
from ._draws import MIN_SAMPLES, check_rates, plan_draws
from ._protocol import run_protocol
from ._runs import Experiment
from ._wrapped import (
    WrappedImputer,
    WrappedSelector,
    check_imputers,
    check_selector,
    framer_of,
)


class ImputerSearch(
    OneToOneFeatureMixin, TransformerMixin, MetaEstimatorMixin, BaseEstimator
):
    """Pick the best of several imputers without labels, and then act as it.

    Observed values are hidden, the same ones for every candidate. The best candidate
    is the one that disturbs a feature selection least, or that restores the values
    most closely.

    Parameters
    ----------
    imputers : dict of transformers, default=None
        The candidates by name; by default ``"knn"``, ``"weighted_average"`` and
        ``"grand_mean"``. The first wins a tie, and wins on data that is too small or
        too uniform to compare on. scikit-learn's imputers are set to return exactly
        the input columns.
    selector : estimator, default=None
        A selector that needs no labels, or a Pipeline that ends in one. By default
        ``UFFSelector(0.05)``: a list of fixed length, because an imputer that makes
        the list longer would seem to recover more of it. Ignored under
        ``select_by="nrmse"``.
    select_by : {"similarity", "nrmse"}, default="similarity"
        The highest share of the unperturbed list that is selected again (the
        criterion of Varshavsky et al. 2007), or the lowest error on hidden values.
    rates : sequence of float, default=(0.05, 0.1)
        The shares of the observed values to hide. The criterion is the mean over them.
    n_repeats : int, default=10
        The draws at each rate.
    missing_values : float, default=np.nan
        The value that marks a gap, beside NaN. The candidates get gaps as NaN.
    n_jobs : int, default=None
        The number of joblib workers. Neither it nor the backend changes the result.
    random_state : int, RandomState or Generator, default=None
        Seeds the draws, and any wrapped estimator whose own seed is None.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    best_imputer_ : transformer
        The winner, fitted to all the data.
    best_name_ : str
        Its name in `imputers`.
    best_score_ : float
        Its mean similarity or NRMSE; NaN if the candidates could not be compared.
    results_ : dict of arrays
        One row for each imputer and rate, as in ``PerturbationStability``. It lacks
        the columns on selections under ``select_by="nrmse"``, and is empty if the
        candidates could not be compared.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had string column names.

    See Also
    --------
    PerturbationStability : The whole protocol, to select features by.

    Examples
    --------
    >>> from sklearn_uff import FeatureKNNImputer, ImputerSearch, ZeroImputer
    >>> from sklearn_uff.datasets import make_expression
    >>> X = make_expression(30, 200, missing_rate=0.05, random_state=0).data
    >>> candidates = {"zero": ZeroImputer(), "knn": FeatureKNNImputer()}
    >>> ImputerSearch(candidates, n_repeats=2, random_state=0).fit(X).best_name_
    'knn'
    """

    def __init__(
        self,
        imputers: Mapping[str, Any] | None = None,
        *,
        selector: Any = None,
        select_by: str = "similarity",
        rates: Sequence[float] = (0.05, 0.1),
        n_repeats: int = 10,
        missing_values: float = np.nan,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.imputers = imputers
        self.selector = selector
        self.select_by = select_by
        self.rates = rates
        self.n_repeats = n_repeats
        self.missing_values = missing_values
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: MatrixLike, y: Any = None) -> Self:
        """Compare the candidates, and fit the best.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The data, with or without gaps.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted imputer.
        """
        check_option("select_by", self.select_by, ["similarity", "nrmse"])
        check_number("n_repeats", self.n_repeats, integer=True, at_least=1)
        check_n_jobs(self.n_jobs)
        rates, framer = check_rates(self.rates), framer_of(X)
        imputers = {
            name: WrappedImputer(imputer, framer).lean
            for name, imputer in check_imputers(self.imputers).items()
        }
        X = self._check_data(X, reset=True)
        selector = None
        if self.select_by == "similarity":
            given = UFFSelector(0.05) if self.selector is None else self.selector
            selector = WrappedSelector(check_selector(given), framer, X.shape[1]).lean
        rng = make_rng(self.random_state)

        self.results_, scores = {}, np.full(len(imputers), np.nan)
        with Tasks(self.n_jobs, self.verbose) as tasks:
            if _is_comparable(X):
                units = Units(len(X))
                draws = plan_draws(["values"], rates, self.n_repeats, units, rng)
                experiment = Experiment(selector, imputers, units, np.isnan(X).any())
                self.results_ = run_protocol(X, experiment, draws, tasks, rng).table
                by_rate = self.results_[f"mean_{self.select_by}"]
                scores = by_rate.reshape(len(imputers), len(rates)).mean(axis=1)
            sign = 1 if self.select_by == "similarity" else -1
            best = best_first(sign * scores, tolerance=1e-12)[0]
            self.best_name_, self.best_score_ = list(imputers)[best], scores[best]
            winner = imputers[self.best_name_]
            with tasks.here():
                imputer = winner.fresh(int(rng.integers(2**31)))
                self.best_imputer_ = imputer.fit(winner.framed(X.copy()))
        return self

    def transform(self, X: MatrixLike) -> FloatArray:
        """Fill the gaps as the best imputer does.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples to fill.

        Returns
        -------
        X_filled : ndarray of shape (n_samples, n_features)
            A copy without gaps.
        """
        check_is_fitted(self, "best_imputer_")
        framer = framer_of(X)
        X = self._check_data(X, reset=False).copy()
        if framer is not None and hasattr(self.best_imputer_, "feature_names_in_"):
            X = framer(X)
        return np.asarray(self.best_imputer_.transform(X))

    def _check_data(self, X: MatrixLike, *, reset: bool) -> FloatArray:
        X = validate_wide(
            self,
            X,
            reset=reset,
            dtype=[np.float64, np.float32],
            order="C",
            ensure_all_finite=False,
        )
        return with_nan_gaps(X, self.missing_values)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _is_comparable(X: FloatArray) -> bool:
    """Tell whether enough samples and features vary for a comparison to mean much."""
    varies = np.fmax.reduce(X, axis=0) > np.fmin.reduce(X, axis=0)
    return len(X) >= MIN_SAMPLES and int(varies.sum()) >= 2
