import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from scipy import sparse
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import (
    RFE,
    RFECV,
    SelectFdr,
    SelectFromModel,
    SelectKBest,
    VarianceThreshold,
    f_classif,
)
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from sklearn_uff import (
    MissingRateFilter,
    PerturbationStability,
    SAMSelector,
    UFFSelector,
)
from sklearn_uff.datasets import make_expression
from sklearn_uff.metrics import nogueira_stability
from tests.conformance import conformance_checks
from tests.memory import peak_megabytes
from tests.reference.stability import gram_loop_support
from tests.stability.cases import DATA, MEAN, NAMES, X, quick, spy, y


@conformance_checks(
    quick(n_repeats=1, imputers=MEAN, min_replication=0.4, n_splits=1),
    quick(SelectKBest(k=1), n_repeats=1, imputers=MEAN, perturbations=["samples"]),
)
def test_conformance(check):
    check()


def test_default_protocol_has_the_papers_runs():
    calls = []
    model = PerturbationStability(spy(calls), n_repeats=2).fit(X.reshape(-1, 20)[:100])
    results, rates = model.results_, [0.01, 0.02, 0.05, 0.1, 0.2, 0.5]
    imputers = ["none", "knn", "weighted_average", "grand_mean"]
    assert results["perturbation"].tolist() == ["samples"] * 6 + ["values"] * 18
    assert results["imputer"].tolist() == np.repeat(imputers, 6).tolist()
    assert results["rate"].tolist() == rates * 4
    assert results["n_runs"].tolist() == [100] + [2] * 23
    assert len(calls) == 1 + results["n_runs"].sum() + 2 * model.n_splits
    assert np.isnan(results["mean_nrmse"]).tolist() == [True] * 6 + [False] * 18


def test_each_rate_that_was_run_is_named_once():
    options = {"perturbations": "samples", "rates": PerturbationStability().rates}
    model = quick(UFFSelector(10), **options).fit(X[:6])
    assert model.results_["rate"].tolist() == [1 / 6, 0.5]
    assert model.results_["n_lost"].tolist() == [1, 3]
    assert model.results_["n_runs"].tolist() == [6, 3]

    tiny = quick(spy([]), perturbations="values", imputers=MEAN, rates=[0.01, 0.02])
    assert tiny.fit(X[:4, :5]).results_["rate"].tolist() == [0.05]


def test_every_given_rate_weighs_the_same():
    def scores(*rates):
        groups = np.arange(24) // 4
        model = quick(UFFSelector(30), perturbations="samples", rates=rates)
        return model.fit(X, groups=groups).stability_scores_

    # Of 6 groups, the low rates all remove one. What is left is a share of 3 runs.
    one_removed = scores(0.1)
    np.testing.assert_array_equal(scores(0.01, 0.1, 0.2), one_removed)
    three_removed = 4 * scores(0.01, 0.1, 0.2, 0.5) - 3 * one_removed
    assert set((3 * three_removed).round(6)) == {0, 1, 2, 3}
    assert three_removed.sum() == pytest.approx(30)


def test_leave_one_out_matches_a_plain_loop():
    model = quick(perturbations="samples", rates=0.001).fit(X)
    baseline = gram_loop_support(X)
    Z = np.array([gram_loop_support(np.delete(X, row, axis=0)) for row in range(24)])
    similarities, index = Z[:, baseline].mean(axis=1), nogueira_stability(Z)
    np.testing.assert_allclose(model.stability_scores_, Z.mean(axis=0))
    np.testing.assert_array_equal(model.baseline_supports_["none"], baseline)
    np.testing.assert_array_equal(model.support_, Z.mean(axis=0) >= 0.8)
    expected = {
        "mean_similarity": similarities.mean(),
        "std_similarity": similarities.std(),
        "mean_n_selected": Z.sum(axis=1).mean(),
        "nogueira": index.stability,
        "nogueira_low": index.low,
        "nogueira_high": index.high,
    }
    assert {key: model.results_[key][0] for key in expected} == pytest.approx(expected)


def test_imputers_get_the_same_cells_and_are_scored_on_them():
    calls = []
    imputers = {
        str(value): SimpleImputer(strategy="constant", fill_value=value)
        for value in (-1.0, -2.0)
    }
    model = quick(spy(calls), perturbations=["values"], imputers=imputers, n_repeats=1)
    errors = model.fit(X).results_["mean_nrmse"]
    hidden = calls[1]["X"] == -1
    np.testing.assert_array_equal(hidden, calls[2]["X"] == -2)
    assert hidden.mean() == 0.25
    assert errors[0] == pytest.approx(
        np.mean((X[hidden] + 1) ** 2) ** 0.5 / X[hidden].std()
    )


