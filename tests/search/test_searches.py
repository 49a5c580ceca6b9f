import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import (
    GridSearchCV,
    HalvingRandomSearchCV,
    cross_val_score,
)
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_uff import FeatureKNNImputer, UFFSelector, WeightedAverageImputer
from sklearn_uff.datasets import make_expression
from sklearn_uff.search import search_space
from tests.searches import lymphomas, nested_accuracy

STUDY = make_expression(36, 100, missing_rate=0.05, random_state=0)
X, y = STUDY.data, STUDY.target
MODEL = make_pipeline(FeatureKNNImputer(), UFFSelector(), NearestCentroid())


def space(dialect):
    return search_space(MODEL, dialect, n_features=X.shape[1])


def test_grid_search():
    model = make_pipeline(WeightedAverageImputer(), *MODEL[1:])
    grid = search_space(model, n_features=20)
    search = GridSearchCV(model, grid, cv=2, error_score="raise").fit(X, y)
    assert len(search.cv_results_["params"]) == 16
    assert search.best_score_ > 0.9


def test_halving_search():
    search = HalvingRandomSearchCV(
        MODEL,
        space("random"),
        n_candidates=8,
        factor=2,
        min_resources=18,
        cv=2,
        error_score="raise",
        random_state=0,
    )
    assert search.fit(X, y).best_score_ > 0.9


@pytest.mark.filterwarnings("ignore:OptunaSearchCV is experimental")
@pytest.mark.filterwarnings("ignore:`optuna.terminator`")
def test_optuna():
    integration = pytest.importorskip("optuna_integration")
    search = integration.OptunaSearchCV(
        MODEL, space("optuna"), n_trials=12, cv=2, error_score="raise", random_state=0
    )
    assert search.fit(X, y).best_score_ > 0.9
    assert {trial.state.name for trial in search.trials_} == {"COMPLETE"}


def test_flaml():
    tune = pytest.importorskip("flaml.tune")

    def accuracy(params):
        model = clone(MODEL).set_params(**params)
        return {"score": cross_val_score(model, X, y, cv=2, error_score="raise").mean()}

    found = tune.run(
        accuracy, space("flaml"), metric="score", mode="max", num_samples=10, verbose=0
    )
    assert len(found.trials) == 10
    assert found.best_result["score"] > 0.9


def test_nested_cross_validation_on_a_matrix_with_gaps(data_folder):
    X, y = lymphomas()
    X = X[:, ::8]
    assert np.isnan(X).any()
    assert nested_accuracy(X, y, select=False) > 0.9
    assert nested_accuracy(X, y, select=True) > 0.85
    shuffled = np.random.default_rng(0).permutation(y)
    chance = 1 / len(set(y))
    assert nested_accuracy(X, shuffled, select=True) == pytest.approx(chance, abs=0.12)


@pytest.mark.parametrize("skip_transform", [False, True])
def test_flamls_automl_fills_the_gaps_itself_unless_told_not_to(skip_transform):
    learners = pytest.importorskip("flaml.automl.model")
    gaps = []

    def watch(X):
        gaps.append(np.isnan(np.asarray(X)).any())
        return X

    class Learner(learners.SKLearnEstimator):
        def __init__(self, task="classification", n_jobs=None, **config):
            super().__init__(task, **config)
            self.estimator_class = lambda **params: make_pipeline(
                FunctionTransformer(watch), clone(MODEL).set_params(**params)
            )

        @classmethod
        def search_space(cls, **_):
            return {name: {"domain": domain} for name, domain in space("flaml").items()}

    automl = pytest.importorskip("flaml").AutoML(
        skip_transform=skip_transform, metric="accuracy", max_iter=2, verbose=0
    )
    automl.add_learner("uff", Learner)
    automl.fit(pd.DataFrame(X), pd.Series(y), estimator_list=["uff"], n_splits=2)
    assert set(gaps) == {skip_transform}
