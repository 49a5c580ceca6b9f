"""What is worth tuning in each estimator, and over which values."""

from collections.abc import Callable
from typing import Any

import sklearn_uff

from ._domains import Domain, Range, Space

_COUNTS = (10, 20, 50, 100, 200, 500)
_COMPONENTS = (None, 5, 10, 20)


def _counts(points: tuple[int, ...], n_features: int | None) -> Domain:
    if n_features is not None and n_features < points[-1]:
        points = (*(count for count in points if count < n_features), n_features)
    return Range(points, log=True) if len(points) > 1 else points


def _uff(selector: Any, n_features: int | None) -> Space:
    space: Space = {"n_features_to_select": _counts(_COUNTS, n_features)}
    if selector.n_neighbors is None:
        space["n_components"] = _COMPONENTS
    else:  # "auto" gives the papers' scores wherever they are worth trying
        space["n_neighbors"] = ("auto", 3, 5, 10)
    # One feature at a time, these searches take hundreds or thousands of rounds.
    if selector.strategy == "backward":
        space["step"] = (0.05, 0.2)
    elif selector.strategy != "ranking":
        space["step"] = (10, 25)
    return space


def _sam(selector: Any, n_features: int | None) -> Space:
    return {
        "fdr": Range((0.01, 0.05, 0.1, 0.3), log=True),
        "min_features_to_select": _counts((10, 30, 100), n_features),
    }


def _stability(selector: Any, n_features: int | None) -> Space:
    # Each draw of hidden values costs an imputation with every imputer.
    repeats = 2 if "values" in selector.perturbations else 10
    space: Space = {"n_repeats": (min(selector.n_repeats, repeats),)}
    space["n_splits"] = (min(selector.n_splits, 10),)
    if selector.n_features_to_select == "auto":
        return space | {"min_stability": Range((0.3, 0.5, 0.7, 0.9))}
    return space | {"n_features_to_select": _counts(_COUNTS, n_features)}


def _imputer_search(search: Any, n_features: int | None) -> Space:
    return {"n_repeats": (min(search.n_repeats, 2),)}


#: By public name, so that asking for one space imports no other estimator. A function
#: takes the estimator, and the width of the data if it is known.
SPACES: dict[str, Space | Callable[[Any, int | None], Space]] = {
    "UFFSelector": _uff,
    "SAMSelector": _sam,
    "PerturbationStability": _stability,
    "MissingRateFilter": {"max_missing_rate": Range((0.05, 0.2, 0.5))},
    "UDOOutlierDetector": {
        "contamination": Range((0.01, 0.05, 0.1, 0.2), log=True),
        "n_components": _COMPONENTS,
    },
    "DetectionFilter": {"min_samples": Range((1, 3, 6))},
    # Their parameters describe the data's scale, and a wrong one does not fit.
    "Log2Transformer": {},
    "SampleNormalizer": {},
    "BatchCenterer": {},
    "CensoredImputer": {},
    "AutoClustering": {},
    "ZeroImputer": {},
    "GrandMeanImputer": {},
    # "auto" is "multiplicative" wherever that model does not explode.
    "WeightedAverageImputer": {"model": ("auto", "additive")},
    "LowValueImputer": {"quantile": Range((0.001, 0.01, 0.1), log=True)},
    "FeatureKNNImputer": {
        "n_neighbors": Range((3, 10, 30), log=True),
        "weights": ("uniform", "distance"),
    },
    "LLSImputer": {
        "n_neighbors": ("auto", 10, 50, 300),
        "shrinkage": ("auto", 0.002, 0.05, 1.0),
    },
    "BPCAImputer": {"n_components": _COMPONENTS},
    "ImputerSearch": _imputer_search,
    "FunctionalProfile": {
        "summary": ("mean", "median"),
        "alpha": Range((0.001, 0.01, 0.05, 0.1), log=True),
        "min_size": Range((3, 5, 15), log=True),
    },
    "QuantumClustering": {
        "sigma": Range((0.3, 0.5, 0.7, 1.0)),
        "n_components": ("auto", 2, 3, 5, 10),
    },
}


def space_of(estimator: Any, n_features: int | None) -> Space:
    """Return the estimator's own space, which is empty for another library's."""
    for kind in type(estimator).__mro__:
        if kind.__name__ in SPACES and kind is getattr(sklearn_uff, kind.__name__):
            space = SPACES[kind.__name__]
            return space(estimator, n_features) if callable(space) else space
    return {}
