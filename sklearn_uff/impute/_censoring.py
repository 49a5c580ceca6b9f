r"""What a gap says about its value, when low values are the ones that go unseen.

A value is lost at random with probability $\rho$, which is higher in a sample that
failed. Otherwise sample $i$ sees the value $x$ with probability
$\Phi(b_0 + o_i + b_1 x)$, where the offset $o_i$ gives it a detection limit of its own.
Let the other values predict a cell to be normal with mean $m$ and variance $s^2$, and
write

$$q = \sqrt{1 + b_1^2 s^2}, \quad a = (b_0 + o_i + b_1 m) / q, \quad k = b_1 s^2 / q.$$

The cell is then a gap with probability $G = \rho + (1 - \rho) \Phi(-a)$. With
$h = (1 - \rho) \phi(a) / G$, a gap has mean $m - k h$ and variance
$s^2 + k^2 h (a - h)$. Values are in units of their standard deviation throughout.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_ndtr, ndtr

from .._utils.typing import FloatArray, IntArray

#: Each sample's observed values are summed up by this many of its quantiles.
_N_QUANTILES = 24
#: Three parameters are well determined by this many gaps, and as many quantiles.
_CELLS_FOR_CURVE = 2000
#: At this slope the curve rises from 16% to 84% within a tenth of the values' spread.
_STEEPEST = 20.0
#: Some loss is always allowed, so that no gap is impossible.
_LEAST_LOSS = 1e-5
#: A sample may have failed if it has under this share of the usual number of values.
_SUSPECT_BELOW = 0.75


class Curve(NamedTuple):
    r"""The chance of being seen: $b_0$, $b_1$ and $\rho$."""

    intercept: float
    slope: float
    loss: float


class Samples(NamedTuple):
    """How each sample departs from the curve."""

    offsets: FloatArray
    failures: FloatArray  # the share of its values that it lost beyond the usual


class Gaps(NamedTuple):
    """Each gap's sample, and the normal distribution that the other values give it."""

    samples: IntArray
    means: FloatArray
    variances: FloatArray

    def part(self, which: slice) -> "Gaps":
        """Return views of some of the gaps."""
        return Gaps(self.samples[which], self.means[which], self.variances[which])


class Seen(NamedTuple):
    """Quantiles of each sample's values, and how many values each stands for."""

    values: FloatArray  # of shape (n_samples, n_quantiles)
    weights: FloatArray


def summarize_seen(X: FloatArray) -> Seen:
    """Sum up each row, most finely at its low end, where the curve is decided."""
    edges = np.linspace(0, 1, _N_QUANTILES + 1) ** 3
    counts = X.shape[1] - np.isnan(X).sum(axis=1, keepdims=True)
    places = (counts * (edges[1:] + edges[:-1]) / 2).astype(np.intp)
    values = np.take_along_axis(np.sort(X, axis=1), places, axis=1)
    return Seen(values, counts * np.diff(edges))


def start_samples(gaps: Gaps, seen: Seen, curve: Curve, usual_count: float) -> Samples:
    """Guess why a sample has few values: a high limit, or a failure.

    Small steps do not lead from one account to the other. So its limit starts at its
    lowest value, and the gaps that are predicted above that start as lost.
    """
    counts, lowest = seen.weights.sum(axis=1), seen.values[:, 0]
    suspect = counts < _SUSPECT_BELOW * usual_count
    offsets = np.minimum(0, -curve.intercept - curve.slope * lowest)
    n_lost = np.bincount(gaps.samples, gaps.means > lowest[gaps.samples], len(counts))
    return Samples(suspect * offsets, suspect * n_lost / (n_lost + counts))


def gap_moments(
    gaps: Gaps, curve: Curve, samples: Samples
) -> tuple[FloatArray, FloatArray]:
    """Return the mean and the variance of each value, given that it was not seen."""
    q, a, _, h = _terms(gaps, curve, samples)
    k = curve.slope * gaps.variances / q
    return gaps.means - k * h, gaps.variances + k * k * h * (a - h)


def mean_of_unknown_gap(curve: Curve) -> float:
    """Return the mean of a gap that nothing predicts, in a typical sample."""
    gap = Gaps(np.zeros(1, int), np.zeros(1), np.ones(1))
    return float(gap_moments(gap, curve, Samples(np.zeros(1), np.zeros(1)))[0][0])


