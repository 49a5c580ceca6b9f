"""Small data and quick estimators that the stability tests share."""

import warnings

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin

from sklearn_uff import GrandMeanImputer, PerturbationStability
from sklearn_uff.datasets import make_expression

DATA = make_expression(24, 120, n_markers=4, effect=5.0, random_state=0)
X, y = DATA.data, DATA.target
NAMES = [f"gene{column}" for column in range(120)]
MEAN = {"mean": GrandMeanImputer()}


def quick(selector=None, **options):
    options = {"rates": [0.25], "n_repeats": 3, "random_state": 0, **options}
    return PerturbationStability(selector, **{"min_replication": None, **options})


def spy(calls, warning=None):
    """Return a selector of the first column, which notes what it is fitted to."""

    class Spy(SelectorMixin, BaseEstimator):
        def fit(self, X, y=None, groups=None, sample_weight=None):
            calls.append({"X": X, "y": y, "groups": groups, "weight": sample_weight})
            self.n_features_in_ = X.shape[1]
            if warning:
                warnings.warn(f"{warning} {len(calls)}", UserWarning, stacklevel=1)
            return self

        def _get_support_mask(self):
            return np.arange(self.n_features_in_) == 0

    return Spy()
