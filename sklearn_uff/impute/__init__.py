"""Imputers for wide data, which learn from training samples and fill new ones."""

from ._knn import FeatureKNNImputer
from ._simple import (
    GrandMeanImputer,
    LowValueImputer,
    WeightedAverageImputer,
    ZeroImputer,
)

__all__ = [
    "FeatureKNNImputer",
    "GrandMeanImputer",
    "LowValueImputer",
    "WeightedAverageImputer",
    "ZeroImputer",
]