def chance_of_loss(gaps: Gaps, curve: Curve, samples: Samples) -> FloatArray:
    """Return the probability that each gap is one of the usual random losses."""
    return (
        (1 - samples.failures[gaps.samples])
        * curve.loss
        / _terms(gaps, curve, samples)[2]
    )


def fit_curve(gaps: Gaps, seen: Seen, samples: Samples, start: Curve) -> Curve:
    """Return the curve of highest likelihood, given how the samples depart from it."""
    n_gaps, n_seen = len(gaps.means), seen.weights.sum()
    gaps = gaps.part(slice(None, None, -(-n_gaps // _CELLS_FOR_CURVE)))
    rows = slice(None, None, -(-seen.values.size // _CELLS_FOR_CURVE))
    values, weights = seen.values[rows], seen.weights[rows]
    weights = weights * (n_seen / n_gaps / weights.sum())
    rate = n_gaps / (n_gaps + n_seen)

    def deviance(parameters: FloatArray) -> tuple[float, FloatArray]:
        """Per gap. The loss is taken relative to the gap rate, for an even scale."""
        curve = Curve(parameters[0], parameters[1], parameters[2] * rate)
        q, a, G, h = _terms(gaps, curve, samples)
        log_seen, pull = _seen_terms(values, curve, samples.offsets[rows])
        pull *= weights
        h /= q
        likelihood = np.log(G).mean() + np.vdot(weights, log_seen)
        likelihood += n_seen / n_gaps * np.log1p(-curve.loss)
        along_slope = gaps.means - a * curve.slope * gaps.variances / q
        gradient = [
            pull.sum() - h.mean(),
            np.vdot(pull, values) - h @ along_slope / len(h),
            rate * (((1 - G) / G).mean() - n_seen / n_gaps) / (1 - curve.loss),
        ]
        return -likelihood, -np.array(gradient)

    best = minimize(
        deviance,
        [start.intercept, start.slope, start.loss / rate],
        jac=True,
        method="L-BFGS-B",
        bounds=[(None, None), (0, _STEEPEST), (_LEAST_LOSS, 1)],
        options={"ftol": 1e-5, "maxfun": 40},
    ).x
    return Curve(best[0], best[1], best[2] * rate)


def improve_samples(gaps: Gaps, seen: Seen, curve: Curve, samples: Samples) -> Samples:
    """Take an EM step for the failures, and a Newton step for the offsets.

    The offsets have a normal prior whose SD is half that of the values, plus 1.
    """
    offsets, n_samples = samples.offsets, len(samples.offsets)
    q, a, G, h = _terms(gaps, curve, samples)
    n_cells = seen.weights.sum(axis=1) + np.bincount(gaps.samples, None, n_samples)
    failures = samples.failures * np.bincount(gaps.samples, 1 / G, n_samples) / n_cells

    width = 1 + curve.slope / 2
    _, pull = _seen_terms(seen.values, curve, offsets)
    scores = curve.intercept + offsets[:, None] + curve.slope * seen.values
    gradient = (seen.weights * pull).sum(axis=1) - offsets / width**2
    gradient -= np.bincount(gaps.samples, h / q, n_samples)
    # Random loss makes some gaps' terms convex. Left out, they shorten the step.
    curvature = (seen.weights * pull * (scores + pull)).sum(axis=1) + 1 / width**2
    curvature += np.bincount(gaps.samples, np.fmax(h * (h - a), 0) / q**2, n_samples)
    return Samples(offsets + np.clip(gradient / curvature, -width, width), failures)


def _terms(gaps: Gaps, curve: Curve, samples: Samples) -> tuple[FloatArray, ...]:
    """Return $q$, $a$, $G$ and $h$ for each gap."""
    q = np.sqrt(1 + curve.slope**2 * gaps.variances)
    a = (curve.intercept + samples.offsets[gaps.samples] + curve.slope * gaps.means) / q
    loss = (curve.loss + (1 - curve.loss) * samples.failures)[gaps.samples]
    G = loss + (1 - loss) * ndtr(-a)
    return q, a, G, (1 - loss) / np.sqrt(2 * np.pi) * np.exp(-a * a / 2) / G


def _seen_terms(
    values: FloatArray, curve: Curve, offsets: FloatArray
) -> tuple[FloatArray, FloatArray]:
    r"""Return $\log \Phi(b_0 + o_i + b_1 x)$ and its derivative by $b_0$."""
    scores = curve.intercept + offsets[:, None] + curve.slope * values
    logs = log_ndtr(scores)
    return logs, np.exp(-scores * scores / 2 - logs) / np.sqrt(2 * np.pi)
