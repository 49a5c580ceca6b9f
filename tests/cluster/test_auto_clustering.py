import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import adjusted_rand_score

from sklearn_uff import AutoClustering, QuantumClustering
from sklearn_uff.datasets import make_expression
from tests.conformance import conformance_checks

both = pytest.mark.parametrize("clusterer", [AutoClustering(), QuantumClustering()])


@conformance_checks(AutoClustering(max_clusters=3))
def test_conformance(check):
    check()


@pytest.mark.parametrize("convert", [sparse.csr_array, np.float32, lambda X: X * 1e-20])
def test_form_and_unit_of_the_input_do_not_matter(convert):
    data = make_expression(31, 2100, n_markers=30, random_state=0)
    model = AutoClustering(max_clusters=5).fit(convert(data.data))
    assert adjusted_rand_score(data.target, model.labels_) == 1
    assert np.bincount(model.labels_).tolist() == [11, 10, 10]
    assert (model.n_clusters_, model.p_value_ < 1e-4) == (3, True)


def test_markers_that_all_rise_together_are_not_taken_for_brightness():
    X, y = np.random.default_rng(0).normal(size=(20, 300)), np.arange(20) % 2
    X[y == 1, :15] += 4
    frame = pd.DataFrame(X).add_prefix("g")
    fitted = FrozenEstimator(VarianceThreshold(3).fit(frame))
    for selector in fitted, SelectKBest(k=15):
        model = AutoClustering(selector).fit(frame, y)
        assert model.support_.nonzero()[0].tolist() == list(range(15))
        assert adjusted_rand_score(y, model.labels_) == 1


@both
def test_uneven_brightness_does_not_split_the_classes(clusterer):
    data = make_expression(30, 300, n_classes=2, random_state=0)
    X = data.data + np.random.default_rng(0).normal(size=(30, 1))
    assert adjusted_rand_score(data.target, clusterer.fit_predict(X)) == 1


@both
@pytest.mark.parametrize(
    "centers", [[[0, 0], [12, 0]], [[0, 0], [12, 0], [6, 10]], [[0] * 50, [5] * 50]]
)
def test_gaps_show_clusters_that_no_correlation_does(clusterer, centers):
    X, y = make_blobs(45, centers=centers, random_state=0)
    assert adjusted_rand_score(y, clusterer.fit_predict(X)) == 1


@both
def test_an_outlier_or_equal_samples_make_no_clusters(clusterer):
    X = np.random.default_rng(0).normal(size=(20, 200))
    X[0] *= 10
    for values in X, np.ones((8, 5)), np.zeros((8, 5)), X[:3]:
        assert not clusterer.fit_predict(values).any()


def test_many_samples_are_all_labelled():
    data = make_expression(1700, 30, n_markers=5, random_state=0)
    labels = AutoClustering(max_clusters=4).fit_predict(data.data)
    assert adjusted_rand_score(data.target, labels) == 1


def test_copies_give_no_more_clusters_than_there_are_samples():
    X = np.random.default_rng(0).normal(size=(3, 100)).repeat(6, axis=0)
    assert np.bincount(AutoClustering().fit_predict(X)).tolist() == [6, 6, 6]


@pytest.mark.parametrize(("name", "value"), [("max_clusters", 1), ("selector", "uff")])
def test_bad_parameters_are_named(name, value):
    with pytest.raises(ValueError, match=f"`{name}` must"):
        AutoClustering(**{name: value}).fit(np.eye(6))
