"""Which features survive the loss of samples or values, and which imputer to trust."""

from ._imputer_search import ImputerSearch
from ._selector import PerturbationStability

__all__ = ["ImputerSearch", "PerturbationStability"]
