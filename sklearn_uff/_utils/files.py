"""Moved to ``io/_files.py``; this goes once the app imports from there."""

from importlib import import_module

_moved = import_module("sklearn_uff.io._files")
AmbiguousFileError, errors_naming = _moved.AmbiguousFileError, _moved.errors_naming
open_file = _moved.open_file
