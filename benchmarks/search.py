"""Searches: their speed, their slowest settings, and what they achieve.

python -m benchmarks.search [grid | slowest | real | nested | scorer]

The last three parts need ``SKLEARN_UFF_DATA``.
"""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.model_selection import (
    GridSearchCV,
    ParameterSampler,
)
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from sklearn_uff import GrandMeanImputer, UFFSelector
from sklearn_uff.datasets import make_expression
from sklearn_uff.search import search_space
from tests.real_data import SCALES, load_matrix
from tests.searches import (
    choices,
    corners,
    input_for,
    lymphomas,
    nested_accuracy,
    public_estimators,
)

from .harness import print_table, race, run_parts, seconds


def grid() -> None:
    """Time a 5-fold search over 20 feature counts, beside ``SelectKBest``."""
    study = make_expression(70, 22_283, random_state=0)
    counts = np.geomspace(10, 2000, 20).astype(int).tolist()

    def search(selector: Any, name: str) -> GridSearchCV:
        model = Pipeline([("select", selector), ("svm", SVC(kernel="linear"))])
        return GridSearchCV(model, {f"select__{name}": counts}, cv=5)

    searches = (
        search(UFFSelector(), "n_features_to_select"),
        search(SelectKBest(f_classif), "k"),
    )
    jobs = (partial(each.fit, study.data, study.target) for each in searches)
    ours, peer = race(*jobs)
    header = ["`UFFSelector` (s)", "`SelectKBest(f_classif)` (s)", "Ratio"]
    print_table(header, [[ours, peer, ours / peer]])


def slowest() -> None:
    """Time the slowest corner of each space, on 70 x 22283 with 5% gaps."""
    study = make_expression(70, 22_283, missing_rate=0.05, random_state=0)
    names = [f"gene{at}" for at in range(study.data.shape[1])]
    frames = [pd.DataFrame(X, columns=names) for X in (study.complete, study.data)]
    greedy = ["forward_entropy", "forward_score", "backward"]

    def rows() -> Iterator[list[object]]:
        for estimator in [
            *public_estimators(names),
            *(UFFSelector(strategy=strategy) for strategy in greedy),
        ]:
            name = type(estimator).__name__
            X = input_for(estimator, *frames)
            fit = "fit_transform" if hasattr(estimator, "transform") else "fit"
            jobs = (getattr(corner, fit) for corner in corners(estimator))
            if times := [seconds(partial(job, X, study.target)) for job in jobs]:
                yield [f"`{name}` {getattr(estimator, 'strategy', '')}", max(times)]

    print_table(["Estimator", "Slowest fit (s)"], rows())


def real() -> None:
    """Fit sampled configurations on 12 samples and 600 features of each real matrix."""

    def row(name: str) -> list[object]:
        data, rng = load_matrix(name, log=True), np.random.default_rng(0)
        X = rng.permutation(rng.permutation(data.X)[:12], axis=1)[:, :600]
        names = [f"gene{at}" for at in range(X.shape[1])]
        filled = GrandMeanImputer().fit_transform(X)
        frames = [pd.DataFrame(values, columns=names) for values in (filled, X)]
        fits = 0
        for estimator in public_estimators(names):
            space = search_space(estimator, "random")
            for params in ParameterSampler(space, 5, random_state=0) if space else []:
                model = clone(estimator).set_params(**params)
                model.fit(input_for(model, *frames), np.arange(12) % 2)
                fits += 1
        return [name, fits]

    print_table(["Matrix", "Fits, all successful"], map(row, SCALES))


def nested() -> None:
    """Measure accuracy with and without selection, on true and shuffled labels."""
    X, y = lymphomas()
    print(f"\n{X.shape}, {np.isnan(X).mean():.1%} missing, {len(set(y))} classes")

    def row(select: bool) -> list[object]:
        run = partial(nested_accuracy, X, select=select)
        true = [run(y, seed=seed) for seed in range(3)]
        shuffled = [run(np.random.default_rng(s).permutation(y)) for s in range(5)]
        cells = (
            f"{np.mean(a):.2f} ({min(a):.2f} to {max(a):.2f})" for a in (true, shuffled)
        )
        return ["UFF, tuned" if select else "All", *cells]

    print_table(["Features", "True labels", "Shuffled labels"], map(row, (False, True)))


def scorer() -> None:
    """Let each silhouette choose the number of features for k-means."""
    planted = []
    for seed in range(10):
        study = make_expression(n_markers=30, effect=0.6, random_state=seed)
        planted.append(choices(study.data, study.target))
    rows: list[list[Any]] = [["planted (median of 10)", *np.median(planted, axis=0)]]
    for name in [
        *["srbct", "golub72", "alon_colon", "leukemia48_symbols"],
        *["singh_prostate_symbols", "alizadeh96", "ups1_spikein_lfq"],
        *["gse201926_counts", "pbmc68k_reduced"],
    ]:
        data = load_matrix(name, log=True)
        rows.append([name, *choices(GrandMeanImputer().fit_transform(data.X), data.y)])
    rows.append(["mean of the real sets", *np.mean([r[1:] for r in rows[1:]], axis=0)])
    header = ["Data", "Usual: count", "ARI", "Ours: count", "ARI", "Best ARI"]
    print_table(
        header,
        ([name, *(f"{v:.2f}".removesuffix(".00") for v in row)] for name, *row in rows),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    run_parts(grid, slowest, real, nested, scorer)
