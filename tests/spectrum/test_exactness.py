"""The fast scores against one SVD for each item."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sklearn_uff
from sklearn_uff import UDOOutlierDetector, svd_entropy, udo_scores
from sklearn_uff._spectrum.quadrature import rule
from tests.matrices import AWKWARD, assert_exact, matrices
from tests.real_data import SCALES
from tests.reference import uff as literal

pytestmark = pytest.mark.filterwarnings("ignore:The features look centred")
uff_scores = partial(sklearn_uff.uff_scores, n_neighbors=None)


def head_heavy(p):
    return -p[0] + p[-1] / 2 + np.sum(p**3)


MEASURES = {**literal.MEASURES, head_heavy: head_heavy}


def check_both_sides(X, criterion):
    measure = MEASURES[criterion]
    assert_exact(uff_scores(X, criterion=criterion), literal.scores(X, measure))
    assert_exact(udo_scores(X, criterion=criterion), literal.scores(X.T, measure))


def check_new_samples(X, criterion):
    X = np.asarray(X, dtype=np.float64)
    fresh = np.random.default_rng(0).normal(size=X.shape[1]) * np.abs(X).mean(axis=0)
    top = min(1e8, 1e300 / max(1, np.abs(X).max()))
    new = np.array([X[0], X.mean(axis=0), fresh, fresh * 1e-5, fresh * top, fresh * 0])
    detector = UDOOutlierDetector(n_std=1, novelty=True, criterion=criterion).fit(X)
    expected = literal.new_sample_scores(X, new, MEASURES[criterion])
    assert_exact(-detector.score_samples(new), expected)


@pytest.mark.parametrize("criterion", MEASURES)
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_matrices(name, criterion):
    for X in AWKWARD[name], AWKWARD[name].T:
        check_both_sides(X, criterion)
        if name != "1e306":  # the test's own mean would overflow
            check_new_samples(X, criterion)


@settings(max_examples=300)
@given(matrices(), st.sampled_from(list(MEASURES)))
def test_any_matrix(X, criterion):
    check_both_sides(X, criterion)
    check_new_samples(X, criterion)
    assert svd_entropy(X) == pytest.approx(literal.value(X), abs=1e-12)


@pytest.mark.parametrize("name", SCALES)
def test_real_matrices(name, load_matrix):
    X = np.nan_to_num(load_matrix(name).X)
    for fast, matrix in (uff_scores(X), X), (udo_scores(X), X.T):
        items = [fast.argmax(), fast.argmin(), 0, fast.size // 2]
        expected = literal.scores(matrix, columns=items)
        assert_exact(fast[items], expected)
    new = -UDOOutlierDetector(n_std=1, novelty=True).fit(X[2:]).score_samples(X[:2])
    assert_exact(new, literal.new_sample_scores(X[2:], X[:2]))


@pytest.mark.parametrize("criterion", ["sum_of_squares", "geometric_mean"])
@pytest.mark.parametrize("name", ["srbct", "gastric_nmr_metabolomics"])
def test_other_criteria_on_real_matrices(name, criterion, load_matrix):
    X = np.nan_to_num(load_matrix(name).X)
    fast = uff_scores(X, criterion=criterion)
    items = [fast.argmax(), fast.argmin(), 0, 100]
    assert_exact(fast[items], literal.scores(X, MEASURES[criterion], items))


@given(st.integers(0, 1000), st.integers(2, 8), st.floats(4, 14))
def test_items_of_low_leverage_on_a_split_spectrum(seed, n, decades):
    rng = np.random.default_rng(seed)
    values = np.where(np.arange(n) < rng.integers(1, n), 1, 10**-decades)
    X = np.sqrt(values)[:, None] * np.linalg.qr(rng.normal(size=(12 * n, n)))[0].T
    assert_exact(uff_scores(X), literal.scores(X))


def test_values_by_hand():
    # Without the third column the spectrum is (1/2, 1/2); with it, (2/3, 1/3).
    # Without the second, one direction is left.
    X = [[1, 0, 1], [0, 1, 0]]
    whole = np.log2(3) - 2 / 3
    assert svd_entropy(X) == pytest.approx(whole)
    np.testing.assert_allclose(uff_scores(X), [whole - 1, whole, whole - 1])
    assert svd_entropy([[1, 2, 3]]) == 0


def test_a_new_sample_far_beyond_the_training_scale():
    X = AWKWARD["wide"]
    new = X[:2] * [[1e250], [1]]
    actual = -UDOOutlierDetector(n_std=1, novelty=True).fit(X).score_samples(new)
    assert_exact(actual, literal.new_sample_scores(X, new))


def test_first_order_is_the_published_approximation():
    X = AWKWARD["wide"] + 20
    fast = uff_scores(X, method="first_order")
    assert_exact(fast, literal.first_order(X))
    assert np.abs(fast - uff_scores(X)).max() > 1e-6


def test_a_short_rule_needs_no_nodes_for_the_smallest_eigenvalues():
    nodes, weights = rule(1, depth=19, digits=10)
    poles = np.exp(-np.linspace(0, 36, 1000))
    integrals = weights @ (poles / np.add.outer(nodes, poles)) ** 2
    np.testing.assert_allclose(integrals, poles, rtol=0, atol=1e-10)


@pytest.mark.parametrize("n_features", [14, 15, 20])
def test_short_rule_at_its_worst(n_features):
    # Every leverage is near the limit, and no large score widens the tolerance.
    angles = np.pi * np.arange(n_features) / n_features
    X = np.array([np.cos(angles), np.sin(angles)])
    scores = uff_scores(X)
    assert_exact(scores, [svd_entropy(X) - svd_entropy(X[:, 1:])] * n_features)


@pytest.mark.parametrize("depth", [1, 2, 5, 10, 20, 36])
@pytest.mark.parametrize("digits", [10, 13])
def test_quadrature_integrates_every_pole_in_its_range(depth, digits):
    nodes, weights = rule(0.5, depth, digits)
    poles = 0.5 * np.exp(-np.linspace(0, depth, 200))
    integrals = weights @ (poles / np.add.outer(nodes, poles)) ** 2
    np.testing.assert_allclose(integrals, poles, rtol=0, atol=10.0**-digits)
