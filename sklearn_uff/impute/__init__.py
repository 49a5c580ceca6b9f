"""Imputers for wide data, which learn from training samples and fill new ones."""

from ._bpca import BPCAImputer
from ._censored import CensoredImputer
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
    "CensoredImputer",
    "FeatureKNNImputer",
    "GrandMeanImputer",
    "LLSImputer",
    "LowValueImputer",
    "WeightedAverageImputer",
    "ZeroImputer",
]
