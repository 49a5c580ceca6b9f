"""Telling from its values alone what a matrix holds."""

from typing import NamedTuple

import numpy as np

from .._utils.typing import MatrixLike
from ._excerpt import Excerpt, as_matrix, quantile

KINDS = ("counts", "cells", "intensities", "logs", "proportions")

#: The largest intensities, near 1e12, have a log2 of 40.
_LARGEST_LOG = 45
#: The largest counts, near a million, have a log2 of 20.
_LARGEST_LOG_COUNT = 20
#: Few bulk studies have this many samples, and few single-cell studies have fewer.
_MANY_SAMPLES = 100
#: A whole transcriptome has more features than this, and a panel or a proteome fewer.
_GENOME_WIDE = 5000
#: With fewer values than this, where they start and stop is partly chance.
_FEW_VALUES = 500


class DataKind(NamedTuple):
    """What :func:`detect_kind` found. Printed, it is a sentence.

    Parameters
    ----------
    kind : {"counts", "cells", "intensities", "logs", "proportions"}
        The likeliest kind.
    reason : str
        What in the values shows it, as a clause that can follow "because".
    unclear : bool, default=False
        Whether another kind fits too. The reason then says which.
    """

    kind: str
    reason: str
    unclear: bool = False

    def __str__(self) -> str:
        verb = "may be" if self.unclear else "is"
        return f"The kind of data {verb} {self.kind!r}, because {self.reason}."


def detect_kind(X: MatrixLike) -> DataKind:
    """Tell from the values whether they are counts, intensities, logs or proportions.

    It reads at most 100 rows, so it is quick on a matrix of any size.

    Read more in the :doc:`User Guide </guide/preparation>`.

    Parameters
    ----------
    X : {array-like, sparse matrix, Dask array} of shape (n_samples, n_features)
        The values as they were stored, with or without gaps.

    Returns
    -------
    DataKind
        Its `reason`, whether it is `unclear`, and the `kind`:

        - "counts": bulk sequencing, also estimated or scaled (CPM, TPM, FPKM);
        - "cells": counts in which most features drop out, as in single cells;
        - "intensities": measurements or ratios on a linear scale;
        - "logs": logarithms, and centred or standardised values;
        - "proportions": shares or percentages.

    See Also
    --------
    make_preparation : The steps that suit each kind.

    Examples
    --------
    >>> from sklearn_uff import detect_kind
    >>> print(detect_kind([[0, 12, 950], [1, 30, 700]]))
    The kind of data is 'counts', because the values are whole numbers that start at 0.
    """
    data = Excerpt(as_matrix(X))
    if not data.values.size or data.values[0] == data.values[-1]:
        return DataKind("logs", "the values do not vary, so any kind fits", True)
    if data.values[0] < 0:
        return _with_negatives(data)
    rules = _as_proportions, _as_copy_numbers, _as_counts, _as_logs
    return next(filter(None, (rule(data) for rule in rules)), None) or _linear(data)


def _about(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}"


def _tail(data: Excerpt) -> float:
    """Return how far the highest positive values reach beyond the 90th percentile.

    It is near 1.5 for logs of intensities, and up to 5 for logs of shallow counts.
    Linear values with a spread of one natural log have 6, and most have far more.
    """
    return quantile(data.positive, 0.999) / quantile(data.positive, 0.9)


def _with_negatives(data: Excerpt) -> DataKind:
    """Tell logarithms from intensities whose background was subtracted."""
    low, median, high = (quantile(data.values, share) for share in (0.01, 0.5, 0.99))
    largest, small = data.values[-1], max(-low, high) <= _LARGEST_LOG
    # Noise reaches a little below zero, while signals reach far above it.
    lopsided = median >= 0 and high > (4 if small else 2) * -low
    if lopsided and largest > _LARGEST_LOG and (not small or _tail(data) > 5):
        reason = (
            f"the values reach about {_about(largest)}, too high for logarithms, and "
            "the negative ones are small, as after subtracting a background"
        )
        return DataKind(
            "intensities", reason + ", though most are as low as logs" * small, small
        )
    if small:
        reason = f"nearly all lie between {_about(low)} and {_about(high)}"
        return DataKind("logs", f"some values are negative, and {reason}")
    reason = "the values spread to both sides of zero, as centred ones do"
    return DataKind("logs", f"{reason}, though as widely as intensities", True)


def _as_proportions(data: Excerpt) -> DataKind | None:
    largest = data.values[-1]
    if largest <= 1:
        return DataKind("proportions", "the values lie between 0 and 1")
    if largest > 100:
        return None
    if data.adds_up_to(100):
        return DataKind("proportions", "each sample adds up to 100")
    # Counts and intensities thin out towards their largest value; percentages do not.
    if largest > 90 and quantile(data.values, 0.95) > 70:
        few = len(data.values) < _FEW_VALUES
        reason = "the values fill the range up to 100 and stop there, like percentages"
        return DataKind("proportions", reason + ", though they are few" * few, few)
    return None


def _as_copy_numbers(data: Excerpt) -> DataKind | None:
    """Recognise copy numbers, which need no scaling, by their crowding at two."""
    low, high = quantile(data.values, 0.3), quantile(data.values, 0.7)
    if len(data.values) < _FEW_VALUES or not 1.7 <= low <= high <= 2.3:
        return None
    reason = "the values crowd around 2, as small logarithms and copy numbers both do"
    return DataKind("logs", reason, True)