def test_markers_are_stable_and_noise_is_not():
    data = make_expression(40, 400, random_state=0)
    model = quick(UFFSelector(40), rates=[0.2, 0.5], n_repeats=5).fit(data.data)
    noise = np.delete(model.stability_scores_, data.markers)
    assert model.stability_scores_[data.markers].mean() > 0.8
    assert noise.mean() < 0.05
    assert set(model.get_support(indices=True)) <= set(data.markers)


def test_warns_and_keeps_one_feature_when_none_is_stable():
    noise = np.random.default_rng(0).normal(size=(24, 500))
    model = quick(SelectKBest(k=3), rates=[0.5], n_repeats=10, imputers=MEAN)
    with pytest.warns(UserWarning, match="No feature reaches"):
        model.fit(noise, y)
    assert model.ranks_[model.support_].tolist() == [1]


@pytest.mark.parametrize(("asked", "count"), [(7, 7), (0.25, 30)])
def test_count_and_ties(asked, count):
    model = quick(n_features_to_select=asked).fit(X)
    order = np.lexsort((model.selector_.ranks_, -model.stability_scores_))
    np.testing.assert_array_equal(np.argsort(model.ranks_), order)
    assert set(model.get_support(indices=True)) == set(order[:count])


def test_data_with_gaps_has_a_list_for_each_imputer():
    gapped = make_expression(24, 120, missing_rate=0.2, random_state=0).data
    gapped[:, 3] = np.nan  # which scikit-learn's imputers would drop
    imputers = {**MEAN, "knn": KNNImputer(add_indicator=True, copy=False)}
    before = gapped.copy()
    model = quick(imputers=imputers, min_stability=0.5).fit(gapped)
    assert model.results_["imputer"].tolist() == ["mean", "knn"] * 2
    assert model.results_["mean_nrmse"][2:].min() > 0
    filled = KNNImputer(keep_empty_features=True).fit_transform(gapped)
    np.testing.assert_array_equal(
        model.baseline_supports_["knn"], gram_loop_support(filled)
    )
    assert (model.baseline_supports_["mean"] != model.baseline_supports_["knn"]).any()
    np.testing.assert_array_equal(model.transform(gapped), before[:, model.support_])


def test_passthrough_leaves_the_gaps_to_a_pipeline():
    gapped = X.copy()
    gapped[:20, DATA.markers[0]] = np.nan
    steps = make_pipeline(MissingRateFilter(0.6), SimpleImputer(), UFFSelector(10))
    model = quick(steps, imputers={"own": "passthrough"}).fit(gapped)
    assert model.stability_scores_[DATA.markers[0]] == 0
    assert model.ranks_[DATA.markers[0]] == 120
    assert set(model.get_support(indices=True)) <= set(DATA.markers)


@pytest.mark.parametrize(
    "selector",
    [
        SelectKBest(k=12),
        SelectFdr(alpha=0.001),
        RFE(RidgeClassifier(), n_features_to_select=12, step=0.5),
        SelectFromModel(RidgeClassifier(), max_features=12),
        make_pipeline(StandardScaler(copy=False), make_pipeline(SelectKBest(k=12))),
        make_pipeline(SimpleImputer(), VarianceThreshold(3)),
    ],
)
def test_other_selectors(selector):
    given = X.copy()
    model = quick(selector, imputers={"mean": SimpleImputer()}).fit(given, y)
    assert np.isin(np.argsort(model.ranks_)[:8], DATA.markers).all()
    np.testing.assert_array_equal(given, X)


@pytest.mark.parametrize(
    "frame", [pd.DataFrame(X, columns=NAMES), pl.DataFrame(X, schema=NAMES)]
)
def test_pipeline_that_picks_and_reorders_columns_by_name(frame):
    pick = make_column_transformer(
        ("passthrough", NAMES[:19:-1]), verbose_feature_names_out=False
    )
    options = {"perturbations": ["samples"]}
    model = quick(make_pipeline(pick, UFFSelector()), **options).fit(frame)
    plain = quick(**options).fit(X[:, 20:])
    np.testing.assert_array_equal(model.ranks_[20:], plain.ranks_)
    assert not model.stability_scores_[:20].any()


