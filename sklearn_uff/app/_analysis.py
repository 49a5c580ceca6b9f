"""The analysis behind the command line and the web page.

Whatever a result rests on is done through the `Script`, which writes it down.
"""

import warnings
from collections.abc import Callable

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.sparsefuncs import mean_variance_axis

import sklearn_uff as uff

from .._matrix import dense
from .._utils.typing import BoolArray
from ..metrics import pair_jaccard_score
from . import _estimators
from ._checks import check_request
from ._dataset import Dataset
from ._enrichment import enrich_selection, name_genes, read_gene_sets
from ._markers import cluster_markers, sample_markers
from ._messages import collecting_warnings, counted
from ._options import Options
from ._result import Result
from ._run import Run
from ._script import Expression
from ._selection import fit_pipeline

#: As many features as single-cell studies usually cluster on.
_N_VARIABLE = 2000
#: Batches under this size, such as pairs, are removed whole if there are as many of
#: them: a sample that is left alone in its batch says nothing.
_SMALL_BATCH = 4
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
    check_request(dataset, options)
    run = Run(dataset, options, dataset.script.copy(), announce, verbose)
    notes = list(dataset.notes)
    with collecting_warnings(notes, on_long_run):
        # Files come first, so that a mistake in one is not found after a long wait.
        run.dataset = name_genes(run.script, dataset, options)
        if options.gmt or options.go:
            announce("Reading the gene sets")
            read_gene_sets(run.script, options)
        result = fit_pipeline(run)
        stages = [
            (True, "Scoring the samples", _flag_samples),
            (options.gmt or options.go, "Testing the gene sets", _enrich),
            (options.sam, "Comparing the labels", _compare_labels),
            (options.clusters, "Clustering", _cluster),
            (options.stability, "Measuring stability", _perturb),
        ]
        for wanted, title, stage in stages:
            if wanted:
                announce(title)
                run.script.section(title)
                stage(run, result)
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


def _flag_samples(run: Run, result: Result) -> None:
    """Run UDO, and add the faults that the preparation hides from it."""
    script, facts = run.script, result.profile
    detector = run.declare("detector", _estimators.make_detector(run.options))
    script["outlier_reasons"] = detector.fit(script["X"]).reasons_
    result.detector = detector.value
    by_detector, faults = result.detector.reasons_, {}
    if not run.options.paper:
        faults = {"dim": facts.dim, "many gaps": facts.many_gaps}
        # Aligning a faint sample lifts its noise too, and UDO then sees it as bright.
        is_lifted = facts.faint & (by_detector == "bright")
        by_detector = np.where(is_lifted, "dim", by_detector)
    reasons = [[reason] if reason else [] for reason in by_detector.tolist()]
    for fault, mask in faults.items():
        for row in np.flatnonzero(mask):
            if fault not in reasons[row] and "dead" not in reasons[row]:
                reasons[row].append(fault)
    result.reasons = np.array([", ".join(words) for words in reasons], dtype=object)
    result.explanations = sample_markers(
        result.X,
        result.ranked_outliers,
        lambda row: ~np.isnan(dense(result.dataset.data[[row]])[0, result.kept]),
    )

    if result.kind.kind != "cells":  # which differ in depth by nature
        _point_out(result, facts.faint, "under half the median sample's level")
    _point_out(result, facts.many_gaps, "far more gaps than the median sample")


def _point_out(result: Result, samples: BoolArray, fault: str) -> None:
    if (unflagged := samples & ~result.flagged).any():
        names = counted(result.dataset.sample_names[unflagged])
        warnings.warn(
            f"Some samples have {fault}, though they are not flagged ({names}).",
            stacklevel=1,
        )


def _batch(run: Run) -> dict[str, Expression]:
    """Return the argument that tells an estimator of the batches, if there are any.

    Centring makes a batch's samples mirror each other. A test that took them for
    independent would find classes and clusters in noise.
    """
    return {} if run.dataset.batches is None else {"batch": run.script["batches"]}


def _enrich(run: Run, result: Result) -> None:
    """Test the selection against the gene sets."""
    result.enrichment = enrich_selection(run.script, run.dataset)


