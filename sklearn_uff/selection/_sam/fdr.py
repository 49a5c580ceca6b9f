"""SAM's cuts, false discovery rates and q-values."""

from typing import NamedTuple

import numpy as np

from ..._utils.typing import BoolArray, FloatArray, IntArray, Table
from .design import Design
from .null import NullScores
from .statistic import observed_scores

#: The size of samr's table.
_N_DELTAS = 50
#: With more, the calls would differ from samr's on well-behaved data too.
_TAIL_WEIGHT = 1 / 6
#: Scores this close, relative to their size, differ by rounding alone.
_TIE = 1e-10


class Analysis(NamedTuple):
    """What SAM finds for the features that vary, in SAM's own units."""

    statistics: FloatArray
    expected: FloatArray
    q_values: FloatArray
    samr_q_values: FloatArray
    #: The features beyond a cut at which no labelling makes a false call.
    unrivalled: BoolArray
    s0: float
    pi0: float
    delta: float
    table: Table


def _loosen(cuts: FloatArray | float) -> FloatArray:
    """Lower the cuts a little, so that the scores tied with them are beyond them."""
    return np.multiply(cuts, 1 - _TIE * np.sign(cuts))


def _upper_cuts(
    ascending: FloatArray, expected: FloatArray, deltas: FloatArray
) -> FloatArray:
    """Return the first score that exceeds a positive expectation by over each delta."""
    gaps = np.where(expected > _TIE * np.abs(expected).max(), ascending - expected, 0)
    first = np.searchsorted(np.maximum.accumulate(gaps), deltas, side="right")
    return np.append(ascending, np.inf)[first]


def _upper_samr_q_values(
    scores: FloatArray, cuts: FloatArray, rates: FloatArray
) -> FloatArray:
    """Return the FDR at the cut nearest to each of the ascending `scores`."""
    # Of the rows that share a cut, the last one counts.
    rows = np.flatnonzero(cuts < np.append(cuts[1:], np.inf))
    if rows.size == 0:
        return np.ones(scores.size)
    cuts, rates = cuts[rows], rates[rows]
    nearest = np.searchsorted((cuts[:-1] + cuts[1:]) / 2, scores, side="right")

    # samr stops here, so where a few features stand far out on one side, it hands
    # their FDR of 0 to every feature on that side. A feature may take the FDR of a
    # cut above it only if moving the cut down to it at most doubles that side's calls.
    beyond_cut = scores.size - np.searchsorted(scores, cuts)[nearest]
    beyond_score = scores.size - np.searchsorted(scores, scores)
    nearest -= beyond_score > 2 * beyond_cut
    return np.append(rates, 1.0)[nearest]


def _chance_counts(design: Design, labellings: IntArray, counts: IntArray) -> IntArray:
    """Keep the labellings' counts as far as they show chance, not the true classes.

    In a small design, many labellings keep the true line between some classes and the
    rest, and so repeat the true calls. The true one itself counts for a single call,
    which stands for the luck of beating so few others.
    """
    contrasts, labels = design.contrasts, design.labels
    k = contrasts.shape[1]
    tables = [np.bincount(labels * k + z, minlength=k * k) for z in labellings]
    overlaps = contrasts @ np.reshape(tables, (-1, k, k)) @ contrasts.T
    lines = (np.linalg.svd(overlaps, compute_uv=False) > 1 - _TIE).sum(axis=1)
    # A line around a single sample is no evidence: it may be an outlier.
    single = np.bincount(labels, minlength=k) == 1
    around_one = single[labellings[:, single[labels]]].sum(axis=1)
    true, unrelated = lines == k - 1, lines <= around_one
    if not unrelated.any():
        return counts
    return np.where(true[:, None], 1, counts)[true | unrelated]


def _least_false(counts: IntArray, pi0: float) -> FloatArray:
    """Return a floor for samr's number of false calls, from each labelling's count."""
    # The FDR is a mean, and the median of such skewed counts lies below it: at 0, for
    # the top of pure noise. But changed features swell the mean, since some labellings
    # resemble the true one, so it is discounted by pi0 a second time.
    by_mean = pi0**2 * counts.mean(axis=0)
    # Correlated features pass a cut together, and then drag pi0 down too.
    by_tail = _TAIL_WEIGHT * np.quantile(counts, 0.95, axis=0)
    return np.maximum(by_mean, by_tail)


