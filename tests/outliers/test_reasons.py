"""The default rule: which samples it flags, and for what reason."""

import dask.array as da
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from sklearn_uff import UDOOutlierDetector, udo_scores
from sklearn_uff._matrix import Blocks
from sklearn_uff._spectrum import check_criterion, decompose
from sklearn_uff.datasets import make_expression
from sklearn_uff.outliers._measures import measure_new, measure_training

REASONS = ["dead", "dim", "bright", "pattern"]


def faulty(scale, n_samples=40, n_features=400):
    """Return samples of which the first four have the faults in REASONS."""
    rng = np.random.default_rng(0)
    X = make_expression(n_samples, n_features, n_markers=2, random_state=0).data
    if scale == "log ratios":
        X -= X.mean(axis=0)
        X += np.random.default_rng(1).normal(0, 0.5, n_features)
    X[1] -= 2
    X[2] += 2
    X[3] += rng.normal(0, 1.5, n_features) - 0.78 * (scale == "linear")
    if scale == "linear":
        X = 2**X
        X[rng.random(X.shape) < 0.01] = -20
    X[0] = 0
    return X


@pytest.mark.parametrize("scale", ["logs", "log ratios", "linear"])
def test_each_fault_gets_its_reason_and_is_caught_in_new_samples(scale):
    X = faulty(scale)
    detector = UDOOutlierDetector()
    labels = detector.fit_predict(X)
    assert detector.reasons_.tolist() == REASONS + [""] * 36
    np.testing.assert_array_equal(labels == -1, detector.scores_ < detector.offset_)
    np.testing.assert_array_equal(detector.outlier_degree_, udo_scores(X))
    np.testing.assert_allclose(detector.levels_, X.mean(axis=1))
    new = UDOOutlierDetector(novelty=True).fit(X[10:]).predict(X[:10])
    np.testing.assert_array_equal(new, labels[:10])


@pytest.mark.parametrize("shape", [(300, 60), (12, 400)])
@pytest.mark.parametrize("n_components", [None, 4])
def test_levels_are_checked_at_any_shape(shape, n_components):
    detector = UDOOutlierDetector(n_components=n_components).fit(faulty("logs", *shape))
    assert detector.reasons_[:3].tolist() == REASONS[:3]


def test_a_weaker_signal_around_zero_is_dim():
    X = faulty("log ratios")[4:]
    X[0] /= 4
    assert UDOOutlierDetector().fit(X).reasons_.tolist() == ["dim"] + [""] * 35


def test_storage_and_unit_do_not_matter(tmp_path):
    X = faulty("linear")
    np.save(tmp_path / "X.npy", X)
    expected = UDOOutlierDetector(novelty=True).fit(X)
    on_disk, lazy = np.load(tmp_path / "X.npy", "r"), da.from_array(X, (15, 150))
    for stored in sparse.csc_array(X), on_disk, lazy, X * 1e-200, X * 1e200:
        detector = UDOOutlierDetector(novelty=True).fit(stored)
        np.testing.assert_array_equal(detector.reasons_, expected.reasons_)
        np.testing.assert_allclose(detector.scores_, expected.scores_, atol=1e-6)
        np.testing.assert_allclose(
            detector.score_samples(stored), expected.score_samples(X), atol=1e-6
        )


def test_the_level_check_can_be_turned_off():
    X = faulty("linear")
    for detector in UDOOutlierDetector(check_level=False), UDOOutlierDetector(n_std=1):
        assert detector.fit(X).reasons_[[0, 1, 3]].tolist() == ["", "", "pattern"]


def test_a_constant_sample_is_dead_even_among_many():
    X = faulty("logs")[4:]
    X[:20] = 8
    assert UDOOutlierDetector().fit(X).reasons_.tolist() == ["dead"] * 20 + [""] * 16


def test_equal_values_among_few_features_are_chance():
    X = np.random.default_rng(0).integers(3, 7, (200, 3))
    X[0] = 0
    dead = UDOOutlierDetector().fit(X).reasons_ == "dead"
    assert np.flatnonzero(dead).tolist() == [0]


def test_ties_at_the_contamination_are_kept_unless_dead():
    X = faulty("logs")[3:]
    X[:4] = X[0]
    X[:4] -= 3
    detector = UDOOutlierDetector(contamination=0.05)
    assert (detector.fit_predict(X) == 1).all()
    X[:4] = 0
    assert np.flatnonzero(detector.fit_predict(X) == -1).tolist() == [0, 1, 2, 3]


def test_fit_resample_drops_a_dead_sample_of_a_tiny_class():
    X, y = faulty("logs"), np.repeat([0, 1, 0, 1], [1, 36, 2, 1])
    detector = UDOOutlierDetector()
    detector.fit_resample(X, y)
    assert detector.sample_indices_.tolist() == list(range(4, 40))


@given(st.integers(0, 1000), st.integers(2, 12), st.integers(2, 30), st.booleans())
def test_labels_scores_and_reasons_agree(seed, n_samples, n_features, by_share):
    rng = np.random.default_rng(seed)
    X = rng.standard_cauchy((n_samples, n_features)) + seed % 3 * 20
    X[1:][rng.random(n_samples - 1) < 0.2] = 0
    detector = UDOOutlierDetector(contamination=0.2 if by_share else "auto")
    flagged = detector.fit_predict(X) == -1
    assert np.isfinite(detector.scores_).all()
    np.testing.assert_array_equal(flagged, detector.scores_ < detector.offset_)
    np.testing.assert_array_equal(flagged, detector.reasons_ != "")
    assert flagged[detector.outlier_degree_ > detector.threshold_ + 1e-9].all()


def test_distances_match_their_definition():
    X = np.random.default_rng(0).lognormal(size=(12, 30))
    train, entropy = X[:9], check_criterion("entropy")
    ridge = np.median(np.linalg.eigvalsh(train @ train.T))

    def distance(x, others):
        return x @ np.linalg.solve(others.T @ others + ridge * np.eye(30), x)

    decomposition = decompose(train, None, None, None)
    np.testing.assert_allclose(
        measure_training(decomposition, entropy).distances,
        [distance(x, np.delete(train, row, 0)) for row, x in enumerate(train)],
    )
    np.testing.assert_allclose(
        measure_new(decomposition.reference(), Blocks(X[9:]), entropy).distances,
        [distance(x, train) for x in X[9:]],
    )
