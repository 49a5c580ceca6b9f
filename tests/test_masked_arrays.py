"""A masked cell is a gap everywhere, whatever number lies under it."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import sklearn_uff as uff
from sklearn_uff.datasets import make_expression
from sklearn_uff.metrics import nrmse

DATA = make_expression(12, 60, missing_rate=0.03, random_state=0)
MASKED = np.ma.fix_invalid(DATA.data, fill_value=-999)
QUICK = {"rates": [0.1], "n_repeats": 2, "random_state": 0}


@pytest.mark.parametrize(
    "estimator",
    [
        uff.MissingRateFilter(0.1),
        uff.Log2Transformer(),
        uff.ImputerSearch(**QUICK),
        uff.PerturbationStability(n_features_to_select=40, **QUICK),
    ],
)
def test_same_as_nan(estimator):
    expected = estimator.fit_transform(DATA.data)
    assert_array_equal(estimator.fit_transform(MASKED), expected)


@pytest.mark.parametrize(
    "use",
    [
        uff.uff_scores,
        uff.UDOOutlierDetector().fit,
        uff.QuantumClustering().fit,
        lambda X: uff.explain_outliers(X, [0]),
        lambda X: uff.SAMSelector().fit(X, DATA.target),
        lambda X: uff.UFFSelector().fit(DATA.complete).transform(X),
    ],
)
def test_refused_where_gaps_are(use):
    with pytest.raises(ValueError, match="NaN"):
        use(MASKED)


def test_masked_chunks():
    lazy = da.ma.masked_equal(da.from_array(MASKED.data, chunks=(-1, 20)), -999)
    imputer = uff.GrandMeanImputer()
    assert_array_equal(imputer.fit_transform(lazy), imputer.fit_transform(DATA.data))
    with pytest.raises(ValueError, match="NaN"):
        uff.UFFSelector().fit(lazy)


def test_unknown_true_values_do_not_count_in_the_error():
    assert nrmse(np.ma.masked_equal([1.0, 5, -999], -999), [2, 4, 3]) == 0.5
    assert nrmse(pd.DataFrame([1, 5, None], dtype="Float64"), [[2], [4], [3]]) == 0.5
