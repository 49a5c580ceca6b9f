import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from sklearn_uff import QuantumClustering, UFFSelector
from sklearn_uff._utils.progress import LongRunWarning
from sklearn_uff.cluster._potential import Sources, choose_landmarks, potential
from sklearn_uff.datasets import load_srbct
from sklearn_uff.metrics import pair_jaccard_score
from tests.conformance import conformance_checks
from tests.memory import peak_megabytes
from tests.reference.cluster import quantum_clustering


def planted(n_samples=60, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n_samples) % 3
    return 5 * np.eye(3).repeat(10, axis=1)[y] + rng.normal(size=(n_samples, 30)), y


@conformance_checks(QuantumClustering())
def test_conformance(check):
    check()


def test_gradient_is_that_of_the_potential():
    rng = np.random.default_rng(0)
    points = Sources(rng.normal(size=(20, 3)), 1.0 * rng.integers(1, 5, 20))
    at = rng.normal(size=(5, 3))
    slopes = [
        (potential(at + h, points)[0] - potential(at - h, points)[0]) / 2e-6
        for h in 1e-6 * np.eye(3)
    ]
    np.testing.assert_allclose(potential(at, points)[1].T, slopes, atol=1e-7)


def test_recovers_planted_classes():
    X, y = planted()
    model = QuantumClustering(n_components=3).fit(X)
    assert adjusted_rand_score(y, model.labels_) == 1
    gaps = model.embedding_[:, None] - model.cluster_centers_
    np.testing.assert_array_equal((gaps**2).sum(axis=2).argmin(axis=1), model.labels_)


def test_published_scores_on_srbct():
    X, y = load_srbct(return_X_y=True)
    published = QuantumClustering(n_components=5)
    on_all = published.fit_predict(X)
    on_selected = published.fit_predict(UFFSelector().fit_transform(X))
    assert pair_jaccard_score(y, on_all) == pytest.approx(0.25, abs=0.03)
    assert pair_jaccard_score(y, on_selected) >= 0.55
    assert (np.diff(np.bincount(on_selected)) <= 0).all()


@pytest.mark.parametrize("name", ["srbct", "golub72", "alon_colon"])
@pytest.mark.parametrize("sigma", [0.3, 0.5])
def test_ends_where_small_fixed_steps_end(load_matrix, name, sigma):
    X = load_matrix(name).X
    labels = QuantumClustering(sigma=sigma, n_components=5).fit_predict(X)
    assert adjusted_rand_score(quantum_clustering(X, sigma, step=0.05), labels) == 1


@given(st.integers(0, 1000), st.integers(4, 40), st.sampled_from([0.2, 0.35, 0.5]))
def test_labels_do_not_depend_on_the_order(seed, n_samples, sigma):
    rng = np.random.default_rng(seed)
    X, order = rng.lognormal(size=(n_samples, 8)), rng.permutation(n_samples)
    model = QuantumClustering(sigma=sigma, n_components=5, n_landmarks=25)
    np.testing.assert_array_equal(
        model.fit_predict(X)[order], model.fit_predict(X[order])
    )


@pytest.mark.parametrize("convert", [sparse.csr_array, np.float32, lambda X: X * 1e-20])
def test_form_and_unit_of_the_input_do_not_matter(convert):
    X, _ = planted()
    model = QuantumClustering()
    np.testing.assert_array_equal(model.fit_predict(X), model.fit_predict(convert(X)))


def test_rounding_is_not_clustered():
    X = np.outer([1, 2, 3, 4, 0, 5], np.arange(1.0, 9))
    model = QuantumClustering(sigma=0.2, n_components=5).fit(X)
    assert model.embedding_.shape == (6, 1)
    assert model.labels_.tolist() == [0, 0, 0, 0, 1, 0]
    assert not model.fit_predict(np.zeros((4, 3))).any()


def test_extreme_widths():
    X, _ = planted(12)
    assert len(set(QuantumClustering(sigma=1e-4).fit_predict(X))) == 12
    assert len(set(QuantumClustering(sigma=100).fit_predict(X))) == 1


def test_the_default_embedding_does_not_depend_on_the_order():
    X, _ = planted(450)
    order, model = np.random.default_rng(0).permutation(450), QuantumClustering()
    embedding = model.fit(X).embedding_
    assert model.n_components_ == 3
    np.testing.assert_allclose(
        model.fit(X[order]).embedding_, embedding[order], atol=1e-9
    )


def test_landmarks_give_nearly_the_exact_clusters(load_matrix):
    X = load_matrix("pbmc68k_reduced").X
    exact, summarised = (
        QuantumClustering(n_components=5, n_landmarks=count).fit_predict(X)
        for count in (None, 150)
    )
    assert adjusted_rand_score(exact, summarised) > 0.97


def test_landmarks_keep_a_rare_cluster():
    points = np.random.default_rng(0).normal(0, 0.3, (3000, 2))
    points[:3] += 5
    landmarks = choose_landmarks(points, 20)
    assert landmarks.counts.sum() == 3000
    assert landmarks.counts[landmarks.points[:, 0] > 3].sum() == 3


def test_a_long_run_is_announced_at_the_start():
    X = np.random.default_rng(0).normal(size=(30_000, 3))
    with warnings.catch_warnings(action="error"), pytest.raises(LongRunWarning):
        QuantumClustering(n_components=3, n_landmarks=None).fit(X)


def test_memory_is_not_quadratic():
    X, _ = planted(2000)
    assert peak_megabytes(lambda: QuantumClustering(n_components=3).fit(X)) < 8


def test_warns_when_stopped_early():
    with pytest.warns(ConvergenceWarning, match="max_iter=1 "):
        QuantumClustering(max_iter=1).fit(planted()[0])


@pytest.mark.parametrize("name", ["sigma", "n_components", "n_landmarks", "max_iter"])
def test_bad_parameters(name):
    with pytest.raises(ValueError, match=f"`{name}` must be"):
        QuantumClustering(**{name: 0}).fit(planted()[0])
