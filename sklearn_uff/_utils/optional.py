"""Importing a library that comes with an extra."""

from importlib import import_module
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say in one line which extra brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        command = f'pip install "sklearn-uff[{extra}]"'
        raise ImportError(f"This needs {error.name}. Run: {command}") from None