def _compare_labels(run: Run, result: Result) -> None:
    """Run SAM."""
    script = run.script
    sam = run.declare("sam", uff.SAMSelector(random_state=run.options.seed))
    script["q_values"] = sam.fit(script["X"], script["labels"], **_batch(run)).q_values_
    result.sam = sam.value


def _cluster(run: Run, result: Result) -> None:
    """Cluster the samples in the selected features, and compare with the labels."""
    script, X = run.script, run.script["X"]
    model = _estimators.make_clusterer(run.options)
    on_all = clone(model)
    batch = _batch(run) if isinstance(model, uff.AutoClustering) else {}
    if run.dataset.batches is not None and sparse.issparse(X.value):
        _cluster_in_sparse_batches(run, model, batch)
    else:
        if isinstance(model, uff.AutoClustering):
            # It tests all the features, where selecting cannot fake a structure.
            frozen = script.use(FrozenEstimator)(script["selector"])
            script["clusterer"] = script.literal(model).set_params(selector=frozen)
            values = X
        else:
            script["clusterer"], values = model, script["selector"].transform(X)
        script["clusters"] = script["clusterer"].fit_predict(values, **batch)
    result.clusterer = script["clusterer"].value
    result.clusters = script["clusters"].value + 1
    result.markers = cluster_markers(result.X, result.clusters)
    if run.dataset.labels is not None and result.markers:
        score = script.use(pair_jaccard_score)
        script["on_selected"] = score(script["labels"], script["clusters"])
        script["in_all_features"] = script.literal(on_all).fit_predict(X, **batch)
        script["on_all"] = score(script["labels"], script["in_all_features"])
        result.agreement = [script["on_selected"].value, script["on_all"].value]


def _cluster_in_sparse_batches(
    run: Run, model: BaseEstimator, batch: dict[str, Expression]
) -> None:
    """Set ``clusterer`` and ``clusters``, centring only the features that are read.

    Centring all of a sparse matrix would fill the memory. So the test for clusters
    reads the most variable features, which are not chosen for their structure.
    """
    script, X = run.script, run.script["X"]

    def centred(columns: Expression) -> Expression:
        return script.use(uff.BatchCenterer)().fit_transform(
            X[:, columns].toarray(), batch=script["batches"]
        )

    script["clusterer"] = model
    clusterer = script["clusterer"]
    if isinstance(model, uff.AutoClustering):
        variances = script.use(mean_variance_axis)(X, axis=0)[1]
        script["variable"] = variances.argsort()[-_N_VARIABLE:]
        script["clusters"] = clusterer.fit_predict(centred(script["variable"]), **batch)
        if model.n_clusters_ == 1:
            return
        clusterer = script.literal(clone(model))
    selected = script["selector"].get_support(indices=True)
    script["clusters"] = clusterer.fit_predict(centred(selected), **batch)


def _perturb(run: Run, result: Result) -> None:
    """Select again on perturbed copies, from before filling and centring."""
    script = run.script
    selector = clone(result.selector).set_params(n_jobs=None, verbose=False)
    stability = run.declare(
        "stability",
        _estimators.make_stability(
            selector, result.X, run.options, is_linear=result.is_linear
        ),
    )
    batches, given = run.dataset.batches, {}
    values = script["X" if script.get("unaltered") is None else "unaltered"]
    if batches is not None and selector.n_neighbors is None:
        values = script["X"]  # the papers' scores cannot centre the batches themselves
    elif batches is not None:
        given = _batch(run)  # so that each run centres its own samples
        if len(set(batches)) >= max(_SMALL_BATCH, len(batches) // _SMALL_BATCH + 1):
            given["groups"] = script["batches"]
    script["stable"] = stability.fit(values, **given).stable_
    result.stability = stability.value
    if result.stability.replicates_ is False:
        warnings.warn(
            "The selection does not replicate: lists from separate halves of the "
            "samples agree no better than chance. It may be noise.",
            stacklevel=1,
        )
    elif result.stability.replicates_ is None and not run.options.paper:
        warnings.warn(
            "There are too few samples to check that the selection replicates in "
            "separate halves of them. Even noise looks stable without that check.",
            stacklevel=1,
        )
