import math
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from sklearn_uff import SAMSelector
from sklearn_uff._utils.progress import LongRunWarning
from sklearn_uff.selection._sam.design import paired_design, unpaired_design
from sklearn_uff.selection._sam.fdr import analyse
from sklearn_uff.selection._sam.groups import find_pairs
from sklearn_uff.selection._sam.labellings import shuffle_labels, swap_pairs
from sklearn_uff.selection._sam.null import NullScores
from sklearn_uff.selection._sam.statistic import sorted_scores
from sklearn_uff.selection._sam.variances import (
    allow_for_own_ratios,
    equalise_variances,
)
from tests.conformance import conformance_checks
from tests.memory import peak_megabytes
from tests.reference import sam as reference
from tests.sam_data import (
    own_ratios,
    planted,
    planted_in,
    realised,
    replicated,
    unequal,
)


def fit(X, y, groups=None, **params):
    return SAMSelector(random_state=0, **params).fit(X, y, groups)


def assert_same(first, second, columns=slice(None)):
    assert_allclose(first.statistics_[columns], second.statistics_, atol=1e-9)
    assert_allclose(first.q_values_[columns], second.q_values_, atol=1e-9)
    assert_array_equal(first.support_[columns], second.support_)


@conformance_checks(SAMSelector(n_permutations=10, random_state=0))
def test_conformance(check):
    check()


@pytest.mark.parametrize("case", ["twoclass", "twoclass_small", "multiclass", "paired"])
def test_agrees_with_samr_under_its_permutations(case, data_folder):
    with np.load(data_folder / "reference" / f"sam_{case}.npz") as stored:
        r = dict(stored)
    y, shuffled = r["y"].astype(int), r["y_perm"].astype(int)
    if case == "paired":
        sam = fit(r["X"], y > 0, np.abs(y), paired=True)
        design = paired_design(r["X"], *find_pairs(1 * (y > 0), np.abs(y)))
        labellings = 1 * (shuffled[:, y > 0] > 0)
    else:
        sam = fit(r["X"], y)
        design, labellings = unpaired_design(r["X"], y - 1), shuffled - 1
    analysis = analyse(design, labellings, 0.1, 0.5)

    def agree(ours, theirs):
        assert_allclose(ours, theirs, rtol=0, atol=1e-9)

    agree(sam.statistics_, r["samr_d"])
    agree(sam.s0_, r["samr_s0"])
    agree(analysis.expected, r["samr_d_expected"])
    agree(analysis.samr_q_values, r["samr_q"])
    agree(analysis.pi0, r["samr_pi0"])
    agree(analysis.delta, r["samr_delta_fdr10"])
    called = analysis.q_values <= 0.1
    assert_array_equal(called, r["samr_called_fdr10"] != 0)
    if case != "multiclass":
        assert_array_equal(sam.signs_ * called, r["samr_called_fdr10"])
    table = r["samr_delta_table"][:49]
    columns = {"delta": 0, "n_false": 1, "n_called": 3, "fdr": 4}
    for key, column in {**columns, "lower_cut": 6, "upper_cut": 7}.items():
        agree(analysis.table[key][:49].clip(-1e10, 1e10), table[:, column])
    if case != "paired":
        agree(analyse(design, labellings, 0.1, 0.9).table["fdr"][:49], table[:, 5])


