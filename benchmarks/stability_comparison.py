"""UFF beside other label-free selectors, for docs/guide/when-to-use-uff.md.

python -m benchmarks.stability_comparison
"""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

from sklearn_uff import FeatureKNNImputer, MissingRateFilter, uff_scores
from sklearn_uff._resampling.fits import run_fits
from sklearn_uff._utils.ranking import best_first
from sklearn_uff._utils.typing import FloatArray, IntArray
from sklearn_uff.selection import variance_scores
from tests.real_data import SCALES, load_matrix

from .harness import print_environment, print_table

# Left out: two subsets or supersets of these, and one whose only label is sex.
LABELLED = [
    "srbct",
    "golub72",
    "alon_colon",
    "leukemia48_symbols",
    "singh_prostate_symbols",
    "ups1_spikein_lfq",
    "gastric_nmr_metabolomics",
    "gse201926_counts",
    "spellman800",
    "alizadeh96",
    "pbmc68k_reduced",
]
SIZES = (50, 100, 200)


def laplacian_scores(X: FloatArray, n_neighbors: int = 5) -> FloatArray:
    """Minus the Laplacian score (He et al. 2005), with a heat kernel on neighbours."""
    distances = squareform(pdist(X, "sqeuclidean"))
    reach = np.sort(distances, axis=1)[:, [n_neighbors]]
    linked = (distances <= reach) | (distances <= reach.T)
    np.fill_diagonal(linked, False)
    weights = linked * np.exp(-distances / distances[linked].mean())
    degrees = weights.sum(axis=1)
    centred = X - degrees @ X / degrees.sum()
    with np.errstate(invalid="ignore"):
        scores = (centred * (weights @ centred)).sum(axis=0) / (degrees @ centred**2)
    return np.where(np.ptp(X, axis=0) > 0, scores - 1, np.nan)


SCORERS = {
    "UFF": uff_scores,
    "UFF, 10 components": partial(uff_scores, n_components=10, random_state=0),
    "UFF, centred": lambda X: uff_scores(X - X.mean(axis=0)),
    "Variance": variance_scores,
    "Laplacian": laplacian_scores,
}
METHODS = [*SCORERS, "10 PCs", "Random", "All"]


def _reductions(X: FloatArray, method: str) -> Iterator[FloatArray]:
    rng = np.random.default_rng(0)
    if method == "All":
        yield X
    elif method == "10 PCs":
        yield PCA(10, svd_solver="full").fit_transform(X)
    elif method == "Random":
        for size in SIZES * 5:
            yield X[:, rng.permutation(X.shape[1])[:size]]
    else:
        order = best_first(SCORERS[method](X))
        yield from (X[:, order[:size]] for size in SIZES)


def _qualities(X: FloatArray, y: IntArray) -> tuple[float, float]:
    """Return k-means' adjusted Rand index, and leave-one-out 1-NN accuracy."""
    n_classes = len(set(y))
    runs = [KMeans(n_classes, n_init=10, random_state=seed) for seed in range(3)]
    rand = np.mean([adjusted_rand_score(y, run.fit_predict(X)) for run in runs])
    distances = squareform(pdist(X))
    np.fill_diagonal(distances, np.inf)
    return rand, np.mean(y[distances.argmin(axis=1)] == y)


def _compare(case: tuple[str, bool]) -> FloatArray:
    data = load_matrix(case[0], log=case[1])
    X = make_pipeline(MissingRateFilter(0.5), FeatureKNNImputer()).fit_transform(data.X)
    return np.array(
        [
            np.mean([_qualities(Z, data.y) for Z in _reductions(X, method)], axis=0)
            for method in METHODS
        ]
    )


def _print(title: str, rows: dict[str, FloatArray]) -> None:
    print_table(
        [title, *METHODS],
        ([name, *(f"{value:.2f}" for value in row)] for name, row in rows.items()),
    )


def main() -> None:
    """Print each measure on every matrix, and its means."""
    cases = [(name, False) for name in LABELLED if SCALES[name] != "log"]
    cases += [(name, True) for name in LABELLED]
    warnings.filterwarnings("ignore", ".*centred")  # done on purpose
    results = np.array(run_fits(_compare, cases, n_jobs=-1))
    logged = np.array([log for _, log in cases])
    both = np.array([SCALES[name] != "log" for name, _ in cases])
    labels = [f"{name}, {'log' if log else 'linear'}" for name, log in cases]
    means = {}
    for title, values in zip(["Rand", "1-NN"], results.transpose(2, 0, 1), strict=True):
        _print(title, dict(zip(labels, values, strict=True)))
        means[f"{title}, {sum(~logged)} linear sets"] = values[~logged].mean(axis=0)
        means[f"{title}, their logs"] = values[logged & both].mean(axis=0)
        means[f"{title}, all {len(cases)}"] = values.mean(axis=0)
    _print("Mean", means)


if __name__ == "__main__":
    print_environment()
    main()
