"""Search spaces for tuning the estimators, and a scorer that needs no labels."""

from ._scorer import silhouette_scorer
from ._search_space import search_space

__all__ = ["search_space", "silhouette_scorer"]
