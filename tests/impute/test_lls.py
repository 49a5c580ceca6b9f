import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_uff.impute import BPCAImputer, LLSImputer
from tests.impute.accuracy import costs_of_leaving_out, errors
from tests.reference import imputation as reference


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("k", [1, 5, 16, 18, 100, "auto"])
def test_agrees_with_one_regression_for_each_feature(make_gappy, k):
    X, _ = make_gappy()
    train = X[:-2]
    imputer = LLSImputer(n_neighbors=k).fit(train)
    prefilled = BPCAImputer(max_iter=30).fit(train).transform(X)
    settings = imputer.n_neighbors_, imputer.shrinkage_
    expected = reference.lls(train, prefilled[:-2], X, prefilled, *settings)
    assert_allclose(imputer.transform(X), expected, rtol=1e-9)


@pytest.mark.parametrize("k", [1, 33, 36, 37, 38, 5000])
def test_no_number_of_neighbours_explodes(golub, k):
    imputer = LLSImputer(n_neighbors=k)
    misses = (imputer.fit_transform(golub.X) - golub.X_true)[golub.mask]
    baseline = (imputer.feature_means_ - golub.X_true)[golub.mask]
    assert np.linalg.norm(misses) < (1.1 if k == 1 else 0.9) * np.linalg.norm(baseline)
    assert imputer.n_neighbors_ == min(k, 599)


def test_the_search_follows_the_data():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(24, 200))
    families = np.repeat(rng.normal(size=(24, 40)), 5, axis=1) + 0.1 * noise
    assert LLSImputer().fit(families).n_neighbors_ == 10
    assert LLSImputer().fit(noise).shrinkage_ == 3


def test_a_constant_feature_and_a_lone_value_are_repeated(make_gappy):
    X, _ = make_gappy()
    X[:, :2] = np.nan
    X[0, 0], X[:15, 1] = 0.63, 0.1
    assert_allclose(LLSImputer().fit_transform(X)[:, :2], [[0.63, 0.1]] * len(X))


def test_accuracy_on_real_data(data_folder):
    mean, knn, bpca, lls = errors("nakao_cgh", 0.05)
    assert lls < bpca
    assert max(knn, bpca) < mean
    assert max(costs_of_leaving_out("nakao_cgh", 0.05)) < 1.2
