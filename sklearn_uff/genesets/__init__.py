"""Gene sets, their enrichment in a list of genes, and profiles built from them."""

from ._enrich import enrich
from ._sets import GeneSets

__all__ = ["GeneSets", "enrich"]
