import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.metrics import silhouette_score
from sklearn.metrics.pairwise import nan_euclidean_distances
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from sklearn_uff import (
    Log2Transformer,
    MissingRateFilter,
    QuantumClustering,
    UDOOutlierDetector,
    UFFSelector,
)
from sklearn_uff.datasets import make_expression
from sklearn_uff.search import search_space, silhouette_scorer
from tests.searches import choices

STUDY = make_expression(45, 200, missing_rate=0.02, random_state=0)
X, y = STUDY.complete, STUDY.target


def kmeans(n_clusters=3):
    return KMeans(n_clusters, n_init=3, random_state=0)


def test_it_does_not_reward_fewer_features_on_planted_data():
    studies = (
        make_expression(n_markers=30, effect=0.7, random_state=seed)
        for seed in range(4)
    )
    usual_count, usual, count, ours, best = np.mean(
        [choices(study.data, study.target) for study in studies], axis=0
    )
    assert usual_count < 5 < 20 <= count
    assert ours > max(usual + 0.3, best - 0.1)


def test_noise_scores_near_zero_however_few_features_are_kept():
    noise = np.random.default_rng(0).normal(8, 1, size=(60, 500))
    for count in (2, 20, 200):
        model = make_pipeline(UFFSelector(count), kmeans()).fit(noise)
        assert abs(silhouette_scorer(model, noise)) < 0.01


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, sparse.csr_array])
def test_it_is_the_silhouette_among_all_features(container):
    model = make_pipeline(UFFSelector(30), kmeans()).fit(container(X))
    assert silhouette_scorer(model, container(X)) == pytest.approx(
        silhouette_score(X, y)
    )


@pytest.mark.parametrize(
    "steps",
    [
        [kmeans()],
        [PCA(3), kmeans()],
        [UFFSelector(200), UFFSelector(30), StandardScaler(), kmeans()],
        ["passthrough", make_pipeline(UFFSelector(30), AgglomerativeClustering(3))],
    ],
)
def test_the_same_clusters_get_the_same_score(steps):
    model = make_pipeline(Log2Transformer(), *steps).fit(2**X)
    assert silhouette_scorer(model, 2**X) == pytest.approx(silhouette_score(X, y))


@pytest.mark.filterwarnings("ignore:Skipping features")
@pytest.mark.parametrize("first", [MissingRateFilter(0.5), "passthrough"])
def test_dropping_empty_features_is_no_selection(first):
    gaps = np.column_stack([STUDY.data, np.full(len(X), np.nan)])
    model = make_pipeline(first, SimpleImputer(), UFFSelector(30), kmeans()).fit(gaps)
    expected = silhouette_score(SimpleImputer().fit_transform(STUDY.data), y)
    assert silhouette_scorer(model, gaps) == pytest.approx(expected)


def test_a_selection_before_the_imputer():
    model = make_pipeline(VarianceThreshold(1), SimpleImputer(), kmeans())
    expected = silhouette_score(
        nan_euclidean_distances(STUDY.data), y, metric="precomputed"
    )
    assert silhouette_scorer(model.fit(STUDY.data), STUDY.data) == pytest.approx(
        expected
    )


def test_a_sampler_is_passed_over():
    pipeline = pytest.importorskip("imblearn.pipeline")
    model = pipeline.make_pipeline(UDOOutlierDetector(), UFFSelector(30), kmeans())
    assert silhouette_scorer(model.fit(X), X) == pytest.approx(silhouette_score(X, y))


def test_useless_clusterings_score_worst():
    for clusterer in (kmeans(1), kmeans(len(X)), DBSCAN(eps=1e-3)):
        assert silhouette_scorer(clusterer.fit(X), X) == -1


def test_calling_samples_noise_does_not_pay():
    points = np.array([[0.0], [0.1], [9.0], [9.1], [3.0], [6.0]])
    score = silhouette_scorer(DBSCAN(min_samples=2).fit(points), points)
    assert score == pytest.approx(silhouette_score(points[:4], [0, 0, 1, 1]) * 4 / 6)


def test_a_search_without_labels_over_a_clusterer_without_predict():
    model = make_pipeline(UFFSelector(30), QuantumClustering())
    grid = {f"quantumclustering__{k}": v for k, v in search_space(model[-1]).items()}
    everything = [(np.arange(len(X)),) * 2]
    search = GridSearchCV(model, grid, scoring=silhouette_scorer, cv=everything).fit(X)
    assert search.best_score_ == pytest.approx(silhouette_score(X, y))


def test_a_classifier_is_refused():
    with pytest.raises(TypeError, match="needs a clusterer"):
        silhouette_scorer(SVC().fit(X, y), X)
