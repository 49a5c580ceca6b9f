import pickle

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler, StandardScaler

from sklearn_uff import UFFSelector, applicability, uff_scores
from sklearn_uff.datasets import load_srbct, make_expression
from tests.conformance import conformance_checks
from tests.matrices import AWKWARD
from tests.reference import uff as literal

STRATEGIES = ["ranking", "forward_entropy", "forward_score", "backward"]
# Rank: column, from Varshavsky et al. (2007).
PUBLISHED = {
    1: 508, 2: 186, 3: 1833, 5: 1749, 6: 671, 7: 1763, 9: 67, 10: 1979, 11: 1516,
    12: 1974, 13: 128, 14: 275, 16: 830, 20: 150, 22: 1371, 23: 429, 30: 1953,
    37: 145, 51: 544, 52: 140,
}  # fmt: skip


@pytest.fixture(scope="module")
def srbct():
    return load_srbct().data


def selected(X, *args, **params):
    return UFFSelector(*args, **params).fit(X).get_support(indices=True).tolist()


@conformance_checks(UFFSelector(), UFFSelector(2, strategy="backward", n_components=2))
def test_conformance(check):
    check()


def test_reproduces_the_published_list(srbct):
    selector = UFFSelector().fit(srbct)
    assert selector.support_.sum() == 88
    assert selector.ranks_[list(PUBLISHED.values())].tolist() == list(PUBLISHED)
    scores = selector.scores_
    assert selector.threshold_ == pytest.approx(scores.mean() + scores.std())
    assert selector.selection_threshold_ == selector.threshold_
    np.testing.assert_array_equal(selector.score_groups_ == 1, selector.support_)
    np.testing.assert_array_equal(
        selector.score_groups_ == -1, scores < scores.mean() - scores.std()
    )
    assert selector.entropy_ == pytest.approx(literal.value(srbct))
    assert selector.applicability_ == applicability(srbct) < 0.8


def test_applicability_follows_its_definition(srbct):
    spreads = [uff_scores(srbct) ** 2, srbct.var(axis=0)]
    first, second = (literal.entropy(spread / spread.sum()) for spread in spreads)
    assert applicability(srbct) == pytest.approx(np.sqrt(first * second))


def test_the_cell_cycle_data_is_unsuitable(load_matrix):
    X = load_matrix("spellman800").X
    assert applicability(np.where(np.isnan(X), np.nanmean(X, axis=0), X)) > 0.8


def test_cuts_again_when_the_negative_group_hides_the_cut(load_matrix):
    selector = UFFSelector(n_neighbors=None).fit(load_matrix("pbmc68k_reduced").X)
    assert selector.score_groups_.max() == 0
    assert selector.support_.sum() == 17
    assert selector.selection_threshold_ < selector.threshold_


@pytest.mark.parametrize("X", [np.ones((5, 9)), AWKWARD["two identities"], np.eye(30)])
def test_equal_scores_keep_the_first_feature_and_warn(X):
    with pytest.warns(UserWarning, match="only the best feature is kept"):
        assert selected(X, n_neighbors=None) == [0]
    assert selected(X, 3, n_neighbors=None) == [0, 1, 2]


def test_rounding_does_not_break_ties():
    row = np.random.default_rng(0).lognormal(size=60)
    circulant = np.array([np.roll(row, shift) for shift in range(60)])
    for X in circulant, np.hstack([circulant] * 3):
        ranks = UFFSelector(4).fit(X).ranks_
        np.testing.assert_array_equal(ranks, np.arange(1, X.shape[1] + 1))


@pytest.mark.parametrize(
    ("wanted", "count"), [(7, 7), (0.29, 29), (1.0, 100), (1e-9, 1)]
)
def test_counts_and_fractions(srbct, wanted, count):
    assert len(selected(srbct[:, :100], wanted)) == count


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_asking_for_too_many_keeps_all(strategy):
    with pytest.warns(UserWarning, match="All the features are kept"):
        assert selected(AWKWARD["wide"], 99, strategy=strategy) == list(range(40))


@pytest.mark.parametrize("criterion", literal.MEASURES)
@pytest.mark.parametrize("step", [1, 4])
@pytest.mark.parametrize("strategy", STRATEGIES[1:])
@pytest.mark.parametrize("shape", [(6, 22), (30, 12)])
def test_strategies_match_their_literal_versions(shape, strategy, step, criterion):
    X = np.random.default_rng(1).lognormal(size=shape)
    X[:, 3] *= 1e4
    expected = literal.search(X, strategy, 7, step, literal.MEASURES[criterion])
    assert selected(X, 7, strategy=strategy, step=step, criterion=criterion) == expected


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("name", ["rank one", "one non-zero column", "repeated rows"])
def test_strategies_give_distinct_features_past_the_rank(name, strategy):
    selector = UFFSelector(20, strategy=strategy, step=0.05).fit(AWKWARD[name])
    assert sorted(selector.ranks_) == list(range(1, 41))
    assert selector.support_.sum() == 20


