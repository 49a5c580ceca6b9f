"""The experiments of Wang et al. 2006: missing values, classifiers and profiles.

python -m benchmarks.gene_sets_paper [lymphoma | prostate | steadiness | accuracy]

As in the paper, the grid imputes once, without labels, and selects genes and modules
inside each fold. `accuracy` runs every step inside each fold.
"""

from collections.abc import Callable, Iterator
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import LeaveOneOut, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import RobustScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import sklearn_uff as uff
from tests.gene_sets_data import load_frame, load_go

from .harness import print_table, run_parts

LIMITS = [0.0, 0.05, 0.1, 0.2, 0.4]
IMPUTERS = {
    "zero": uff.ZeroImputer(),
    "KNN": uff.FeatureKNNImputer(n_neighbors=15, weights="distance"),
    "LLS": uff.LLSImputer(),
    "BPCA": uff.BPCAImputer(),
}
CLASSIFIERS = {
    "SVM": SVC(kernel="linear"),
    "11-NN": KNeighborsClassifier(11),
    "CART": DecisionTreeClassifier(random_state=0),
}


def load(study: str) -> tuple[pd.DataFrame, NDArray]:
    """Return log2 values with gaps: the lymphoma set's own, or hidden ones."""
    if study == "lymphoma":
        X, y = load_frame("alizadeh_fl_cll")
        return X.set_axis([f"clone {i}" for i in range(X.shape[1])], axis=1), y
    X, y = load_frame("singh_prostate_symbols", log=True)
    # As in the paper's prostate set: 13% in all, with a third of the genes complete.
    rng = np.random.default_rng(0)
    return X.mask(rng.random(X.shape) < rng.beta(0.3, 2, size=X.shape[1])), y


def treat(study: str, limit: float, imputer: str) -> tuple[pd.DataFrame, NDArray]:
    """Filter, centre and impute."""
    X, y = load(study)
    steps = uff.MissingRateFilter(limit), RobustScaler(with_scaling=False)
    pipeline = make_pipeline(*steps, clone(IMPUTERS[imputer]))
    return pipeline.set_output(transform="pandas").fit_transform(X), y


def accuracies(X: pd.DataFrame, y: NDArray, study: str) -> dict[tuple[str, str], float]:
    """Cross-validate each classifier on each kind of features."""
    reducers = {"all genes": "passthrough", "SAM": uff.SAMSelector(random_state=0)}
    cv = LeaveOneOut()
    if study == "prostate":
        reducers["profiles"] = uff.FunctionalProfile(
            load_go(), feature_to_gene=X.columns
        )
        cv = StratifiedKFold(10, shuffle=True, random_state=0)
    values, right = X.to_numpy(), dict.fromkeys(product(CLASSIFIERS, reducers), 0)
    for (train, test), kind in product(cv.split(X, y), reducers):
        reducer = clone(make_pipeline(reducers[kind]))
        known = reducer.fit_transform(values[train], y[train])
        new = values[test] if kind == "all genes" else reducer.transform(values[test])
        for name, classifier in CLASSIFIERS.items():
            predicted = clone(classifier).fit(known, y[train]).predict(new)
            right[name, kind] += (predicted == y[test]).sum()
    return {key: count / y.size for key, count in right.items()}


def grid(study: str) -> None:
    """Every limit, imputer, classifier and kind of features, then a summary."""
    # A limit of 0 leaves nothing to impute.
    treatments = [(0.0, "zero"), *product(LIMITS[1:], IMPUTERS)]
    table = pd.DataFrame(
        [accuracies(*treat(study, *treatment), study) for treatment in treatments],
        index=pd.MultiIndex.from_tuples(treatments),
    )
    print_table(
        ["Limit", "Imputer", *map(", ".join, table.columns)],
        ((*treatment, *row) for treatment, row in table.iterrows()),
    )
    by_imputer = table[1:].groupby(level=1, sort=False).mean()
    print_table(
        ["Classifier", "Features", "No gaps", *IMPUTERS, "Range"],
        (
            (*key, column.iloc[0], *by_imputer[key], np.ptp(column))
            for key, column in table.items()
        ),
    )


