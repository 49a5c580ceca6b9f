"""Every public estimator and function, with what it is timed against."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from sklearn.base import BaseEstimator, clone
from sklearn.cluster import KMeans, MeanShift
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_selection import SelectKBest, VarianceThreshold, f_classif
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.metrics import (
    pair_confusion_matrix,
    root_mean_squared_error,
    silhouette_score,
)
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer

import sklearn_uff as uff
from sklearn_uff import metrics, selection
from sklearn_uff.genesets import GeneSets, enrich
from sklearn_uff.search import silhouette_scorer
from tests.reference.uff import floor

Call = Callable[[Any, Any], object]


def fitting(estimator: BaseEstimator) -> Call:
    """Return the call that users make: ``fit_transform`` where there is one."""
    method = "fit_transform" if hasattr(estimator, "transform") else "fit"
    return lambda X, y: getattr(clone(estimator), method)(X, y)


@dataclass
class Extrapolated:
    """A part of a slow peer's work, and how many times larger the whole is."""

    part: Call
    factor: Callable[[Any], float]

    def __call__(self, X: Any, y: Any) -> object:
        return self.part(X, y)


class Subject(NamedTuple):
    estimator: BaseEstimator
    peer_name: str
    peer: Call
    transform_peer: BaseEstimator | None = None
    gaps: bool = False

    @property
    def name(self) -> str:
        local = getattr(self.estimator, "n_neighbors", None) == 5
        return type(self.estimator).__name__ + ", local" * local

    def run(self, X: Any, y: Any) -> object:
        return fitting(self.estimator)(X, y)


def _beside(
    estimator: BaseEstimator, peer: BaseEstimator, gaps: bool = False
) -> Subject:
    return Subject(estimator, type(peer).__name__, fitting(peer), peer, gaps)


def _mean_shift(X: Any, y: Any) -> object:
    """Move the first 64 samples to their modes, in Quantum Clustering's space."""
    points = Normalizer().fit_transform(
        TruncatedSVD(5, random_state=0).fit_transform(X)
    )
    return MeanShift(bandwidth=0.5, seeds=points[:64]).fit(points)


def _best_kmeans(X: Any, y: Any) -> object:
    """Choose the number of clusters by silhouette, with no test for structure."""
    fits = (KMeans(k, n_init=3, random_state=0).fit_predict(X) for k in range(2, 11))
    return max(fits, key=lambda labels: silhouette_score(X, labels))


def _gene_sets() -> GeneSets:
    rng = np.random.default_rng(0)
    sizes = np.geomspace(45, 40_000, 500).astype(int)
    return GeneSets(
        {
            f"set{i}": [f"x{gene}" for gene in rng.choice(size, 30, replace=False)]
            for i, size in enumerate(sizes)
        }
    )


def estimator_subjects() -> list[Subject]:
    best = SelectKBest()
    knn = Extrapolated(
        lambda X, y: KNNImputer(n_neighbors=10).fit(X.T).transform(X.T[:200]),
        lambda X: max(1, X.shape[1] / 200),
    )
    permutations = Extrapolated(f_classif, lambda X: 101)
    mean_shift = Extrapolated(_mean_shift, lambda X: max(1, len(X) / 64))
    mean = {"mean": uff.GrandMeanImputer(), "weighted": uff.WeightedAverageImputer()}
    draws = {"imputers": mean, "rates": [0.2], "n_repeats": 5, "random_state": 0}

    def selections(count: int) -> tuple[str, Call]:
        return f"its {count} floors", Extrapolated(
            lambda X, y: floor(X), lambda X: count
        )

    simple = uff.ZeroImputer, uff.GrandMeanImputer, uff.WeightedAverageImputer
    return [
        Subject(uff.UFFSelector(), "floor", lambda X, y: floor(X), best),
        Subject(uff.UFFSelector(n_neighbors=5), "floor", lambda X, y: floor(X), best),
        _beside(uff.UDOOutlierDetector(novelty=True), LocalOutlierFactor(novelty=True)),
        _beside(uff.MissingRateFilter(), VarianceThreshold(), gaps=True),
        _beside(uff.Log2Transformer(), FunctionTransformer(np.log2, validate=True)),
        _beside(uff.DetectionFilter(), VarianceThreshold()),
        _beside(uff.SampleNormalizer("total"), Normalizer("l1")),
        *(
            _beside(kind(), SimpleImputer(), True)
            for kind in (*simple, uff.LowValueImputer)
        ),
        *(
            Subject(kind(), "KNNImputer on X.T", knn, KNNImputer(), gaps=True)
            for kind in (
                uff.FeatureKNNImputer,
                uff.BPCAImputer,
                uff.LLSImputer,
                uff.CensoredImputer,
            )
        ),
        Subject(uff.SAMSelector(random_state=0), "101 f_classif", permutations, best),
        Subject(
            uff.FunctionalProfile(_gene_sets()), "101 f_classif", permutations, best
        ),
        Subject(uff.QuantumClustering(), "SVD and MeanShift", mean_shift),
        Subject(uff.AutoClustering(random_state=0), "KMeans for 2 to 10", _best_kmeans),
        Subject(uff.PerturbationStability(**draws, n_splits=5), *selections(26), best),
        Subject(uff.ImputerSearch(**draws), *selections(11), SimpleImputer()),
    ]