@pytest.mark.parametrize("step", [PCA(3), FunctionTransformer(np.abs)])
def test_pipeline_that_loses_the_names(step):
    with pytest.raises(ValueError, match="cannot be traced"):
        quick(make_pipeline(step, SelectKBest(k=1))).fit(X, y)


def test_classes_lose_equal_shares():
    calls = []
    labels = np.repeat(["a", "b", "c"], [4, 8, 12])
    quick(spy(calls), perturbations=["samples"], n_repeats=10).fit(X, labels)
    for call in calls[1:]:
        assert np.unique(call["y"], return_counts=True)[1].tolist() == [3, 6, 9]


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_groups_go_whole_and_metadata_follows_the_rows(routing, in_pipeline):
    calls, groups = [], np.arange(24) // 3
    with config_context(enable_metadata_routing=routing):
        selector = spy(calls)
        if routing:
            selector.set_fit_request(groups=True, sample_weight=True)
        key = "spy__sample_weight" if in_pipeline and not routing else "sample_weight"
        model = quick(make_pipeline(selector) if in_pipeline else selector)
        model.set_params(perturbations=["samples"])
        model.fit(X, groups=tuple(groups), **{key: list(X[:, 0])})
    assert len(calls) == 4
    for call in calls[1:]:
        assert np.unique(call["groups"], return_counts=True)[1].tolist() == [3] * 6
        np.testing.assert_array_equal(call["weight"], call["X"][:, 0])


def test_paired_sam():
    labels, pairs = np.arange(24) % 2, np.arange(24) // 2
    paired = np.random.default_rng(0).normal(size=(24, 120))
    paired[:, :5] += 5 * labels[:, None]
    model = quick(SAMSelector(paired=True), perturbations=["samples"])
    assert model.fit(paired, labels, groups=pairs).stability_scores_[:5].min() == 1


def test_grid_search_over_the_wrapped_selector_with_routed_groups():
    stable = quick(UFFSelector(), imputers=MEAN, min_stability=0.5)
    search = GridSearchCV(
        make_pipeline(stable, NearestCentroid()),
        {"perturbationstability__selector__n_features_to_select": [2, 12]},
        cv=GroupKFold(2),
        error_score="raise",
    )
    with config_context(enable_metadata_routing=True):
        search.fit(X, y, groups=np.arange(24) // 2)
    assert search.best_estimator_[0].selector_.support_.sum() == 12


def accuracy(X, y):
    return cross_val_score(NearestCentroid(), X, y, cv=2).mean()


def f_classif_if_labelled(X, y=None):
    return X.var(axis=0) if y is None else f_classif(X, y)[0]


@pytest.mark.parametrize(
    "selector",
    [SelectKBest(k=20), SelectKBest(f_classif_if_labelled, k=20), UFFSelector(20)],
)
def test_quality_with_shuffled_labels_is_at_chance(selector):
    rng = np.random.default_rng(0)
    noise, labels = rng.normal(5, size=(100, 1000)), rng.permutation(100) % 2
    assert accuracy(SelectKBest(k=20).fit_transform(noise, labels), labels) > 0.7
    model = quick(selector, quality_func=accuracy, imputers=MEAN, n_repeats=10)
    results = model.set_params(n_features_to_select=5).fit(noise, labels).results_
    for column in ("mean_quality_all", "mean_quality_selected"):
        np.testing.assert_allclose(results[column], 0.5, atol=0.1)


@pytest.mark.parametrize(
    ("selector", "n_judged"), [(UFFSelector, 18), (SelectKBest, 9)]
)
def test_only_a_supervised_selector_is_judged_on_half(selector, n_judged):
    model = quick(selector(), perturbations=["samples"])
    plain = model.fit(X, y).stability_scores_
    results = model.set_params(quality_func=lambda X, y: X.size).fit(X, y).results_
    assert results["mean_quality_all"] == n_judged * 120
    assert results["mean_quality_selected"] == n_judged * results["mean_n_selected"]
    np.testing.assert_array_equal(model.stability_scores_, plain)


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_result_depends_on_random_state_alone(backend):
    unseeded = SelectFromModel(ExtraTreesClassifier(3))
    model = quick(unseeded, n_features_to_select=5)
    expected = model.fit(X, y).results_, model.ranks_
    with parallel_config(backend=backend):
        model.set_params(n_jobs=2).fit(X, y)
    np.testing.assert_equal((model.results_, model.ranks_), expected)
    model.set_params(n_jobs=None, random_state=1).fit(X, y)
    assert (model.ranks_ != expected[1]).any()


def test_memory_does_not_grow_with_the_repeats():
    wide = make_expression(24, 3000, random_state=0).data
    few, many = (
        peak_megabytes(lambda n=n: quick(n_repeats=n, imputers=MEAN).fit(wide))
        for n in (2, 30)
    )
    assert many - few < wide.nbytes / 1e6


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix])
def test_sparse_input_gives_the_dense_answer(form):
    counts = np.where(np.quantile(X, 0.7) < X, X, 0)
    model = quick(perturbations=["samples"])
    expected = model.fit(counts).results_, model.stability_scores_
    model.fit(form(counts))
    np.testing.assert_equal((model.results_, model.stability_scores_), expected)
    assert sparse.issparse(model.transform(form(counts)))
    with pytest.raises(ValueError, match="perturbations='samples'"):
        quick().fit(form(counts))


