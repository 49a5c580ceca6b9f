"""Scoring beside a level, which gives UFF a first component to reject."""

import numpy as np

from ..._matrix import Spectrum
from ..._spectrum import Criterion, Remover
from ..._utils.typing import FloatArray

# The level's sum of squares over that of the features: about what it is in logged
# intensities, where the papers' scores do well.
_LEVEL_WEIGHT = 30
_FEATURES_SHARE = 1 / (1 + _LEVEL_WEIGHT)


def _with_level(spectrum: Spectrum) -> Spectrum:
    values = np.concatenate([[_LEVEL_WEIGHT], spectrum.values]) * _FEATURES_SHARE
    return Spectrum(values, spectrum.n_items + 1, spectrum.dimension + 1)


def _off_level(squares: FloatArray, factor: float) -> FloatArray:
    """Scale (rank, n_items) squared coordinates, and put a row of zeros before them."""
    padded = np.empty((len(squares) + 1, squares.shape[1]))
    padded[0] = 0
    np.multiply(squares, factor, out=padded[1:])
    return padded


class BesideLevel(Criterion):
    """A criterion of ``[[S, 0], [0, level]]``, for the features of S.

    The level is one more item, at right angles to all the others. A constant row
    would also take away the direction that most features share, and with it the
    classes wherever most features are markers.
    """

    has_dominant_items = False

    def __init__(self, criterion: Criterion) -> None:
        self.criterion = criterion
        self.exact = criterion.exact

    def flops(self, rank: int) -> float:
        return self.criterion.flops(rank)

    def evaluate(self, p: FloatArray) -> FloatArray:
        level = np.full((1, p.shape[1]), _LEVEL_WEIGHT)
        return self.criterion.evaluate(np.vstack([level, p]) * _FEATURES_SHARE)

    def remover(self, spectrum: Spectrum) -> Remover:
        remove = self.criterion.remover(_with_level(spectrum))
        return lambda z2: remove(_off_level(z2, _FEATURES_SHARE))

    def add(self, spectrum: Spectrum, y2: FloatArray, s: FloatArray) -> FloatArray:
        y2 = _off_level(y2, _FEATURES_SHARE**2)
        return self.criterion.add(_with_level(spectrum), y2, s * _FEATURES_SHARE)
