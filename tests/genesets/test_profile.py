import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import hypergeom
from sklearn import config_context
from sklearn.feature_selection import SelectFpr, SelectKBest
from sklearn.model_selection import LeaveOneOut, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler
from sklearn.svm import SVC

from sklearn_uff import (
    FunctionalProfile,
    Log2Transformer,
    MissingRateFilter,
    SAMSelector,
    UFFSelector,
    ZeroImputer,
)
from sklearn_uff.genesets import GeneSets
from tests.conformance import conformance_checks
from tests.gene_sets_data import load_frame
from tests.reference import gene_sets as reference
from tests.sam_data import planted

GENES = [f"G{i:03}" for i in range(200)]
SETS = GeneSets(
    {"S1": GENES[:12], "S2": GENES[12:100], "S3": GENES[100:190]}
    | {f"tiny {number}": GENES[50:52] for number in range(7)},
    names={"S1": "cycle"},
)
# The names that scikit-learn's checks give to columns.
CHECK_SETS = GeneSets(
    {
        str(i): [f"{stem}{j}" for stem in ("x", "col", "col_") for j in range(i, i + 3)]
        for i in range(8)
    }
)


@pytest.fixture
def data():
    """Even genes below G010 go up, and odd ones go down."""
    X, y = planted(20, 200, 10, 5)
    return pd.DataFrame(X, columns=GENES), y


def strict(gene_sets=SETS, **params):
    selector = SAMSelector(fdr=0, fdr_quantile=1, random_state=0)
    return FunctionalProfile(gene_sets, **{"selector": selector, **params})


@conformance_checks(FunctionalProfile(CHECK_SETS, alpha=1.0, min_size=1))
def test_conformance(check):
    check()


@pytest.mark.parametrize("summary", ["mean", "median"])
def test_up_and_down_genes_are_summarised_apart(summary, data):
    X, y = data
    model = strict(summary=summary).set_output(transform="pandas")
    expected = {
        "S1 cycle (up)": X[GENES[0:10:2]].agg(summary, axis=1),
        "S1 cycle (down)": X[GENES[1:10:2]].agg(summary, axis=1),
    }
    pd.testing.assert_frame_equal(model.fit_transform(X, y), pd.DataFrame(expected))
    assert model.modules_["direction"].tolist() == ["up", "down"]
    assert model.modules_["genes"][1] == tuple(GENES[1:10:2])
    assert_array_equal(model.selector_.feature_names_in_, GENES)


def test_a_selector_without_signs_gives_one_column(data):
    X, y = data
    model = strict(selector=SelectKBest(k=10))
    assert_allclose(model.fit_transform(X, y)[:, 0], X[GENES[:10]].mean(axis=1))
    assert model.get_feature_names_out().tolist() == ["S1 cycle"]


def test_more_than_two_classes_give_one_column(data):
    X, y = data
    y[::4] = 2
    assert strict().fit(X, y).get_feature_names_out().tolist() == ["S1 cycle"]


def test_uff_needs_no_labels(data):
    model = FunctionalProfile(SETS, selector=UFFSelector(10)).fit(data[0] + 10)
    assert model.modules_["genes"].tolist() == [tuple(GENES[:10])]


@pytest.mark.parametrize("params", [{"alpha": 1e-300}, {"min_size": 13}])
def test_with_no_module_the_selected_genes_are_one(params, data):
    X, y = data
    model = strict(**params).fit(X.rename(columns={"G000": "unannotated"}), y)
    assert model.get_feature_names_out().tolist() == [
        "selected genes (up)",
        "selected genes (down)",
    ]
    assert model.modules_["genes"][0] == (*GENES[2:10:2], "unannotated")
    assert np.isnan(model.modules_["p_value"]).all()


def test_one_gene_is_no_module(data):
    model = strict(selector=SelectKBest(k=1), alpha=0.5).fit(*data)
    assert model.get_feature_names_out().tolist() == ["selected genes"]


def test_an_unannotated_gene_joins_no_module(data):
    X, y = data
    sets = {"S1": [*GENES[1:12], "Z last"], "S2": GENES[12:]}
    assert strict(sets).fit(X, y).modules_["genes"][0] == tuple(GENES[2:10:2])


@pytest.mark.parametrize("kind", [dict, pd.Series, lambda pairs: [*pairs.values()]])
def test_features_of_one_gene_count_once(kind, data):
    X, y = data
    genes = dict(zip(GENES, GENES, strict=True))
    genes |= {"G001": "G000", "G002": "G000", "G004": "G000", "G006": None}
    model = strict(feature_to_gene=kind(genes)).fit(X, y)
    first = X[["G000", "G002", "G004"]].mean(axis=1)
    assert_allclose(model.transform(X)[:, 0], (first + X["G006"] + X["G008"]) / 3)
    assert model.modules_["genes"][0] == ("G000", "G006", "G008")
    assert model.modules_["features"][0] == tuple(GENES[0:10:2])
    assert model.modules_["genes"][1][0] == "G000"
    # 7 genes drawn from 187, all of them among the set's 9.
    assert_allclose(model.modules_["p_value"], hypergeom.sf(6, 187, 9, 7))


def test_a_lone_set_can_be_enriched(data):
    modules = strict({"S1": GENES[:12]}).fit(*data).modules_
    assert modules["id"].tolist() == ["S1", "S1"]
    assert_allclose(modules["p_value"], hypergeom.sf(9, 200, 12, 10))