@pytest.mark.parametrize("n_features", [3, 60, 777])
@pytest.mark.parametrize("n_classes", [2, 4, 8, "paired"])
def test_agrees_with_the_literal_definition(n_classes, n_features):
    rng = np.random.default_rng(n_features)
    X = rng.normal(size=(18, n_features)) * rng.lognormal(size=n_features) + 10
    y = np.arange(18) % (2 if n_classes == "paired" else n_classes)
    X[y == 1, : n_features // 3] += 2
    rng = np.random.default_rng(0)
    if n_classes == "paired":
        sam = fit(X, y, np.arange(18) // 2, paired=True)
        swaps = swap_pairs(9, 100, rng)
        slow = reference.sam(X[1::2] - X[::2], np.ones(9), swaps, reference.paired)
    else:
        sam = fit(X, y, equal_var=True)
        slow = reference.sam(X, y, shuffle_labels(y, 100, rng))
    assert_allclose(sam.statistics_, slow.statistics, atol=1e-11)
    assert_allclose(sam.expected_statistics_, slow.expected, atol=1e-11)
    assert_allclose([sam.s0_, sam.pi0_], [slow.s0, slow.pi0])
    for key, column in slow.table.items():
        assert_allclose(sam.delta_table_[key][:49], column, atol=1e-11)


def test_statistic_by_hand():
    # r = 3 and s = sqrt(2); with one feature, s0 = s.
    sam = fit([[0], [2], [3], [5]], ["a", "a", "b", "b"])
    assert_allclose([sam.s0_, *sam.statistics_], [2**0.5, 3 / 8**0.5])


@given(
    st.integers(1, 40),
    st.integers(1, 30),
    st.sampled_from([2, 3, 1000]),
    st.integers(0),
)
def test_pooled_quantiles_and_counts_are_exact(n_features, n_rows, n_values, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(n_values, size=(8, n_features)), np.arange(8) % 2
    X[:2, 0] = 0, 1
    design = unpaired_design(X, y)
    labellings = shuffle_labels(y, n_rows, rng)
    scores = sorted_scores(design, 1.0, labellings)
    null, cuts = NullScores(design, 1.0, labellings), scores[0, :3]
    for levels in [(0.25, 0.75), (0.0, 0.5)]:
        counts, quantiles = null.summarise(cuts, levels)
        assert_allclose(quantiles, np.quantile(scores, levels), atol=1e-12)
        assert_array_equal(counts, (scores[..., None] < cuts).sum(axis=1))


@pytest.mark.parametrize("design", ["two", "three", "paired"])
def test_realised_fdr_holds_on_planted_data(design):
    shares, found = [], []
    for seed in range(25):
        X, y = planted(24, 1000, 100, 1.5, seed)
        if design == "three":
            y[::4] = 2
        sam = SAMSelector(paired=design == "paired", random_state=seed)
        called = sam.fit(X, y, np.arange(24) // 2).significant_
        shares.append(called[100:].sum() / called.sum())
        found.append(called[:100].mean())
    assert 0.05 < np.mean(shares) < 0.115
    assert np.mean(found) > 0.6


def test_pure_noise_is_seldom_called():
    fits = [fit(*planted(20, 300, 0, seed=seed)) for seed in range(100)]
    assert np.mean([sam.significant_.any() for sam in fits]) <= 0.12
    assert np.mean([(sam.delta_table_["fdr"] <= 0.1).any() for sam in fits]) > 0.3


def false_shares(make, n_changed):
    """The realised FDR of our calls, and of those by samr's rule."""
    return realised(make, n_changed, n_runs=40)[1::2]


@pytest.mark.parametrize("n_changed", [0, 10])
def test_realised_fdr_holds_when_the_samples_differ_in_level(n_changed):
    def make(seed):
        X, y = planted(40, 400, n_changed, 4, seed)
        return X + np.random.default_rng([seed, 1]).normal(size=(40, 1)), y

    ours, theirs = false_shares(make, n_changed)
    assert ours < 0.15 < 0.25 < theirs


def test_realised_fdr_holds_on_real_correlated_features(load_matrix):
    X = load_matrix("alon_colon", log=True).X
    ours, theirs = false_shares(lambda seed: planted_in(X, 60, 50, 1.5, seed), 50)
    assert ours < 0.15 < 0.25 < theirs


@pytest.mark.parametrize("n_samples", [4, 6])
def test_tiny_designs_call_clear_features_and_seldom_noise(n_samples):
    assert fit(*planted(n_samples, 500, 30, 10)).significant_[:30].all()
    assert false_shares(lambda seed: planted(n_samples, 500, 0, 0, seed), 0)[0] <= 0.1


@pytest.mark.parametrize("n_raised", [1, 2])
@pytest.mark.parametrize("sizes", [(2, 2, 2), (2, 2, 3), (3, 3, 3), (2,) * 4, (2,) * 6])
def test_small_classes_do_not_hide_a_clear_change(sizes, n_raised):
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(0).normal(size=(y.size, 400))
    X[y < n_raised, :40] += 10
    for seed in range(10):
        called = SAMSelector(random_state=seed).fit(X, y).significant_
        assert called[:40].all()
        assert called.sum() < 55


def test_one_clear_feature_is_called():
    assert fit(*planted(20, 300, 1, 6)).significant_[0]


def test_nothing_significant_still_selects_the_best():
    X, y = planted(20, 300, 0)
    X[1::2] = X[::2] + 0.01 * X[1::2]
    sam = fit(X, y, min_features_to_select=7)
    assert not sam.significant_.any()
    assert sam.pi0_ == 1
    assert_array_equal(sam.support_, sam.ranks_ <= 7)
    assert fit(X, y, min_features_to_select=999).support_.all()


def test_the_minimum_adds_to_the_significant():
    X, y = planted(20, 300, 10, 4)
    sam = fit(X, y, min_features_to_select=40)
    assert sam.support_.sum() == 40
    assert sam.significant_[:10].all()
    assert sam.support_[sam.significant_].all()


def test_signs_follow_the_sorted_labels():
    X, y = planted(20, 100, 2, 5)
    assert fit(X, np.where(y, "b", "a")).signs_[:2].tolist() == [1, -1]
    assert fit(X, pd.Categorical(np.where(y, "a", "b"))).signs_[:2].tolist() == [-1, 1]
    assert not fit(X, np.arange(20) % 3).signs_.any()


def test_pairs_may_come_in_any_order():
    X, y = planted(20, 200, 20, 2)
    X += np.repeat(5 * planted(10, 200, 0, seed=1)[0], 2, axis=0)
    groups = np.repeat(list("abcdefghij"), 2)
    order = np.random.default_rng(0).permutation(20)
    sam = fit(X, y, groups, paired=True)
    assert_same(sam, fit(X[order], y[order], groups[order], paired=True))
    assert sam.significant_[:20].sum() > 15 > fit(X, y).significant_.sum()


def test_groups_are_routed_in_cross_validation():
    X, y = planted(20, 100, 10, 4)
    model = make_pipeline(SAMSelector(paired=True, random_state=0), SVC())
    with config_context(enable_metadata_routing=True):
        params = {"groups": np.arange(20) // 2}
        assert cross_val_score(model, X, y, cv=GroupKFold(2), params=params).min() == 1


def test_small_designs_use_each_labelling_once():
    rng = np.random.default_rng(0)
    orders = shuffle_labels(np.array([0, 0, 1, 1, 2]), 30, rng)
    assert len(np.unique(orders, axis=0)) == len(orders) == 30
    assert (np.sort(orders) == [0, 0, 1, 1, 2]).all()
    assert len(np.unique(swap_pairs(4, 16, rng), axis=0)) == 16
    assert len(shuffle_labels(np.arange(8) % 2, 99, rng)) == math.comb(8, 4)
    X, y = planted(6, 100, 10, 6)
    assert_same(SAMSelector().fit(X, y), SAMSelector().fit(X, y))


def test_constant_features_change_nothing_and_are_never_called():
    X, y = planted(20, 600, 30, 2)
    sam = fit(np.hstack([X, np.full((20, 2000), 0.1)]), y)
    assert_same(sam, fit(X, y), slice(600))
    assert not sam.scores_[600:].any()
    assert (sam.q_values_[600:] == 1).all()


@pytest.mark.parametrize("n_features", [1, 600])
def test_a_perfect_split_has_the_best_finite_score(n_features):
    X, y = planted(20, n_features, 0)
    X[:, 0] = 3.3 * y + 0.1
    sam = fit(X, y)
    assert np.isfinite(sam.scores_).all()
    assert sam.ranks_[0] == 1


def test_tied_scores_on_noise_are_not_called():
    for seed in range(5):
        X = np.random.default_rng(seed).random((12, 3000)) < 0.1
        assert fit(X, np.arange(12) % 2).significant_.sum() < 10


def test_a_few_outstanding_features_lend_no_q_value_to_their_whole_side():
    X, y = planted(20, 2000, 0, seed=1)
    X[y == 1, 1703:] = X[y == 0, 1703:] + 0.2 * X[y == 1, 1703:]  # well in the null
    X[y == 1, :1700] -= 3
    X[y == 1, 1700:1703] += 9
    sam = fit(X, y, equal_var=True)
    assert sam.delta_table_["upper_cut"].min() > 5  # the nearest cut for every one
    assert (sam.samr_q_values_[1700:1703] == 0).all()
    assert (sam.samr_q_values_[1703:][sam.signs_[1703:] > 0] < 1).sum() <= 3


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize(
    "convert",
    [
        sparse.csr_array,
        sparse.csc_matrix,
        np.asfortranarray,
        np.float32,
        np.uint16,
        pd.DataFrame,
        lambda X: pd.DataFrame(X).astype("Int64"),
        lambda X: X + 1e9,
        lambda X: X * 1e-30,
    ],
)
def test_the_form_of_the_input_does_not_matter(convert, paired):
    X, y = planted(20, 100, 20, 2)
    X = np.round(1000 * X.clip(0))
    X[:, -2:] = 0, 7
    groups = np.arange(20) // 2
    assert_same(
        fit(convert(X), y, groups, paired=paired), fit(X, y, groups, paired=paired)
    )


def test_column_order_does_not_matter():
    X, y = planted(20, 700, 50, 2)
    order = np.random.default_rng(0).permutation(700)
    assert_same(fit(X, y), fit(X[:, order], y), order)


def test_memory_is_bounded_and_blocks_do_not_matter():
    X, y = planted(20, 2500, 50, 2)
    whole, all_scores = fit(X, y, n_permutations=1000), 1000 * 2500 * 8 / 1e6
    with config_context(working_memory=0.5):
        assert_same(fit(X, y, n_permutations=1000), whole)
        assert peak_megabytes(lambda: fit(X, y, n_permutations=1000)) < all_scores / 2


def test_a_long_run_is_announced_at_the_start():
    with warnings.catch_warnings(action="error"), pytest.raises(LongRunWarning):
        fit(*planted(30, 50_000, 0), n_permutations=100_000)


@given(st.integers(0, 1000), st.sampled_from([0, 3, 60]), st.floats(0, 1))
def test_the_calls_are_the_q_values_under_the_fdr(seed, n_changed, fdr):
    X, y = planted(6 + seed % 9, 200, n_changed, 4, seed)
    sam = fit(X, y, fdr=fdr)
    assert 0 < sam.q_values_.min() <= sam.q_values_.max() <= 1
    assert_array_equal(sam.q_values_, fit(X, y).q_values_)
    assert_array_equal(sam.significant_, sam.q_values_ <= fdr)
    if 0 < fdr < 1 and (sam.tested_statistics_ == sam.statistics_).all():
        row = sam.delta_table_["delta"] == sam.delta_
        assert sam.significant_.sum() == sam.delta_table_["n_called"][row][0]


def test_a_rate_of_zero_calls_nothing_and_selects_the_unrivalled():
    sam = fit(*planted(20, 300, 10, 6), fdr=0)
    assert not sam.significant_.any()
    assert sam.get_support(indices=True).tolist() == list(range(10))


def test_mean_differences():
    X, y = planted(12, 30, 5, 2)
    expected = X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)
    for sam in fit(X, y), fit(X, y, np.arange(12) // 2, paired=True):
        assert_allclose(sam.mean_differences_, expected)
    three = fit(sparse.csr_array(X), np.arange(12) // 4).mean_differences_
    assert_allclose(three, np.ptp(X.reshape(3, 4, 30).mean(axis=1), axis=0))


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array])
def test_evening_out_the_variances_is_sam_on_rebuilt_data(convert):
    X, y = unequal((6, 14), 2, 600, 60, seed=0)
    X += 5
    scales = equalise_variances(unpaired_design(X, y)).mixing.scales
    ratio = (scales[1] / scales[0]) ** 2
    assert ratio == pytest.approx(4, rel=0.1)
    sam, samr = fit(convert(X), y), fit(X, y, equal_var=True)
    literal = fit(reference.with_equal_variances(X, y, ratio), y, equal_var=True)
    assert_allclose(sam.tested_statistics_, literal.statistics_, atol=1e-9)
    assert_allclose(sam.q_values_, np.maximum(literal.q_values_, samr.q_values_))
    assert_allclose(sam.statistics_, samr.statistics_, atol=1e-9)
    assert_allclose(sam.samr_q_values_, samr.samr_q_values_)


def test_evening_out_adds_calls_only_where_the_larger_class_is_noisier(load_matrix):
    X, y = unequal((30, 10), 2, 1000, 50, seed=0)
    calls = [
        fit(X, y, equal_var=flag).significant_[:50].sum() for flag in (False, True)
    ]
    assert calls[0] > calls[1] + 10
    X = load_matrix("golub72", log=True).X
    for seed in range(5):
        data = planted_in(X, 6, 0, 0.0, seed)
        assert (fit(*data).q_values_ >= fit(*data, equal_var=True).q_values_).all()


def test_equal_variances_are_left_alone_even_when_mostly_zero():
    rng, y = np.random.default_rng(0), np.arange(40) < 8
    for X in rng.normal(size=(40, 2000)), rng.poisson(0.05, (40, 2000)):
        assert_same(fit(X, y), fit(X, y, equal_var=True))


def test_own_ratios_make_the_calls_stricter_however_the_data_is_stored():
    X, y = own_ratios((8, 24), 1, 1000, 30, seed=0)
    X[:, -1] = y  # no variance within the classes
    sam, samr = fit(X, y), fit(X, y, equal_var=True)
    assert sam.expected_statistics_[-1] > samr.expected_statistics_[-1]
    assert (sam.q_values_ >= samr.q_values_).all()
    assert_allclose(fit(sparse.csr_array(X), y).q_values_, sam.q_values_)


@pytest.mark.parametrize("sizes", [(3, 9), (5, 15), (6, 8), (4, 9, 20)])
def test_skewed_values_and_changed_features_do_not_pass_for_own_ratios(sizes):
    y, n_widened = np.repeat(np.arange(len(sizes)), sizes), 0
    for seed in range(10):
        X = np.random.default_rng(seed).lognormal(size=(y.size, 500))
        X[y == 0, :100] += 5
        n_widened += allow_for_own_ratios(unpaired_design(X, y)).null_scales is not None
    assert n_widened <= 1


def test_a_class_of_copies_or_of_one_sample_has_no_variance_to_even_out():
    X, y = unequal((3, 1, 8), 0, 200, 0, seed=0)
    assert np.isfinite(fit(X, y).tested_statistics_).all()


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array])
def test_replicates_count_once(convert):
    X, y, groups = replicated([3, 1, 2, 4, 3, 3, 2, 2], 300, 30, seed=0)
    means = np.array([X[groups == group].mean(axis=0) for group in range(8)])
    sam, on_means = fit(convert(X), y, groups.astype(str)), fit(means, np.arange(8) % 2)
    assert_allclose(sam.q_values_, on_means.q_values_)
    assert_allclose(sam.mean_differences_, on_means.mean_differences_)
    assert_allclose(sam.statistics_, fit(X, y).statistics_)
    assert_same(fit(X, y, np.arange(y.size)), fit(X, y))


def test_labels_move_only_within_groups_that_hold_several_classes():
    X, y = planted(30, 300, 30, 2)
    groups = np.append(np.arange(24) // 3, np.arange(8, 14))
    X += 5 * planted(14, 300, 0, seed=1)[0][groups] * (groups < 8)[:, None]
    called = fit(X, y, groups).significant_
    assert called[:30].sum() > 25 > called[30:].sum() + 18
    blocks = np.array([1, 0, 1, 0, 0])
    orders = shuffle_labels(np.array([0, 0, 1, 1, 1]), 6, None, blocks)
    assert len(np.unique(orders, axis=0)) == 6
    assert (orders[:, blocks == 1].sum(axis=1) == 1).all()


@pytest.mark.parametrize(
    ("params", "y", "groups", "message"),
    [
        ({"fdr": 10}, [0, 1, 0, 1], None, "`fdr` must be"),
        ({"n_permutations": 0}, [0, 1, 0, 1], None, "`n_permutations` must be"),
        ({"min_features_to_select": 0}, [0, 1, 0, 1], None, "`min_features_to"),
        ({}, [0, 0, 0, 0], None, "at least two classes"),
        ({}, [0, 1, 2, 3], None, "more samples than classes"),
        ({}, [0.5, 1.5, 0.5, 0.1], None, "continuous"),
        ({}, ["a", None, "b", "b"], None, "missing"),
        ({}, pd.Series(["a", np.nan, "b", "b"]), None, "NaN|missing"),
        ({"equal_var": "no"}, [0, 1, 0, 1], None, "`equal_var` must be"),
        ({}, [0, 1, 0, 1], list("abab"), "independent replicates"),
        ({}, [0, 1, 0, 1], [0, 1, 2], "3 values in `groups`"),
        ({"paired": True}, [0, 1, 0, 1], None, "needs `groups`"),
        ({"paired": True}, [0, 1, 0, 1], [0, 0], "2 values in `groups`"),
        ({"paired": True}, [0, 1, 2, 1], [0, 0, 1, 1], "3 classes"),
        ({"paired": True}, [0, 1, 1, 1], list("aabb"), r"\['b'\].*GroupKFold"),
        ({"paired": True}, [0, 1, 0, 1], [1, 1, np.nan, np.nan], "missing"),
    ],
)
def test_bad_input_is_named(params, y, groups, message):
    with pytest.raises(ValueError, match=message):
        fit(planted(4, 5, 0)[0], y, groups, **params)


def test_data_with_no_variation_is_refused():
    with pytest.raises(ValueError, match="No feature"):
        fit(np.ones((4, 3)), [0, 0, 1, 1])


@pytest.mark.parametrize("name", ["y", "groups"])
def test_a_missing_entry_in_a_column_of_strings(name):
    X, y = planted(8, 10, 2)
    given = {"y": y, "groups": np.arange(8) // 2}
    given[name] = pd.Series([*map(str, given[name][:-1]), None], dtype="string")
    with pytest.raises(ValueError, match=f"`{name}` has missing values"):
        SAMSelector(paired=True).fit(X, **given)
