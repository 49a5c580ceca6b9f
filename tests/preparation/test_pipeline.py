"""The Pipeline that make_preparation returns."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import Pipeline, make_pipeline

from sklearn_uff import make_preparation

STEPS = {
    "counts": ["filter", "normalize", "log"],
    "cells": ["filter", "normalize", "log"],
    "intensities": ["filter", "log", "align", "impute"],
    "logs": ["impute"],
    "proportions": ["impute"],
}


def make(kind, n_samples=24, seed=0):
    """Draw data of a kind, whose first feature is never detected."""
    rng = np.random.default_rng(seed)
    logs = rng.normal(0, 2, 300) + rng.normal(0, 0.5, (n_samples, 300))
    logs += rng.normal(0, 0.3, (n_samples, 1))
    if kind in ("counts", "cells"):
        X = rng.poisson(np.exp(logs + (3 if kind == "counts" else -3))).astype(float)
        X[:, 0] = 0
        return X
    logs[logs < -2] = logs[:, 0] = np.nan
    return {
        "intensities": np.nan_to_num(np.exp(logs + 14)),
        "logs": logs,
        "proportions": 1 / (1 + np.exp(-logs)),
    }[kind]


@pytest.mark.parametrize("kind", STEPS)
def test_it_is_a_plain_unfitted_pipeline_that_takes_only_the_kind(kind):
    preparation = make_preparation(X := make(kind))
    assert type(preparation) is Pipeline
    assert preparation.data_kind.kind == kind
    assert list(preparation.named_steps) == STEPS[kind]
    assert repr(preparation) == repr(make_preparation(make(kind, 9, seed=1), kind=kind))
    with pytest.raises(NotFittedError):
        preparation.transform(X)


@pytest.mark.parametrize("kind", STEPS)
def test_names_are_kept_and_each_new_sample_is_treated_alone(kind):
    X = pd.DataFrame(make(kind)).add_prefix("g")
    preparation = make_preparation(X).set_output(transform="pandas").fit(X[:20])
    together = pickle.loads(pickle.dumps(preparation)).transform(X)
    assert np.isfinite(together).all(axis=None)
    assert list(together) == list(preparation.get_feature_names_out())
    assert ("g0" in together) == (kind in ("logs", "proportions"))
    for row in 0, 23:
        pd.testing.assert_frame_equal(
            preparation.transform(X[row : row + 1]), together[row : row + 1]
        )


@pytest.mark.parametrize("kind", ["counts", "cells", "logs"])
@pytest.mark.parametrize("chunks", [None, (7, 110)], ids=["in memory", "Dask"])
def test_sparse_stays_sparse_and_dask_lazy(kind, chunks):
    X = np.log1p(make("cells")) if kind == "logs" else make(kind)
    given = sparse.csr_matrix(X)
    if chunks:
        given = da.from_array(X, chunks).map_blocks(sparse.csr_matrix)
    result = make_preparation(given).fit_transform(given)
    result = result.compute() if chunks else result
    assert_allclose(result.toarray(), make_preparation(X).fit_transform(X), rtol=1e-12)


def test_dask_intensities_are_aligned_as_in_memory():
    X = np.exp(make("logs")[:, 1:] + 14)
    lazy = da.from_array(X, (7, 110))
    expected = make_preparation(X)[:-1].fit_transform(X)
    assert_allclose(make_preparation(lazy).fit_transform(lazy).compute(), expected)


def test_logs_and_proportions_keep_their_values():
    for kind in "logs", "proportions":
        result = make_preparation(X := make(kind)).fit_transform(X)
        assert_array_equal(result[~np.isnan(X)], X[~np.isnan(X)])
    assert 0 <= result.min() < result.max() <= 1


@pytest.mark.parametrize(
    ("kind", "marker"),
    [("logs", 0), ("logs", -np.inf), *(("intensities", gap) for gap in (0, 1, 0.001))],
)
def test_marked_gaps_give_the_same_result(kind, marker):
    X = make("logs") + 20
    X = X if kind == "logs" else np.exp2(X)
    marked = np.nan_to_num(X, nan=marker)
    expected = make_preparation(X).fit_transform(X)
    assert_allclose(make_preparation(marked).fit_transform(marked), expected)


def test_counts_with_gaps_are_filled():
    X = make("counts")
    X[0, 1:9] = np.nan
    assert np.isfinite(make_preparation(X).fit_transform(X)).all()


def test_an_unclear_kind_warns_unless_it_is_given():
    X = np.geomspace(0.7, 1.4, 35).reshape(5, 7)
    with pytest.warns(UserWarning, match="may be 'intensities'.* Set `kind`"):
        make_preparation(X)
    assert list(make_preparation(X, kind="logs").named_steps) == ["impute"]
    with pytest.raises(ValueError, match="`kind` must be"):
        make_preparation(X, kind="linear")


def test_a_wrong_kind_is_refused():
    with pytest.raises(ValueError, match=r"Negative values.*`kind`"):
        make_preparation(X := make("logs"), kind="counts").fit(X)


@pytest.mark.parametrize("kind", ["counts", "intensities"])
def test_shuffled_labels_score_at_chance(kind):
    X, rng = make(kind, 40), np.random.default_rng(0)
    model = make_pipeline(make_preparation(X), SelectKBest(k=10), NearestCentroid())
    labels = [rng.permutation(40) % 2 for _ in range(6)]
    honest = [cross_val_score(model, X, y, cv=2).mean() for y in labels]
    assert abs(np.mean(honest) - 0.5) < 0.1
    # The test can see a leak: selecting before the split scores far higher.
    leaked = clone(model[:-1]).fit_transform(X, labels[0])
    assert cross_val_score(model[-1], leaked, labels[0], cv=2).mean() > 0.7


def test_one_minus_infinity_among_many_logs_is_a_gap():
    X = np.random.default_rng(0).normal(size=(4, 50_000))
    X[2, 7] = -np.inf
    assert make_preparation(X)["impute"].missing_values == -np.inf


@pytest.mark.parametrize("container", [np.asarray, np.float32, da.from_array])
def test_unexpressed_features_do_not_take_on_the_levels(container):
    rng = np.random.default_rng(0)
    X = np.outer(np.tile([1, 3], 5), rng.lognormal(7, 1, 400))
    X[:, :100] = -rng.exponential(50, (10, 100))
    X[:3, :100] = 1  # detected, but under the floor
    prepared = np.asarray(make_preparation(container(X)).fit_transform(container(X)))
    assert np.ptp(prepared[:, :100]) == 0
    assert_allclose(prepared.max(axis=1), prepared.max(), rtol=1e-5)


def test_filled_gaps_in_a_frame_and_in_a_dask_array():
    zeros = make("intensities").astype(np.float32)
    ones = pd.DataFrame(np.where(zeros, zeros, np.float32(0.1))).add_prefix("g")
    for X in ones, da.from_array(ones.to_numpy(), (7, 110)):
        logs = make_preparation(X)["log"].fit_transform(X)
        assert_array_equal(np.isnan(logs), zeros == 0)
