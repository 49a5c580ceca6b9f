"""The figures of Varshavsky et al. (2007), for docs/papers/stability.md.

python -m benchmarks.stability_paper [srbct] [defaults] [cgh]
"""

import numpy as np
from scipy.stats import spearmanr

from sklearn_uff import PerturbationStability, UFFSelector
from sklearn_uff._utils.typing import Table
from sklearn_uff.datasets import load_srbct
from tests.real_data import load_matrix
from tests.stability.paper import MOST_STABLE, jaccard, published_protocol

from .harness import print_table, run_parts


def _print_by_rate(results: Table, column: str) -> None:
    curves: dict[str, list[str]] = {}
    for kind, imputer, rate, value in zip(
        *(results[key] for key in ("perturbation", "imputer", "rate", column)),
        strict=True,
    ):
        curves.setdefault(f"{kind}, {imputer}", []).append(f"{value:.2f} at {rate:.1%}")
    rows = ([name, "; ".join(points)] for name, points in curves.items())
    print_table([column, "by rate"], rows)


def srbct() -> None:
    """Figures 3A, 4A and 6, and Table 1."""
    X, y = load_srbct(return_X_y=True)
    subsets = {
        "all features": X,
        "UFF": UFFSelector().fit_transform(X),
        "88 of highest variance": X[:, np.argsort(-X.var(axis=0))[:88]],
    }
    print_table(
        ["unperturbed", "Jaccard"],
        ([name, jaccard(subset, y)] for name, subset in subsets.items()),
    )

    model = published_protocol(quality_func=jaccard, n_jobs=-1)
    model.fit(X, y)
    for column in ("similarity", "quality_all", "quality_selected", "nrmse"):
        _print_by_rate(model.results_, f"mean_{column}")
    scores, listed = model.stability_scores_, model.selector_.support_
    print_table(
        ["figure", "value"],
        {
            "runs": model.results_["n_runs"].sum(),
            "least stable of the published 20": scores[MOST_STABLE].min(),
            "of them in our top 20": (model.ranks_[MOST_STABLE] <= 20).sum(),
            "worst rank among them": model.ranks_[MOST_STABLE].max(),
            "least stable of UFF's list": scores[listed].min(),
            "features at 0.8 or more": model.support_.sum(),
            "rank correlation of UFF score and stability in the list": spearmanr(
                model.selector_.scores_[listed], scores[listed]
            ).statistic,
        }.items(),
    )


def defaults() -> None:
    """The same data under the package's defaults."""
    model = PerturbationStability(n_jobs=-1, random_state=0).fit(load_srbct().data)
    _print_by_rate(model.results_, "mean_similarity")
    figures = {
        "least stable of the published 20": model.stability_scores_[MOST_STABLE].min(),
        "of them kept": model.stable_[MOST_STABLE].sum(),
        "features at 0.8 or more": (model.stability_scores_ >= 0.8).sum(),
        "of them replicating": model.stable_.sum(),
        "overlap of the halves": model.replication_overlap_,
        "chance": model.replication_chance_,
    }
    print_table(["figure", "value"], figures.items())


def cgh() -> None:
    """Section 3.2 and Figure 5, on another array CGH study with gaps of its own."""
    model = published_protocol(n_jobs=-1)
    lists = model.fit(load_matrix("nakao_cgh").X).baseline_supports_
    lists["in common"] = np.all(list(lists.values()), axis=0)
    print_table(["list", "features"], ([name, lists[name].sum()] for name in lists))
    _print_by_rate(model.results_, "mean_similarity")


if __name__ == "__main__":
    run_parts(srbct, defaults, cgh)