def test_numeric_ids_with_a_gap(data):
    ids = pd.Series([*range(199), None], index=GENES)
    model = strict({"S1": range(12)}, feature_to_gene=ids).fit(*data)
    assert model.modules_["genes"][0] == ("0", "2", "4", "6", "8")


@pytest.mark.parametrize(
    ("genes", "message"),
    [
        (pd.Series(GENES), "Pass a list to go by position"),
        (pd.Series(["A", "B"], index=["G000"] * 2), "'G000' both 'A' and 'B'"),
    ],
)
def test_an_unusable_series_of_genes(genes, message, data):
    with pytest.raises(ValueError, match=message):
        strict(feature_to_gene=genes).fit(*data)


@pytest.mark.parametrize("summary", ["mean", "median"])
def test_a_profile_is_frozen_at_fit(summary, data):
    X, y = data
    model = pickle.loads(pickle.dumps(strict(summary=summary).fit(X, y)))
    alone = model.transform(X[:1])
    assert_array_equal(model.transform(pd.concat([X[:1], 100 * X]))[:1], alone)


def test_sparse_input(data):
    X, y = data[0].to_numpy().clip(0), data[1]
    model = strict(feature_to_gene=GENES)
    dense = model.fit_transform(X, y)
    assert_allclose(model.fit_transform(sparse.csr_array(X), y), dense)


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_the_selector(routing, data):
    model = strict(selector=SAMSelector(paired=True, random_state=0))
    key = "groups" if routing else "functionalprofile__groups"
    with config_context(enable_metadata_routing=routing):
        make_pipeline(model, SVC()).fit(*data, **{key: np.arange(20) // 2})
    assert model.modules_["id"][0] == "S1"


def test_lost_names_point_to_set_output(data):
    with pytest.raises(ValueError, match=r"'x0', 'x1'.*'G000'.*set_output"):
        make_pipeline(RobustScaler(), strict()).fit(*data)


def test_other_identifiers_are_shown_from_both_sides(data):
    with pytest.raises(ValueError, match=r"'G000_at'.*'G000'.*feature_to_gene"):
        strict().fit(data[0].add_suffix("_at"), data[1])


@pytest.mark.parametrize(
    ("params", "error", "message"),
    [
        ({"summary": "max"}, ValueError, "`summary` must be"),
        ({"alpha": 5}, ValueError, "`alpha` must be"),
        ({"feature_to_gene": GENES[1:]}, ValueError, "199 genes for 200 features"),
        ({"selector": SVC()}, TypeError, "get_support"),
        ({"selector": SelectFpr(alpha=0)}, ValueError, "selected no features"),
    ],
)
def test_bad_parameters_are_named(params, error, message, data):
    with pytest.raises(error, match=message):
        strict(**params).fit(*data)


def test_a_frame_is_checked_like_an_array(data):
    X, y = data
    model = strict().fit(X, y)
    with pytest.raises(ValueError, match="NaN"):
        model.transform(X.mask(X > 2))
    with pytest.raises(ValueError, match="same order"):
        model.transform(X[GENES[::-1]])
    with pytest.raises(ValueError, match="could not convert"):
        model.transform(X.assign(G000="text"))


def test_the_whole_method_is_one_pipeline(data):
    X, y = data
    X = np.exp2(X + 8).mask(np.random.default_rng(0).random(X.shape) < 0.03)
    model = make_pipeline(
        MissingRateFilter(0.1),
        Log2Transformer(floor=1),
        RobustScaler(with_scaling=False),
        ZeroImputer(),
        FunctionalProfile(SETS),
        SVC(kernel="linear"),
    ).set_output(transform="pandas")
    assert cross_val_score(model, X, y, cv=LeaveOneOut()).mean() == 1
    assert model.fit(X, y)[-1].feature_names_in_[0] == "S1 cycle (up)"


def test_real_modules_agree_with_the_literal_method(go):
    X, y = load_frame("leukemia48_symbols", log=True)
    model = strict(go, summary="median").fit(X, y)
    sam, modules = model.selector_, model.modules_
    expected = reference.profile(
        dict(zip(X.columns, X.to_numpy().T, strict=True)),
        dict(zip(sam.get_feature_names_out(), sam.signs_[sam.support_], strict=True)),
        dict(go),
        go.descendants,
        np.median,
    )
    signs = np.where(modules["direction"] == "up", 1, -1)
    keys = list(zip(modules["id"], signs, strict=True))
    assert sorted(keys) == sorted(expected)
    assert_allclose(model.transform(X).T, [expected[key] for key in keys])


@pytest.mark.parametrize("name", ["leukemia48_symbols", "singh_prostate_symbols"])
def test_profiles_classify_like_genes_and_do_not_leak(name, go):
    X, y = load_frame(name, log=True)
    profile = FunctionalProfile(go, feature_to_gene=X.columns)
    X = (X - X.median()).to_numpy()

    def score(step, y, n_folds):
        model = make_pipeline(step, SVC(kernel="linear"))
        cv = StratifiedKFold(n_folds, shuffle=True, random_state=0)
        return cross_val_score(model, X, y, cv=cv, scoring="balanced_accuracy").mean()

    assert score(profile, y, 10) > max(
        0.85, score(SAMSelector(random_state=0), y, 10) - 0.05
    )
    rng = np.random.default_rng(0)
    shuffled = [score(profile, rng.permutation(y), 2) for _ in range(20)]
    assert abs(np.mean(shuffled) - 0.5) < 0.1


def test_a_new_pickle_keeps_the_default_selector():
    profile = pickle.loads(pickle.dumps(FunctionalProfile({"set": ["A"]})))
    assert vars(profile) == vars(FunctionalProfile({"set": ["A"]}))
