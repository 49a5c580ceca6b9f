"""The imputers are tuned by name."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import Pipeline

from sklearn_uff import (
    FeatureKNNImputer,
    ImputerSearch,
    PerturbationStability,
    ZeroImputer,
)
from tests.stability.cases import X, y

each_estimator = pytest.mark.parametrize("meta", [PerturbationStability, ImputerSearch])


@each_estimator
def test_default_imputers_are_tuned_by_name(meta):
    model = meta()
    assert model.get_params()["imputers__knn__n_neighbors"] == 10
    assert model.imputers is None
    model.set_params(imputers__knn__n_neighbors=3)
    assert list(model.imputers) == ["knn", "weighted_average", "grand_mean"]
    assert clone(model).get_params()["imputers__knn__n_neighbors"] == 3
    assert meta().get_params()["imputers__knn__n_neighbors"] == 10


@each_estimator
def test_replacing_and_tuning_leave_the_given_dict_alone(meta):
    given = {"a": ZeroImputer(), "b": FeatureKNNImputer()}
    model = meta().set_params(
        imputers__a__n_neighbors=2,
        imputers__a=FeatureKNNImputer(),
        imputers__b__n_neighbors=4,
        imputers=given,
    )
    assert [one.n_neighbors for one in model.imputers.values()] == [2, 4]
    assert isinstance(given["a"], ZeroImputer)
    assert given["b"].n_neighbors == 10


@pytest.mark.parametrize("key", ["imputers__b", "imputers__a__k", "imputers__own__k"])
def test_unknown_names(key):
    model = ImputerSearch({"a": ZeroImputer(), "own": "passthrough"})
    with pytest.raises(ValueError, match="Invalid parameter"):
        model.set_params(**{key: 1})


@each_estimator
def test_grid_search(meta):
    step = meta(rates=[0.1], n_repeats=1, random_state=0)
    if meta is PerturbationStability:
        step.set_params(min_replication=None)
    model = Pipeline([("step", step), ("classify", NearestCentroid())])
    grid = {"step__imputers__knn__n_neighbors": [1]}
    search = GridSearchCV(model, grid, cv=2, error_score="raise").fit(X, y)
    tuned, plain = search.best_estimator_[0].results_, step.fit(X, y).results_
    changed = np.nan_to_num(tuned["mean_nrmse"] - plain["mean_nrmse"]) != 0
    assert tuned["imputer"][changed].tolist() == ["knn"]