def function_subjects() -> list[tuple[str, str, Call, Call]]:
    sets, names = _gene_sets(), np.array([f"x{i}" for i in range(40_000)], dtype=object)
    clusterer = make_pipeline(uff.UFFSelector(10), KMeans(2, random_state=0))

    def of_x(
        ours: Callable[..., object], name: str, peer: Callable[..., object]
    ) -> Any:
        return ours.__name__, name, lambda X, y: ours(X), lambda X, y: peer(X)

    def svd(X: Any) -> object:
        return np.linalg.svd(X, compute_uv=False)

    def ranks(X: Any) -> list[dict[str, int]]:
        return [dict(zip(names, row.argsort() + 1, strict=False)) for row in X[:2]]

    def merged_by_hand(X: Any, y: Any) -> object:
        first, second = ranks(X)
        return sorted(first, key=lambda name: sorted([first[name], second[name]]))

    def enriched_by_hand(X: Any, y: Any) -> object:
        background = set(names[: X.shape[1]])
        chosen = set(names[: X.shape[1] : 10])
        counts = [
            (len(chosen & set(s)), len(background & set(s))) for s in sets.values()
        ]
        hits, sizes = np.transpose(counts)
        return stats.hypergeom.sf(hits - 1, len(background), sizes, len(chosen))

    return [
        of_x(uff.svd_entropy, "svd", svd),
        of_x(uff.detect_kind, "svd", svd),
        of_x(uff.uff_scores, "floor", floor),
        of_x(uff.applicability, "floor", floor),
        of_x(uff.udo_scores, "floor", lambda X: floor(X.T)),
        (
            "explain_outliers",
            "svd",
            lambda X, y: uff.explain_outliers(X, [0]),
            lambda X, y: svd(X),
        ),
        of_x(selection.variance_scores, "VarianceThreshold", VarianceThreshold().fit),
        of_x(selection.range_scores, "stats.variation", stats.variation),
        of_x(selection.entropy_scores, "stats.entropy", stats.entropy),
        of_x(selection.first_component_scores, "TruncatedSVD", TruncatedSVD(1).fit),
        (
            "merge_ranks",
            "sorted",
            lambda X, y: selection.merge_ranks(*ranks(X)),
            merged_by_hand,
        ),
        (
            "nrmse",
            "root_mean_squared_error",
            lambda X, y: metrics.nrmse(X, X[::-1]),
            lambda X, y: root_mean_squared_error(X, X[::-1]) / X.std(),
        ),
        (
            "pair_jaccard_score",
            "pair_confusion_matrix",
            lambda X, y: metrics.pair_jaccard_score(y, y[::-1]),
            lambda X, y: pair_confusion_matrix(y, y[::-1]),
        ),
        (
            "nogueira_stability",
            "floor: one product",
            lambda X, y: metrics.nogueira_stability(X > 10),
            lambda X, y: (X > 10) @ (X > 10).mean(axis=0),
        ),
        (
            "selection_similarity",
            "intersect1d",
            lambda X, y: metrics.selection_similarity(X[0] > 9, X[1] > 9),
            lambda X, y: np.intersect1d(*(np.flatnonzero(row > 9) for row in X[:2])),
        ),
        (
            "overlap_test",
            "fisher_exact",
            lambda X, y: metrics.overlap_test(X[0] > 9, X[1] > 9),
            lambda X, y: stats.fisher_exact(
                stats.contingency.crosstab(*(X[:2] > 9)).count
            ),
        ),
        (
            "selection_curve",
            "its 3 KMeans",
            lambda X, y: metrics.selection_curve(
                X, y, {"UFF": uff.uff_scores}, sizes=[20], n_repeats=1, random_state=0
            ),
            lambda X, y: [
                KMeans(2, n_init=10).fit(Z) for Z in (X, X[:, :20], X[:, :20])
            ],
        ),
        (
            "silhouette_scorer",
            "silhouette_score",
            lambda X, y: silhouette_scorer(clusterer.fit(X), X),
            lambda X, y: silhouette_score(X, clusterer.fit(X).predict(X)),
        ),
        (
            "enrich",
            "sets and hypergeom",
            lambda X, y: enrich(names[: X.shape[1] : 10], names[: X.shape[1]], sets),
            enriched_by_hand,
        ),
    ]
