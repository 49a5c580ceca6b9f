"""Estimators and searches, for the tests and the benchmarks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.model_selection import (
    GridSearchCV,
    ParameterGrid,
    StratifiedKFold,
    cross_val_score,
)
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

import sklearn_uff
from sklearn_uff import UFFSelector, WeightedAverageImputer
from sklearn_uff.search import search_space, silhouette_scorer
from tests.real_data import load_matrix


def public_estimators(names: Any) -> Iterator[Any]:
    """Yield each public estimator with its defaults, for features with these names."""
    sets = {f"set {at}": list(names[at : at + 20]) for at in range(0, len(names), 10)}
    for name in sklearn_uff.__all__:
        kind = getattr(sklearn_uff, name)
        if isinstance(kind, type):
            yield kind(sets) if name == "FunctionalProfile" else kind()


def input_for(estimator: Any, complete: Any, with_gaps: Any) -> Any:
    """Return the data with gaps for an estimator that is there to handle them."""
    name = type(estimator).__name__
    return with_gaps if "Imputer" in name or "Missing" in name else complete


def corners(estimator: Any) -> Iterator[Any]:
    """Yield the estimator at each corner of its space."""
    ends = {
        name: list(dict.fromkeys([values[0], values[-1]]))
        for name, values in search_space(estimator).items()
    }
    for params in ParameterGrid(ends) if ends else []:
        yield clone(estimator).set_params(**params)


def nested_accuracy(X: Any, y: Any, *, select: bool, seed: int = 0) -> float:
    """Return the balanced accuracy of a tuned Pipeline, by nested cross-validation."""
    model = Pipeline(
        [
            ("impute", WeightedAverageImputer(model="additive")),
            ("select", UFFSelector() if select else "passthrough"),
            ("svm", SVC(kernel="linear", class_weight="balanced")),
        ]
    )
    space = search_space(model)
    inner, outer = (StratifiedKFold(n, shuffle=True, random_state=seed) for n in (3, 5))
    del space["impute__model"]
    search = GridSearchCV(model, space, cv=inner, scoring="balanced_accuracy")
    return float(cross_val_score(search, X, y, cv=outer).mean())


def lymphomas() -> tuple[Any, Any]:
    """Return Alizadeh's samples, gaps included, of the classes with nine or more."""
    data = load_matrix("alizadeh96")
    classes, sizes = np.unique(data.y, return_counts=True)
    kept = np.isin(data.y, classes[sizes >= 9])
    return data.X[kept], data.y[kept]


def choices(X: Any, y: Any) -> list[float]:
    """Return the count that each silhouette picks with its agreement, and the best."""
    rows = []
    for count in (2, 5, 10, 20, 50, 100, 200, 500):
        kmeans = KMeans(len(set(y)), n_init=5, random_state=0)
        model = Pipeline([("select", UFFSelector(count)), ("cluster", kmeans)]).fit(X)
        usual = silhouette_score(model[0].transform(X), kmeans.labels_)
        agreement = adjusted_rand_score(y, kmeans.labels_)
        rows.append((usual, silhouette_scorer(model, X), agreement, count))
    usual, ours, best = (max(rows, key=lambda row: row[at]) for at in range(3))
    return [usual[3], usual[2], ours[3], ours[2], best[2]]
