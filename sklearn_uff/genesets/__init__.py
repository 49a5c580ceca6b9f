"""Gene sets, their enrichment in a list of genes, and profiles built from them."""

from ._enrich import enrich
from ._profile import FunctionalProfile
from ._sets import GeneSets

__all__ = ["FunctionalProfile", "GeneSets", "enrich"]
