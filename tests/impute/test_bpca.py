import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_diabetes
from sklearn.exceptions import ConvergenceWarning

from sklearn_uff._utils.progress import LongRunWarning
from sklearn_uff.impute import BPCAImputer
from tests.reference import imputation as reference


@pytest.mark.parametrize(
    ("key", "parameters", "n_iter"),
    [
        ("bpca_q5_default", {"n_components": 5}, 30),
        ("bpca_q37_default", {}, 70),
        ("bpca_q37_step200", {"max_iter": 200, "tol": 0}, 200),
    ],
)
def test_agrees_with_r(golub, key, parameters, n_iter):
    imputer = BPCAImputer(**parameters)
    filled = imputer.fit_transform(golub.X)
    assert_allclose(filled[golub.mask], golub[key], rtol=0, atol=1e-9)
    assert imputer.n_iter_ == n_iter


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("rate", "q"), [(0.03, 39), (0.2, 4), (0.5, 39)])
def test_agrees_with_the_published_steps(make_gappy, rate, q):
    X, _ = make_gappy(40, 250, rate)
    filled = BPCAImputer(n_components=q, max_iter=4).fit_transform(X)
    assert_allclose(filled, reference.bpca(X, q, 4), rtol=1e-9)


def test_tall_data_swaps_the_roles(make_gappy):
    X, _ = make_gappy(80, 10)
    assert_allclose(BPCAImputer().fit_transform(X), BPCAImputer().fit_transform(X.T).T)


@pytest.mark.parametrize("rate", [0, 0.1])
def test_new_rows_of_tall_data_are_filled_as_well_as_training_rows(rate):
    truth = load_diabetes().data
    draws = np.random.default_rng(0).random(truth.shape)
    X = np.where(draws < 0.1, np.nan, truth)
    train = np.where(draws < rate, np.nan, truth)[:300]
    inside = BPCAImputer().fit_transform(X)[300:] - truth[300:]
    outside = BPCAImputer().fit(train).transform(X[300:]) - truth[300:]
    assert np.linalg.norm(outside) < 1.1 * np.linalg.norm(inside)


def test_a_training_row_is_filled_as_its_close_copy_is(golub):
    imputer = BPCAImputer().fit(golub.X)
    close = imputer.transform(golub.X[:5] + 1e-9)
    assert_allclose(close, imputer.transform(golub.X[:5]), atol=1e-5)


def test_warns_only_if_the_estimates_still_move(make_gappy):
    X, _ = make_gappy(rate=0.4)
    with pytest.warns(ConvergenceWarning, match="Raise `max_iter`"):
        BPCAImputer(max_iter=3).fit(X)
    assert BPCAImputer(tol=0).fit(X).n_iter_ == 100


@pytest.mark.parametrize("shape", [(12, 200), (200, 12)])
@pytest.mark.parametrize("algorithm", ["exact", "approximate"])
def test_noiseless_data_and_repeated_samples_are_recovered(shape, algorithm):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(shape[0], 2)) @ rng.normal(size=(2, shape[1]))
    X = np.where(rng.random(shape) < 0.05, np.nan, truth)
    X[1], truth[1] = X[0], truth[0]
    # Not exactly: the model keeps the means of the observed values as they are.
    filled = BPCAImputer(algorithm=algorithm).fit_transform(X)
    assert_allclose(filled, truth, atol=0.15)


def test_the_approximate_algorithm_stays_close_to_r(golub):
    filled = BPCAImputer(algorithm="approximate").fit_transform(golub.X)
    assert_allclose(filled[golub.mask], golub["bpca_q37_default"], rtol=0, atol=2e-3)


def test_the_approximate_algorithm_stays_close_on_square_data(load_matrix):
    X = load_matrix("pbmc68k_reduced").X[:100, :110]
    gaps = np.random.default_rng(0).random(X.shape) < 0.2
    exact, approximate = (
        BPCAImputer(algorithm=name).fit_transform(np.where(gaps, np.nan, X))[gaps]
        for name in ("exact", "approximate")
    )
    assert np.linalg.norm(approximate - exact) < 0.01 * np.linalg.norm(exact - X[gaps])


def test_a_long_run_is_announced_before_it_starts(make_gappy):
    with pytest.raises(LongRunWarning, match="Bayesian PCA of"):  # an error here
        BPCAImputer(max_iter=10**8, tol=0).fit(make_gappy()[0])
