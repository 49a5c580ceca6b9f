"""Significance Analysis of Microarrays."""

from .selector import SAMSelector

__all__ = ["SAMSelector"]
