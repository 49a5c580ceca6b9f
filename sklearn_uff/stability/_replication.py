"""Whether a list is found again in samples that it was not drawn from.

Perturbed copies share most of their values, so on noise too they agree with each other.
Disjoint halves of the samples share none.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom

from .._resampling.warn_once import logged_warnings
from .._utils.typing import BoolArray, FloatArray, IntArray, MatrixLike
from ._draws import MIN_SAMPLES
from ._runs import Experiment

# The halves agree beyond chance if a typical split's overlap is this improbable for
# random lists.
_MAX_P_VALUE = 0.01
# The overlap must also go this share of the way from chance to identical lists, since
# correlated features come and go together and so make a small excess look significant.
_MIN_AGREEMENT = 0.1
# Among a handful of features no overlap is improbable, so this share suffices alone.
_CLEAR_AGREEMENT = 0.75


class Split(NamedTuple):
    """One division of the samples in two."""

    seed: int
    #: The length of the list that is to replicate.
    n_listed: int


class Replication(NamedTuple):
    """What the splits showed; by default, that none was made."""

    scores: FloatArray
    overlap: float = np.nan
    chance: float = np.nan
    beats_chance: bool | None = None


def run_split(split: Split, X: MatrixLike, experiment: Experiment) -> IntArray | str:
    """Return the two halves' lists as packed masks, or else why there are none."""
    if len(experiment.units) < 2:
        return "there is only one group."
    halves = experiment.units.halves(np.random.default_rng(split.seed))
    if min(map(np.count_nonzero, halves)) < MIN_SAMPLES:
        return f"each half needs {MIN_SAMPLES} samples."
    try:
        # A test that finds nothing in half the samples is no cause for a warning.
        with logged_warnings():
            lists = [_list_on(half, split, X, experiment) for half in halves]
    except ValueError as error:
        return f"the selector fails on half of them. Cause: {error}"
    return np.packbits(lists, axis=1)


def _list_on(
    half: BoolArray, split: Split, X: MatrixLike, experiment: Experiment
) -> BoolArray:
    """Mask what the selector lists on some samples, which are imputed by themselves."""
    assert experiment.selector is not None
    X = X[half]
    if experiment.has_gaps:
        X = next(iter(experiment.imputers.values())).fill(X, split.seed)
    fitted = experiment.fit_selector(X, experiment.samples.take(half), split.seed)
    # A test lists fewer features on fewer samples, so the next best fill the list up.
    # Those that tie at the cut stay out: their order would be the same in both halves.
    scores = np.nan_to_num(experiment.selector.scores(fitted), nan=-np.inf)
    place = max(0, scores.size - split.n_listed - 1)
    best = scores > np.partition(scores, place)[place]
    return experiment.selector.support(fitted) | best


def compare_halves(packed: Sequence[IntArray], n_features: int) -> Replication:
    """Compare the lists of each split's halves with each other and with chance.

    For lists A and B among p features, the overlap is ``2 |A & B| / (|A| + |B|)``,
    and chance puts ``|A| |B| / p`` for ``|A & B|``. Both are pooled over the splits.
    """
    lists = np.unpackbits(np.array(packed), axis=2, count=n_features).view(bool)
    in_both = lists.all(axis=1)  # (n_splits, n_features)
    n_shared, (n_first, n_second) = in_both.sum(axis=1), lists.sum(axis=2).T
    n_listed = max(1, np.sum(n_first + n_second)) / 2
    overlap = n_shared.sum() / n_listed
    chance = np.sum(n_first * n_second / n_features) / n_listed
    agreement = (overlap - chance) / (1 - chance) if chance < 1 else 0.0
    p_value = np.median(hypergeom.sf(n_shared - 1, n_features, n_first, n_second))
    needed = _MIN_AGREEMENT if p_value <= _MAX_P_VALUE else _CLEAR_AGREEMENT
    scores = in_both.mean(axis=0)
    return Replication(scores, float(overlap), float(chance), bool(agreement >= needed))
