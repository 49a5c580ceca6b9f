"""Unsupervised feature filtering by SVD entropy, as scikit-learn estimators.

Rows are samples and columns are features everywhere.
"""

import lazy_loader

__version__ = "0.2.0"

# The names in __init__.pyi load on first use, so that the command line starts without
# scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
