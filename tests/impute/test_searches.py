"""The approximate searches, and the rounding that the exact one allows for."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_uff.impute import BPCAImputer, FeatureKNNImputer, LLSImputer
from sklearn_uff.impute._approximate import nearby_features
from sklearn_uff.impute._distances import Expansion, pair_distances
from tests.impute.accuracy import error

APPROXIMATE = [
    FeatureKNNImputer(algorithm="approximate"),
    FeatureKNNImputer(algorithm="approximate", weights="distance"),
    LLSImputer(algorithm="approximate"),
]


def hide(truth, rate):
    hidden = np.random.default_rng(0).random(truth.shape) < rate
    return np.where(hidden, np.nan, truth), hidden & ~np.isnan(truth)


@pytest.mark.parametrize(
    ("make", "name", "rate", "limit"),
    [
        (FeatureKNNImputer, "srbct", 0.5, 1.03),
        (FeatureKNNImputer, "snijders2001_coriell", 0.1, 1.03),
        (FeatureKNNImputer, "leukemia48_symbols", 0.02, 1.03),
        (LLSImputer, "leukemia48_symbols", 0.002, 1.01),
    ],
)
def test_the_error_is_close_to_the_exact_one(load_matrix, make, name, rate, limit):
    truth = load_matrix(name, log=True).X
    X, hidden = hide(truth, rate)
    exact, approximate = (
        error(make(algorithm=algorithm).fit_transform(X), truth, hidden)
        for algorithm in ("exact", "approximate")
    )
    assert approximate != exact
    assert approximate < limit * exact


@pytest.mark.parametrize("imputer", APPROXIMATE, ids=["KNN", "weighted KNN", "LLS"])
def test_a_row_does_not_depend_on_its_batch(make_gappy, imputer):
    X, _ = make_gappy(28, 4300, rate=0.003)
    X[:, 7], X[:, 100:300], X[-1, ::15] = np.nan, 8.0, np.nan
    filled = imputer.fit_transform(X[:-3])
    assert imputer.algorithm_ == "approximate"
    together = imputer.transform(X)
    assert_allclose(together[:-3], filled, rtol=1e-10)
    for row in [0, -2, -1]:
        assert_allclose(imputer.transform(X[[row]])[0], together[row], rtol=1e-10)


def test_auto_is_exact_while_that_is_quick(make_gappy):
    _, X = make_gappy(5, 20_000)
    assert FeatureKNNImputer().fit(X[:, :10_000]).algorithm_ == "exact"
    assert FeatureKNNImputer().fit(X).algorithm_ == "approximate"
    assert FeatureKNNImputer(algorithm="exact").fit(X).algorithm_ == "exact"
    assert LLSImputer(10, shrinkage=1).fit(X[:, :2400]).algorithm_ == "exact"
    assert LLSImputer(10, shrinkage=1).fit(X).algorithm_ == "approximate"


def test_with_all_features_as_neighbours_the_stand_in_is_exact(make_gappy):
    X, truth = make_gappy(48, 2200)
    X[:, 30:] = truth[:, 30:]
    X[:, 0] *= 100  # a target that would dominate the stand-in if it were left in
    exact, approximate = (
        LLSImputer(2199, shrinkage=0.1, algorithm=algorithm).fit(X).transform(X + 0.1)
        for algorithm in ("exact", "approximate")
    )
    # The best few count twice, which is all that differs.
    assert_allclose(approximate, exact, rtol=0.03)


def test_the_approximate_search_finds_families_that_no_component_shows():
    rng = np.random.default_rng(0)
    truth = np.repeat(rng.normal(size=(16, 1300)), 5, axis=1)
    truth += rng.normal(scale=0.1, size=truth.shape)
    X, hidden = hide(truth, 0.01)
    baseline = error(BPCAImputer().fit_transform(X), truth, hidden)
    for imputer in FeatureKNNImputer(3, algorithm="approximate"), LLSImputer():
        assert error(imputer.fit_transform(X), truth, hidden) < 0.6 * baseline


def awkward_features(seed, shape, rate, kind):
    rng = np.random.default_rng(seed)
    G = rng.normal(size=shape)
    if kind == "heavy":
        G = np.exp(4 * G)
    elif kind == "counts":
        G = rng.poisson(rng.lognormal(-2, 2, (shape[0], 1)), shape).astype(float)
    elif kind == "clusters":
        G = 1e-2 * G + rng.choice([0, 1, 30], (shape[0], 1))
    G /= max(np.abs(G).max(), 1)
    G[1:][rng.random(G[1:].shape) < rate] = np.nan
    return G


awkward = st.builds(
    awkward_features,
    st.integers(0, 999),
    st.tuples(st.integers(1, 300), st.integers(1, 150)),
    st.sampled_from([0.0, 0.1, 0.9]),
    st.sampled_from(["normal", "heavy", "counts", "clusters"]),
)


@settings(max_examples=40)
@given(G=awkward)
def test_lists_hold_distinct_other_features_whichever_are_asked_for(G):
    features = np.arange(len(G))
    lists = nearby_features(G, features, 12, None, 0)
    present = np.flatnonzero(~np.isnan(G).all(axis=1))
    for feature in present:
        listed = set(lists[feature]) - {-1}
        assert len(listed) == min(12, len(present) - 1)
        assert listed <= set(present) - {feature}
    assert_array_equal(nearby_features(G, features[::7], 12, None, 0), lists[::7])


@settings(max_examples=40)
@given(G=awkward)
def test_float32_distances_keep_within_the_derived_bound(G):
    expansion, rows = Expansion(G, np.float32), np.arange(min(len(G), 20))
    first, second = np.indices((len(rows), len(G))).reshape(2, -1)
    true = pair_distances(G, first, second)
    shared = np.isfinite(true)
    rounded = expansion.distances(rows, slice(None)).ravel()[shared]
    bounds = expansion.noise[first[shared]] + 4 * expansion.precision * true[shared]
    assert np.all(np.abs(rounded - true[shared]) <= bounds)
