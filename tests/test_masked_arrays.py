"""A masked cell is a gap everywhere, whatever number lies under it."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import sklearn_uff as uff
from sklearn_uff.datasets import make_expression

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
