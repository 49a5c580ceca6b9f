"""The meta-estimators under joblib's Dask backend, on two worker processes."""

import os
from contextlib import suppress

import cloudpickle
import numpy as np
import pytest
from distributed import get_task_stream
from joblib import parallel_config
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import SelectFromModel, SelectKBest
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline

from sklearn_uff import GrandMeanImputer, ImputerSearch, PerturbationStability
from sklearn_uff.datasets import make_expression
from tests.dask_cluster import local_cluster

DATA = make_expression(24, 600, random_state=0)
X, y = DATA.data, DATA.target
OPTIONS = {"rates": [0.2], "random_state": 0}
STABLE = {"min_replication": None, **OPTIONS}
MEAN = {"mean": GrandMeanImputer()}


@pytest.fixture(scope="module")
def client():
    with local_cluster() as client:
        yield client


def grid_search(stable):
    grid = {"perturbationstability__n_features_to_select": [2, 20]}
    steps = make_pipeline(stable, NearestCentroid())
    return GridSearchCV(steps, grid, cv=2, refit=False)


def fit_on_cluster(estimator):
    """Return a fitted clone, and the number of tasks that it took."""
    with get_task_stream() as stream, parallel_config(backend="dask"):
        fitted = clone(estimator).fit(X, y)
    return fitted, sum("batch_of" in str(task["key"]) for task in stream.data)


@pytest.mark.parametrize(
    "estimator",
    [
        PerturbationStability(imputers=MEAN, n_repeats=5, n_splits=4, **OPTIONS),
        ImputerSearch(select_by="nrmse", n_repeats=5, **OPTIONS),
    ],
)
def test_same_results_on_a_cluster(client, estimator):
    fitted, n_tasks = fit_on_cluster(estimator)
    np.testing.assert_equal(fitted.results_, clone(estimator).fit(X, y).results_)
    assert n_tasks >= 2


def test_grid_search_makes_no_nested_tasks(client):
    forest = SelectFromModel(ExtraTreesClassifier(3))  # has a joblib loop of its own
    stable = PerturbationStability(forest, imputers=MEAN, n_repeats=2, **STABLE)
    search = grid_search(stable)
    fitted, n_tasks = fit_on_cluster(search)
    np.testing.assert_array_equal(
        fitted.cv_results_["mean_test_score"],
        search.fit(X, y).cv_results_["mean_test_score"],
    )
    assert 1 <= n_tasks <= 4


def test_data_is_sent_once(client, monkeypatch):
    sizes, submit = [], client.submit

    def noting_size(*args, **kwargs):
        sizes.append(len(cloudpickle.dumps((args, kwargs))))
        return submit(*args, **kwargs)

    monkeypatch.setattr(client, "submit", noting_size)
    monkeypatch.delattr(type(client), "scatter")
    fit_on_cluster(PerturbationStability(imputers=MEAN, n_repeats=4, **STABLE))
    assert len(sizes) > 2
    assert sum(size > X.nbytes / 4 for size in sizes) == 1


@pytest.fixture
def own_client():
    """A cluster for one test, since Dask does not always replace an ended worker."""
    with local_cluster() as client:
        yield client


@pytest.fixture
def fatal_selector(own_client, tmp_path):
    """A selector that ends the first worker to fit it, with all that it holds."""
    pids, mark = set(own_client.run(os.getpid).values()), tmp_path / "ended"

    def variance(X, y):
        if os.getpid() in pids:
            with suppress(FileExistsError):
                mark.touch(exist_ok=False)
                os._exit(1)
        return X.var(axis=0)

    yield SelectKBest(variance, k=40)
    assert mark.exists()


def test_same_results_when_a_worker_ends_in_mid_run(fatal_selector):
    estimator = PerturbationStability(
        fatal_selector, imputers=MEAN, n_repeats=8, **STABLE
    )
    with parallel_config(backend="dask"):
        fitted = clone(estimator).fit(X)
    np.testing.assert_equal(fitted.results_, estimator.fit(X).results_)


def test_grid_search_survives_too_with_the_data_on_every_worker(
    own_client, fatal_selector
):
    stable = PerturbationStability(fatal_selector, imputers=MEAN, n_repeats=2, **STABLE)
    own_client.amm.stop()  # or Dask may drop the second copy
    with parallel_config(backend="dask", scatter=[X, y]):
        scores = grid_search(stable).fit(X, y).cv_results_["mean_test_score"]
    expected = grid_search(stable).fit(X, y).cv_results_["mean_test_score"]
    np.testing.assert_array_equal(scores, expected)


def test_cluster_of_one_worker(client):
    client.retire_workers(list(client.nthreads())[1:])
    estimator = PerturbationStability(imputers=MEAN, n_repeats=2, **STABLE)
    fitted, _ = fit_on_cluster(estimator)
    np.testing.assert_equal(fitted.results_, estimator.fit(X, y).results_)
