"""From the user's options to the estimators, unfitted: one Pipeline, and the rest."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.pipeline import Pipeline

import sklearn_uff as uff

from .._utils.errors import Parameter, ParameterError, ParameterWarning
from .._utils.typing import FloatArray, MatrixLike
from ..preparation import DataKind
from ._dataset import Dataset
from ._options import IMPUTERS, Options

COUNTS = ("counts", "cells")
#: The local scores need this many samples, and join each to this many neighbours.
_FEWEST_FOR_LOCAL, _N_NEIGHBORS = 4, 5
#: The fewest samples that can be scored.
MIN_SAMPLES = 3
#: A floor above most of the values leaves little to analyse.
_MOST_FLATTENED = 0.5
#: Quantum Clustering works on this many components in the papers' analysis.
_PAPER_COMPONENTS = 5
#: The rates of loss of Varshavsky et al. (2007).
_RATES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)


def find_kind(X: MatrixLike, dataset: Dataset, options: Options) -> DataKind:
    """Take the user's word for the kind of values, then the format's, then a guess."""
    if options.kind:
        return DataKind(options.kind, "you said so")
    if dataset.kind:
        kind = DataKind(dataset.kind, "that is what files of this format hold")
    else:
        kind = uff.detect_kind(X)
    if options.scale == "log":
        return DataKind("logs", "you said so")
    if options.scale == "linear" and kind.kind == "logs":
        return DataKind("intensities", "you said that the scale is linear")
    return kind


def gap_marker(X: FloatArray, kind: str) -> float | None:
    """Return the value in `X`, besides NaN, that the usual steps take as a gap."""
    steps = uff.make_preparation(X, kind=kind).named_steps
    if kind != "intensities":
        marker = steps["impute"].missing_values if "impute" in steps else np.nan
    elif (marker := steps["log"].missing_values) == "auto":
        marker = np.nan if (X < 0).any() else 0  # among negatives, zero was measured
    return marker if np.equal(X, marker).any() else None


def make_pipeline(
    X: MatrixLike, kind: str, options: Options, *, has_batches: bool
) -> Pipeline:
    """Return the preparation for this kind, as the options amend it, then UFF."""
    usual = {} if options.paper else dict(uff.make_preparation(X, kind=kind).steps)
    steps = {"filter": usual.get("filter"), **_scaling(X, kind, usual, options)}
    if not sparse.issparse(X):  # which has no gaps, and UFF centres its batches itself
        if options.max_missing is not None:
            steps["gaps"] = uff.MissingRateFilter(max_missing_rate=options.max_missing)
        if np.isnan(X).any():
            is_linear = kind != "logs" and "log" not in steps
            steps["impute"] = _make_imputer(options, is_linear=is_linear)[1]
        if has_batches:
            steps["batches"] = uff.BatchCenterer()
    steps["select"] = _make_selector(X.shape[0], options)
    return Pipeline([(name, step) for name, step in steps.items() if step is not None])


def _scaling(
    X: MatrixLike, kind: str, usual: dict[str, Any], options: Options
) -> dict[str, Any]:
    """Return the steps that normalise and take logarithms. The user's own win."""
    if options.log or options.cpm:
        _warn_of_misfit(kind, options)
        has_zeros = options.cpm or (kind in COUNTS and options.floor is None)
        pseudocount = 1.0 if has_zeros or sparse.issparse(X) else 0.0
        logs = uff.Log2Transformer(pseudocount=pseudocount, per_million=options.cpm)
        steps = {"log": logs}
    else:
        names = "normalize", "log", "align"
        steps = {name: usual[name] for name in names if name in usual}
    given = {"floor": options.floor, "pseudocount": options.pseudocount}
    for name, value in given.items():
        if value is None:
            continue
        if "log" not in steps:
            raise ParameterError(
                "No logarithm is taken of these values, so ",
                Parameter(name),
                " needs ",
                Parameter("log"),
                ".",
            )
        steps["log"].set_params(**{name: value})
    if (
        options.floor is not None and not options.paper
    ):  # Golub's own floor goes past it
        steps["log"].set_params(max_flattened=_MOST_FLATTENED)
    return steps


def _warn_of_misfit(kind: str, options: Options) -> None:
    if kind == "logs":
        doubt = "Logarithms were taken of values that may be logarithms already."
        way_out = Parameter("scale", "linear")
    elif options.cpm and kind not in COUNTS:
        doubt = "Counts per million were taken of values that do not look like counts."
        way_out = Parameter("kind", "counts")
    else:
        return
    warning = ParameterWarning(f"{doubt} If this is right, say so with ", way_out, ".")
    warnings.warn(warning, stacklevel=2)


def _seeded(estimator: Any, options: Options) -> Any:
    if "random_state" in estimator.get_params(deep=False):
        estimator.set_params(random_state=options.seed)
    return estimator


def _make_imputer(options: Options, *, is_linear: bool) -> tuple[str, Any]:
    """Return the imputer, and its key in IMPUTERS."""
    # On a linear scale the published KNN finds no neighbour for an abundant feature.
    published = "weighted_average" if is_linear else "knn"
    name = options.imputer or (published if options.paper else "censored")
    imputer = _seeded(getattr(uff, IMPUTERS[name][0])(), options)
    if options.paper:
        rules = {"safeguards": False, "algorithm": "exact"}
        known = imputer.get_params(deep=False)
        imputer.set_params(**{key: rules[key] for key in rules.keys() & known})
    return name, imputer


def _make_selector(n_samples: int, options: Options) -> Any:
    is_local = not options.paper and n_samples >= _FEWEST_FOR_LOCAL
    return uff.UFFSelector(
        options.select or "auto",
        n_std=options.n_std,
        n_neighbors=_N_NEIGHBORS if is_local else None,
        n_components=options.components,
        random_state=options.seed,
    )


def make_detector(options: Options) -> Any:
    """Return UDO; the paper cuts at one standard deviation."""
    return uff.UDOOutlierDetector(
        n_std=1.0 if options.paper else "auto",
        n_components=options.components,
        random_state=options.seed,
    )


def make_clusterer(options: Options) -> Any:
    """Return k-means for a given number of clusters, or else what finds the number."""
    if options.clusters != "auto":
        return KMeans(options.clusters, n_init=10, random_state=options.seed)
    return _seeded(
        uff.QuantumClustering(n_components=_PAPER_COMPONENTS)
        if options.paper
        else uff.AutoClustering(),
        options,
    )


def make_stability(
    selector: Any, X: MatrixLike, options: Options, *, is_linear: bool
) -> Any:
    """Return the perturbation protocol for this selector."""
    fewest = MIN_SAMPLES if selector.n_neighbors is None else _FEWEST_FOR_LOCAL
    stability = uff.PerturbationStability(
        selector,
        rates=[rate for rate in _RATES if X.shape[0] * (1 - rate) >= fewest],
        n_repeats=options.repeats,
        random_state=options.seed,
    )
    if options.paper:
        stability.set_params(min_replication=None)
    if sparse.issparse(X):
        return stability.set_params(perturbations=["samples"])
    name, imputer = _make_imputer(options, is_linear=is_linear)
    if name == "knn" and not options.paper:
        imputer.set_params(algorithm="approximate")  # as the protocol's own default
    return stability.set_params(imputers={name: imputer})
