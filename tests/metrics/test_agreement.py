from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from sklearn_uff.metrics import (
    nogueira_stability,
    nrmse,
    overlap_test,
    pair_jaccard_score,
    selection_similarity,
)
from tests.reference import stability as reference


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_pair_jaccard_counts_pairs(labels):
    first, second = np.array(labels).T
    assert pair_jaccard_score(first, second) == reference.pair_jaccard(first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([True, True, False, True, True], [True, False, True, False, False]),
        ([1, 1, 0, 1, 1], [1.0, 0.0, 1.0, 0.0, 0.0]),
        ([0, 1, 3, 4, 4], np.array([2, 0])),
        ({"a", "b", "d", "e"}, pd.Index(["a", "c"])),
    ],
)
def test_masks_indices_and_names_agree(first, second):
    assert selection_similarity(first, second) == 0.25
    assert selection_similarity(second, first) == 0.5
    assert overlap_test(first, second, n_features=5).overlap == 1


def test_similarity_of_empty_lists():
    assert np.isnan(selection_similarity([], ["a"]))
    assert selection_similarity(["a"], []) == 0


@pytest.mark.parametrize(
    "second", [[True, False], ["a"], [[0, 1]]], ids=["mask", "names", "nested"]
)
def test_mixed_forms_are_refused(second):
    with pytest.raises(ValueError, match="same form"):
        selection_similarity([0, 1], second)


def test_a_name_is_not_a_list_of_letters():
    with pytest.raises(ValueError, match="same form"):
        selection_similarity("IGF2", ["IGF2"])


def test_overlap_test_is_fishers():
    first, second = np.random.default_rng(0).random((2, 200)) < 0.3
    table = pd.crosstab(first, second)
    result = overlap_test(first, second)
    assert result.pvalue == pytest.approx(fisher_exact(table, "greater").pvalue)
    assert result.expected == first.sum() * second.sum() / 200


@pytest.mark.parametrize("n_features", [None, 2])
def test_overlap_test_needs_a_background_that_holds_the_lists(n_features):
    with pytest.raises(ValueError, match="`n_features` must be an integer >= 3"):
        overlap_test([0, 1], [1, 2], n_features=n_features)


@given(st.integers(0, 1000), st.integers(2, 12))
def test_nogueira_matches_its_formulas(seed, n_runs):
    rng = np.random.default_rng(seed)
    Z = rng.random((n_runs, 40)) < rng.random(40) ** 3
    result = nogueira_stability(Z)
    expected = reference.nogueira(Z)
    np.testing.assert_allclose(
        [result.stability, result.variance], expected, atol=1e-12
    )


def test_nogueira_is_kunchevas_index_at_equal_sizes():
    Z = np.random.default_rng(0).permuted(np.tile(np.arange(20) < 6, (5, 1)), axis=1)
    chance = 6**2 / 20
    pairwise = [((a & b).sum() - chance) / (6 - chance) for a, b in combinations(Z, 2)]
    assert nogueira_stability(Z).stability == pytest.approx(np.mean(pairwise))


def test_nogueira_interval_covers_the_true_value():
    rng = np.random.default_rng(0)
    p = rng.random(100) ** 3
    true = 1 - np.mean(p * (1 - p)) / (p.mean() * (1 - p.mean()))
    results = [nogueira_stability(rng.random((50, 100)) < p) for _ in range(300)]
    assert 0.9 < np.mean([result.low < true < result.high for result in results]) < 0.99


@pytest.mark.parametrize("Z", [np.ones((3, 4)), np.zeros((3, 4)), [[True, False]]])
def test_nogueira_with_nothing_to_compare(Z):
    assert np.isnan(list(nogueira_stability(Z).values())).all()


def test_nogueira_refuses_indices():
    with pytest.raises(ValueError, match="boolean mask"):
        nogueira_stability([[0, 5], [0, 7]])


def test_nrmse_reads_only_known_hidden_cells():
    true = np.array([[1, 5], [np.nan, 100]])
    imputed = np.asfortranarray([[2, 4], [7, 0]])
    assert nrmse(true, imputed, [[True, True], [True, False]]) == 0.5
    assert nrmse([1, 2, 6], [3, 3, 3]) == 1
    assert np.isnan(nrmse([0.1] * 3, [1, 2, 3]))


def test_nrmse_refuses_shapes_that_differ():
    with pytest.raises(ValueError, match="same shape"):
        nrmse(np.ones((2, 2)), np.ones(2))
    with pytest.raises(ValueError, match="`mask` must be boolean"):
        nrmse([1, 2], [1, 2], [0, 1])


def test_jaccard_names_a_missing_label():
    with pytest.raises(ValueError, match="`labels_true` has missing values"):
        pair_jaccard_score(["a", None, "b"], [0, 0, 1])