def test_sparse_dataframe():
    frame = pd.DataFrame(X, columns=NAMES).astype(pd.SparseDtype(float, 0))
    assert quick(perturbations="samples").fit(frame).support_.any()
    with pytest.raises(ValueError, match="perturbations='samples'"):
        quick().fit(frame)


@pytest.mark.parametrize(
    "selector", [None, make_pipeline(SimpleImputer(), UFFSelector())]
)
@pytest.mark.parametrize(
    "frame", [pd.DataFrame(X, columns=NAMES), pl.DataFrame(X, schema=NAMES)]
)
def test_the_fitted_selector_knows_the_column_names(selector, frame):
    model = quick(selector, imputers=MEAN).fit(frame)
    listed = np.array(NAMES)[model.baseline_supports_["none"]]
    np.testing.assert_array_equal(model.selector_.get_feature_names_out(), listed)
    np.testing.assert_array_equal(model.ranks_, quick(imputers=MEAN).fit(X).ranks_)


def test_quality_is_one_number():
    with pytest.raises(TypeError, match="must return one number"):
        quick(quality_func=lambda X, y: X[0]).fit(X)


def test_sparse_input_is_not_made_dense():
    cells = sparse.random(
        100_000, 200, density=0.005, format="csr", random_state=np.random.default_rng(0)
    )
    papers = UFFSelector(10, n_neighbors=None)
    model = quick(papers, perturbations=["samples"], n_repeats=1)
    assert peak_megabytes(lambda: model.fit(cells)) < 160 / 4


def test_rate_that_leaves_too_few():
    with pytest.raises(ValueError, match=r"0\.9 removes 22 of the 24 samples"):
        quick(rates=[0.1, 0.9]).fit(X)
    with pytest.raises(ValueError, match="removes 1 of the 2 groups"):
        quick().fit(X, groups=np.arange(24) < 2)
    with pytest.raises(ValueError, match=r"50% of the samples removed.*lower `rates`"):
        quick(RFECV(RidgeClassifier()), rates=[0.5]).fit(X[:10, :2], [0, 1] * 5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"selector": PCA()}, "must be a feature selector"),
        ({"perturbations": ["rows"]}, "'samples' or 'values'"),
        ({"rates": []}, "at least one"),
        ({"rates": [20]}, "`rates` must be"),
        ({"n_repeats": 0}, "`n_repeats` must be"),
        ({"min_stability": 80}, "`min_stability` must be"),
        ({"min_replication": 60}, "`min_replication` must be"),
        ({"n_splits": 0}, "`n_splits` must be"),
        ({"callback": True}, "`callback` must be"),
        ({"n_features_to_select": 0}, "`n_features_to_select` must be"),
        ({"quality_func": "accuracy"}, "`quality_func` must be"),
        ({"imputers": [SimpleImputer()]}, "dict of imputers"),
        ({"imputers": {"a": "knn"}}, "must be a transformer"),
        ({"imputers": {"a": SimpleImputer(missing_values=0)}}, "gaps as NaN"),
        ({"imputers": {"a": StandardScaler()}}, "observed values"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(ValueError, match=message):
        quick(**options).fit(X)


def test_a_column_of_classes_is_stratified_too():
    X, y = make_expression(20, 50, random_state=0).data, np.arange(20) < 3
    rare = []

    def note_rare(X, y):
        rare.append(y.sum())
        return 0.0

    options = {"perturbations": "samples", "rates": [0.5], "n_repeats": 30}
    quick(UFFSelector(5), quality_func=note_rare, **options).fit(X, y[:, None])
    assert set(rare) == {1, 2}
