import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.pipeline import make_pipeline
from scipy import sparse
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from sklearn_uff import UDOOutlierDetector, udo_scores
from sklearn_uff.datasets import make_expression
from tests.conformance import conformance_checks


@pytest.fixture(scope="module")
def planted():
    return make_expression(n_outliers=3, random_state=0)


@conformance_checks(UDOOutlierDetector(), UDOOutlierDetector(novelty=True))
def test_conformance(check):
    check()


def test_flags_planted_outliers_by_the_published_cut(planted):
    detector = UDOOutlierDetector(n_std=1)
    labels = detector.fit_predict(planted.data)
    np.testing.assert_array_equal(np.flatnonzero(labels == -1), planted.outliers)
    degrees = udo_scores(planted.data)
    np.testing.assert_array_equal(detector.outlier_degree_, degrees)
    assert -detector.offset_ == pytest.approx(degrees.mean() + degrees.std())


def test_ranks_the_samples_that_are_not_srbct_high(load_matrix):
    data = load_matrix("srbct88")
    labels, sizes = np.unique(data.y, return_counts=True)
    assert sizes.min() == 5
    assert roc_auc_score(data.y == labels[sizes.argmin()], udo_scores(data.X)) > 0.85


def test_contamination_sets_the_count(planted):
    labels = UDOOutlierDetector(contamination=0.2).fit_predict(planted.data)
    assert (labels == -1).sum() == 12


@pytest.mark.parametrize("contamination", ["auto", 0.2])
@pytest.mark.parametrize("X", [np.ones((9, 5)), np.eye(9) + 0.1])
def test_equal_samples_are_not_flagged(X, contamination):
    assert UDOOutlierDetector(contamination=contamination).fit_predict(X).min() == 1


@pytest.mark.parametrize(("n", "m"), [(80, 500), (300, 30), (20, 8000), (40, 40)])
def test_the_published_cut_flags_fresh_inliers_at_the_training_rate(n, m):
    trained, fresh = [], []
    for seed in range(5):
        X = make_expression(n + 400, m, n_markers=5, random_state=seed).data
        detector = UDOOutlierDetector(n_std=1, novelty=True).fit(X[:n])
        trained.append(np.mean(detector.scores_ < detector.offset_))
        fresh.append(np.mean(detector.predict(X[n:]) == -1))
    assert np.mean(fresh) == pytest.approx(np.mean(trained), abs=0.05)


def test_a_new_sample_is_scored_against_the_training_set_alone(planted):
    X = planted.data.copy()
    detector = UDOOutlierDetector(novelty=True).fit(X[:40])
    batch = np.vstack([X[40:], X[:1] * 1e6])
    X[:] = 0  # the detector must not depend on the caller's array
    alone = [detector.score_samples(row[None])[0] for row in batch]
    np.testing.assert_allclose(detector.score_samples(batch), alone, rtol=1e-6)


def test_each_mode_says_which_call_to_use():
    for novelty, method, hint in (
        (False, "predict", "fit_predict"),
        (True, "fit_predict", "predict"),
    ):
        with pytest.raises(AttributeError) as raised:
            getattr(UDOOutlierDetector(novelty=novelty), method)
        assert hint in str(raised.value.__cause__)


def test_keeps_only_what_scoring_needs(planted):
    X = planted.data
    assert len(pickle.dumps(UDOOutlierDetector().fit(X))) < 0.02 * X.nbytes
    assert len(pickle.dumps(UDOOutlierDetector(novelty=True).fit(X))) < 1.05 * X.nbytes


@pytest.mark.parametrize(
    "container",
    [np.array, pd.DataFrame, pl.from_numpy, sparse.coo_matrix, np.ndarray.tolist],
)
def test_fit_resample_drops_the_outliers(planted, container):
    detector = UDOOutlierDetector()
    y = pd.Series(np.arange(60) + 0.5, index=np.arange(60)[::-1])
    X_kept, y_kept = detector.fit_resample(container(planted.data), y)
    rows = np.setdiff1d(np.arange(60), planted.outliers)
    np.testing.assert_array_equal(detector.sample_indices_, rows)
    np.testing.assert_array_equal(y_kept, rows + 0.5)
    dense = X_kept.toarray() if sparse.issparse(X_kept) else X_kept
    np.testing.assert_array_equal(dense, planted.data[rows])
    assert detector.fit_resample(planted.data)[1] is None


def test_fit_resample_spares_a_rare_class(load_matrix):
    data = load_matrix("pbmc68k_reduced")
    rare = np.char.find(data.y, "NK") >= 0
    assert np.mean(UDOOutlierDetector(n_std=1).fit_predict(data.X)[rare] == -1) > 0.8
    detector = UDOOutlierDetector(n_std=1)
    detector.fit_resample(data.X, data.y)
    assert rare[detector.sample_indices_].sum() > 0.75 * rare.sum()


def test_one_missing_label_leaves_the_others_classes(planted):
    X, y = planted.data.copy(), np.repeat([1.0, 0.0], [3, 57])
    X[:3] **= 2
    y[-1] = np.nan
    detector = UDOOutlierDetector()
    assert np.nansum(detector.fit_resample(X, y)[1]) == 3
    assert not hasattr(detector.fit(X[:10]), "sample_indices_")


def test_fit_resample_keeps_tiny_and_empty_classes(planted):
    X, y = planted.data.copy(), np.array(["a", *"b" * 5, *"c" * 6, *"d" * 48])
    X[:2] **= 2
    X[6:12] = 0
    detector = UDOOutlierDetector()
    detector.fit_resample(X, y)
    assert detector.sample_indices_[:12].tolist() == list(range(12))


@pytest.mark.parametrize("dtype", [int, object, float])
@pytest.mark.parametrize(("contamination", "left"), [(0.01, 10), (0.1, 9), (0.19, 9)])
def test_no_class_loses_more_than_the_contamination(
    planted, contamination, left, dtype
):
    y = (np.arange(60) // 10).astype(dtype)
    kept = UDOOutlierDetector(contamination=contamination).fit_resample(planted.data, y)
    assert np.bincount(kept[1].astype(int)).tolist() == [left] * 6


def test_whole_numbers_that_mostly_differ_are_not_classes(planted):
    ages = np.arange(60) + 20
    assert len(UDOOutlierDetector().fit_resample(planted.data, ages)[1]) == 57


def test_n_components_sees_a_new_sample_outside_the_components():
    X = make_expression(random_state=0).data
    scrambled = np.random.default_rng(0).permuted(X[:9], axis=1)
    detector = UDOOutlierDetector(novelty=True, n_components=5).fit(X)
    assert detector.predict(scrambled).tolist() == [-1] * 9


def test_in_an_imbalanced_learn_pipeline(planted):
    pipeline = make_pipeline(UDOOutlierDetector(), KNeighborsClassifier(3))
    predicted = cross_val_predict(pipeline, planted.data, planted.target, cv=3)
    assert np.mean(predicted == planted.target) > 0.95
    assert pipeline.fit(planted.data, planted.target)[-1].n_samples_fit_ < 58


@pytest.mark.parametrize(
    ("name", "value"),
    [("contamination", 0.6), ("novelty", "yes"), ("n_std", None), ("check_level", 1)],
)
def test_bad_parameters_are_named(planted, name, value):
    with pytest.raises(ValueError, match=f"`{name}` must"):
        UDOOutlierDetector(**{name: value}).fit(planted.data)