def lymphoma() -> None:
    """The grid on a study with gaps of its own."""
    grid("lymphoma")


def prostate() -> None:
    """The grid on a study with gene symbols and hidden values."""
    grid("prostate")


def steadiness() -> None:
    """How much of the genes and of the modules two treatments of the gaps share."""
    go = load_go()

    def lists(limit: float, imputer: str) -> tuple[list[str], list[str]]:
        X, y = treat("prostate", limit, imputer)
        profile = uff.FunctionalProfile(go).fit(X, y)
        genes = profile.selector_.get_feature_names_out()
        return list(genes), list(dict.fromkeys(profile.modules_["id"]))

    def same(a: str, b: str) -> bool:
        return a == b

    def related(a: str, b: str) -> bool:
        return a == b or a in below[b] or b in below[a]

    def shared(
        first: list[str], second: list[str], match: Callable[..., bool]
    ) -> float:
        """The share of the entries of both lists that have a match in the other."""
        matches = np.array([[match(a, b) for b in second] for a in first])
        return np.append(matches.any(axis=0), matches.any(axis=1)).mean()

    def compare(first: Any, second: Any) -> Iterator[float]:
        (genes, modules), (other_genes, others) = found[first], found[second]
        yield 2 * len({*genes} & {*other_genes}) / (len(genes) + len(other_genes))
        for count, match in product([None, 15], [same, related]):
            yield shared(modules[:count], others[:count], match)

    by_limit = [(limit, "KNN") for limit in LIMITS]
    by_imputer = [(LIMITS[-1], imputer) for imputer in IMPUTERS]
    found = {key: lists(*key) for key in {*by_limit, *by_imputer}}
    below = {key: go.descendants(key) for _, keys in found.values() for key in keys}
    changes = {
        "limit 0 to 5%": by_limit[:2],
        "any two limits": by_limit,
        "any two imputers": by_imputer,
    }
    print_table(
        ["Change", "Genes", "Modules", "or related", "Top 15 modules", "or related"],
        (
            (name, *np.mean([[*compare(*two)] for two in combinations(keys, 2)], 0))
            for name, keys in changes.items()
        ),
    )
    print_table(
        ["Limit", "Genes", "Modules"],
        ((key[0], *map(len, found[key])) for key in by_limit),
    )


def whole_method(reducer: Any) -> Pipeline:
    """Return the paper's steps, from linear values to the classifier."""
    return make_pipeline(
        uff.MissingRateFilter(),
        uff.Log2Transformer(floor=1),
        RobustScaler(with_scaling=False),
        clone(IMPUTERS["KNN"]),
        reducer,
        SVC(kernel="linear"),
    ).set_output(transform="pandas")


def score(name: str, kind: str, seed: int | None = None) -> NDArray:
    """Score the leave-one-out folds, or one run with shuffled labels."""
    X, y = load_frame(name)
    sam = uff.SAMSelector(random_state=0)
    model = whole_method(sam if kind == "SAM" else uff.FunctionalProfile(load_go()))
    if seed is None:
        return cross_val_score(model, X, y, cv=LeaveOneOut(), error_score="raise")
    y = np.random.default_rng(seed).permutation(y)
    return cross_val_score(
        model, X, y, cv=3, scoring="balanced_accuracy", error_score="raise"
    )


def accuracy() -> None:
    """The whole Pipeline under leave-one-out, and with shuffled labels."""

    def row(name: str) -> tuple[object, ...]:
        real = (score(name, kind).mean() for kind in ("SAM", "profiles"))
        shuffled = [score(name, "profiles", seed) for seed in range(20)]
        return name, *real, np.mean(shuffled)

    print_table(
        ["Data", "SAM's genes", "Profiles", "Profiles, shuffled labels"],
        map(row, ["leukemia48_symbols", "singh_prostate_symbols"]),
    )


if __name__ == "__main__":
    run_parts(lymphoma, prostate, steadiness, accuracy)
