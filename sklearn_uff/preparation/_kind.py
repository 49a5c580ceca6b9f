"""Telling from its values alone what a matrix holds."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._matrix import check_matrix
from .._utils.frames import is_dask
from .._utils.typing import FloatArray, MatrixLike

KINDS = ("counts", "cells", "intensities", "logs", "proportions")

#: The rules read shares and quantiles, which an excerpt of this size pins down.
_ROWS, _COLUMNS = 100, 5000
#: The largest intensities, near 1e12, have a log2 of 40.
_LARGEST_LOG = 45
#: Few bulk studies have this many samples, and few single-cell studies have less.
_MANY_SAMPLES = 100
#: A whole transcriptome has more features than this, and a panel or a proteome fewer.
_GENOME_WIDE = 5000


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


class _Excerpt(NamedTuple):
    """Some rows and columns of a matrix, with what the rules need of the whole."""

    table: FloatArray  # float64, with NaN for whatever is not finite
    values: FloatArray  # its finite values, sorted
    positive: FloatArray  # those above zero
    totals: FloatArray  # of its rows, over all the columns
    shape: tuple[int, int]  # of the whole matrix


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
    data = _excerpt(check_matrix(X, min_size=1))
    if not data.values.size or data.values[0] == data.values[-1]:
        return DataKind("logs", "the values do not vary, so any kind fits", True)
    if data.values[0] < 0:
        return _with_negatives(data)
    return _as_proportions(data) or _as_counts(data) or _as_logs(data) or _linear(data)


def _excerpt(X: Any) -> _Excerpt:
    # A draw, unlike a stride, cannot fall in step with the layout of the file.
    rng = np.random.default_rng(0)
    rows, columns = (
        np.sort(rng.choice(length, min(length, most), replace=False))
        for length, most in zip(X.shape, (_ROWS, _COLUMNS), strict=True)
    )
    block = X if len(rows) == X.shape[0] else X[rows]
    block = block.compute() if is_dask(block) else block
    table = block[:, columns]
    table = (table.toarray() if sparse.issparse(table) else table).astype(np.float64)
    table[np.isinf(table)] = np.nan
    values = np.sort(table[~np.isnan(table)])
    with np.errstate(all="ignore"):  # a total that is not finite matches no rule
        totals = np.ravel(block.sum(axis=1, dtype=np.float64))
    return _Excerpt(table, values, values[values > 0], totals, X.shape)


def _quantile(ordered: FloatArray, share: float) -> float:
    return float(ordered[round(share * (len(ordered) - 1))])


def _share_of_zeros(data: _Excerpt) -> float:
    return 1 - len(data.positive) / len(data.values)


def _share_whole(values: FloatArray) -> float:
    return float(np.mean(values == np.rint(values)))


def _adds_up_to(data: _Excerpt, total: float) -> bool:
    return bool(np.mean(abs(data.totals - total) < 0.01 * total) > 0.9)


def _with_negatives(data: _Excerpt) -> DataKind:
    """Tell logarithms from intensities whose background was subtracted."""
    low, median, high = (_quantile(data.values, share) for share in (0.01, 0.5, 0.99))
    if max(-low, high) <= _LARGEST_LOG:
        return DataKind(
            "logs",
            f"some values are negative, and nearly all lie between {low:.3g} and "
            f"{high:.3g}",
        )
    # Noise reaches a little below zero, while signals reach far above it.
    if median >= 0 and high > 2 * -low:
        return DataKind(
            "intensities",
            f"the values reach {data.values[-1]:.3g}, too high for logarithms, and the "
            "negative ones are small, as after subtracting a background",
        )
    return DataKind(
        "logs",
        "the values spread to both sides of zero as centred ones do, though widely "
        "enough for intensities",
        unclear=True,
    )


def _as_proportions(data: _Excerpt) -> DataKind | None:
    largest = data.values[-1]
    if largest <= 1:
        return DataKind("proportions", "all the values lie between 0 and 1")
    if largest > 100:
        return None
    if _adds_up_to(data, 100):
        return DataKind("proportions", "each sample adds up to 100")
    # Counts and intensities thin out towards their largest value; percentages do not.
    if largest > 90 and _quantile(data.values, 0.95) > 70:
        few = len(data.values) < 200  # then they may stop short of 100 by chance
        reason = "the values fill the range up to 100 and stop there, like percentages"
        return DataKind("proportions", reason + ", but they are few" * few, few)
    return None


def _as_counts(data: _Excerpt) -> DataKind | None:
    """Recognise counts by their unit: the single read."""
    lowest, has_gaps = data.values[0], data.values.size < 0.99 * data.table.size
    if _share_whole(data.positive) == 1:
        # With no zeros, gaps or a pile at the lowest value mark a detection limit.
        is_cut = lowest > 0 and (has_gaps or _quantile(data.values, 0.1) == lowest)
        if data.positive[0] > 10 or is_cut:
            return None
        if data.values[-1] <= 2 and _share_of_zeros(data) < 0.8:
            reason = "the values are codes such as genotypes, unless they are counts"
            return DataKind("logs", reason, unclear=True)
        evidence = f"the values are whole numbers that start at {lowest:g}"
    elif lowest > 0:
        return None
    elif _adds_up_to(data, 1e6):
        evidence = "each sample adds up to a million"
    elif _has_unit_per_sample(data.table):
        evidence = "each sample is whole numbers times a factor of its own"
    elif _share_whole(data.positive) > 0.25 and data.positive[0] <= 1:
        evidence = "the values start at 0 and many are whole, as estimated counts are"
    else:
        return None
    return _bulk_or_cells(data, evidence)


def _has_unit_per_sample(table: FloatArray) -> bool:
    """Tell if the low values of most rows are multiples of a unit that varies."""
    units = []
    for row in (rows := table[:20]):
        steps = np.unique(row[row > 0])[:20]
        if (
            len(steps) > 2
            and np.ptp(steps / steps[0] - np.rint(steps / steps[0])) < 0.05
        ):
            units.append(steps[0])
    # A unit that the rows share is only the number of decimals in the file.
    return len(set(units)) > max(1, len(rows) / 2)


def _bulk_or_cells(data: _Excerpt, evidence: str, unclear: bool = False) -> DataKind:
    """In bulk the zeros keep to the faint features; in cells they strike nearly all."""
    detected = (data.table > 0).sum(axis=0)
    rates = (detected / np.maximum((data.table >= 0).sum(axis=0), 1))[detected > 0]
    steady = np.mean(rates >= 0.9)
    many = data.shape[0] >= _MANY_SAMPLES
    dropout = f"{evidence}, and only {steady:.0%} of the features are in most samples"
    if steady < (0.2 if many else 0.1) and rates.mean() < 2 / 3:
        return DataKind("cells", dropout, unclear)
    if many and data.shape[1] > _GENOME_WIDE and steady < 1 / 3 and rates.mean() < 0.5:
        return DataKind(
            "cells", f"{dropout}, though bulk counts can be as sparse", True
        )
    return DataKind("counts", evidence, unclear)


def _as_logs(data: _Excerpt) -> DataKind | None:
    """Recognise logarithms that have no negative value by their short upper tail."""
    low, median, high, top = (
        _quantile(data.positive, share) for share in (0.01, 0.5, 0.99, 0.999)
    )
    if top > _LARGEST_LOG:
        return None
    # This ratio is near 1.5 for logs of intensities and up to 4 for those of shallow
    # counts. Linear values with a spread of one natural log have 6.
    tail = top / _quantile(data.positive, 0.9)
    has_zeros = _share_of_zeros(data) > 0.05
    if tail > (5 if has_zeros else 3):
        return None
    if not has_zeros and 2 / 3 < median < 1.5 and low * high > median**2 / 2:
        reason = "the values centre on 1 as ratios do, though logarithms are as small"
        return DataKind("intensities", reason, unclear=True)
    reason = f"the values are fractional, and end near {top:.3g} with no long tail"
    if data.values[-1] > _LARGEST_LOG:
        return DataKind("logs", f"{reason}, but a few are as high as intensities", True)
    return DataKind("logs", reason)


def _linear(data: _Excerpt) -> DataKind:
    """Tell intensities from scaled counts, whose zeros are measurements."""
    lowest, largest = data.positive[0], data.values[-1]
    span = f"the values run from {lowest:.3g} to {largest:.3g} on a linear scale"
    if _share_of_zeros(data) > 0.01 and _quantile(data.positive, 0.05) <= 2:
        evidence = "the values are linear and fade into zeros, as TPM and FPKM do"
        if data.shape[1] > _GENOME_WIDE:
            return _bulk_or_cells(data, evidence)
        evidence += ", though they may be intensities with zeros for gaps"
        return _bulk_or_cells(data, evidence, unclear=True)
    if data.values[0] == 0:
        return DataKind("intensities", f"{span}, with zeros that stand for gaps")
    if largest <= 20:  # the top of most logarithms
        return DataKind("intensities", f"{span}, unless they are skewed logs", True)
    return DataKind("intensities", span)
