"""Unsupervised feature filtering by SVD entropy, as scikit-learn estimators.

Rows are samples and columns are features everywhere.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .cluster import QuantumClustering
    from .genesets import FunctionalProfile
    from .impute import (
        BPCAImputer,
        FeatureKNNImputer,
        GrandMeanImputer,
        LLSImputer,
        LowValueImputer,
        WeightedAverageImputer,
        ZeroImputer,
    )
    from .outliers import UDOOutlierDetector, explain_outliers, udo_scores
    from .preprocessing import Log2Transformer
    from .selection import (
        MissingRateFilter,
        SAMSelector,
        UFFSelector,
        applicability,
        svd_entropy,
        uff_scores,
    )
    from .stability import ImputerSearch, PerturbationStability

__version__ = "0.1.0"

__all__ = [
    "BPCAImputer",
    "FeatureKNNImputer",
    "FunctionalProfile",
    "GrandMeanImputer",
    "ImputerSearch",
    "LLSImputer",
    "Log2Transformer",
    "LowValueImputer",
    "MissingRateFilter",
    "PerturbationStability",
    "QuantumClustering",
    "SAMSelector",
    "UDOOutlierDetector",
    "UFFSelector",
    "WeightedAverageImputer",
    "ZeroImputer",
    "applicability",
    "explain_outliers",
    "svd_entropy",
    "udo_scores",
    "uff_scores",
]

# Names load on first use, so that the command line starts without scikit-learn.
_HOMES = {
    "BPCAImputer": "impute",
    "FeatureKNNImputer": "impute",
    "FunctionalProfile": "genesets",
    "GrandMeanImputer": "impute",
    "ImputerSearch": "stability",
    "LLSImputer": "impute",
    "Log2Transformer": "preprocessing",
    "LowValueImputer": "impute",
    "MissingRateFilter": "selection",
    "PerturbationStability": "stability",
    "QuantumClustering": "cluster",
    "SAMSelector": "selection",
    "UDOOutlierDetector": "outliers",
    "UFFSelector": "selection",
    "WeightedAverageImputer": "impute",
    "ZeroImputer": "impute",
    "applicability": "selection",
    "explain_outliers": "outliers",
    "svd_entropy": "selection",
    "udo_scores": "outliers",
    "uff_scores": "selection",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
