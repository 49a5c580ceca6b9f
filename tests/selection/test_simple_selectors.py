"""The baseline scores, the missing-rate filter and the merging of ranks."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from sklearn_uff import MissingRateFilter, UFFSelector
from sklearn_uff.selection import (
    entropy_scores,
    first_component_scores,
    merge_ranks,
    range_scores,
    variance_scores,
)
from tests.conformance import conformance_checks
from tests.matrices import AWKWARD

DEFINITIONS = {
    variance_scores: lambda X: X.var(axis=0),
    range_scores: lambda X: np.ptp(X, axis=0) / np.abs(X).mean(axis=0),
    entropy_scores: lambda X: 1 - stats.entropy(np.abs(X), base=len(X)),
    first_component_scores: lambda X: np.abs(np.linalg.svd(X)[2][0]),
}


@pytest.mark.parametrize("container", [np.array, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("score", DEFINITIONS)
def test_baselines_follow_their_definitions(score, container):
    for X in AWKWARD["wide"] - 1, AWKWARD["wide"].T:
        np.testing.assert_allclose(score(container(X), None), DEFINITIONS[score](X))


@pytest.mark.parametrize("score", [variance_scores, range_scores, entropy_scores])
def test_constant_features_score_exactly_zero(score):
    assert score(np.tile([0.0, 0.1, 1e9 / 3], (7, 1))).tolist() == [0, 0, 0]


@conformance_checks(MissingRateFilter())
def test_conformance(check):
    check()


def test_the_limit_is_inclusive():
    X = np.ones((20, 3))
    X[:1, 1] = X[:2, 2] = np.nan
    fitted = MissingRateFilter().fit(X)
    assert fitted.missing_rates_.tolist() == [0, 0.05, 0.1]
    assert fitted.support_.tolist() == [True, True, False]


def test_zero_can_mark_gaps():
    X = [[0, 1, np.nan], [0, 2, 3]]
    assert MissingRateFilter(0.1, missing_values=0).fit_transform(X).tolist() == [
        [1],
        [2],
    ]


def test_never_drops_everything():
    X = [[np.nan, np.nan], [1, np.nan], [2, 3]]
    with pytest.warns(UserWarning, match="fewest"):
        assert MissingRateFilter(0).fit(X).support_.tolist() == [True, False]


def test_merges_by_best_rank_and_then_next_best():
    first, second = {"a": 1, "b": 2, "c": 3}, pd.Series([5, 1, 2, 9], list("acdc"))
    merged = merge_ranks(first, second)
    assert merged["feature"].tolist() == ["c", "a", "b", "d"]
    assert merged["n_rankings"].tolist() == [2, 2, 1, 1]
    assert merge_ranks(first, second, join="inner")["feature"].tolist() == ["c", "a"]


def test_merges_fitted_selectors_by_name():
    X = pd.DataFrame(AWKWARD["wide"]).add_prefix("g")
    one, flipped = UFFSelector(3).fit(X), UFFSelector(3).fit(X.iloc[:, ::-1])
    merged = merge_ranks(one, flipped)
    assert merged["feature"].tolist() == X.columns[one.ranks_.argsort()].tolist()
    with pytest.raises(ValueError, match="without feature names"):
        merge_ranks(UFFSelector(3).fit(X.to_numpy()))
    with pytest.raises(ValueError, match="Ranks run from 1"):
        merge_ranks({"a": 0.3})
    with pytest.raises(ValueError, match="got DataFrame"):
        merge_ranks(X)
