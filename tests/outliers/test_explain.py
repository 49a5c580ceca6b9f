import numpy as np
import pytest

from benchmarks.uff import explanation_hits
from sklearn_uff import explain_outliers
from tests.matrices import AWKWARD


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
    np.testing.assert_allclose(explain_outliers(X, [4, 0]), expected[[4, 0]])
    np.testing.assert_allclose(
        explain_outliers(X * 1e200, np.arange(len(X)) == 4), expected[[4]]
    )


def test_constant_features_explain_nothing():
    assert not explain_outliers(AWKWARD["zero and constant columns"], [0])[:, -2:].any()
    assert explain_outliers(AWKWARD["wide"], []).shape == (0, 40)


@pytest.mark.parametrize("rows", [[8], [1, -1, 1], [0.5], [True], ["a"]])
def test_bad_rows(rows):
    with pytest.raises(ValueError, match="`rows` must be positions"):
        explain_outliers(AWKWARD["wide"], rows)
