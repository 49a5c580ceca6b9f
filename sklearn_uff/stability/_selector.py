"""The selector that keeps the features which survive perturbation."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    process_routing,
)
from sklearn.utils.validation import has_fit_parameter

from .._resampling.fits import Callback, check_callback, run_fits, single_threaded
from .._resampling.holdout import SamplingUnits
from .._resampling.quality import check_quality_func
from .._resampling.warn_once import each_warning_once
from .._utils.checks import (
    check_count,
    check_n_jobs,
    check_number,
    count_to_select,
    make_rng,
)
from .._utils.errors import Parameter, ParameterError, ParameterWarning
from .._utils.frames import validate_wide
from .._utils.ranking import best_first, ranks_of
from .._utils.selector import SupportMixin
from .._utils.typing import FloatArray, MatrixLike, Seed
from ..selection import UFFSelector
from ._draws import MIN_SAMPLES, Draw, check_perturbations, check_rates, plan_draws
from ._parts import (
    NamedImputersEstimator,
    check_imputers,
    check_selector,
    last_step,
    published_imputers,
)
from ._protocol import run_draw, summarize
from ._replication import Replication, Split, compare_halves, run_split
from ._runs import Experiment, Samples
from ._wrapped import WrappedImputer, WrappedSelector, frame_builder


class PerturbationStability(SupportMixin, NamedImputersEstimator):
    """Select the features that stay selected when samples or values are lost.

    The selector is fitted again and again, with a share of the samples removed, or
    with a share of the values hidden and imputed: the protocol of Varshavsky et al.
    (2007). Such copies agree even on noise, so a feature must also replicate: it must
    be selected in both of two disjoint halves of the samples.

    Read more in the :doc:`User Guide </guide/stability>`.

    Parameters
    ----------
    selector : estimator, default=None
        Any feature selector, or a Pipeline that ends in one and keeps the features'
        names. By default ``UFFSelector()``. UFF's ``n_neighbors="auto"`` is resolved
        once, on the unperturbed data.
    perturbations : {"samples", "values"} or both, default=("samples", "values")
        What is lost. Sparse input takes ``"samples"`` only.
    imputers : dict of transformers, default=None
        By name, the imputers for hidden values and for the data's own gaps (NaN);
        ``"passthrough"`` leaves the gaps to the selector. By default ``"knn"``,
        ``"weighted_average"`` and ``"grand_mean"``. They never see `y`. Tune one
        as ``imputers__knn__n_neighbors``.
    rates : sequence of float, default=(0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
        The shares that are lost. Every rate takes at least one sample or value, and
        rates that take the same number share one row of `results_`.
    n_repeats : int, default=50
        The draws at each rate. Where a rate removes a single sample or group, each
        one is removed in turn instead.
    min_stability : float, default=0.8
        The share of the runs that must select a feature.
    min_replication : float or None, default=0.4
        The share of the splits in which both halves must select a feature. One on the
        border of the list, which each half selects by a coin's toss, reaches 0.25.
        None makes no splits, which is the paper's rule.
    n_splits : int, default=30
        How often the samples are split in two. It takes at least 6 samples.
    n_features_to_select : "auto", int or float, default="auto"
        "auto" keeps the features that pass both cuts; if none does, it keeps the best
        and warns. Or keep this number or fraction of the features, by `ranks_`.
    quality_func : callable, default=None
        ``quality_func(X, y)`` returns a number for an array, such as the quality of
        a clustering. A selector that uses `y` is fitted for this on half of each
        run's samples, and both qualities are measured on the other half.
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
    stability_scores_ : ndarray of shape (n_features,)
        The share of the runs that selected each feature. Every perturbation, imputer
        and given rate weighs the same.
    replication_scores_ : ndarray of shape (n_features,)
        The share of the splits in which both halves selected each feature. This and
        the next three are NaN if no split was made.
    replication_threshold_ : float
        The cut on those scores: `min_replication`, or 1 if `replicates_` is False.
    replication_overlap_ : float
        The share of one half's list that the other half's list holds too.
    replication_chance_ : float
        The same share for random lists of those lengths.
    replicates_ : bool or None
        Whether the overlap is clearly above chance; None if no split was made.
    stable_ : ndarray of shape (n_features,)
        The mask of the features that pass both cuts, of which there may be none.
    ranks_ : ndarray of shape (n_features,)
        From 1: the features of `stable_` and then the rest, each by falling stability.
        The scores of `selector_` break ties.
    support_ : ndarray of shape (n_features,)
        The mask of the selected features.
    results_ : dict of arrays
        One row for each ``perturbation``, ``imputer`` (``"none"`` where there is
        nothing to impute) and ``rate``, the share that was really lost. It has
        ``n_lost`` and ``n_runs``; ``mean_similarity`` and ``std_similarity``, the
        share of the unperturbed list that is selected again;
        ``mean_n_selected``; ``nogueira``, ``nogueira_low`` and ``nogueira_high``
        (95%); and ``mean_nrmse``, which is NaN where no value was hidden. With
        `quality_func`, also ``mean_quality_all``, ``mean_quality_selected`` and
        their ``std_`` columns.
    baseline_supports_ : dict of arrays
        The unperturbed list as a mask: one for each imputer if X has gaps, else one
        under ``"none"``.
    selector_ : estimator
        The selector fitted to the unperturbed data, as the first imputer fills it.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had string column names.

    See Also
    --------
    ImputerSearch : Picks an imputer by the same protocol.

    References
    ----------
    Varshavsky, Gottlieb, Horn and Linial (2007). Unsupervised feature selection under
    perturbations: meeting the challenges of biological data. Bioinformatics 23(24).

    Examples
    --------
    >>> from sklearn_uff import PerturbationStability
    >>> from sklearn_uff.datasets import load_srbct
    >>> stable = PerturbationStability(rates=[0.2], n_repeats=3, random_state=0)
    >>> results = stable.fit(load_srbct().data).results_
    >>> results["imputer"].tolist()
    ['none', 'knn', 'weighted_average', 'grand_mean']
    >>> bool(results["mean_similarity"].min() > 0.8)
    True
    >>> stable.replicates_, round(stable.replication_chance_, 2)
    (True, 0.04)
    """

    # Like a group splitter, it takes groups under metadata routing without a request.
    __metadata_request__fit = {"groups": True}  # noqa: RUF012

    def __init__(
        self,
        selector: Any = None,
        *,
        perturbations: str | Sequence[str] = ("samples", "values"),
        imputers: Mapping[str, Any] | None = None,
        rates: Sequence[float] = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5),
        n_repeats: int = 50,
        min_stability: float = 0.8,
        min_replication: float | None = 0.4,
        n_splits: int = 30,
        n_features_to_select: Any = "auto",
        quality_func: Callable[[Any, Any], float] | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
        callback: Callback | None = None,
    ) -> None:
        self.selector = selector
        self.perturbations = perturbations
        self.imputers = imputers
        self.rates = rates
        self.n_repeats = n_repeats
        self.min_stability = min_stability
        self.min_replication = min_replication
        self.n_splits = n_splits
        self.n_features_to_select = n_features_to_select
        self.quality_func = quality_func
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.callback = callback

    def fit(
        self, X: MatrixLike, y: Any = None, *, groups: Any = None, **params: Any
    ) -> Self:
        """Run the protocol and select the stable features.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The data. Dense data may have gaps, as NaN.
        y : array-like of shape (n_samples,), default=None
            For the selector and `quality_func`. If it holds classes, every class
            loses the same share of its samples.
        groups : array-like of shape (n_samples,), default=None
            Samples of one group (a pair, a patient) are removed together, and the
            rates are shares of the groups. A selector that takes groups gets them.
        **params : dict
            For the selector's ``fit``; routed, if metadata routing is enabled. What
            has an entry for each sample, such as ``batch``, follows the samples.

        Returns
        -------
        self : object
            The fitted selector.
        """
        with each_warning_once():
            perturbations, rates = self._check_params()
            X, experiment = self._set_up(X, y, groups, params, perturbations)
            n_samples, n_features = X.shape
            n_gaps = np.count_nonzero(np.isnan(X)) if experiment.has_gaps else 0
            rng = make_rng(self.random_state)
            plan = plan_draws(
                perturbations,
                rates,
                self.n_repeats,
                experiment.units,
                n_samples * n_features - int(n_gaps),
                rng,
            )

            selector = experiment.selector
            assert selector is not None
            with single_threaded():
                fitted = experiment.fit_unperturbed(X, int(rng.integers(2**31)))
                baselines = {
                    name: selector.support(one) for name, one in fitted.items()
                }
                self.selector_ = next(iter(fitted.values()))
                own_scores = selector.scores(self.selector_)
            self.baseline_supports_ = baselines
            n_listed = np.count_nonzero(next(iter(baselines.values())))
            n_splits = 0 if self.min_replication is None else self.n_splits
            seeds = rng.integers(2**63, size=n_splits).tolist()
            outputs = run_fits(
                _run,
                [*plan.draws, *(Split(seed, int(n_listed)) for seed in seeds)],
                X,
                experiment,
                n_jobs=self.n_jobs,
                verbose=self.verbose,
                callback=self.callback,
            )

            runs, halves = outputs[: len(plan.draws)], outputs[len(plan.draws) :]
            self.results_, shares = summarize(plan, runs, baselines)
            # Rounded, so that equal shares tie and 0.8 reaches min_stability=0.8.
            self.stability_scores_ = shares.round(12)
            self._judge_replication(halves)
            self._select(own_scores)
        return self

    def _set_up(
        self,
        X: MatrixLike,
        y: Any,
        groups: Any,
        params: dict[str, Any],
        perturbations: list[str],
    ) -> tuple[MatrixLike, Experiment]:
        selector, to_frame = self._selector(), frame_builder(X)
        imputers = {
            name: WrappedImputer(imputer, to_frame).without_needless_names()
            for name, imputer in check_imputers(self.imputers).items()
        }
        X = self._check_data(X, perturbations)
        y = None if y is None else np.asarray(y)
        groups = None if groups is None else np.asarray(groups)
        return X, Experiment(
            WrappedSelector(selector, to_frame, X.shape[1]),
            imputers,
            SamplingUnits(X.shape[0], y, groups),
            has_gaps=not sparse.issparse(X) and bool(np.isnan(X).any()),
            samples=Samples(y, groups, self._selector_params(selector, groups, params)),
            quality_func=self.quality_func,
        )

    def _judge_replication(self, halves: list[Any]) -> None:
        """Store what the splits showed; `halves` holds the output of each."""
        failures = [output for output in halves if isinstance(output, str)]
        lists = [output for output in halves if not isinstance(output, str)]
        replication = Replication(np.full(self.n_features_in_, np.nan))
        self.replication_threshold_ = np.nan
        if self.min_replication is not None and len(lists) > len(failures):
            replication = compare_halves(lists, self.n_features_in_)
            # Where the list as a whole is chance, some features pass any lower cut.
            cut = self.min_replication if replication.beats_chance else 1
            self.replication_threshold_ = float(cut)
        self.replication_scores_ = replication.scores
        self.replication_overlap_ = replication.overlap
        self.replication_chance_ = replication.chance
        self.replicates_ = replication.beats_chance

        if self.replicates_ is False:
            problem = (
                "The selection does not replicate: disjoint halves of the samples "
                f"share {replication.overlap:.0%} of their lists, and random lists "
                f"{replication.chance:.0%}. It may be noise, so only features that "
                "replicate in every split count as stable, and the best one is kept "
                "if there are none."
            )
        elif self.replicates_ is None and failures:
            problem = (
                "Noise can be stable too, and the selection could not be checked on "
                f"disjoint halves of the samples: {failures[0]}"
            )
        else:
            return
        way_out = " To skip this check, set ", Parameter("min_replication"), " to None."
        warnings.warn(ParameterWarning(problem, *way_out), stacklevel=3)

    def _select(self, own_scores: FloatArray) -> None:
        """Rank and cut the features; the wrapped selector's scores break ties."""
        self.stable_ = self.stability_scores_ >= self.min_stability
        if self.replicates_ is not None:
            self.stable_ &= self.replication_scores_ >= self.replication_threshold_
        ties = ranks_of(best_first(own_scores))
        order = np.lexsort((ties, -self.stability_scores_, ~self.stable_))
        self.ranks_ = ranks_of(order)
        count = int(np.count_nonzero(self.stable_))
        if self.n_features_to_select != "auto":
            count = count_to_select(self.n_features_to_select, self.n_features_in_)
        elif count == 0 and self.replicates_ is not False:  # else the user was told
            warnings.warn(
                ParameterWarning(
                    "No feature reaches ",
                    Parameter("min_stability", self.min_stability),
                    " and also replicates" if self.replicates_ else "",
                    f"; the most stable one ({self.stability_scores_.max():.2f}) is "
                    "kept. Lower the cut, or set ",
                    Parameter("n_features_to_select"),
                    ".",
                ),
                stacklevel=3,
            )
        self.support_ = self.ranks_ <= max(1, count)

    def _selector(self) -> Any:
        default = UFFSelector()
        if get_config()["enable_metadata_routing"]:
            default.set_fit_request(batch=True)  # which the user has no way to do
        return check_selector(self.selector, default)

    def _check_params(self) -> tuple[list[str], list[float]]:
        check_number("n_repeats", self.n_repeats, integer=True, at_least=1)
        check_number("min_stability", self.min_stability, at_least=0, at_most=1)
        check_number(
            "min_replication", self.min_replication, at_least=0, at_most=1, also=[None]
        )
        check_number("n_splits", self.n_splits, integer=True, at_least=1)
        check_count("n_features_to_select", self.n_features_to_select, also=["auto"])
        check_n_jobs(self.n_jobs)
        check_quality_func(self.quality_func)
        check_callback(self.callback)
        return check_perturbations(self.perturbations), check_rates(self.rates)

    def _check_data(self, X: MatrixLike, perturbations: list[str]) -> MatrixLike:
        X = validate_wide(
            self,
            X,
            accept_sparse="csr",
            dtype=[np.float64, np.float32],
            order="C",
            ensure_all_finite=sparse.issparse(X) or "allow-nan",
            ensure_min_samples=MIN_SAMPLES,
        )
        if sparse.issparse(X) and "values" in perturbations:
            raise ParameterError(
                "Hiding values would make a dense copy of this sparse matrix. Pass ",
                Parameter("perturbations", "samples"),
                ", or dense data if that fits in memory.",
            )
        return X

    def _selector_params(
        self, selector: Any, groups: Any, params: dict[str, Any]
    ) -> dict[str, Any]:
        if get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", groups=groups, **params)
            return dict(routed.selector.fit)
        if groups is None or not has_fit_parameter(last_step(selector), "groups"):
            return params
        prefix = ""
        while isinstance(selector, Pipeline):
            step, selector = selector.steps[-1]
            prefix += f"{step}__"
        return {f"{prefix}groups": groups, **params}

    def _migrated(self, state: dict[str, Any]) -> dict[str, Any]:
        if "min_replication" in state:
            return state
        state = state | {"min_replication": None, "n_splits": 30, "callback": None}
        if state["selector"] is None:
            state["selector"] = UFFSelector(n_neighbors=None)
        if state["imputers"] is None:
            state["imputers"] = published_imputers()
        if "stability_scores_" in state:
            scores = state["stability_scores_"]
            state |= {
                "replication_scores_": np.full(scores.size, np.nan),
                "replication_threshold_": np.nan,
                "replication_overlap_": np.nan,
                "replication_chance_": np.nan,
                "replicates_": None,
                "stable_": scores >= state["min_stability"],
            }
        return state

    def get_metadata_routing(self) -> MetadataRouter:
        """Route the metadata of `fit` to this estimator and to the selector.

        Returns
        -------
        routing : MetadataRouter
            The routing.
        """
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        mapping = MethodMapping().add(caller="fit", callee="fit")
        return router.add(selector=self._selector(), method_mapping=mapping)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        selector = self._selector()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = (
            "values" not in self.perturbations and get_tags(selector).input_tags.sparse
        )
        tags.target_tags.required = get_tags(last_step(selector)).target_tags.required
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _run(job: Draw | Split, X: MatrixLike, experiment: Experiment) -> Any:
    if isinstance(job, Split):
        return run_split(job, X, experiment)
    return run_draw(job, X, experiment)
