"""A real data set, and a generator of planted ones."""

from ._generator import make_expression
from ._srbct import load_srbct

__all__ = ["load_srbct", "make_expression"]
