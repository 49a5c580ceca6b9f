"""No verdict on noise, and the right one on signal: the calibration, in brief."""

from functools import partial

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from sklearn_uff import (
    AutoClustering,
    BatchCenterer,
    QuantumClustering,
    SAMSelector,
    UDOOutlierDetector,
    UFFSelector,
)
from tests import calibration, judge
from tests.sam_data import own_ratios, realised, replicated, unequal

SMALL_SETS = [
    "alon_colon",
    "cervical_mirna",
    "ds_bredel_2005",
    "ds_dyrskjot_2003",
    "ds_pomeroy_2002_v2",
    "ds_su_2001",
    "lymphoma62",
    "sorlie",
    "srbct",
]


@pytest.mark.parametrize("kind", ["Gaussian", "three classes", "counts"])
@pytest.mark.parametrize(
    ("shape", "n_runs"),
    [((6, 300), 30), ((20, 20), 15), ((40, 2000), 2), ((3000, 20), 1)],
)
def test_udo_flags_few_clean_samples(kind, shape, n_runs):
    make = calibration.CLEAN[kind]
    assert calibration.shares_flagged(make, *shape, n_runs).max() <= 0.015


@pytest.mark.parametrize("kind", ["log-normal", "Student t, 3 df", "threefold scatter"])
@pytest.mark.parametrize(
    ("shape", "n_runs"), [((40, 500), 15), ((60, 5), 20), ((5000, 20), 1)]
)
def test_udo_allows_for_long_tails(kind, shape, n_runs):
    make = calibration.CLEAN[kind]
    assert calibration.shares_flagged(make, *shape, n_runs).max() <= 0.015


@pytest.mark.parametrize(
    "kind", ["Gaussian", "Student t, 3 df", "three classes, linear"]
)
@pytest.mark.parametrize("shape", [(20, 500), (500, 20)])
def test_faults_do_not_pass_for_a_long_tail(kind, shape):
    X = calibration.CLEAN[kind](np.random.default_rng(0), *shape)
    X[0, 0] = 1e6
    X[1] *= 20
    assert (UDOOutlierDetector().fit_predict(X)[:2] == -1).all()


def test_values_that_are_often_negative_are_not_taken_for_amounts():
    X = np.random.default_rng(0).normal(1.2, 1, (3000, 2))
    assert np.mean(UDOOutlierDetector().fit_predict(X) == -1) <= 0.015


def test_many_faults_in_tall_logs_do_not_hide_each_other():
    X = np.random.default_rng(0).normal(size=(2000, 20))
    X[:200] *= 3
    assert np.mean(UDOOutlierDetector().fit_predict(X + 8)[:200] == -1) > 0.95


@pytest.mark.parametrize("prepared", [False, True])
def test_udo_flags_few_real_samples(data_folder, prepared):
    sets = (calibration.real_matrix(name, prepared)[0] for name in SMALL_SETS)
    labels = np.concatenate([UDOOutlierDetector().fit_predict(X) for X in sets])
    assert np.mean(labels == -1) <= 0.03


def test_udo_leads_on_planted_faults(data_folder):
    detectors = [name for name in calibration.DETECTORS if name != "Isolation forest"]
    results = calibration.detection(SMALL_SETS, True, detectors, 1).mean(axis=2)
    assert results.argmax(axis=1).tolist() == [0, 0]


@pytest.mark.parametrize(
    "make",
    [
        partial(unequal, (10, 30), 1.5, 1000, 0),
        partial(unequal, (5, 10, 15), 2, 500, 0),
        partial(own_ratios, (10, 30), 1.5, 1000, 0),
        partial(own_ratios, (4, 16), 1.5, 2000, 0),
        partial(replicated, [3] * 6, 500, 0),
    ],
)
def test_sam_seldom_calls_noise_that_fools_samr(make):
    _, rate, _, samr_rate = realised(make, 0, n_runs=20)
    assert rate <= 0.15
    assert samr_rate > 0.8


def test_sam_keeps_its_power():
    found, rate, *_ = realised(partial(unequal, (10, 30), 1.5, 500, 50), 50, n_runs=5)
    assert (found > 40, rate < 0.15) == (True, True)
    assert realised(partial(replicated, [3] * 6, 500, 50), 50, n_runs=2)[0] > 45
    X, y = unequal((10, 10), 1, 1000, 50, seed=0)
    sam, samr = (SAMSelector(equal_var=flag, random_state=0) for flag in (False, True))
    np.testing.assert_array_equal(sam.fit(X, y).q_values_, samr.fit(X, y).q_values_)


@pytest.mark.parametrize("kind", ["Gaussian", "counts", "log-normal", "uneven levels"])
@pytest.mark.filterwarnings("ignore::UserWarning")  # UFF rightly doubts noise
def test_noise_has_no_clusters_even_after_selection(kind):
    share = partial(calibration.share_clustered, make=calibration.NOISE[kind], n_runs=3)
    assert share(AutoClustering(UFFSelector(30)), n_samples=30, n_features=300) == 0
    assert share(QuantumClustering(), n_samples=12, n_features=300) == 0


def test_smooth_gradients_seldom_make_clusters():
    make = calibration.NOISE["three factors"]
    assert calibration.share_clustered(QuantumClustering(), make, 30, 200, 20) <= 0.15


@pytest.mark.parametrize("clusterer", [QuantumClustering(), AutoClustering()])
@pytest.mark.parametrize(("n_samples", "n_classes"), [(6, 2), (7, 2), (15, 2), (60, 4)])
def test_planted_classes_are_found(clusterer, n_samples, n_classes):
    assert calibration.share_recovered(clusterer, n_samples, n_classes, n_runs=2) == 1


def test_real_classes_are_found(data_folder):
    rand = []
    for name in ["ds_su_2001", "lymphoma62", "cervical_mirna"]:
        data = judge.load(name)
        labels = AutoClustering().fit_predict(judge.prepare(data))
        rand.append(adjusted_rand_score(data.y, labels))
    assert np.mean(rand) > 0.4


@pytest.mark.parametrize("size", [2, 3, 6])
def test_centred_batches_give_no_verdict_on_noise(size):
    y, batch = np.arange(12) % min(size, 3), np.arange(12) // size
    with_calls = with_clusters = 0
    for seed in range(8):
        X = np.random.default_rng(seed).normal(size=(12, 300))
        X = BatchCenterer().fit_transform(X, batch=batch)
        sam = SAMSelector(random_state=0).fit(X, y, batch=batch)
        with_calls += sam.significant_.any()
        with_clusters += AutoClustering().fit(X, batch=batch).n_clusters_ > 1
    assert with_calls <= 2
    assert with_clusters == 0


def test_sam_compares_subjects_within_their_batches():
    subjects = np.arange(32) // 2
    y, batch = subjects % 2, subjects // 4
    X = np.random.default_rng(0).normal(size=(32, 300))
    X[y == 1, :20] += 3
    shifted = X + np.random.default_rng(1).normal(0, 10, (4, 300))[batch]
    plain, in_batches = (
        SAMSelector(random_state=0).fit(values, y, subjects, batch)
        for values in (X, shifted)
    )
    assert in_batches.significant_[:20].all()
    np.testing.assert_allclose(in_batches.q_values_, plain.q_values_)
