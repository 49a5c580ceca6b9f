"""The analysis behind the command line and the web page.

Whatever a result rests on is done through the `Script`, which writes it down.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator

import sklearn_uff as uff

from .._utils.checks import check_count, check_n_jobs, check_number
from .._utils.errors import Parameter, ParameterError, ParameterWarning
from ..metrics import pair_jaccard_score
from . import _pipeline
from ._dataset import Dataset, check_annotation
from ._enrichment import enrich_selection, name_genes, read_gene_sets
from ._markers import cluster_markers, sample_markers
from ._messages import collecting_warnings, counted
from ._options import Options
from ._profile import check_values, depth_dependence, profile
from ._result import Kind, Result
from ._script import Expression, Script

#: Gottlieb et al. (2010) found UFF of use below this applicability, on linear values.
_APPLICABLE_BELOW = 0.8
#: What the user is told while each step of the pipeline runs, where it may be slow.
_STEP_STAGES = {"impute": "Filling the gaps", "select": "Scoring the features"}
_SET_ASIDE = {"filter": "barely seen", "gaps": "too many gaps"}
#: Warnings on these cuts advise what the app cannot set; it gives the verdict itself.
_REWORDED = ("min_stability", "min_replication")


def analyze(
    dataset: Dataset,
    options: Options,
    *,
    announce: Callable[[str], object] = lambda stage: None,
    on_long_run: Callable[[Warning], object] = lambda notice: None,
    verbose: bool = False,
) -> Result:
    """Prepare the matrix, score its features and samples, and do what else is asked.

    `announce` is told of each stage as it starts, and `on_long_run` of one that will
    take over a minute; `verbose` adds progress bars.
    """
    _check(dataset, options)
    run = _Run(dataset, options, dataset.script.copy(), announce, verbose)
    notes = list(dataset.notes)
    with collecting_warnings(notes, on_long_run):
        # Files come first, so that a mistake in one is not found after a long wait.
        run.dataset = name_genes(run.script, dataset, options)
        if options.gmt or options.go:
            announce("Reading the gene sets")
            read_gene_sets(run.script, options)
        result = run.fit_pipeline()
        stages = [
            (True, "Scoring the samples", run.flag_samples),
            (options.gmt or options.go, "Testing the gene sets", run.enrich),
            (options.sam, "Comparing the labels", run.compare_labels),
            (options.clusters, "Clustering", run.cluster),
            (options.stability, "Measuring stability", run.perturb),
        ]
        for wanted, title, stage in stages:
            if wanted:
                announce(title)
                run.script.section(title)
                stage(result)
    run.script.section("Writing the selected features, best first")
    run.script.write_only(
        "best = selector.ranks_.argsort()[: selector.support_.sum()]",
        'with open("selected_features.txt", "w", encoding="utf-8") as file:',
        '    print(*matrix.feature_names[columns[best]], sep="\\n", file=file)',
    )
    result.script = str(run.script)
    result.notes = [
        note for note in notes if getattr(note, "parameter", None) not in _REWORDED
    ]
    return result


def _check(dataset: Dataset, options: Options) -> None:
    """Refuse at once what a late stage would refuse."""
    n_samples, n_features = dataset.data.shape
    if n_samples < _pipeline.MIN_SAMPLES or n_features < 2:
        raise ParameterError(
            f"At least {_pipeline.MIN_SAMPLES} samples and 2 features are needed; "
            f"{dataset.name} has {n_samples} and {n_features}. Is ",
            Parameter("features"),
            " the right way round?",
        )
    check_values(dataset.data)
    if options.select is not None:
        check_count("select", options.select)
    if options.clusters not in (None, "auto"):
        check_number(
            "clusters", options.clusters, integer=True, at_least=2, below=n_samples
        )
    if options.gene_column:
        check_annotation(dataset.annotations, "gene_column", options.gene_column)
    if options.max_missing is not None:
        check_number("max_missing", options.max_missing, at_least=0, at_most=1)
    if options.components is not None:
        check_number("components", options.components, integer=True, at_least=1)
    check_number("repeats", options.repeats, integer=True, at_least=2)
    check_number("seed", options.seed, integer=True, at_least=0, below=2**32)
    check_n_jobs(options.jobs)

    fewest = _pipeline.MIN_SAMPLES + (1 if options.paper else 2)
    in_sparse_batches = dataset.batches is not None and sparse.issparse(dataset.data)
    conflicts = [
        (options.stability and n_samples < fewest, "stability", f"{fewest} samples"),
        (options.sam and dataset.labels is None, "sam", Parameter("labels")),
        (options.go and len(options.go) != 2, "go", "an OBO file and a GAF file"),
        (
            options.stability and in_sparse_batches,
            "stability",
            "dense or unbatched data",
        ),
    ]
    for is_unmet, option, need in conflicts:
        if is_unmet:
            raise ParameterError(Parameter(option), " needs ", need, ".")
    if options.gmt and options.go:
        raise ParameterError(
            "Give ", Parameter("gmt"), " or ", Parameter("go"), ", but not both."
        )


@dataclass
class _Run:
    """The stages of one analysis. Each adds to the script, and to the result."""

    dataset: Dataset
    options: Options
    script: Script
    announce: Callable[[str], object]
    verbose: bool

    def _tuned(self, estimator: Any) -> Any:
        """Give an estimator the workers and progress bars, which change no result."""
        known = estimator.get_params(deep=False)
        if "n_jobs" in known:
            estimator.set_params(n_jobs=self.options.jobs)
        # Only ours have bars; scikit-learn's print a log.
        if "verbose" in known and type(estimator).__name__ in uff.__all__:
            estimator.set_params(verbose=self.verbose)
        return estimator

    def _declare(self, name: str, estimator: Any) -> Expression:
        self.script[name] = self._tuned(estimator)
        return self.script[name]

    def fit_pipeline(self) -> Result:
        """Prepare the values and select features, a step of the pipeline at a time."""
        dataset, options, script = self.dataset, self.options, self.script
        script.section("Preparing the values and selecting features")
        set_aside = self._drop_flagged_features()
        X = script["X"].value
        kind = _pipeline.find_kind(X, dataset, options)
        kind_decides = not (options.paper or options.log or options.cpm)
        if kind_decides and kind.kind == "intensities" and sparse.issparse(X):
            script["X"] = script["X"].toarray()  # their zeros are gaps
            X = script["X"].value
        if kind_decides and kind.unclear:
            doubt = ParameterWarning(
                f"{kind} Set ", Parameter("kind"), " to settle it."
            )
            warnings.warn(doubt, stacklevel=1)
        facts = profile(dataset.data, logarithms=kind.kind == "logs")
        pipeline = _pipeline.make_pipeline(
            X, kind.kind, options, has_batches=dataset.batches is not None
        )
        script["pipeline"] = pipeline
        n_filled = 0
        for name, step in pipeline.steps:
            self.announce(_STEP_STAGES.get(name, "Preparing"))
            self._tuned(step)
            columns = script["columns"].value
            if name == "impute":
                n_filled = int(np.isnan(script["X"].value).sum())
            self._fit_step(name)
            if name in _SET_ASIDE:
                set_aside[columns[~step.get_support()]] = _SET_ASIDE[name]
        result = Result(
            dataset,
            options,
            facts,
            Kind("as-is", "you asked for the papers' analysis")
            if options.paper
            else Kind(*kind),
            pipeline,
            X=script["X"].value,
            kept=script["columns"].value,
            set_aside=set_aside,
            n_filled=n_filled,
        )
        _judge_selection(result, kind.kind)
        return result

    def _drop_flagged_features(self) -> Any:
        """Start ``columns``, the file's features that are left; return why not all."""
        script, flags = self.script, self.dataset.flags.astype(object)
        if self.options.paper or not flags.any():
            script["columns"] = script.use(np.arange)(script["X"].shape[1])
            return np.full(flags.size, "", dtype=object)
        is_sound = script.use(np.equal)(script["matrix"].feature_flags, "")
        script["columns"] = script.use(np.flatnonzero)(is_sound)
        script["X"] = script["X"][:, script["columns"]]
        return flags

    def _fit_step(self, name: str) -> None:
        script = self.script
        step, X = script["pipeline"][name], script["X"]
        if name == "select":
            in_batches = self.dataset.batches is not None and sparse.issparse(X.value)
            batch = {"batch": script["batches"]} if in_batches else {}
            script["selector"] = step.fit(X, **batch)
        elif name == "batches":
            labels = [] if self.dataset.labels is None else [script["labels"]]
            script["X"] = step.fit_transform(X, *labels, batch=script["batches"])
        else:
            if name == "impute" and self.options.stability:
                script["with_gaps"] = X
            script["X"] = step.fit_transform(X)
        if name != "select" and isinstance(step.value, SelectorMixin):
            script["columns"] = script["columns"][step.get_support()]
            if script["columns"].value.size < 2:
                raise ParameterError(
                    "Fewer than 2 features are seen in enough samples. Check ",
                    Parameter("max_missing" if name == "gaps" else "kind"),
                    ".",
                )

    def flag_samples(self, result: Result) -> None:
        """Run UDO, and add the faults that the preparation hides from it."""
        script, facts = self.script, result.profile
        detector = self._declare("detector", _pipeline.make_detector(self.options))
        script["outlier_reasons"] = detector.fit(script["X"]).reasons_
        result.detector = detector.value
        faults = {"dim": facts.dim, "many gaps": facts.many_gaps}
        if self.options.paper:
            faults = {}
        reasons = [[reason] if reason else [] for reason in result.detector.reasons_]
        for fault, mask in faults.items():
            for row in np.flatnonzero(mask):
                if fault not in reasons[row] and "dead" not in reasons[row]:
                    reasons[row].append(fault)
        result.reasons = np.array([", ".join(words) for words in reasons], dtype=object)
        result.explanations = sample_markers(result.X, result.ranked_outliers)

        doubts = {
            "under half the median level": facts.faint,
            "many gaps": facts.many_gaps,
        }
        # Cells differ in depth by nature.
        for doubt, mask in doubts.items() if result.kind.kind != "cells" else ():
            if (unflagged := mask & ~result.flagged).any():
                names = counted(self.dataset.sample_names[unflagged])
                warnings.warn(
                    f"Samples not flagged, but with {doubt}, {names}", stacklevel=1
                )

    def enrich(self, result: Result) -> None:
        """Test the selection against the gene sets."""
        result.enrichment = enrich_selection(self.script, self.dataset)

    def compare_labels(self, result: Result) -> None:
        """Run SAM."""
        script = self.script
        sam = self._declare("sam", uff.SAMSelector(random_state=self.options.seed))
        script["q_values"] = sam.fit(script["X"], script["labels"]).q_values_
        result.sam = sam.value

    def cluster(self, result: Result) -> None:
        """Cluster the samples in the selected features, and compare with the labels."""
        script, X = self.script, self.script["X"]
        model = _pipeline.make_clusterer(self.options)
        on_all = clone(model)
        if self.dataset.batches is not None and sparse.issparse(X.value):
            selected = script["selector"].transform(X).toarray()
            centring = script.use(uff.BatchCenterer)()
            script["selected"] = centring.fit_transform(
                selected, batch=script["batches"]
            )
            values = script["selected"]
        elif "selector" in model.get_params():
            # It looks for structure in all features, where selecting cannot fake it.
            frozen = script.use(FrozenEstimator)(script["selector"])
            model, values = script.literal(model).set_params(selector=frozen), X
        else:
            values = script["selector"].transform(X)
        script["clusterer"] = model
        script["clusters"] = script["clusterer"].fit_predict(values)
        result.clusterer = script["clusterer"].value
        result.clusters = script["clusters"].value + 1
        result.markers = cluster_markers(result.X, result.clusters)
        if self.dataset.labels is not None and result.markers:
            score = script.use(pair_jaccard_score)
            script["on_selected"] = score(script["labels"], script["clusters"])
            script["in_all_features"] = script.literal(on_all).fit_predict(X)
            script["on_all"] = score(script["labels"], script["in_all_features"])
            result.agreement = [script["on_selected"].value, script["on_all"].value]

    def perturb(self, result: Result) -> None:
        """Select again on perturbed copies, from before the gaps were filled."""
        script = self.script
        selector = clone(result.selector).set_params(n_jobs=None, verbose=False)
        stability = self._declare(
            "stability", _pipeline.make_stability(selector, result.X, self.options)
        )
        # Batches are centred after the gaps are filled, and must stay centred.
        has_gaps = script.get("with_gaps") is not None and self.dataset.batches is None
        script["stable"] = stability.fit(
            script["with_gaps" if has_gaps else "X"]
        ).stable_
        result.stability = stability.value
        if result.stability.replicates_ is False:
            warnings.warn(
                "The selection does not replicate: lists from separate halves of the "
                "samples agree no better than chance. It may be noise.",
                stacklevel=1,
            )
        elif result.stability.replicates_ is None and not self.options.paper:
            warnings.warn(
                "There are too few samples to check that the selection replicates in "
                "separate halves of them. Even noise looks stable without that check.",
                stacklevel=1,
            )


def _judge_selection(result: Result, kind: str) -> None:
    """Add the paper's verdict where it holds, and for counts the share of depth."""
    options, selector = result.options, result.selector
    is_logged = kind == "logs" or "log" in result.pipeline.named_steps
    if selector.n_neighbors_ is None and not is_logged:
        if selector.applicability_ >= _APPLICABLE_BELOW:
            result.suits_uff = False
        elif result.dataset.is_example:
            # Raw values pass too, for their few abundant features. The example's
            # were normalised by their authors.
            result.suits_uff = True
    if options.cpm or kind in _pipeline.COUNTS:
        totals = result.profile.totals
        depth = np.log1p(np.maximum(totals, 0)) if is_logged else totals
        result.depth = depth_dependence(result.X, selector.support_, depth)
