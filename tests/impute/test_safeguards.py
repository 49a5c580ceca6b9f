"""No imputer does harm by default."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.impute import KNNImputer

from sklearn_uff import impute

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
each_imputer = pytest.mark.parametrize(
    "make",
    [
        impute.WeightedAverageImputer,
        impute.FeatureKNNImputer,
        impute.BPCAImputer,
        impute.LLSImputer,
    ],
)


def error_over_the_means(imputer, X, truth):
    gaps = np.isnan(X) & ~np.isnan(truth)
    error = (imputer.transform(X) - truth)[gaps]
    return np.linalg.norm(error) / np.linalg.norm(
        (imputer.feature_means_ - truth)[gaps]
    )


@each_imputer
@pytest.mark.parametrize(
    ("scale", "low", "high"),
    [
        (lambda X: np.exp(X), 0, np.inf),
        (lambda X: expit(3 * (X - 8)), 0, 1),
        (lambda X: 100 * expit(3 * (X - 8)), 0, 100),
        (lambda X: -np.exp(X), -np.inf, 1e-300),
    ],
    ids=["intensities", "proportions", "percentages", "negative"],
)
def test_fills_stay_on_the_scale_of_the_data(make_gappy, make, scale, low, high):
    X = scale(make_gappy(14, 80)[0])
    filled = make().fit(X[:-3]).transform(X)
    assert low < filled.min() < filled.max() <= high


@pytest.mark.parametrize("make", [impute.BPCAImputer, impute.LLSImputer])
def test_only_impossible_fills_change(make_gappy, make):
    X = expit(3 * (make_gappy(14, 80)[0] - 8))
    bare = make(safeguards=False).fit_transform(X)
    assert bare.min() < 0 < 1 < bare.max()
    assert_allclose(make().fit_transform(X), np.clip(bare, np.nanmin(X) / 2, 1))


def test_a_row_off_the_scale_widens_the_limits_for_itself_alone():
    imputer = impute.WeightedAverageImputer("additive").fit([[0.1, 0.9], [0.3, 0.7]])
    filled = imputer.transform(
        [[0.9, np.nan], [5, np.nan], [np.nan, -1], [np.nan, 0.2]]
    )
    assert_allclose(filled, [[0.9, 1], [5, 5.3], [-1.3, -1], [0.05, 0.2]])


@each_imputer
@pytest.mark.parametrize("log", [True, False])
def test_a_nearly_empty_sample_is_no_worse_than_the_means(load_matrix, make, log):
    truth = load_matrix("ups1_spikein_lfq", log=log).X[:, :300]
    truth = truth[:, ~np.isnan(truth).any(axis=0)]
    X, rng = truth.copy(), np.random.default_rng(0)
    for row, count in enumerate([1, 2, 4, 8, 30]):
        X[row, rng.permutation(X.shape[1])[count:]] = np.nan
    X[5, np.argsort(X[5])[:-10]] = np.nan  # a failed run shows its highest values
    for imputer in make().fit(X), make().fit(X[6:]):
        for row in range(6):
            assert error_over_the_means(imputer, X[[row]], truth[[row]]) < 1.1
    assert_allclose(imputer.transform(X[:8])[4], imputer.transform(X[[4]])[0], 1e-9)


@pytest.mark.parametrize("make", [impute.FeatureKNNImputer, impute.BPCAImputer])
def test_a_sparse_sample_keeps_what_its_values_do_tell(make_gappy, make):
    X, truth = make_gappy(20, 500, rate=0.75)
    assert error_over_the_means(make().fit(truth[4:]), X[:4], truth[:4]) < 0.5


def test_a_nearly_empty_sample_has_no_say_in_the_fit(make_gappy):
    X, _ = make_gappy()
    X[0, 2:], X[0, :2] = np.nan, 50
    filled = impute.BPCAImputer().fit_transform(X)
    assert_allclose(filled[1:], impute.BPCAImputer().fit_transform(X[1:]))


@pytest.mark.parametrize("name", ["ups1_spikein_lfq", "gastric_nmr_metabolomics"])
def test_knn_on_linear_values_is_no_worse_than_the_means(load_matrix, name):
    truth = load_matrix(name).X
    X = np.where(np.random.default_rng(0).random(truth.shape) < 0.05, np.nan, truth)
    default = impute.FeatureKNNImputer().fit(X)
    published = impute.FeatureKNNImputer(safeguards=False).fit(X)
    assert default.centered_
    assert error_over_the_means(default, X, truth) < 1
    assert error_over_the_means(published, X, truth) > 1.3


def test_centred_knn_is_the_published_rule_on_deviations(make_gappy):
    X = make_gappy(12, 60)[0] + np.arange(60) ** 2
    means = np.nanmean(X, axis=0)
    expected = KNNImputer(n_neighbors=10).fit_transform((X - means).T).T + means
    assert_allclose(impute.FeatureKNNImputer().fit_transform(X), expected)


@each_imputer
def test_ordinary_log_data_gets_the_published_result(golub, make):
    published = make(safeguards=False).fit_transform(golub.X[:15])
    assert_array_equal(make().fit_transform(golub.X[:15]), published)


@each_imputer
def test_a_copy_of_a_current_imputer_is_not_migrated(make):
    assert list(vars(copy.deepcopy(make())).items()) == list(vars(make()).items())


@pytest.mark.parametrize(
    ("name", "n_samples"),
    [("gastric_nmr_metabolomics", 20), ("ups1_spikein_lfq", 27)],
)
def test_bpca_on_unlogged_values_is_no_worse_than_the_means(
    load_matrix, name, n_samples
):
    truth = load_matrix(name).X[:n_samples, :300]
    for seed in range(4):
        X = np.where(
            np.random.default_rng(seed).random(truth.shape) < 0.1, np.nan, truth
        )
        assert error_over_the_means(impute.BPCAImputer().fit(X), X, truth) < 1.05


@pytest.mark.parametrize("shape", [(20, 120), (120, 20)])
def test_bpca_fills_unlogged_values_as_it_does_their_logarithms(make_gappy, shape):
    logs, _ = make_gappy(*shape)
    gaps, amounts = np.isnan(logs), np.exp(logs)
    expected = impute.BPCAImputer().fit(logs[3:]).transform(logs)[gaps]

    def distance(imputer):
        fills = imputer.fit(amounts[3:]).transform(amounts)[gaps]
        return np.abs(np.log(np.maximum(fills, 1)) - expected).mean()

    published = distance(impute.BPCAImputer(safeguards=False))
    assert distance(impute.BPCAImputer()) < published / 2
