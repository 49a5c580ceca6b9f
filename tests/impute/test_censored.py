import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import trapezoid
from scipy.stats import norm

from sklearn_uff import BPCAImputer, CensoredImputer
from sklearn_uff.impute._censoring import Curve, Gaps, Samples, gap_moments
from tests.reference.preparation import fill_error, hide


def draw(n_samples=30, n_features=400):
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(n_samples, 3)) @ rng.normal(0, 0.4, (3, n_features))
    return rng.normal(20, 2, n_features) + signal + rng.normal(0, 0.7, signal.shape)


@pytest.mark.parametrize("curve", [(1, 3, 0.001), (0.5, 0.4, 0.1), (1, 0, 0.05)])
def test_the_moments_of_a_gap_are_its_integrals(curve):
    curve, x = Curve(*curve), np.linspace(-12, 12, 20001)
    gaps = Gaps(np.array([0, 1, 0]), np.array([-2, 0, 1.5]), np.array([0.1, 1, 0.5]))
    offsets, failures = samples = Samples(np.array([0, -0.7]), np.array([0.3, 0]))
    seen = norm.cdf(curve.intercept + offsets[gaps.samples, None] + curve.slope * x)
    density = norm.pdf(x, gaps.means[:, None], np.sqrt(gaps.variances)[:, None])
    density *= 1 - (1 - curve.loss) * (1 - failures[gaps.samples, None]) * seen
    mass, first, second = (trapezoid(density * x**power, x) for power in range(3))
    expected = first / mass, second / mass - (first / mass) ** 2
    assert_allclose(gap_moments(gaps, curve, samples), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("cause", "share"), [("random", 0), ("mixed", 0.5), ("censored", 1)]
)
def test_it_learns_the_cause_of_the_gaps(cause, share):
    X = hide(draw(), cause, np.random.default_rng(0))[0]
    assert CensoredImputer().fit(X).censored_share_ == pytest.approx(share, abs=0.15)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("cause", "most"), [("random", 1.02), ("censored", 0.85)])
def test_its_error_over_that_of_bpca_on_real_data(load_matrix, cause, most):
    ratios = []
    for name in "srbct", "alon_colon", "ups1_spikein_lfq":
        X = load_matrix(name, log=True).X[:30, :600]
        X, *truth = hide(X, cause, np.random.default_rng(0))
        ours, bpca = CensoredImputer().fit_transform(X), BPCAImputer().fit_transform(X)
        ratios.append(fill_error(ours, *truth) / fill_error(bpca, *truth))
    assert np.median(ratios) <= most


@pytest.mark.parametrize("cause", ["random", "censored"])
@pytest.mark.parametrize("shape", [(40, 400), (70, 70), (300, 30)])
def test_old_and_new_rows_beat_the_feature_means(shape, cause):
    X, truth, hidden = hide(draw(*shape), cause, np.random.default_rng(0))
    fitted = CensoredImputer().fit(X[: (cut := len(X) * 3 // 4)])
    filled = fitted.transform(X)
    for rows in slice(cut), slice(cut, None):
        cells = truth[rows], hidden[rows]
        baseline = fill_error(fitted.feature_means_, *cells)
        assert fill_error(filled[rows], *cells) < 0.9 * baseline


@pytest.mark.parametrize("trained_on", [True, False])
def test_a_sample_with_a_higher_limit_is_filled_better_than_by_bpca(trained_on):
    truth = draw()
    limits = np.where(np.arange(len(truth)) == 0, 21.5, 18)[:, None]
    X = np.where(truth < limits, np.nan, truth)
    ours, bpca = (
        fill_error(
            imputer.fit(X if trained_on else X[1:]).transform(X)[0],
            truth[0],
            np.isnan(X[0]),
        )
        for imputer in (CensoredImputer(), BPCAImputer())
    )
    assert ours < 0.85 * bpca


@pytest.mark.parametrize("n_values", [1, 5, 60, 150])
@pytest.mark.parametrize("trained_on", [True, False])
def test_a_sample_that_lost_most_values_at_random_is_not_harmed(n_values, trained_on):
    X, truth, _ = hide(draw(), "censored", np.random.default_rng(0))
    X[0, np.flatnonzero(~np.isnan(X[0]))[n_values:]] = np.nan
    fitted = CensoredImputer().fit(X if trained_on else X[1:])
    cells = truth[0], np.isnan(X[0])
    baseline = fill_error(fitted.feature_means_, *cells)
    assert fill_error(fitted.transform(X)[0], *cells) <= 1.02 * baseline


def test_a_feature_that_no_sample_has_is_filled_below_the_limit():
    X = draw(12)
    X[X < 18] = X[:, 0] = np.nan
    assert CensoredImputer().fit_transform(X)[:, 0].max() < 18


def test_a_feature_that_one_class_lacks_is_filled_low_there():
    X = draw(12)
    X[X < 18] = np.nan
    X[:6, :20], X[6:, :20] = np.nan, draw(6, 20) / 4 + 18
    assert np.median(CensoredImputer().fit_transform(X)[:6, :20]) < 19


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e6)])
def test_units_do_not_matter(scale, shift):
    X = hide(draw(12, 100), "censored", np.random.default_rng(0))[0]
    expected = CensoredImputer().fit(X[:-2]).transform(X)
    X = X * scale + shift
    filled = CensoredImputer().fit(X[:-2]).transform(X)
    assert_allclose((filled - shift) / scale, expected, rtol=1e-5)


@pytest.mark.parametrize("parameter", ["max_iter", "tol"])
def test_bad_parameters_are_named(parameter):
    with pytest.raises(ValueError, match=f"`{parameter}` must be"):
        CensoredImputer(**{parameter: -1}).fit(np.eye(3))