def _as_counts(data: Excerpt) -> DataKind | None:
    """Recognise counts by their unit, the single read."""
    if data.whole_share < 1:
        if not data.has_unit_per_sample():
            return None
        return _bulk_or_cells(data, "each sample is whole numbers times its own factor")

    lowest, few = data.values[0], len(data.values) < _FEW_VALUES
    if data.positive[0] > (10 if few else 2) or data.filler:
        return None
    # Counts go on from there in small steps. A value that was put in for gaps does not.
    if not few and np.diff(np.unique(data.positive)[:2]).sum() > 10:
        return None
    # Without zeros, gaps or a floor show a detection limit, which counts do not have.
    if lowest > 0 and (data.is_floored or len(data.values) < 0.99 * data.table.size):
        return None
    # Where zeros are common in counts, so are ones and twos. Not so after clipping.
    if not few and data.zero_share > 0.05 and quantile(data.positive, 0.01) > 2:
        return None
    if data.values[-1] <= 2 and data.zero_share < 0.8:
        reason = "the values are codes such as genotypes, unless they are counts"
        return DataKind("logs", reason, True)
    return _bulk_or_cells(
        data, f"the values are whole numbers that start at {lowest:g}"
    )


def _bulk_or_cells(data: Excerpt, reason: str, unclear: bool = False) -> DataKind:
    """In bulk the zeros keep to the faint features; in cells they strike nearly all."""
    rates = data.detection_rates()
    steady, many = np.mean(rates >= 0.9), data.n_samples >= _MANY_SAMPLES
    dropout = f"{reason}, and {1 - steady:.0%} of the features often drop out"
    if steady < (0.2 if many else 0.1) and rates.mean() < 2 / 3:
        return DataKind("cells", dropout, unclear)
    # Deeply sequenced cells come close to large bulk studies, where 35% are steady.
    if (
        many
        and data.n_features > _GENOME_WIDE
        and steady < 1 / 3
        and rates.mean() < 0.65
    ):
        return DataKind("cells", f"{dropout}, though bulk counts come close", True)
    return DataKind("counts", reason, unclear)


def _as_logs(data: Excerpt) -> DataKind | None:
    """Recognise logarithms that have no negative value by their short upper tail."""
    low, median, high, top = (
        quantile(data.positive, share) for share in (0.01, 0.5, 0.99, 0.999)
    )
    if top > _LARGEST_LOG:
        return None
    reason = f"the values end near {_about(top)}, with no long tail"
    if data.has_stray_zeros():
        return DataKind("logs", f"{reason}, and have zeros that stand for gaps")
    if data.zero_share > 0.05:
        if data.values[-1] > _LARGEST_LOG_COUNT and _tail(data) > 5:
            return None
    elif _tail(data) > 3:
        return None
    # Ratios reach as far below their median, by factors, as above it.
    elif 0.4 < median < 1.5 and low * high > median**2 / 2 and not data.is_floored:
        reason = "the values centre near 1 as ratios do, though logs can be as small"
        return DataKind("intensities", reason, True)
    if data.values[-1] > _LARGEST_LOG:
        return DataKind(
            "logs", f"{reason}, though a few are as high as intensities", True
        )
    if data.zero_share == 0 and _tail(data) > 2:
        reason = f"the values end near {_about(top)}, though as skewed as intensities"
        return DataKind("logs", reason, True)
    if data.whole_share == 1:
        return DataKind("logs", f"{reason}, though they are whole, like counts", True)
    return DataKind("logs", reason)


def _linear(data: Excerpt) -> DataKind:
    """Tell intensities from estimated and scaled counts, whose zeros are values."""
    lowest, largest, whole = data.positive[0], data.values[-1], data.whole_share == 1
    if data.values[0] == 0 and not whole and (counts := _as_scaled_counts(data)):
        return counts
    if data.filler:
        lowest = data.positive[data.positive > data.filler][0]
    reason = f"the values look linear, from about {_about(lowest)} to {_about(largest)}"
    if data.values[0] == 0:
        reason += ", with zeros that stand for gaps"
    elif data.filler:
        reason += f", with {data.filler:g} standing for gaps"
    if largest <= _LARGEST_LOG_COUNT:
        rival = "logarithms"
    elif 90 < largest <= 100:
        rival = "percentages"
    elif whole and lowest < 100 and not data.is_floored:
        rival = "counts of abundant features"
    else:
        return DataKind("intensities", reason)
    return DataKind("intensities", f"{reason}, though they may be {rival}", True)


def _as_scaled_counts(data: Excerpt) -> DataKind | None:
    """Recognise fractional counts by how they fade into their zeros."""
    low = quantile(data.positive, 0.05)
    if data.whole_share > 0.25 and low <= 2:
        reason = "the values start at 0 and many are whole, as estimated counts are"
        return _bulk_or_cells(data, reason)
    if data.adds_up_to(1e6):
        reason = "each sample adds up to a million"
    # One read is a TPM of up to 2 in a bulk sample, and up to 100 in a cell.
    elif data.zero_share > 0.01 and low <= (100 if data.zero_share > 0.2 else 2):
        reason = "the values are linear and fade into zeros, as TPM and FPKM do"
    else:
        return None
    if data.n_features > _GENOME_WIDE:
        return _bulk_or_cells(data, reason)
    reason += ", though they may be intensities with zeros for gaps"
    return _bulk_or_cells(data, reason, unclear=True)
