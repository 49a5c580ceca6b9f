"""Imputers for wide data, which learn from training samples and fill new ones."""

from ._bpca import BPCAImputer
from ._knn import FeatureKNNImputer
from ._lls import LLSImputer
from ._simple import (
    GrandMeanImputer,
    LowValueImputer,
    WeightedAverageImputer,
    ZeroImputer,
)

__all__ = [
    "BPCAImputer",
    "FeatureKNNImputer",
    "GrandMeanImputer",
    "LLSImputer",
    "LowValueImputer",
    "WeightedAverageImputer",
    "ZeroImputer",
]
