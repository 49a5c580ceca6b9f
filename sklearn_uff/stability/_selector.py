"""The selector that keeps the features which survive perturbation."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    process_routing,
)
from sklearn.utils.validation import has_fit_parameter

from .._resampling.holdout import Units
from .._resampling.quality import check_quality_func
from .._resampling.tasks import Tasks
from .._utils.checks import (
    check_count,
    check_n_jobs,
    check_number,
    count_to_select,
    make_rng,
)
from .._utils.frames import validate_wide
from .._utils.ranking import best_first, ranks_of
from .._utils.selector import SupportMixin
from .._utils.typing import MatrixLike, Seed
from ._draws import MIN_SAMPLES, check_perturbations, check_rates, plan_draws
from ._protocol import run_protocol
from ._runs import Experiment, Samples
from ._wrapped import (
    WrappedImputer,
    WrappedSelector,
    check_imputers,
    check_selector,
    framer_of,
    last_step,
)


class PerturbationStability(SupportMixin, MetaEstimatorMixin, BaseEstimator):
    """Select the features that stay selected when samples or values are lost.

    The selector is fitted again and again, with a share of the samples removed, or
    with a share of the values hidden and imputed. The defaults are the protocol of
    Varshavsky et al. (2007).

    Parameters
    ----------
    selector : estimator, default=None
        Any feature selector, or a Pipeline that ends in one and keeps the features'
        names. By default ``UFFSelector()``.
    perturbations : {"samples", "values"} or both, default=("samples", "values")
        What is lost. Sparse input takes ``"samples"`` only.
    imputers : dict of transformers, default=None
        By name, the imputers for hidden values and for the data's own gaps (NaN);
        ``"passthrough"`` leaves the gaps to the selector. By default ``"knn"``,
        ``"weighted_average"`` and ``"grand_mean"``. They never see `y`.
    rates : sequence of float, default=(0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
        The shares that are lost. Every rate takes at least one sample or value.
    n_repeats : int, default=50
        The draws at each rate. Where a rate removes a single sample or group, each
        one is removed in turn instead.
    min_stability : float, default=0.8
        The stability that a feature needs under ``n_features_to_select="auto"``;
        ignored otherwise. If none has it, the most stable is kept, with a warning.
    n_features_to_select : "auto", int or float, default="auto"
        Cut at `min_stability`, or keep this number or fraction of the features.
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

    Attributes
    ----------
    stability_scores_ : ndarray of shape (n_features,)
        The share of the runs that selected each feature. Every row of `results_`
        weighs the same.
    ranks_ : ndarray of shape (n_features,)
        1 for the most stable feature. The scores of `selector_` break ties.
    support_ : ndarray of shape (n_features,)
        The mask of the selected features.
    results_ : dict of arrays
        One row for each ``perturbation``, ``imputer`` (``"none"`` where there is
        nothing to impute) and ``rate``, with ``n_runs``; ``mean_similarity`` and
        ``std_similarity``, the share of the unperturbed list that is selected again;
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
        n_features_to_select: Any = "auto",
        quality_func: Callable[[Any, Any], float] | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.selector = selector
        self.perturbations = perturbations
        self.imputers = imputers
        self.rates = rates
        self.n_repeats = n_repeats
        self.min_stability = min_stability
        self.n_features_to_select = n_features_to_select
        self.quality_func = quality_func
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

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
            For the selector's ``fit``; routed, if metadata routing is enabled.

        Returns
        -------
        self : object
            The fitted selector.
        """
        perturbations, rates = self._check_params()
        selector = check_selector(self.selector)
        imputers = check_imputers(self.imputers)
        framer = framer_of(X)
        X = self._check_data(X, perturbations)
        n_samples, n_features = X.shape
        y = None if y is None else np.asarray(y)
        groups = None if groups is None else np.asarray(groups)
        units = Units(n_samples, y, groups)
        rng = make_rng(self.random_state)
        draws = plan_draws(perturbations, rates, self.n_repeats, units, rng)

        wrapped = WrappedSelector(selector, framer, n_features)
        experiment = Experiment(
            wrapped,
            {name: WrappedImputer(one, framer).lean for name, one in imputers.items()},
            units,
            has_gaps=not sparse.issparse(X) and bool(np.isnan(X).any()),
            samples=Samples(y, groups, self._selector_params(selector, groups, params)),
            quality_func=self.quality_func,
        )
        with Tasks(self.n_jobs, self.verbose) as tasks:
            outcome = run_protocol(X, experiment, draws, tasks, rng)
            self.selector_ = next(iter(outcome.fitted.values()))
            with tasks.here():
                order = best_first(wrapped.scores(self.selector_))

        self.results_ = outcome.table
        self.baseline_supports_ = outcome.baselines
        # Rounded, so that equal shares tie and 0.8 reaches min_stability=0.8.
        self.stability_scores_ = np.mean(outcome.frequencies, axis=0).round(12)
        self.ranks_ = ranks_of(order[best_first(self.stability_scores_[order])])
        if self.n_features_to_select == "auto":
            self.support_ = self.ranks_ <= self._count_stable()
        else:
            count = count_to_select(self.n_features_to_select, n_features)
            self.support_ = self.ranks_ <= count
        return self

    def _check_params(self) -> tuple[list[str], list[float]]:
        check_number("n_repeats", self.n_repeats, integer=True, at_least=1)
        check_number("min_stability", self.min_stability, at_least=0, at_most=1)
        check_count("n_features_to_select", self.n_features_to_select, also=["auto"])
        check_n_jobs(self.n_jobs)
        check_quality_func(self.quality_func)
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
            raise ValueError(
                "Hiding values would make a dense copy of this sparse matrix. Pass "
                "perturbations='samples', or dense data if that fits in memory."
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

    def _count_stable(self) -> int:
        count = np.count_nonzero(self.stability_scores_ >= self.min_stability)
        if count == 0:
            warnings.warn(
                f"No feature reaches min_stability={self.min_stability}; the most "
                f"stable one ({self.stability_scores_.max():.2f}) is kept. Lower "
                "`min_stability`, or set `n_features_to_select`.",
                UserWarning,
                stacklevel=3,
            )
        return max(1, int(count))

    def get_metadata_routing(self) -> MetadataRouter:
        """Route the metadata of `fit` to this estimator and to the selector.

        Returns
        -------
        routing : MetadataRouter
            The routing.
        """
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        mapping = MethodMapping().add(caller="fit", callee="fit")
        return router.add(
            selector=check_selector(self.selector), method_mapping=mapping
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        selector = check_selector(self.selector)
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = (
            "values" not in self.perturbations and get_tags(selector).input_tags.sparse
        )
        tags.target_tags.required = get_tags(last_step(selector)).target_tags.required
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
