"""Clustering samples, when there are clusters to find."""

from ._auto import AutoClustering
from ._quantum import QuantumClustering

__all__ = ["AutoClustering", "QuantumClustering"]
