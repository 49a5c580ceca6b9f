"""What is usual among the training samples, and how far a sample is from it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from .._matrix import Blocks
from .._spectrum import Criterion, Decomposition
from .._utils.ranking import evenly_spread
from .._utils.typing import BoolArray, FloatArray, IntArray, MatrixLike
from ._measures import Measures
from ._tails import Tail, read_tail, without_the_noisiest

#: The score of a dead sample. Every other sample scores under half of it.
DEAD = 1e6

# Each measure is put on a scale where 0.1 is a difference of about a tenth. No spread
# counts as less: on wide or normalised data the samples agree so closely that a
# difference of no consequence would lie many standard deviations out.
_LEAST_SPREAD = 0.1
# Iglewicz and Hoaglin's cut for robust z-scores, which suffices from 25 samples on.
_LEAST_CUT = 3.5
# The chance of passing one check's cut. There are five, counting each side.
_TAIL = 0.002
# The kind of values and their tail are read from this many values, which takes no pass
# over X. They come from at least this many samples, to show each feature's scatter.
_SHOWN_VALUES, _SHOWN_SAMPLES = 2**14, 32
# A sample is dead if its variance is under this share of the usual one.
_DEAD_SHARE = 1e-6
# Fewer values than this may all be equal by chance, so only zeros count as dead there.
_FEATURES_TO_VARY = 10
# Values are amounts, to be compared by ratio, if a sample's sum is this share of the
# sum of its magnitudes. That allows for a few negative cells.
_MOSTLY_POSITIVE = 0.9
# Among amounts a negative mean is always dim, so it must be as rare as this.
_NEGATIVE_SAMPLES = 0.01
# Rounding alone leaves differences below this, relative to the numbers subtracted.
_ROUNDING = 1e-12
_TINY = np.finfo(np.float64).tiny


class Norms(NamedTuple):
    """The usual sample. Fitted detectors store it as a dict."""

    #: The median degree, and the criterion's value shared out among the samples.
    degree: float
    degree_unit: float
    #: The median of the samples' means, and of their standard deviations.
    mean: float
    deviation: float
    #: Whether the values are amounts rather than differences around zero.
    positive: bool
    n_features: int
    #: The score above which a sample is an outlier, when no share is asked for.
    cut: float
    #: For each check, the median and the robust spreads below and above it.
    spreads: dict[str, FloatArray]

    def degree_at(self, score: float) -> float:
        """Return the degree that earns this score."""
        median, below, above = self.spreads["degree"]
        even = median + score * (above if score > 0 else below)
        # Past 700, the exponential would overflow.
        excess = np.sign(even) * np.expm1(min(abs(even), 700))
        return float(self.degree + self.degree_unit * excess)


def _variation(measures: Measures, n_features: int) -> FloatArray:
    few = n_features < _FEATURES_TO_VARY
    return measures.mean_squares if few else measures.variances


def _dead(measures: Measures, deviation: float, n_features: int) -> BoolArray:
    """Mask the samples that do not vary, where the usual one does by `deviation`."""
    limit = _DEAD_SHARE * deviation**2 if deviation > 0 else -np.inf
    return _variation(measures, n_features) < limit


def _log(values: FloatArray) -> FloatArray:
    return np.log(np.maximum(values, _TINY))


def _on_even_scales(measures: Measures, norms: Norms) -> dict[str, FloatArray]:
    """Return what each check looks at, rid of its skew and in relative units."""
    excess = (measures.degrees - norms.degree) / norms.degree_unit
    checks = {"degree": np.sign(excess) * np.log1p(np.abs(excess))}
    if measures.distances is not None:
        checks["distance"] = _log(measures.distances)
    deviation = norms.deviation or abs(norms.mean) or 1.0
    if norms.positive:
        # Logs lie far above zero, so there a shift is weighed against the deviation.
        checks["level"] = _log(measures.means) * max(1, norms.mean / deviation)
    else:
        # Around zero, a weaker signal moves no mean: it shrinks the values.
        checks["level"] = measures.means / deviation
        checks["magnitude"] = _log(measures.mean_squares) / 2
    return checks


def _quartiles(values: FloatArray) -> FloatArray:
    """Return the three quartiles, in a fraction of the time of ``np.quantile``."""
    places = np.array([0.25, 0.5, 0.75]) * (values.size - 1)
    below, ordered = places.astype(np.intp), np.sort(values)
    above = np.minimum(below + 1, values.size - 1)
    return ordered[below] + (places - below) * (ordered[above] - ordered[below])


def _median(values: FloatArray) -> float:
    return float(_quartiles(values)[1])


def _median_and_spreads(values: FloatArray) -> FloatArray:
    """Return the median, and a standard deviation for each side of it.

    Each is the larger of the scaled MAD and the scaled distance to that side's
    quartile, so that a long tail, or a class of a quarter of the samples, is usual.
    """
    lower, median, upper = _quartiles(values)
    mad = _median(np.abs(values - median))
    spreads = np.maximum([median - lower, upper - median], mad) / ndtri(0.75)
    return np.append(median, np.maximum(spreads, _LEAST_SPREAD))


def _shown_values(samples: Blocks, alive: IntArray, degrees: FloatArray) -> FloatArray:
    """Return an even spread of the columns, in rows from the whole range of degrees."""
    n_features = samples.shape[1]
    count = min(max(_SHOWN_SAMPLES, _SHOWN_VALUES // n_features), alive.size)
    rows = np.sort(alive[evenly_spread(np.argsort(degrees), count)])
    width = _SHOWN_VALUES // count
    if width < n_features:
        samples = replace(samples, columns=np.arange(width) * n_features // width)
    return samples.take(rows)


def _are_amounts(shown: FloatArray, means: FloatArray) -> bool:
    """Tell whether the values are positive, but for a few cells and a few samples."""
    few = max(1, _NEGATIVE_SAMPLES * means.size)
    mostly = shown.sum() >= _MOSTLY_POSITIVE * np.abs(shown).sum()
    return bool(mostly and np.count_nonzero(means <= 0) <= few)


def _allow_for_tail(norms: Norms, checks: dict[str, FloatArray], tail: Tail) -> None:
    """Widen each spread so that a usual sample with one extreme value is kept."""
    n_features, mean_square = norms.n_features, norms.deviation**2
    if n_features >= _FEATURES_TO_VARY:  # with fewer, it is taken around zero already
        mean_square += norms.mean**2
    without_and_with = np.arange(2)
    pair = Measures(
        degrees=norms.degree + norms.degree_unit * tail.weight * without_and_with,
        means=norms.mean + tail.extreme / n_features * without_and_with,
        mean_squares=mean_square + tail.extreme**2 / n_features * without_and_with,
        distances=1 + tail.weight * without_and_with,
    )
    on_scale = _on_even_scales(pair, norms)
    for name, spreads in norms.spreads.items():
        reach = on_scale[name][1] - on_scale[name][0]
        if name in ("degree", "distance"):
            # These discount the features that vary most, where the extreme value may
            # lie. Their own scatter shows how much it can count.
            _, median, upper = _quartiles(checks[name])
            reach = min(reach, tail.furthest(upper - median, n_features))
        elif name == "level":
            reach += spreads[2]  # in a mean, unlike in squares, the rest still counts
        # Around zero, the value may as well be negative, and lower the level.
        sides = slice(1 if name == "level" and not norms.positive else 2, None)
        spreads[sides] = np.maximum(spreads[sides], reach / norms.cut)


def learn_norms(
    measures: Measures,
    decomposition: Decomposition,
    criterion: Criterion,
    X: MatrixLike,
) -> Norms:
    """Learn the usual sample from the `measures` of the rows of X, dead ones aside."""
    n_samples, n_features = X.shape
    variation = _variation(measures, n_features)
    varying = variation[variation > _ROUNDING * measures.mean_squares]
    deviation = _median(varying) ** 0.5 if varying.size else 0.0
    alive = np.flatnonzero(~_dead(measures, deviation, n_features))
    if alive.size < n_samples:
        measures = Measures(*(own[alive] for own in measures if own is not None))

    samples = Blocks(X, exponent=decomposition.first_pass.blocks.exponent)
    shown = _shown_values(samples, alive, measures.degrees)
    shown, residuals = without_the_noisiest(shown)
    value = 0.0
    if decomposition.items.total > 0:
        spectrum = decomposition.items.spectrum
        value = criterion.of(spectrum.values, spectrum.size())
    norms = Norms(
        degree=_median(measures.degrees),
        degree_unit=max(abs(value), _ROUNDING**0.5) / n_samples,
        mean=_median(measures.means),
        deviation=deviation,
        positive=_are_amounts(shown, measures.means),
        n_features=n_features,
        # These spreads are about as steady as a standard deviation of half as many
        # samples, so the scores follow Student's t with n / 2 degrees of freedom.
        cut=max(_LEAST_CUT, float(stdtrit(alive.size / 2, 1 - _TAIL))),
        spreads={},
    )
    checks = _on_even_scales(measures, norms)
    for name, values in checks.items():
        norms.spreads[name] = _median_and_spreads(values)
    if tail := read_tail(residuals, n_features):
        _allow_for_tail(norms, checks, tail)
    return norms


def scores_by_reason(
    measures: Measures, norms: Norms, check_level: bool
) -> list[tuple[str, FloatArray]]:
    """Score the samples for each reason to flag them, the most telling reason first.

    Scores are in robust standard deviations, and higher is more outlying.
    """
    z = {}
    for name, values in _on_even_scales(measures, norms).items():
        median, below, above = norms.spreads[name]
        z[name] = (values - median) / np.where(values > median, above, below)
        z[name] = np.clip(z[name], -DEAD / 4, DEAD / 4)
    pattern = np.maximum(z["degree"], z.get("distance", -np.inf))
    if not check_level:
        return [("pattern", pattern)]

    def both_sides(name: str) -> list[tuple[str, FloatArray]]:
        # Good samples differ in level too, so a level counts in full only at the cut.
        faded = z[name] * np.minimum(1, np.abs(z[name]) / _LEAST_CUT)
        return [("dim", -faded), ("bright", faded)]

    dead = _dead(measures, norms.deviation, norms.n_features)
    return [
        ("dead", np.where(dead, DEAD, -np.inf)),
        *both_sides("level"),
        ("pattern", pattern),  # before the magnitude, which added noise raises too
        *(both_sides("magnitude") if "magnitude" in z else []),
    ]