def _samr_q_values(
    ascending: FloatArray, lower: FloatArray, upper: FloatArray, rates: FloatArray
) -> FloatArray:
    """Return samr's q-value for each of the ascending scores."""
    down, up = -ascending[ascending < 0][::-1], ascending[ascending >= 0]
    return np.append(
        np.maximum.accumulate(_upper_samr_q_values(down, -lower, rates)[::-1]),
        np.minimum.accumulate(_upper_samr_q_values(up, upper, rates)),
    )


def _q_values(
    scores: FloatArray, lower: FloatArray, upper: FloatArray, rates: FloatArray
) -> FloatArray:
    """Return the least of the `rates` among the widening cuts that call each score."""
    n_calling = np.maximum(
        np.searchsorted(-lower, -scores), np.searchsorted(upper, scores, side="right")
    )
    return np.minimum.accumulate(np.append(1.0, rates))[n_calling]


def analyse(
    design: Design, labellings: IntArray, fdr: float, fdr_quantile: float
) -> Analysis:
    """Compare the scores under the true labels with those under `labellings`."""
    scores, fudge = observed_scores(design)
    null = NullScores(design, fudge, labellings)
    order = np.argsort(scores)
    ascending, expected = scores[order], null.expected

    widest = np.abs(ascending - expected).max()
    deltas = widest * np.linspace(0, 1, _N_DELTAS) ** 2
    upper = _upper_cuts(ascending, expected, deltas)
    lower = -_upper_cuts(-ascending[::-1], -expected[::-1], deltas)
    low_cuts, high_cuts = -_loosen(-lower), _loosen(upper)
    signed = len(design.contrasts) == 1
    # The cuts follow the side on which the scores happen to stray, and chance might
    # as well have chosen the other. So their mirror image is counted too.
    sides = [(low_cuts, high_cuts), (-high_cuts, -low_cuts)][: 1 + signed]

    def count_beyond(below: IntArray) -> IntArray:
        return below[..., 0, :] + scores.size - below[..., 1, :]

    # The half of the null scores that are least extreme.
    levels = (0.25, 0.75) if signed else (0.0, 0.5)
    null_below, (low, high) = null.summarise(np.ravel(sides), levels)
    central = (scores >= _loosen(low)) & (scores <= -_loosen(-high))
    pi0 = min(1.0, 2 * float(central.mean()))

    called = count_beyond(np.searchsorted(ascending, sides[0]))
    null_called = count_beyond(null_below.reshape(-1, *np.shape(sides)))
    n_false = pi0 * np.quantile(null_called[:, 0], fdr_quantile, axis=0)
    by_chance = _chance_counts(design, labellings, null_called.max(axis=1))
    adjusted = np.maximum(n_false, _least_false(by_chance, pi0))
    unrivalled = _q_values(scores, low_cuts, high_cuts, adjusted) == 0
    # No false call in B labellings shows only that there are under about 1 / B.
    adjusted = adjusted.clip(1 / (len(labellings) + 1))
    rates, adjusted_rates = [n_false, adjusted] / np.where(called > 0, called, np.nan)

    samr_q_values = np.empty(scores.size)
    samr_q_values[order] = _samr_q_values(ascending, lower, upper, np.fmin(rates, 1))

    # The last delta is the widest gap, so its row calls nothing.
    row = np.append(np.flatnonzero(adjusted_rates <= fdr), _N_DELTAS - 1)[0]
    unit = design.d_per_score
    return Analysis(
        statistics=unit * scores,
        expected=unit * expected,
        q_values=_q_values(scores, low_cuts, high_cuts, np.fmin(adjusted_rates, 1)),
        samr_q_values=samr_q_values,
        unrivalled=unrivalled,
        s0=design.s_per_spread * fudge,
        pi0=pi0,
        delta=float(unit * deltas[row]),
        table={
            "delta": unit * deltas,
            "lower_cut": unit * lower,
            "upper_cut": unit * upper,
            "n_called": called,
            "n_false": n_false,
            "fdr": rates,
            "adjusted_fdr": adjusted_rates,
        },
    )
