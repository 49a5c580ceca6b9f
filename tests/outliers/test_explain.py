import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context

from sklearn_uff import explain_outliers
from tests.matrices import AWKWARD
from tests.memory import peak_megabytes
from tests.raised_features import explanation_hits


@pytest.mark.parametrize(("height", "hits"), [(10, 18), (5, 14)])
def test_finds_raised_features_on_srbct(height, hits):
    assert explanation_hits(height) >= hits


@pytest.mark.parametrize("X", [AWKWARD["wide"], AWKWARD["wide"].T])
def test_matches_one_ridge_regression_for_each_sample(X):
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    penalty = 0.03 * np.sum(Z**2) / min(Z.shape)
    residuals = []
    for i, row in enumerate(Z):
        others = np.delete(Z, i, axis=0)
        system = np.pad(
            others @ others.T + penalty * np.eye(len(others)), (0, 1), constant_values=1
        )
        system[-1, -1] = 0  # the weights sum to 1
        residuals.append(
            row - np.linalg.solve(system, [*others @ row, 1])[:-1] @ others
        )
    expected = residuals / np.sqrt(np.mean(np.square(residuals), axis=0))
    assert_allclose(explain_outliers(X, [4, 0]), expected[[4, 0]])
    assert_allclose(explain_outliers(X * 1e200, np.arange(len(X)) == 4), expected[[4]])


def test_constant_features_explain_nothing():
    assert not explain_outliers(AWKWARD["zero and constant columns"], [0])[:, -2:].any()
    assert explain_outliers(AWKWARD["wide"], []).shape == (0, 40)


@pytest.mark.parametrize("rows", [[8], [1, -1, 1], [0.5], [True], ["a"]])
def test_bad_rows(rows):
    with pytest.raises(ValueError, match="`rows` must be positions"):
        explain_outliers(AWKWARD["wide"], rows)


@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_matrix, np.array])
@pytest.mark.parametrize("shape", [(12, 50), (50, 12)])
def test_storage_and_block_size_change_nothing(container, shape):
    X = np.random.default_rng(0).poisson(0.7, shape).astype(np.float32)
    X[:, 0], X[:, 1] = 0, 0.1
    given = container(X)
    with config_context(working_memory=0.001):
        deviations = explain_outliers(given, [7, 2])
        assert explain_outliers(given, []).shape == (0, shape[1])
    assert_allclose(deviations, explain_outliers(X.astype(float), [7, 2]), atol=1e-9)
    assert not deviations[:, :2].any()
    assert_array_equal(sparse.csr_array(given).toarray(), X)


def test_gaps_in_a_sparse_matrix_are_refused():
    with pytest.raises(ValueError, match="contains NaN"):
        explain_outliers(sparse.csr_array([[1, 0], [np.nan, 2], [0, 1]]), [0])


def test_many_cells_are_explained_without_a_dense_copy():
    rng = np.random.default_rng(0)
    X = sparse.random_array((5000, 4000), density=0.01, random_state=rng).tolil()
    X[4321, :10] = X[17, 10:20] = 9
    X[:, :20] += rng.random((5000, 20))
    X = X.tocsr()

    def explain():
        deviations = explain_outliers(X, [4321, 17], max_samples=300)
        raised = np.argsort(-deviations[:, :20])[:, :10]
        assert_array_equal(np.sort(raised).ravel(), np.arange(20))

    assert peak_megabytes(explain) < 60  # dense, it has 160
