import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_uff import (
    FeatureKNNImputer,
    GrandMeanImputer,
    ImputerSearch,
    PerturbationStability,
    SAMSelector,
    UFFSelector,
    ZeroImputer,
)
from sklearn_uff.datasets import load_srbct, make_expression
from tests.conformance import conformance_checks
from tests.stability.calibration import regret

X = make_expression(30, 150, missing_rate=0.02, random_state=0).data
CANDIDATES = {"zero": ZeroImputer(), "knn": FeatureKNNImputer()}


def quick(imputers=CANDIDATES, **options):
    return ImputerSearch(imputers, **{"n_repeats": 2, "random_state": 0, **options})


@conformance_checks(quick(rates=[0.1], n_repeats=1))
def test_conformance(check):
    check()


@pytest.mark.parametrize("select_by", ["similarity", "nrmse"])
def test_picks_the_better_imputer_and_acts_as_it(select_by):
    search = quick(select_by=select_by).fit(X[:20])
    assert search.best_name_ == "knn"
    assert search.best_score_ == search.results_[f"mean_{select_by}"][2:].mean()
    expected = FeatureKNNImputer().fit(X[:20]).transform(X[20:])
    np.testing.assert_array_equal(search.transform(X[20:]), expected)


def test_runs_the_loop_of_perturbation_stability():
    search = quick(None, selector=UFFSelector(20)).fit(X)
    shared = ["selector", "rates", "n_repeats", "random_state"]
    options = {name: getattr(search, name) for name in shared}
    options |= {"perturbations": "values", "min_replication": None}
    stable = PerturbationStability(**options).fit(X)
    np.testing.assert_equal(search.results_, stable.results_)


@pytest.mark.parametrize("select_by", ["similarity", "nrmse"])
@pytest.mark.parametrize("names", ["ab", "ba"])
def test_first_wins_a_tie(names, select_by):
    twins = dict.fromkeys(names, GrandMeanImputer())
    assert quick(twins, select_by=select_by).fit(X).best_name_ == names[0]


@pytest.mark.parametrize("small", [X[:2], X[:, :1], np.zeros((9, 9))])
def test_first_wins_when_there_is_nothing_to_compare(small):
    search = quick().fit(small)
    assert (search.best_name_, search.results_) == ("zero", {})
    np.testing.assert_array_equal(search.transform(small), np.nan_to_num(small))


def test_zero_as_the_mark_of_a_gap():
    filled = quick(missing_values=0).fit_transform(np.nan_to_num(X))
    np.testing.assert_array_equal(filled, quick().fit_transform(X))


@pytest.mark.parametrize(
    "imputer",
    [
        KNNImputer(add_indicator=True, copy=False),
        make_pipeline(
            FunctionTransformer(lambda X: X[list(X.columns)]), SimpleImputer()
        ),
    ],
)
def test_scikit_learns_imputers_keep_the_columns(imputer):
    frame = pd.DataFrame(X).add_prefix("gene").assign(gene3=np.nan)
    before = frame.copy()
    filled = (
        quick({"only": imputer}).set_output(transform="pandas").fit_transform(frame)
    )
    assert filled.notna().all(axis=None)
    pd.testing.assert_frame_equal(filled.where(before.notna()), before)
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("name", ["select_by", "missing_values", "n_repeats", "rates"])
def test_bad_parameters(name):
    with pytest.raises(ValueError, match=f"`{name}` must be"):
        quick(**{name: "best"}).fit(X)


def test_a_longer_list_does_not_win_by_similarity():
    # Under the grand mean, UFF's own cut lengthens the list from 88 to about 95.
    search = quick(None, select_by="similarity", rates=[0.1], n_repeats=3)
    search.fit(load_srbct().data)
    assert len(set(search.results_["mean_n_selected"])) == 1
    assert search.best_name_ != "grand_mean"


@pytest.mark.parametrize("name", ["ups1_spikein_lfq", "spellman800"])
def test_an_imputer_does_not_win_by_its_artefacts(load_matrix, name):
    assert regret(load_matrix(name).X, 0.4, n_repeats=2)[1] <= 1.1


def test_a_selector_adds_columns_but_the_error_still_decides():
    search = quick(selector=UFFSelector(10)).fit(X)
    assert "mean_similarity" in search.results_
    assert "mean_similarity" not in quick().fit(X).results_
    assert search.best_score_ == search.results_["mean_nrmse"][2:].mean()


@pytest.mark.parametrize(
    "selector",
    [SelectKBest(), SAMSelector(), make_pipeline(RFE(RidgeClassifier(), step=0.5))],
)
def test_a_supervised_selector_is_named_as_the_cause(selector):
    with pytest.raises(ValueError, match="`selector` needs labels"):
        quick(selector=selector).fit(X)


def test_another_fault_of_the_selector_is_not_blamed_on_labels():
    with pytest.raises(ValueError, match="`n_std` must be"):
        quick(selector=UFFSelector(n_std=-1)).fit(X)
