"""A stable feature must also be found in two disjoint halves of the samples."""

import numpy as np
import pytest
from sklearn.feature_selection import RFECV, SelectFwe, SelectKBest
from sklearn.linear_model import RidgeClassifier

from sklearn_uff import UFFSelector
from sklearn_uff.datasets import make_expression
from tests.stability.calibration import judge_list
from tests.stability.cases import DATA, MEAN, X, quick, spy, y


def replicated(selector=None, **options):
    options = {"perturbations": "samples", "min_replication": 0.4, **options}
    return quick(selector, **options)


@pytest.mark.parametrize(("n_samples", "mean"), [(6, 8), (30, 8), (30, 0)])
def test_noise_does_not_survive_and_the_user_is_told(n_samples, mean):
    outcome = judge_list(np.random.default_rng(0).normal(mean, size=(n_samples, 500)))
    assert outcome.warned
    assert outcome.overlap == pytest.approx(outcome.chance, abs=0.06)
    assert outcome.kept.sum() <= 0.1 * outcome.listed.sum() < outcome.by_paper.sum()


def test_correlated_real_noise_does_not_survive(load_matrix):
    data = load_matrix("alon_colon", log=True)
    shuffled = np.random.default_rng(0).permutation(data.y)
    outcome = judge_list(data.X, shuffled, SelectKBest(k=100))
    assert outcome.warned
    assert outcome.kept.sum() <= 10
    assert not judge_list(data.X, data.y, SelectKBest(k=100)).warned


def test_planted_markers_survive():
    data = make_expression(30, 500, random_state=0)
    outcome = judge_list(data.data)
    assert not outcome.warned
    assert outcome.kept[data.markers].mean() > 0.9


def test_a_few_true_features_survive_in_a_list_of_noise():
    noise = np.random.default_rng(0).normal(size=(24, 400))
    noise[:, :2] += 4 * y[:, None]
    model = replicated(SelectKBest(k=80))
    with pytest.warns(UserWarning, match="does not replicate"):
        model.fit(noise, y)
    assert (model.replicates_, model.replication_threshold_) == (False, 1)
    assert model.stable_[:2].all()
    assert model.stable_.sum() <= 8


def test_scores_match_a_plain_count_over_disjoint_halves():
    halves = []

    def variances(X, y):
        halves.extend([X] if len(X) == 12 else [])
        return X.var(axis=0)

    model = replicated(SelectKBest(variances, k=20), n_splits=5).fit(X)
    lists = np.array([np.argsort(-half.var(axis=0)).argsort() < 20 for half in halves])
    for first, second in zip(halves[::2], halves[1::2], strict=True):
        assert sorted([*first[:, 0], *second[:, 0]]) == sorted(X[:, 0])
    in_both = lists[::2] & lists[1::2]
    np.testing.assert_allclose(model.replication_scores_, in_both.mean(axis=0))
    assert model.replication_overlap_ == pytest.approx(in_both.sum() / (5 * 20))
    assert model.replication_chance_ == pytest.approx(20 / 120)
    passing = (in_both.mean(axis=0) >= 0.4) & (model.stability_scores_ >= 0.8)
    np.testing.assert_array_equal(model.support_, passing)
    np.testing.assert_array_equal(model.stable_, passing)


def test_the_papers_scores_and_table_do_not_depend_on_the_splits():
    model, paper = (
        replicated(n_splits=3).fit(X),
        replicated(min_replication=None).fit(X),
    )
    np.testing.assert_equal(model.results_, paper.results_)
    np.testing.assert_array_equal(model.stability_scores_, paper.stability_scores_)
    assert paper.replicates_ is None
    assert np.isnan(paper.replication_scores_).all()


def test_groups_and_metadata_stay_on_one_side():
    calls, groups = [], np.arange(24) // 3
    replicated(spy(calls), n_splits=4).fit(X, groups=groups, sample_weight=X[:, 0])
    halves = [call for call in calls if len(call["X"]) == 12]
    assert len(halves) == 8
    for half in halves:
        assert len(set(half["groups"])) == 4
        np.testing.assert_array_equal(half["weight"], half["X"][:, 0])


def test_each_half_is_imputed_by_itself():
    calls, with_gaps = [], X.copy()
    with_gaps[:, 1] = np.nan
    replicated(spy(calls), imputers=MEAN, n_splits=1).fit(with_gaps)
    first, second = (call["X"] for call in calls if len(call["X"]) == 12)
    for half in first, second:
        assert half[0, 1] == pytest.approx(np.delete(half, 1, axis=1).mean())


def test_a_test_that_loses_power_on_half_the_samples_still_replicates():
    model = replicated(SelectFwe(alpha=1e-7), rates=[0.1], n_splits=5).fit(X, y)
    assert model.replicates_
    assert model.stable_.sum() > 3
    assert set(np.flatnonzero(model.stable_)) <= set(DATA.markers)


def test_tied_scores_do_not_fill_the_lists_alike():
    def significant(X, y):  # all but one tie, on any half
        return (np.arange(120) < (10 if len(X) > 12 else 1)).astype(float)

    class Flagged(SelectKBest):
        def _get_support_mask(self):
            return self.scores_ > 0

    model = replicated(Flagged(significant), n_splits=2).fit(X)
    assert model.get_support(indices=True).tolist() == [0]


@pytest.mark.parametrize(
    ("selector", "n_samples", "cause"),
    [
        (UFFSelector(2), 5, "each half needs 3 samples"),
        (RFECV(RidgeClassifier(), cv=4), 12, "fails on half of them. Cause: n_splits"),
    ],
)
def test_too_few_samples_to_check(selector, n_samples, cause):
    model = replicated(selector, rates=[0.15], n_repeats=1, n_splits=2, min_stability=0)
    with pytest.warns(UserWarning, match=f"could not be checked.*{cause}"):
        model.fit(X[:n_samples, :3], np.arange(n_samples) % 2)
    assert model.replicates_ is None
    assert model.support_.all()