@given(st.integers(0, 1000), st.sampled_from(STRATEGIES), st.booleans())
def test_order_and_scale_do_not_matter(seed, strategy, tall):
    rng = np.random.default_rng(seed)
    X = rng.lognormal(size=(20 if tall else 6, 14)) + 1
    rows, columns = rng.permutation(len(X)), rng.permutation(14)
    again = selected(X[rows][:, columns] * 1e-200, 9, strategy=strategy)
    assert sorted(columns[again]) == selected(X, 9, strategy=strategy)


@pytest.mark.parametrize("n_jobs", [1, 2, -1])
def test_n_jobs_changes_nothing(n_jobs):
    X = make_expression(50, 70000, random_state=0).data  # enough work for two threads
    default, other = UFFSelector().fit(X), UFFSelector(n_jobs=n_jobs).fit(X)
    np.testing.assert_array_equal(default.ranks_, other.ranks_)
    own = UFFSelector(9, criterion=literal.entropy, n_jobs=n_jobs).fit(X[:, :200])
    np.testing.assert_array_equal(own.ranks_, UFFSelector(9).fit(X[:, :200]).ranks_)


def test_finds_planted_markers():
    data = make_expression(random_state=0)
    assert selected(data.data) == data.markers.tolist()


def test_first_order_warns_at_high_entropy(srbct):
    with pytest.warns(UserWarning, match="SVD entropy is 0.3.*method='exact'"):
        approximate = selected(srbct, method="first_order")
    assert len(set(approximate) & set(selected(srbct))) > 80


@pytest.mark.parametrize(
    "scaler",
    [
        StandardScaler(),
        StandardScaler(with_std=False),
        RobustScaler(with_scaling=False),
    ],
)
def test_warns_about_centred_features(srbct, scaler):
    X = scaler.fit_transform(srbct)
    with pytest.warns(UserWarning, match="centred or standardised"):
        UFFSelector(5, n_neighbors=None).fit(X)
    assert UFFSelector(5).fit(X).n_neighbors_ == 5


def test_warns_about_real_standardised_data(load_matrix):
    with pytest.warns(UserWarning, match="centred or standardised"):
        UFFSelector(5, n_neighbors=None).fit(load_matrix("tcga_gbm_mirna").X)


def test_log_ratios_are_not_taken_for_centred(srbct):
    assert len(selected(np.log2(srbct), 5, n_neighbors=None)) == 5


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_keep_their_names(frame):
    X = frame({f"g{i}": column for i, column in enumerate(AWKWARD["wide"].T)})
    library = frame.__module__.split(".")[0]
    selector = UFFSelector(3).set_output(transform=library).fit(X)
    reduced = pickle.loads(pickle.dumps(selector)).transform(X)
    assert list(reduced.columns) == [f"g{i}" for i in selected(AWKWARD["wide"], 3)]


def test_in_a_grid_search_and_in_select_k_best():
    X, y = load_srbct(return_X_y=True)
    search = GridSearchCV(
        make_pipeline(UFFSelector(), KNeighborsClassifier(1)),
        {"uffselector__n_features_to_select": [1, 88]},
        cv=3,
    ).fit(X, y)
    assert search.best_params_ == {"uffselector__n_features_to_select": 88}
    best = SelectKBest(uff_scores, k=88).fit(X, y)
    assert best.get_support(indices=True).tolist() == selected(X)


def test_one_component_warns():
    with pytest.warns(UserWarning, match="every score is zero"):
        assert not uff_scores(AWKWARD["wide"], n_components=1).any()


def test_progress_bar(capsys):
    UFFSelector(3, strategy="backward", verbose=True).fit(AWKWARD["wide"])
    assert "37/37" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_features_to_select", 0),
        ("n_features_to_select", 1.5),
        ("n_features_to_select", "all"),
        ("n_features_to_select", True),
        ("n_std", -1),
        ("n_std", np.nan),
        ("strategy", "forward"),
        ("step", 0),
        ("criterion", "variance"),
        ("criterion", lambda p: np.nan),
        ("criterion", lambda p: p),
        ("method", "fast"),
        ("n_components", 0),
        ("n_jobs", 0),
        ("random_state", "seed"),
    ],
)
def test_bad_parameters_are_named(name, value):
    with pytest.raises(ValueError, match=f"`{name}` must"):
        UFFSelector(**{name: value}).fit(AWKWARD["wide"])


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, da.from_array])
def test_a_pool_too_large_to_copy_is_read_in_place(container):
    X = np.random.default_rng(0).lognormal(size=(20, 240_000)) * 1e200
    half = np.sort(np.argsort(-uff_scores(X))[:120_000])
    selector = UFFSelector(120_000, strategy="backward", step=0.5).fit(container(X))
    best = half[np.argsort(-uff_scores(X[:, half]))[:50]]
    np.testing.assert_array_equal(selector.ranks_.argsort()[:50], best)
