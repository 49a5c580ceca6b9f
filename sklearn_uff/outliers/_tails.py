"""How far one extreme value takes a good sample from the others.

Where the values have long tails, the largest of a sample can outweigh all the rest. The
quartiles of the samples' scores say little of that, and the highest scores are few,
and include the faults. The values are far more numerous, so it is read from them.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from .._utils.typing import FloatArray

# The share of good samples that hold a value beyond the extreme one: a third of the
# 1.5% that may be flagged, as the estimate is rough and samples stray in other ways.
_CHANCE = 0.005
# Of n values, the tail is the largest 2 sqrt(n), so that more make it both deeper and
# steadier. This many give its shape to a tenth, which suffices.
_TAIL_VALUES = 128
# Fewer values than this show no tail.
_LEAST_VALUES = 4
# The highest values of the tail are only counted, since they may be faults.
_TRUSTED = 0.9
# Values this rare lie as deep in the tail as those from which the shape should be read.
_DEEP = 0.01
# A lower shape, as of values with a bound, makes no practical difference. The highest
# is Cauchy's: beyond it lies no tail, but a gap between two kinds of values.
_LEAST_SHAPE, _MOST_SHAPE = 0.05, 1.0


class Tail(NamedTuple):
    """The tail of the residuals, which are the values minus their feature's median."""

    #: The chance of a residual over x falls as ``x ** (-1 / shape)``. This shape is
    #: about 0.1 for Gaussian values, 1/3 for Student's t(3) and 1 for Cauchy's.
    shape: float
    #: The residual that few good samples exceed anywhere.
    extreme: float
    #: Its square, over the usual sample's sum of squared residuals.
    weight: float

    def furthest(self, to_quartile: float, n_terms: int) -> float:
        """Extrapolate a log sum of squares from its upper quartile to the rare sample.

        Both are measured from the median. The sum strays furthest if all its scatter
        is that of its largest term, and each is the square of a Pareto variable.
        """
        chances = -np.expm1(np.log([0.5, 0.75, 1 - _CHANCE]) / n_terms)
        median, quartile, rare = (chances**-self.shape - 1) ** 2
        return math.log1p(np.expm1(to_quartile) * (rare - median) / (quartile - median))


def without_the_noisiest(rows: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return three quarters of the rows, and the sizes of their residuals.

    A fault spoils many values of a sample, and chance only a few. So a row of m
    values is ranked by its largest residual after the first ``sqrt(m)``.
    """
    n_rows, n_columns = rows.shape
    middle = np.sort(rows, axis=0)[[(n_rows - 1) // 2, n_rows // 2]]
    residuals = np.abs(rows - middle.mean(axis=0))
    noise = np.sort(residuals, axis=1)[:, max(0, n_columns - 1 - math.isqrt(n_columns))]
    # Of one column, the noisiest rows are the tail itself.
    kept = (noise <= np.sort(noise)[3 * (n_rows - 1) // 4]) | (n_columns == 1)
    return rows[kept], residuals[kept]


def _gaussian_shape(share: float) -> float:
    """Approximate the shape that this share of Gaussian residuals seems to have."""
    return float(1 / (ndtri(share / 2) ** 2 + 2))


def read_tail(residuals: FloatArray, n_features: int) -> Tail | None:
    """Read the tail from the sizes of the residuals in some rows and columns.

    The shape is Hill's estimate: the mean log ratio of the largest residuals to a
    threshold t. A feature's t is never under its own upper quartile, or features of
    unequal scale would pass for a long tail. A sample then exceeds x with a chance of
    ``sum((t / x) ** (1 / shape)) / n_rows``, summed over those residuals, and scaled
    up to all the features. Returns None if too few residuals differ to show a tail.
    """
    n_rows, n_columns = residuals.shape
    n_seen = int(np.count_nonzero(residuals))
    size = min(_TAIL_VALUES, 2 * math.isqrt(n_seen), n_seen // 4)
    common = np.partition(residuals, -size - 1, axis=None)[-size - 1]
    ascending = np.sort(residuals[:, residuals.max(axis=0) > common], axis=0)
    thresholds = np.maximum(ascending[3 * (n_rows - 1) // 4], common)
    beyond = ascending > thresholds * (1 + 1e-9)  # by more than rounding
    rows, columns = np.nonzero(beyond)
    squares = np.sort(np.einsum("ij,ij->i", residuals, residuals))[n_rows // 2]
    if rows.size < _LEAST_VALUES or squares == 0:
        return None

    logs = np.sort(np.log(ascending[rows, columns] / thresholds[columns]))
    n_trusted = int(_TRUSTED * logs.size)
    shape = np.minimum(logs, logs[n_trusted - 1]).sum() / n_trusted
    # Any tail looks longer from a low threshold, so a Gaussian one's gain is removed.
    share = max((beyond.sum(axis=0)[columns].mean() - 1) / n_rows, size / n_seen, _DEEP)
    shape -= _gaussian_shape(share) - _gaussian_shape(_DEEP)
    shape = min(max(shape, _LEAST_SHAPE), _MOST_SHAPE)

    highest, unseen = thresholds[columns].max(), n_features / n_columns
    chance = ((thresholds[columns] / highest) ** (1 / shape)).sum() * unseen / n_rows
    extreme = highest * (chance / _CHANCE) ** shape
    return Tail(shape, extreme, extreme**2 / (squares * unseen))
