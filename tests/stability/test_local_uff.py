"""UFF chooses its kind of score once for all runs, and batches follow the samples."""

from functools import partial

import numpy as np
import pytest
from sklearn import config_context
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler

from sklearn_uff import ImputerSearch, UFFSelector, uff_scores
from sklearn_uff.metrics import selection_curve
from tests.stability.cases import MEAN, X, quick, y

# Just over a third is zero, and just under once values are hidden or a sparse row goes.
ON_THE_BORDER = np.where(np.quantile(X, 0.334) < X, X, 0)
BATCH = np.arange(24) // 2 % 2
WITH_BATCHES = X + 20 * np.outer(BATCH, np.arange(120) >= 100)


def selectors(n_neighbors):
    scores = partial(uff_scores, n_neighbors=n_neighbors)
    return [
        UFFSelector(15, n_neighbors=n_neighbors),
        make_pipeline(MaxAbsScaler(), UFFSelector(15, n_neighbors=n_neighbors)),
        make_pipeline(MaxAbsScaler(), SelectKBest(scores, k=15)),
    ]


def test_the_data_is_on_the_border():
    rows = [slice(None), slice(0, None, 2), slice(1, None, 2)]
    chosen = [UFFSelector().fit(ON_THE_BORDER[some]).n_neighbors_ for some in rows]
    assert chosen[0] == 5
    assert None in chosen


@pytest.mark.parametrize(
    ("auto", "fixed"), list(zip(selectors("auto"), selectors(5), strict=True))
)
def test_auto_does_not_flip_between_runs(auto, fixed):
    for model in quick(imputers=MEAN), ImputerSearch(MEAN, n_repeats=2, random_state=0):
        expected = model.set_params(selector=fixed).fit(ON_THE_BORDER).results_
        model.set_params(selector=auto).fit(ON_THE_BORDER)
        np.testing.assert_equal(model.results_, expected)
    assert "=5" not in repr(auto).replace("=15", "")


def test_auto_does_not_flip_between_the_splits_of_a_curve():
    funcs = {
        "auto": uff_scores,
        "5": partial(uff_scores, n_neighbors=5),
        "f": f_classif,
    }
    options = {"sizes": [15], "quality_func": lambda X, y: X.sum(), "random_state": 0}
    with np.errstate(all="ignore"), pytest.warns(UserWarning, match="constant"):
        curve = selection_curve(ON_THE_BORDER, y, funcs, **options)
    assert curve["mean_quality"][0] == curve["mean_quality"][1]


def test_six_samples_around_zero_can_be_halved():
    model = quick(rates=[0.5], imputers=MEAN, min_replication=0.4, n_splits=3)
    with pytest.warns(UserWarning, match="does not replicate"):
        model.fit(np.random.default_rng(0).normal(size=(6, 300)))
    assert model.selector_.n_neighbors_ == 2


@pytest.mark.parametrize("routing", [False, True])
def test_batches_follow_the_samples(routing):
    model = quick(perturbations="samples", min_replication=0.4, n_splits=3)
    with config_context(enable_metadata_routing=routing):
        model.fit(WITH_BATCHES, batch=tuple(BATCH))
    assert model.replicates_
    scores = model.stability_scores_
    np.testing.assert_array_equal(scores, model.fit(X, batch=BATCH).stability_scores_)


def test_batches_follow_the_splits_of_a_curve():
    def share_of_batch_features(X, y):
        return np.mean(np.ptp(X, axis=0) > 18)

    funcs = {
        "within": partial(uff_scores, batch=BATCH),
        "across": partial(uff_scores, n_neighbors=5),
        "f": f_classif,
    }
    options = {"quality_func": share_of_batch_features, "random_state": 0}
    curve = selection_curve(WITH_BATCHES, y, funcs, sizes=[8], n_repeats=2, **options)
    assert curve["mean_quality"][0] < 0.2 < 0.8 < curve["mean_quality"][1]
