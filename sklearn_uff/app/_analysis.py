"""The analysis behind the command line and the web page."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import sklearn_uff as uff

from .._utils.checks import check_count, check_n_jobs, check_number
from ._dataset import Dataset, call, pick_column, shown_path
from ._describe import depth_dependence, profile
from ._messages import collecting_warnings, counted
from ._options import IMPUTERS, Options
from ._result import Analysis

_MIN_SAMPLES = 3
_RATES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)


def analyze(
    dataset: Dataset,
    options: Options,
    *,
    announce: Callable[[str], object] = lambda stage: None,
    verbose: bool = False,
) -> Analysis:
    """Prepare the matrix, score its features and samples, and do what else is asked.

    `announce` is told of each stage as it starts; `verbose` adds progress bars.
    """
    _check(dataset, options)
    facts = profile(dataset.data)
    run = Analysis(
        dataset,
        options,
        facts,
        X=dataset.data,
        kept=np.arange(dataset.data.shape[1]),
        scale=options.scale or facts.scale,
        steps=list(dataset.steps),
        notes=list(dataset.notes),
        verbose=verbose,
    )
    # Totals are taken before the filter drops features; the slowest stage is last.
    stages = [
        (options.log or options.cpm, "Taking logarithms", _take_logs),
        (options.max_missing is not None, "Filtering by missing rate", _filter),
        (facts.feature_missing.any(), "Imputing", _impute),
        (True, "Scoring the features", _score_features),
        (True, "Scoring the samples", _score_samples),
        (options.gmt or options.go, "Testing the gene sets", _enrich),
        (options.clusters, "Clustering", _cluster),
        (options.stability, "Measuring stability", _perturb),
    ]
    with collecting_warnings(run.notes):
        for wanted, name, stage in stages:
            if wanted:
                announce(name)
                stage(run)
    return run


def _check(dataset: Dataset, options: Options) -> None:
    """Refuse at once what a late stage would refuse."""
    n_samples, n_features = dataset.data.shape
    needed = _MIN_SAMPLES + options.stability
    if n_samples < needed or n_features < 2:
        raise ValueError(
            f"At least {needed} samples and 2 features are needed"
            f"{' for `stability`' if options.stability else ''}; {dataset.name} has "
            f"{n_samples} and {n_features}. Is `features` the right way round?"
        )
    if not (options.log or options.cpm) and (
        options.floor is not None or options.pseudocount is not None
    ):
        raise ValueError("`floor` and `pseudocount` need `log` or `cpm`.")
    if options.select is not None:
        check_count("select", options.select)
    if options.clusters not in (None, "auto"):
        check_number(
            "clusters", options.clusters, integer=True, at_least=2, below=n_samples
        )
    if options.gene_column:
        pick_column(dataset.annotations, "gene_column", options.gene_column)
    check_number("max_missing", options.max_missing, at_least=0, at_most=1, also=[None])
    check_number("repeats", options.repeats, integer=True, at_least=2)
    check_number("seed", options.seed, integer=True, at_least=0, below=2**32)
    check_n_jobs(options.jobs)


def _take_logs(run: Analysis) -> None:
    options = run.options
    if options.cpm and run.scale == "linear":
        run.notes.append("`cpm` is meant for counts; these values do not look like it.")
    elif run.scale in ("log", "unknown"):
        run.notes.append(
            "Logarithms were taken of values that may be logarithms already. If they "
            "are not, say so with `scale=linear`."
        )
    pseudocount = options.pseudocount
    if pseudocount is None:
        counts = options.cpm or run.profile.scale == "counts"
        zeros_stay = sparse.issparse(run.X) or (counts and options.floor is None)
        pseudocount = 1.0 if zeros_stay else 0.0
    logs = uff.Log2Transformer(
        floor=options.floor, pseudocount=pseudocount, per_million=options.cpm
    )
    run.X, run.scale = logs.fit_transform(run.X), "log"
    text = "Took log2 of " + ("counts per million" if options.cpm else "the values")
    text += "" if options.floor is None else f", raised to at least {options.floor:g}"
    text += f", plus {pseudocount:g}." if pseudocount else "."
    run.record(text, f"X = {logs!r}.fit_transform(X)", logs)


def _filter(run: Analysis) -> None:
    limit = run.options.max_missing or 0.0
    if sparse.issparse(run.X):  # it has no gaps
        return
    gaps = uff.MissingRateFilter(max_missing_rate=limit).fit(run.X)
    run.X, run.kept = gaps.transform(run.X), gaps.get_support(indices=True)
    if run.kept.size < 2:
        raise ValueError("`max_missing` leaves fewer than 2 features. Raise it.")
    run.record(
        f"Set aside {gaps.n_features_in_ - run.kept.size:,} of the features, for a "
        f"missing rate above {limit:g}.",
        f"kept = {gaps!r}.fit(X).get_support()\nX, names = X[:, kept], names[kept]",
        gaps,
    )


def _make_imputer(run: Analysis) -> Any:
    imputer = getattr(uff, IMPUTERS[run.imputer][0])()
    if "random_state" in imputer.get_params():
        imputer.set_params(random_state=run.options.seed)
    return imputer


def _impute(run: Analysis) -> None:
    run.n_filled = n_gaps = int(np.count_nonzero(np.isnan(run.X)))
    if not n_gaps:
        return
    imputer = _make_imputer(run)
    run.with_gaps, run.X = run.X, run.to_run(imputer).fit_transform(run.X)
    run.record(
        f"Filled {n_gaps:,} gaps ({n_gaps / run.X.size:.1%} of the values) from "
        f"{IMPUTERS[run.imputer][1]}.",
        f"with_gaps, X = X, {imputer!r}.fit_transform(X)",
        imputer,
    )


def _components(options: Options) -> dict[str, Any]:
    if options.components is None:
        return {}
    return {"n_components": options.components, "random_state": options.seed}


def _make_selector(options: Options) -> Any:
    return uff.UFFSelector(
        options.select or "auto", n_std=options.n_std, **_components(options)
    )


def _score_features(run: Analysis) -> None:
    options = run.options
    selector = _make_selector(options)
    run.selector = run.to_run(selector).fit(run.X)
    where = f" on {options.components} components" if options.components else ""
    run.record(
        f"Scored each feature by UFF{where}, and selected "
        f"{run.selector.support_.sum():,}.",
        f"selector = {selector!r}.fit(X)\nselected = names[selector.support_]",
        selector,
    )
    if options.cpm or run.profile.scale == "counts":
        totals = run.profile.totals
        depth = np.log1p(totals) if run.scale == "log" else totals
        run.depth = depth_dependence(run.X, run.selector.support_, depth)


def _score_samples(run: Analysis) -> None:
    detector = uff.UDOOutlierDetector(**_components(run.options))
    run.detector = run.to_run(detector).fit(run.X)
    run.record(
        f"Scored each sample by UDO, and flagged {run.flagged.sum():,}. None was "
        "removed.",
        f"detector = {detector!r}\nflagged = detector.fit_predict(X) == -1",
        detector,
    )
    for weak, kind in [
        (run.profile.dim, "under half the median total (dim)"),
        (run.profile.many_gaps, "a missing rate over 20 points above the median"),
    ]:
        if weak.any():
            names = counted(run.dataset.sample_names[weak])
            run.notes.append(f"UDO can miss samples with {kind}. Found {names}")


def _enrich(run: Analysis) -> None:
    from ..genesets import GeneSets, enrich

    options, dataset = run.options, run.dataset
    paths = list(options.go or [str(options.gmt)])
    reader = "from_go" if options.go else "from_gmt"
    gene_sets = getattr(GeneSets, reader)(*paths)
    genes, source = dataset.original_names, "matrix.original_feature_names"
    if options.gene_column:
        genes = dataset.annotations[options.gene_column]
        source = f"matrix.feature_annotations[{options.gene_column!r}]"
    if np.array_equal(genes, dataset.feature_names):
        source = "names"
    elif run.kept.size < genes.size:
        source += "[kept]"
    genes = genes[run.kept]
    try:
        run.enrichment = enrich(
            genes[run.selector.support_], genes, gene_sets, min_size=5
        )
    except ValueError as error:
        cause = str(error).partition("; FunctionalProfile")[0].removesuffix(".")
        raise ValueError(
            f"{cause}. `gene_column` can name an annotation that holds the genes."
        ) from None
    arguments = (shown_path(path, dataset.uploaded) for path in paths)
    run.record(
        f"Tested the {run.enrichment['id'].size:,} gene sets of "
        f"{' and '.join(Path(path).name for path in paths)} that hold at least 5 "
        "measured genes, against the measured genes that are in any set.",
        "from sklearn_uff.genesets import GeneSets, enrich\n"
        f"gene_sets = {call(f'GeneSets.{reader}', *arguments)}\n"
        f"genes = {source}\n"
        "enrichment = enrich(genes[selector.support_], genes, gene_sets, min_size=5)",
    )


def _cluster(run: Analysis) -> None:
    from sklearn.cluster import KMeans

    from ..metrics import pair_jaccard_score

    if run.options.clusters == "auto":
        model = uff.QuantumClustering()
        method, module = "Quantum Clustering", "sklearn_uff"
    else:
        model = KMeans(run.options.clusters, n_init=10, random_state=run.options.seed)
        method, module = "k-means", "sklearn.cluster"
    run.clusters = model.fit_predict(run.X[:, run.selector.support_]) + 1
    text = f"Found {np.unique(run.clusters).size} clusters in the selected features"
    run.record(
        f"{text} by {method}.",
        f"from {module} import {type(model).__name__}\n"
        f"clusterer = {model!r}\n"
        "clusters = clusterer.fit_predict(X[:, selector.support_]) + 1",
    )
    if run.dataset.labels is not None:
        both = run.clusters, model.fit_predict(run.X)
        run.agreement = [pair_jaccard_score(run.dataset.labels, one) for one in both]
        run.record(
            "Compared those clusters, and clusters in all features, with the labels.",
            "from sklearn_uff.metrics import pair_jaccard_score\n"
            "on_selected = pair_jaccard_score(labels, clusters)\n"
            "on_all = pair_jaccard_score(labels, clusterer.fit_predict(X))",
        )


def _perturb(run: Analysis) -> None:
    options, n_samples = run.options, run.X.shape[0]
    rates = [rate for rate in _RATES if n_samples * (1 - rate) >= _MIN_SAMPLES]
    dense = not sparse.issparse(run.X)
    imputer = _make_imputer(run)
    settings: dict[str, Any] = {"imputers": {run.imputer: imputer}}
    settings = settings if dense else {"perturbations": ["samples"]}
    settings |= {"n_repeats": options.repeats, "random_state": options.seed}
    stability = uff.PerturbationStability(
        _make_selector(options), rates=rates, **settings
    )
    has_gaps = run.with_gaps is not None
    with warnings.catch_warnings():
        # Only its scores are used here, not its own selection.
        warnings.filterwarnings("ignore", ".*min_stability")
        run.stability = run.to_run(stability).fit(run.with_gaps if has_gaps else run.X)
    arguments = {"rates": rates, **settings}.items()
    run.record(
        f"Selected again {run.stability.results_['n_runs'].sum():,} times, with "
        f"{rates[0]:.0%} to {rates[-1]:.0%} of the samples removed"
        + (", or of the values hidden and imputed." if dense else "."),
        "stability = PerturbationStability(\n    selector,\n"
        + "".join(f"    {name}={value!r},\n" for name, value in arguments)
        + f").fit({'with_gaps' if has_gaps else 'X'})",
        stability,
        *([imputer] if dense else []),
    )
