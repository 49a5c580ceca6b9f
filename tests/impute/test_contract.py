"""What every imputer promises."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from sklearn_uff import impute
from tests.conformance import conformance_checks

IMPUTERS = [getattr(impute, name)() for name in impute.__all__]
LEARNERS = [
    impute.FeatureKNNImputer(weights="distance"),
    impute.BPCAImputer(),
    impute.LLSImputer(),
]


def _each(estimators):
    @pytest.fixture(params=estimators, ids=lambda estimator: type(estimator).__name__)
    def fixture(request):
        return clone(request.param)

    return fixture


imputer, learner = _each(IMPUTERS), _each(LEARNERS)
in_doubt = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@conformance_checks(*IMPUTERS)
def test_conformance(check):
    check()


@pytest.mark.parametrize("shape", [(16, 60), (60, 8)], ids=["wide", "tall"])
def test_a_row_is_filled_from_the_fit_and_itself_alone(imputer, make_gappy, shape):
    X, _ = make_gappy(*shape)
    train = X[:-4]
    filled = imputer.fit_transform(train)
    together = clone(imputer).fit(train).transform(X)
    assert_allclose(together[:-4], filled, rtol=1e-11)
    for row in [0, 1, -2, -1]:
        assert_allclose(imputer.transform(X[[row]])[0], together[row], rtol=1e-11)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", ["C", "F"])
def test_observed_values_and_type_are_kept(imputer, make_gappy, dtype, order):
    X = np.array(make_gappy(10, 30)[0], dtype=dtype, order=order)
    X.setflags(write=False)
    filled = imputer.fit_transform(X)
    assert filled.dtype == dtype
    assert_array_equal(filled[~np.isnan(X)], X[~np.isnan(X)])
    assert_allclose(filled, imputer.fit_transform(X.astype(float, order="C")), 1e-6)


def test_input_without_gaps_is_copied_and_may_have_gaps_later(imputer, make_gappy):
    X, truth = make_gappy()
    filled = imputer.fit_transform(truth[:15])
    assert_array_equal(filled, truth[:15])
    assert not np.shares_memory(filled, truth)
    assert np.isfinite(imputer.transform(X[15:])).all()


@in_doubt
@pytest.mark.parametrize("estimator", IMPUTERS + LEARNERS[:1], ids=repr)
@settings(max_examples=30)
@given(data=st.data())
def test_any_small_matrix_gives_finite_output(estimator, data):
    shape = data.draw(st.tuples(st.integers(2, 7), st.integers(1, 7)))
    values = st.sampled_from([np.nan, 0.0, 1.0, 0.1]) | st.floats(-1e6, 1e6)
    X = data.draw(arrays(float, shape, elements=values, fill=st.nothing()))
    X[0, 0] = np.nan_to_num(X[0, 0])
    filled = clone(estimator).fit(X[:-1]).transform(X)
    assert np.isfinite(filled).all()
    assert_array_equal(filled[~np.isnan(X)], X[~np.isnan(X)])


def test_empty_features_and_samples_get_the_means(learner, make_gappy):
    X, _ = make_gappy()
    X[:, 3] = X[5] = np.nan
    filled = learner.fit_transform(X)
    assert_allclose(filled[:, 3], np.nanmean(X))
    assert_allclose(filled[5, 4:], np.nanmean(X[:, 4:], axis=0))


def test_sparse_and_constant_features_stay_in_range(learner, make_gappy):
    X, truth = make_gappy()
    X[1:, 0] = X[2:, 1] = X[7, 1:] = np.nan
    X[:2, :2], X[7, 9] = truth[:2, :2], truth[7, 9]
    X[:, 2] = np.where(np.isnan(X[:, 2]), np.nan, 8.1)
    filled = learner.fit(X[:-2]).transform(X)
    assert truth.min() - 1 < filled.min() < filled.max() < truth.max() + 1


@pytest.mark.parametrize("shape", [(40, 300), (60, 70), (300, 40)])
def test_learners_beat_the_feature_mean_on_new_rows(learner, make_gappy, shape):
    X, truth = make_gappy(*shape)
    gaps = np.isnan(X[-10:])
    errors = (learner.fit(X[:-10]).transform(X[-10:]) - truth[-10:])[gaps]
    baseline = (learner.feature_means_ - truth[-10:])[gaps]
    assert np.linalg.norm(errors) < 0.75 * np.linalg.norm(baseline)


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e6)])
def test_units_do_not_matter(learner, make_gappy, scale, shift):
    X, _ = make_gappy(12, 50)
    expected = learner.fit(X[:-2]).transform(X)
    X = X * scale + shift
    assert_allclose((learner.fit(X[:-2]).transform(X) - shift) / scale, expected, 1e-6)


def test_the_order_of_the_features_does_not_matter(learner, make_gappy):
    X, _ = make_gappy()
    order = np.random.default_rng(0).permutation(X.shape[1])
    expected = learner.fit_transform(X)[:, order]
    assert_allclose(learner.fit_transform(X[:, order]), expected, rtol=1e-9)


@pytest.mark.parametrize("marker", [0, -999.9, -np.inf])
def test_missing_values_marks_gaps_beside_nan(imputer, make_gappy, marker):
    X = make_gappy(8, 20)[0].astype(np.float32)
    marked = X.copy()
    marked[1:][np.isnan(X[1:])] = marker
    expected = imputer.fit_transform(X)
    imputer.set_params(missing_values=marker)
    assert_array_equal(imputer.fit_transform(marked), expected)


def test_masked_cells_are_gaps(imputer, make_gappy):
    X = make_gappy(6, 4, rate=0.2)[0].astype(np.float32)
    masked = np.ma.fix_invalid(X, fill_value=-999)
    expected = imputer.fit_transform(X)
    assert_array_equal(imputer.fit_transform(masked), expected, strict=True)


def test_a_frame_keeps_its_labels_and_may_hold_pandas_na(imputer, make_gappy):
    X, _ = make_gappy(6, 4)
    frame = pd.DataFrame(X, index=list("uvwxyz"), columns=list("abcd"))
    expected = frame.copy()
    expected[:] = imputer.fit_transform(X)
    filled = imputer.set_output(transform="pandas").fit_transform(
        frame.astype("Float64")
    )
    pd.testing.assert_frame_equal(filled, expected)


def test_bad_input_is_named(imputer):
    with pytest.raises(ValueError, match="Every value of X is missing"):
        imputer.fit(np.full((3, 3), np.nan))
    with pytest.raises(ValueError, match="infinity"):
        imputer.fit([[1.0, np.nan], [-np.inf, 2.0]])
    with pytest.raises(ValueError, match="too large to add up"):
        imputer.fit([[1e308, np.nan], [1e308, 2.0]])
    with pytest.raises(ValueError, match="`missing_values` must be a number"):
        imputer.set_params(missing_values="NA").fit([[1.0, 2.0]])


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("WeightedAverageImputer", "model", "log"),
        ("LowValueImputer", "quantile", 5),
        ("FeatureKNNImputer", "n_neighbors", 0),
        ("FeatureKNNImputer", "weights", "equal"),
        ("FeatureKNNImputer", "n_jobs", 0),
        ("FeatureKNNImputer", "algorithm", "tree"),
        ("FeatureKNNImputer", "safeguards", "no"),
        ("BPCAImputer", "algorithm", None),
        ("BPCAImputer", "n_components", 0.5),
        ("BPCAImputer", "max_iter", 0),
        ("BPCAImputer", "tol", -1),
        ("LLSImputer", "n_neighbors", "all"),
        ("LLSImputer", "shrinkage", 0),
        ("LLSImputer", "n_jobs", 1.5),
    ],
)
def test_bad_parameters_are_named(name, parameter, value):
    with pytest.raises(ValueError, match=f"`{parameter}` must be"):
        getattr(impute, name)(**{parameter: value}).fit(np.eye(3))


@in_doubt
@pytest.mark.parametrize(
    ("estimator", "shape"),
    [
        (impute.FeatureKNNImputer(), (30, 4200)),
        (impute.FeatureKNNImputer(), (30, 16000)),
        (impute.BPCAImputer(max_iter=2), (300, 3200)),
        (impute.LLSImputer(n_neighbors=20), (12, 3000)),
    ],
    ids=["exact KNN", "approximate KNN", "BPCA", "LLS"],
)
def test_n_jobs_does_not_change_the_result(estimator, make_gappy, shape):
    X, _ = make_gappy(*shape, rate=0.05)
    one, two = (
        clone(estimator).set_params(n_jobs=n).fit(X[2:]).transform(X) for n in (1, 2)
    )
    assert_allclose(one, two, rtol=1e-12)


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("WeightedAverageImputer", "model", "additive"),
        ("LowValueImputer", "quantile", 0.05),
        ("FeatureKNNImputer", "n_neighbors", 3),
        ("BPCAImputer", "n_components", 5),
        ("LLSImputer", "n_neighbors", 100),
    ],
)
def test_the_first_parameter_may_be_positional(name, parameter, value):
    assert getattr(impute, name)(value).get_params()[parameter] == value


def test_progress_shows_only_when_asked(learner, make_gappy, capsys):
    X, _ = make_gappy(8, 20)
    learner.fit_transform(X)
    assert capsys.readouterr() == ("", "")
    learner.set_params(verbose=True).fit_transform(X)
    assert "it/s" in capsys.readouterr().err


def test_a_pickle_is_small_and_works_in_a_new_process(make_gappy):
    X, _ = make_gappy(40, 200)
    fitted = [clone(imputer).fit(X[:-2]) for imputer in IMPUTERS + LEARNERS[:1]]
    assert max(len(pickle.dumps(imputer)) for imputer in fitted) < 2.2 * X.nbytes
    script = (
        "import pickle, sys; fitted, X = pickle.load(sys.stdin.buffer);"
        "pickle.dump([imputer.transform(X) for imputer in fitted], sys.stdout.buffer)"
    )
    command, given = [sys.executable, "-c", script], pickle.dumps((fitted, X))
    output = subprocess.check_output(command, input=given)
    assert_allclose(pickle.loads(output), [imputer.transform(X) for imputer in fitted])
