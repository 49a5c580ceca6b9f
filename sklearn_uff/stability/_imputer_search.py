"""The imputer that picks the best of several, without labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._resampling.fits import Callback, check_callback, run_fits, single_threaded
from .._resampling.holdout import SamplingUnits
from .._resampling.warn_once import each_warning_once, logged_warnings
from .._utils.checks import check_n_jobs, check_number, check_option, make_rng
from .._utils.frames import validate_wide
from .._utils.gaps import with_nan_gaps
from .._utils.ranking import best_first
from .._utils.typing import FloatArray, MatrixLike, Seed, Table
from ..selection import UFFSelector
from ._draws import MIN_SAMPLES, check_rates, plan_draws
from ._parts import (
    NamedImputersEstimator,
    check_imputers,
    check_selector,
    published_imputers,
)
from ._protocol import run_draw, summarize
from ._runs import Experiment, Samples
from ._wrapped import WrappedImputer, WrappedSelector, frame_builder


class ImputerSearch(OneToOneFeatureMixin, TransformerMixin, NamedImputersEstimator):
    """Pick the best of several imputers without labels, and then act as it.

    Observed values are hidden, the same ones for every candidate. The best candidate
    is the one that restores them most closely.

    Read more in the :doc:`User Guide </guide/stability>`.

    Parameters
    ----------
    imputers : dict of transformers, default=None
        The candidates by name; by default ``"knn"``, ``"weighted_average"`` and
        ``"grand_mean"``. The first wins a tie, and wins on data that is too small or
        too uniform to compare on. scikit-learn's imputers are set to return exactly
        the input columns. Tune one as ``imputers__knn__n_neighbors``.
    selector : estimator, default=None
        A selector that needs no labels, or a Pipeline that ends in one. `results_`
        then says how much of its list each imputer recovers. Under
        ``select_by="similarity"`` it is by default ``UFFSelector(0.05)``: a list of
        fixed length, because a longer list would seem to recover more.
    select_by : {"nrmse", "similarity"}, default="nrmse"
        The lowest error on the hidden values, or the criterion of Varshavsky et al.
        (2007): the highest share of the unperturbed list that is selected again. Where
        X has many gaps, the latter favours an imputer whose artefacts fill the list.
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
    callback : callable, default=None
        ``callback(n_done, n_total)`` is called after each draw, on the thread that
        called `fit`. An exception from it ends the fit.

    Attributes
    ----------
    best_imputer_ : transformer
        The winner, fitted to all the data.
    best_name_ : str
        Its name in `imputers`.
    best_score_ : float
        Its mean NRMSE or similarity; NaN if the candidates could not be compared.
    results_ : dict of arrays
        One row for each imputer and rate, as in ``PerturbationStability``. It lacks
        the columns on selections if there is no selector, and is empty if the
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
        select_by: str = "nrmse",
        rates: Sequence[float] = (0.05, 0.1),
        n_repeats: int = 10,
        missing_values: float = np.nan,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
        callback: Callback | None = None,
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
        self.callback = callback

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
        with each_warning_once():
            check_option("select_by", self.select_by, ["nrmse", "similarity"])
            check_number("n_repeats", self.n_repeats, integer=True, at_least=1)
            check_n_jobs(self.n_jobs)
            check_callback(self.callback)
            rates, to_frame = check_rates(self.rates), frame_builder(X)
            imputers = {
                name: WrappedImputer(imputer, to_frame).without_needless_names()
                for name, imputer in check_imputers(self.imputers).items()
            }
            X = self._check_data(X, reset=True)
            selector = None
            if self.selector is not None or self.select_by == "similarity":
                given = check_selector(self.selector, default=UFFSelector(0.05))
                selector = WrappedSelector(given, to_frame, X.shape[1])
            rng = make_rng(self.random_state)

            self.results_, scores = {}, np.full(len(imputers), np.nan)
            if _is_comparable(X):
                units, has_gaps = SamplingUnits(len(X)), bool(np.isnan(X).any())
                experiment = Experiment(selector, imputers, units, has_gaps)
                self.results_ = self._compare(X, experiment, rates, rng)
                by_rate = self.results_[f"mean_{self.select_by}"]
                scores = by_rate.reshape(len(imputers), -1).mean(axis=1)
            sign = 1 if self.select_by == "similarity" else -1
            best = best_first(sign * scores, tolerance=1e-12)[0]
            self.best_name_, self.best_score_ = list(imputers)[best], scores[best]
            winner = imputers[self.best_name_]
            imputer = winner.seeded_clone(int(rng.integers(2**31)))
            with single_threaded():
                self.best_imputer_ = imputer.fit(winner.with_names(X.copy()))
        return self

    def _compare(
        self,
        X: FloatArray,
        experiment: Experiment,
        rates: list[float],
        rng: np.random.Generator,
    ) -> Table:
        n_observed = int(np.count_nonzero(~np.isnan(X)))
        plan = plan_draws(
            ["values"], rates, self.n_repeats, experiment.units, n_observed, rng
        )
        baselines = {}
        if (selector := experiment.selector) is not None:
            with single_threaded():
                fitted = _fit_without_labels(experiment, X, int(rng.integers(2**31)))
                baselines = {
                    name: selector.support(one) for name, one in fitted.items()
                }
        outputs = run_fits(
            run_draw,
            plan.draws,
            X,
            experiment,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
            callback=self.callback,
        )
        return summarize(plan, outputs, baselines)[0]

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
        to_frame = frame_builder(X)
        X = self._check_data(X, reset=False).copy()
        if to_frame is not None and hasattr(self.best_imputer_, "feature_names_in_"):
            X = to_frame(X)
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

    def _migrated(self, state: dict[str, Any]) -> dict[str, Any]:
        if "callback" in state:
            return state
        state = state | {"callback": None}
        if state["imputers"] is None:
            state["imputers"] = published_imputers()
        if state["select_by"] == "nrmse":
            state["selector"] = None  # it was ignored
        elif state["selector"] is None:
            state["selector"] = UFFSelector(0.05, n_neighbors=None)
        return state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _is_comparable(X: FloatArray) -> bool:
    """Tell whether enough samples and features vary for a comparison to mean much."""
    varies = np.fmax.reduce(X, axis=0) > np.fmin.reduce(X, axis=0)
    return len(X) >= MIN_SAMPLES and int(varies.sum()) >= 2


def _fit_without_labels(
    experiment: Experiment, X: FloatArray, seed: int
) -> dict[str, Any]:
    """Fit the selector to the unperturbed data, or say that it needs labels."""
    try:
        return experiment.fit_unperturbed(X, seed)
    except (TypeError, ValueError) as error:
        # Tags cannot tell, but the labels were the cause if made-up ones cure it.
        # Otherwise this raises the real error again.
        labelled = replace(experiment, samples=Samples(np.arange(len(X)) % 2))
        with logged_warnings():
            labelled.fit_unperturbed(X, seed)
        raise ValueError(
            "`selector` needs labels, but ImputerSearch chooses without any. Pass a "
            "selector that needs none, such as UFFSelector, or leave `selector` out. "
            "PerturbationStability compares imputers under a supervised selector."
        ) from error
