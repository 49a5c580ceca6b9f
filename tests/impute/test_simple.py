import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_uff.impute import (
    GrandMeanImputer,
    LowValueImputer,
    WeightedAverageImputer,
    ZeroImputer,
)

nan = np.nan
TRAIN = [[1, 2, nan], [3, 10, nan], [nan, nan, nan]]  # means: 2, 6, none; 4 in all


def test_zero_and_the_grand_mean():
    assert_array_equal(ZeroImputer().fit(TRAIN).transform([[nan, 9, nan]]), [[0, 9, 0]])
    filled = GrandMeanImputer().fit(TRAIN).transform([[nan, 9, nan]])
    assert_array_equal(filled, [[4, 9, 4]])


@pytest.mark.parametrize(("model", "value"), [("auto", 12), ("additive", 10)])
def test_weighted_average_by_hand(model, value):
    imputer = WeightedAverageImputer(model=model).fit(TRAIN)
    filled = imputer.transform([[8, nan, nan], [nan, nan, nan]])
    assert_allclose(filled, [[8, value, 8], [2, 6, 4]])


@pytest.mark.parametrize(
    ("name", "log", "model"),
    [
        ("srbct", False, "multiplicative"),
        ("golub72", False, "multiplicative"),
        ("golub72", True, "multiplicative"),
        ("srbct", True, "additive"),
        ("spellman800", True, "additive"),
        ("alizadeh96", True, "additive"),
        ("tcga_gbm_mirna", True, "additive"),
    ],
)
def test_the_model_suits_the_scale(load_matrix, name, log, model):
    assert WeightedAverageImputer().fit(load_matrix(name, log=log).X).model_ == model


@pytest.mark.parametrize(("last", "model"), [(2.1, "multiplicative"), (2, "additive")])
def test_forcing_the_quotient_on_log_ratios_warns(last, model):
    imputer = WeightedAverageImputer(model="multiplicative")
    with pytest.warns(UserWarning, match="too near zero"):
        filled = imputer.fit_transform([[1, -1, nan], [-2, 0, last]])
    assert imputer.model_ == model
    assert np.isfinite(filled).all()


@pytest.mark.parametrize("quantile", [0, 0.01, 0.37, 1])
def test_low_value_is_the_quantile_of_the_sample(make_gappy, quantile):
    X, _ = make_gappy(rate=0.4)
    lows = np.nanquantile(X, quantile, axis=1, keepdims=True)
    imputer = LowValueImputer(quantile=quantile)
    assert_allclose(imputer.fit_transform(X), np.where(np.isnan(X), lows, X))
    assert_allclose(imputer.transform(np.full_like(X[:1], nan)), np.median(lows))
