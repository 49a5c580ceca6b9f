import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.model_selection import ParameterSampler
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.svm import SVC

from sklearn_uff import (
    FeatureKNNImputer,
    MissingRateFilter,
    PerturbationStability,
    UFFSelector,
)
from sklearn_uff.datasets import make_expression
from sklearn_uff.search import search_space
from sklearn_uff.search._spaces import SPACES
from tests.searches import corners, input_for, public_estimators

NAMES = [f"gene{at}" for at in range(60)]
ESTIMATORS = list(public_estimators(NAMES))
GREEDY = [
    UFFSelector(strategy=name)
    for name in ("forward_entropy", "forward_score", "backward")
]


def label(estimator):
    return type(estimator).__name__ + getattr(estimator, "strategy", "")


def fit_all(models, n_samples):
    study = make_expression(
        n_samples, len(NAMES), n_markers=5, missing_rate=0.05, random_state=0
    )
    frames = [pd.DataFrame(X, columns=NAMES) for X in (study.complete, study.data)]
    for model in models:
        X = input_for(model, *frames)
        if "n_repeats" in model.get_params():
            model.set_params(n_repeats=1, rates=(0.1,), random_state=0)
        if not hasattr(model, "transform"):
            assert model.fit_predict(X).shape == (n_samples,)
            continue
        result = model.fit_transform(X, study.target)
        assert result.shape[1] > 0
        assert isinstance(model, MissingRateFilter) or np.isfinite(result).all()


def test_every_public_estimator_has_a_space():
    assert {type(estimator).__name__ for estimator in ESTIMATORS} == set(SPACES)
    for estimator in ESTIMATORS:
        space = SPACES[type(estimator).__name__]
        defined = space(estimator, None) if callable(space) else space
        assert search_space(estimator).keys() == defined.keys()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=label)
def test_200_sampled_configurations_fit_on_12_samples(estimator):
    drawn = ParameterSampler(search_space(estimator, "random"), 200, random_state=0)
    distinct = {tuple(params.items()) for params in drawn}
    fit_all((clone(estimator).set_params(**dict(p)) for p in distinct), 12)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("n_samples", [8, 90])
@pytest.mark.parametrize("estimator", ESTIMATORS + GREEDY, ids=label)
def test_the_corners_fit(estimator, n_samples):
    fit_all(corners(estimator), n_samples)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=label)
def test_configspace_samples_fit(estimator):
    pytest.importorskip("ConfigSpace")
    space = search_space(estimator, "configspace")
    space.seed(0)
    drawn = space.sample_configuration(4) if len(space) else [{}]
    fit_all((clone(estimator).set_params(**params) for params in drawn), 12)


def draw(dialect, space, name):
    if dialect == "random":
        return space[name].rvs(size=300, random_state=0)
    if dialect == "flaml":
        return space[name].sample(size=300, random_state=np.random.RandomState(0))
    if dialect == "configspace":
        space.seed(0)
        return [params[name] for params in space.sample_configuration(300)]
    optuna = pytest.importorskip("optuna")
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    return [study.ask(space).params[name] for _ in range(300)]


@pytest.mark.parametrize("dialect", ["random", "optuna", "flaml", "configspace"])
def test_dialects_cover_the_same_range_on_a_log_scale(dialect):
    pytest.importorskip(
        {"random": "scipy", "configspace": "ConfigSpace"}.get(dialect, dialect)
    )
    values = draw(dialect, search_space(FeatureKNNImputer(), dialect), "n_neighbors")
    assert (min(values), max(values)) == (3, 30)
    assert 7 <= np.median(values) <= 12


def test_nested_estimators_get_their_prefixes():
    inner = make_pipeline(MissingRateFilter(), "passthrough")
    both = FeatureUnion([("stable", PerturbationStability(UFFSelector(), n_repeats=1))])
    model = Pipeline([("clean", inner), ("both", both), ("svm", SVC())])
    space = search_space(model)
    assert set(space) == {
        "clean__missingratefilter__max_missing_rate",
        "both__stable__n_repeats",
        "both__stable__min_stability",
        "both__stable__selector__n_features_to_select",
        "both__stable__selector__n_neighbors",
        "both__stable__n_splits",
    }
    assert space["both__stable__n_repeats"] == [1]
    assert search_space(SVC()) == {}


def test_only_parameters_that_act_are_tuned():
    space = search_space(PerturbationStability(n_features_to_select=5))
    assert set(space) == {"n_repeats", "n_splits", "n_features_to_select"}
    assert "step" not in search_space(UFFSelector())


@pytest.mark.parametrize(
    "estimator", [e for e in ESTIMATORS if label(e).endswith("Imputer")], ids=label
)
def test_an_imputers_grid_holds_its_defaults(estimator):
    for name, values in search_space(estimator).items():
        assert getattr(estimator, name) in values


def test_a_subclass_keeps_the_parameters_it_still_has():
    class Truncated(UFFSelector):
        def __init__(self, n_features_to_select=5):
            super().__init__(n_features_to_select, n_components=3)

    assert list(search_space(Truncated())) == ["n_features_to_select"]


@given(st.integers(1, 1000))
def test_counts_stop_at_the_width_of_the_data(n_features):
    counts = search_space(UFFSelector(), n_features=n_features)["n_features_to_select"]
    assert counts == sorted(set(counts))
    assert counts[-1] == min(n_features, 500)


def test_a_space_is_the_callers_to_change_and_to_pickle():
    search_space(UFFSelector())["n_neighbors"].clear()
    space = pickle.loads(pickle.dumps(search_space(UFFSelector(), "random")))
    assert space["n_neighbors"] == ["auto", 3, 5, 10]
    assert "n_components" in search_space(UFFSelector(n_neighbors=None))


def test_bad_arguments():
    with pytest.raises(ValueError, match="`dialect` must be 'grid'"):
        search_space(UFFSelector(), "tpot")
    with pytest.raises(ValueError, match="`n_features`"):
        search_space(UFFSelector(), n_features=0)
    with pytest.raises(TypeError, match="instance"):
        search_space(UFFSelector)


def test_a_missing_system_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "ConfigSpace", None)
    with pytest.raises(ImportError, match=r"sklearn-uff\[automl\]"):
        search_space(UFFSelector(), "configspace")


def test_systems_are_imported_only_when_asked_for():
    code = (
        "import sys, sklearn_uff.search as s, sklearn_uff as u;"
        "s.search_space(u.UFFSelector(), 'random');"
        "assert not {'optuna', 'flaml', 'ConfigSpace'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
