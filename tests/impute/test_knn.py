import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.impute import KNNImputer

from sklearn_uff._resampling.hiding import draw_hidden
from sklearn_uff._utils.progress import LongRunWarning
from sklearn_uff.impute import FeatureKNNImputer
from tests.memory import peak_megabytes
from tests.reference import imputation as reference


def assert_literal(train, X, k=10, weights="uniform"):
    imputer = FeatureKNNImputer(k, weights=weights, safeguards=False).fit(train)
    expected = reference.knn(train, X, k, weights)
    expected = np.where(np.isnan(expected), imputer.feature_means_, expected)
    assert_allclose(imputer.transform(X), expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_agrees_with_the_stored_reference(golub, weights):
    filled = FeatureKNNImputer(n_neighbors=15, weights=weights).fit_transform(golub.X)
    expected = golub[f"sklearn_{weights}_k15"]
    assert_allclose(filled[golub.mask], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(("log", "rate"), [(True, 0.05), (False, 0.5)])
def test_agrees_with_scikit_learn_on_the_transpose(load_matrix, log, rate):
    X = load_matrix("srbct", log=log).X[:, :1200]
    X[draw_hidden(~np.isnan(X), rate, np.random.default_rng(0))] = np.nan
    expected = KNNImputer(n_neighbors=10).fit_transform(X.T).T
    assert_allclose(FeatureKNNImputer().fit_transform(X), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    "name", ["ups1_spikein_lfq", "gse201926_counts", "snijders2001_coriell"]
)
def test_is_exact_on_wide_ranges_counts_and_ties(load_matrix, name):
    X = load_matrix(name).X[:, :1000]
    X[draw_hidden(~np.isnan(X), 0.1, np.random.default_rng(0))] = np.nan
    assert_literal(X[:-2], X)


@given(
    seed=st.integers(0, 999),
    shape=st.tuples(st.integers(1, 70), st.integers(1, 300)),
    rate=st.sampled_from([0.0, 0.02, 0.3, 0.8]),
    k=st.sampled_from([1, 3, 10, 400]),
    weights=st.sampled_from(["uniform", "distance"]),
    kind=st.sampled_from(["normal", "heavy", "counts", "clusters"]),
)
def test_agrees_with_the_literal_search(seed, shape, rate, k, weights, kind):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(shape[0] + 2, shape[1]))
    if kind == "heavy":
        X = np.exp(4 * X)
    elif kind == "counts":
        X = rng.poisson(rng.lognormal(-2, 2, shape[1]), X.shape).astype(float)
    elif kind == "clusters":  # too tight for float32 to tell the members apart
        X = 1e-2 * X + rng.choice([0, 1, 30], shape[1])
    X[1:][rng.random(X[1:].shape) < rate] = np.nan
    X[-2:][rng.random(X[-2:].shape) < 0.3] = np.nan
    assert_literal(X[:-2], X[-5:], k, weights)


@pytest.mark.parametrize("rate", [0.6, 0.98])
def test_is_exact_on_new_rows_with_far_more_gaps_than_in_training(make_gappy, rate):
    X, truth = make_gappy(12, 700, rate)
    assert_literal(truth[4:], X[:4])


def test_the_lower_index_wins_a_tie():
    imputer = FeatureKNNImputer(n_neighbors=2).fit(np.full((3, 500), 0.1))
    row = np.arange(500.0)
    row[[0, 300]] = np.nan
    assert_allclose(imputer.transform([row])[0, [0, 300]], 1.5)


def test_a_gap_without_neighbours_gets_the_feature_mean():
    X = [[1, np.nan], [3, np.nan], [np.nan, 7]]
    assert_allclose(FeatureKNNImputer().fit_transform(X), [[1, 7], [3, 7], [2, 7]])


@pytest.mark.parametrize("identical", [0, 5000])
def test_memory_stays_far_below_a_matrix_of_distances(make_gappy, identical):
    X, _ = make_gappy(6, 6000, rate=0.02)
    X[:, :identical] *= 0
    peak = peak_megabytes(lambda: FeatureKNNImputer().fit_transform(X))
    assert peak < 6000**2 * 8 / 6 / 1e6


def test_only_features_with_gaps_get_lists(make_gappy):
    X, truth = make_gappy(10, 2000)
    few = np.where(np.arange(2000) < 50, X, truth)
    sizes = [len(pickle.dumps(FeatureKNNImputer().fit(A))) for A in (truth, few, X)]
    assert sizes[0] < sizes[1] < 1.3 * X.nbytes < 1.6 * X.nbytes < sizes[2]
    assert_literal(few[:-2], X[-4:])


def test_a_long_exact_search_is_announced_before_it_starts():
    X = np.random.default_rng(0).normal(size=(3, 600_000))
    X[0, 1:] = np.nan
    with pytest.raises(LongRunWarning, match="approximate"):  # an error here
        FeatureKNNImputer(algorithm="exact", safeguards=False).fit(X)
