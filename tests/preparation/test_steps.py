"""The filters, the normaliser and the batch centring."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from sklearn_uff import (
    BatchCenterer,
    DetectionFilter,
    MissingRateFilter,
    SampleNormalizer,
)
from tests.conformance import conformance_checks
from tests.reference.preparation import size_factors

nan = np.nan
METHODS = ["median_ratio", "total", "median"]
small_counts = arrays(
    st.sampled_from([np.float32, np.float64]),
    array_shapes(min_dims=2, max_dims=2),
    elements=st.sampled_from([0, 0, 1, 2, 900, nan]),
)


@pytest.fixture
def counts():
    rng = np.random.default_rng(0)
    return rng.poisson(np.outer(rng.uniform(1, 4, 12), rng.lognormal(2, 2, 400)))


@conformance_checks(
    DetectionFilter(),
    BatchCenterer(),
    MissingRateFilter(per_class=True),
    *map(SampleNormalizer, METHODS),
)
def test_conformance(check):
    check()


@pytest.mark.parametrize(
    ("min_samples", "n_kept"), [(1, 4), (3, 2), (50, 2), (0.3, 3), (1.0, 1)]
)
def test_the_filter_counts_values_above_zero(min_samples, n_kept):
    X = np.triu(np.ones((6, 5)))
    X[X == 0] = np.resize([0, nan, -1], np.sum(X == 0))
    X[:, 0], X[0, 1], X[0, 2], X[0, 3] = 0, 0, 0, 0
    kept = DetectionFilter(min_samples).fit(X)
    assert kept.n_detected_.tolist() == [0, 1, 2, 3, 5]
    assert_array_equal(kept.transform(X), X[:, -n_kept:])


def test_a_feature_of_one_class_alone_is_kept_per_class():
    X = [[1, 1, nan], [1, 1, 1], [1, nan, 1], [1, nan, nan]]
    fitted = MissingRateFilter(per_class=True).fit(X, list("aabb"))
    assert fitted.support_.tolist() == [True, True, False]
    assert fitted.missing_rates_.tolist() == [0, 0, 0.5]
    with pytest.raises(ValueError, match="requires y"):
        fitted.fit(X)
    with pytest.raises(ValueError, match="`y` has missing values"):
        fitted.fit(X, ["a", "a", "b", None])


def test_size_factors_follow_the_definition(counts):
    fitted = SampleNormalizer().fit(counts[:8])
    expected = np.array(size_factors(counts[:8], counts))
    assert_allclose(fitted.size_factors_, expected[:8], rtol=1e-12)
    assert_allclose(fitted.transform(counts), counts / expected[:, None], rtol=1e-12)


def test_size_factors_of_real_counts_are_those_of_pydeseq2(load_matrix):
    # From pydeseq2.preprocessing.deseq2_norm, version 0.5.4.
    expected = [2.9311684206, 2.7946491549, 0.1469119146, 0.1398747518]
    fitted = SampleNormalizer().fit(load_matrix("gse201926_counts").X)
    assert_allclose(fitted.size_factors_[:4], expected, rtol=1e-8)


def test_totals_become_their_median():
    fitted = SampleNormalizer("total").fit([[1, 1], [1, 3], [4, 4], [0, 0]])
    assert_allclose(fitted.size_factors_, [0.5, 1, 2, nan])
    assert_allclose(fitted.transform([[10, 30], [nan, 1]]), [[1, 3], [nan, 4]])


@pytest.mark.parametrize("method", METHODS)
@given(X=small_counts)
def test_each_sample_is_normalized_alone(method, X):
    normalizer = SampleNormalizer(method)
    together = normalizer.fit_transform(X)
    assert_array_equal(np.isnan(together), np.isnan(X))
    assert_allclose(normalizer.transform(X[-1:]), together[-1:], rtol=1e-6)


@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.csc_array])
@pytest.mark.parametrize("method", METHODS[:2])
@given(X=small_counts)
def test_sparse_stays_sparse_with_the_dense_answer(container, method, X):
    steps = make_pipeline(DetectionFilter(), SampleNormalizer(method))
    result = steps.fit_transform(given := container(X))
    assert (type(result), result.dtype) == (container, X.dtype)
    assert_allclose(result.toarray(), steps.fit_transform(X), rtol=1e-6)
    assert_array_equal(given.toarray(), X)


@pytest.mark.parametrize("n_reads", [0, 2])
def test_a_failed_library_stands_out_and_spoils_no_other(counts, n_reads):
    expected = SampleNormalizer().fit(counts).levels_[1:]
    counts[0] = np.arange(counts.shape[1]) < n_reads
    fitted = SampleNormalizer().fit(counts)
    assert fitted.n_detected_[0] == n_reads
    assert np.ptp(fitted.levels_[1:] - expected) < 0.1


@pytest.mark.parametrize(("below_limit", "bend"), [(nan, 0.07), (19.0, 0.25)])
def test_a_detection_limit_does_not_bend_the_alignment(below_limit, bend):
    rng = np.random.default_rng(0)
    levels = np.array([-2, -1, 0, 0, 0, 0, 1, 1])
    X = rng.normal(20, 2, 2000) + rng.normal(0, 0.3, (8, 2000)) + levels[:, None]
    X[X < 19] = below_limit
    assert np.ptp(np.nanmedian(X, axis=1) - levels) > 0.9
    assert np.ptp(SampleNormalizer("median").fit(X).levels_ - levels) < bend


@pytest.mark.parametrize(
    ("step", "X", "message"),
    [
        (SampleNormalizer("mean"), [[1]], "`method` must be"),
        (SampleNormalizer(), [[1, -2]], "size factors are for counts"),
        (SampleNormalizer("median"), sparse.eye(2), "would make sparse input dense"),
        (SampleNormalizer(), [[1, np.inf]], "infinity"),
        (DetectionFilter(0), [[1]], "`min_samples` must be"),
    ],
)
def test_refusals(step, X, message):
    with pytest.raises(ValueError, match=message):
        step.fit(X)


def test_batches_get_the_overall_means_and_lone_values_stay():
    X = [[1, 1], [3, nan], [11, 4], [13, 7]]
    fitted = BatchCenterer().fit(X, batch=pd.Series(list("aabb")))
    assert_allclose(fitted.shifts_, [[-5, 0], [5, 1.5]])
    assert_allclose(fitted.transform([[0, nan]], batch=["b"]), [[-5, nan]])
    with pytest.warns(UserWarning, match="did not see, such as 'c'"):
        assert_allclose(fitted.transform([[0, 0]], batch=["c"]), [[0, 0]])
    with pytest.raises(ValueError, match="transform needs it too"):
        fitted.transform(X)


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ([1, 2, 3, 4], "4 of the 4 samples alone"),
        ([1, 1, 2], "one entry for each"),
        (["a", "a", "b", None], "missing values"),
    ],
)
def test_bad_batches_are_named(batch, message):
    with pytest.raises(ValueError, match=message):
        BatchCenterer().fit(np.eye(4), batch=batch)


def test_batches_that_coincide_with_the_classes_draw_a_warning():
    X, y = np.eye(12), np.repeat(["ill", "well"], 6)
    assert BatchCenterer().fit(X, y, np.arange(12) % 3).confounding_ == 0
    with pytest.warns(UserWarning, match="coincide with the labels.* 100%"):
        BatchCenterer().fit(X, y, np.arange(12) // 3)


def test_batches_are_routed_through_a_pipeline():
    y, batch = np.arange(40) % 2, np.arange(40) // 2 % 2
    X = (y + 9 * batch + np.random.default_rng(0).normal(0, 0.1, 40))[:, None]
    model = make_pipeline(BatchCenterer(), LogisticRegression())
    with config_context(enable_metadata_routing=True):
        model.fit(X[:28], y[:28], batch=batch[:28])
        assert model.score(X[28:], y[28:], batch=batch[28:]) == 1
        if not sklearn.__version__.startswith("1.6."):  # it routes nothing to score
            assert cross_val_score(model, X, y, params={"batch": batch}).min() == 1
