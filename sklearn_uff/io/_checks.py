"""Checks on a table's values, which catch what no list of titles can."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
from scipy.stats import rankdata

from .._utils.errors import Parameter, ParameterError
from .._utils.typing import BoolArray, FloatArray
from ._cells import NAMED, Cells, sampled
from ._names import Names, listed

#: Over fewer rows, a correlation or a run of whole numbers comes about by chance.
_LEAST_ROWS = 20
#: The rank correlation with the typical sample that samples of one study reach, since
#: abundant features are abundant in all, and that lengths and p-values stay under.
_ALIKE, _UNRELATED = 0.7, 0.3
#: Sequencing depths and injected amounts differ by less than this factor.
_OTHER_SCALE = 50
#: The keys of a long table are among its first columns of text.
_KEY_COLUMNS = 12

LONG_FORM = (
    "A matrix has one row or one column for each sample, so pivot the table first."
)


def check_is_wide(cells: Cells, values: Sequence[int]) -> None:
    """Refuse a table with one row for each pair of a sample and a feature."""
    is_numbered = all(map(cells.counts_rows, cells.naming))
    if not is_numbered and len(set(cells.names)) == len(cells.names):
        return
    # With two columns of numbers, the first may be a key such as a time.
    has_numeric_key = len(values) == 2 and cells.could_name(values[0])
    measured = set(values[has_numeric_key:])
    keys = [at for at in cells.columns if at not in measured][:_KEY_COLUMNS]
    n_rows = len(cells.columns[values[0]])
    levels = {at: len(set(cells.columns[at].tolist())) for at in keys}
    # Subjects by visits is a crossed design too, but it has many columns of values.
    least = 2 if len(values) <= 2 else len(values)
    keys = [at for at in keys if least <= levels[at] <= n_rows / 1.5]
    for a, b in combinations(keys, 2):
        n_pairs = len(set(zip(cells.columns[a], cells.columns[b], strict=True)))
        # Nearly every row is a pair of its own, and a fair share of all pairs occurs.
        if n_pairs >= 0.9 * n_rows and 3 * n_pairs >= levels[a] * levels[b]:
            raise ParameterError(
                "this is a table in long form, with a row for each pair of "
                f"{listed([cells.titles[a]])} and {listed([cells.titles[b]])}. "
                f"{LONG_FORM} To read it as it is, set ",
                Parameter("names_column"),
                ".",
            )


def remark_on_columns(cells: Cells, titles: Names, fault: str) -> None:
    """Name the columns that are read as data in spite of a fault."""
    if titles.size:
        cells.remark(
            f"The columns {listed(titles, NAMED)} are read as data, but {fault}. "
            "If they are annotations, list them in ",
            Parameter("annotation_columns"),
            ".",
        )


def remark_on_samples(
    cells: Cells, titles: Names, data: FloatArray, *, compare: bool
) -> None:
    """Name the samples without a value and, if `compare`, those unlike the others."""
    empty, zero = _rows_of(data, np.isnan), _rows_of(data, lambda part: part == 0)
    remark_on_columns(cells, titles[empty], "are empty")
    if not compare:
        return
    unlike = _unlike_samples(data)
    remark_on_columns(cells, titles[unlike & ~zero], "are unlike the others")
    if (failed := titles[unlike & zero]).size:
        cells.remark(
            f"The samples {listed(failed, NAMED)} hold only zeros, and may have failed."
        )


def _rows_of(data: FloatArray, test: Callable[[FloatArray], BoolArray]) -> BoolArray:
    """Mask the rows of `data` in which every value passes the test."""
    rows = np.asarray(test(sampled(data)).all(axis=1))
    rows[rows] = test(data[rows]).all(axis=1)
    return rows


def _without_gaps(data: FloatArray) -> FloatArray:
    """Drop the empty features, and fill each other gap with its feature's median."""
    data = data[:, ~np.isnan(data).all(axis=0)]
    gaps = np.isnan(data)
    return np.where(gaps, np.nanmedian(data, axis=0), data) if gaps.any() else data


def _correlations(data: FloatArray, profile: FloatArray) -> FloatArray:
    """Return Spearman's correlation of each row of `data` with `profile`."""
    ranks = rankdata(np.vstack([data, profile]), axis=1) - (profile.size + 1) / 2
    norms = np.linalg.norm(ranks, axis=1)
    return ranks[:-1] @ ranks[-1] / np.maximum(norms[:-1] * norms[-1], 1e-9)


def follows_samples(column: FloatArray, samples: FloatArray) -> bool:
    """Tell if a column, (n_features,), rises and falls with (n_samples, n_features)."""
    data = _without_gaps(np.vstack([column, samples])[:, ~np.isnan(column)])
    if data.shape[1] < _LEAST_ROWS:
        return False
    return bool(_correlations(data[:1], np.median(data[1:], axis=0))[0] > _ALIKE)


def _unlike_samples(data: FloatArray) -> BoolArray:
    """Mask the rows of `data`, (n_samples, n_features), that are unlike most rows.

    Such a row lies far from the others, is of another order of magnitude, has whole
    numbers where they have fractions, or does not rise and fall with them.
    """
    data = _without_gaps(sampled(data))
    if len(data) < 3 or data.shape[1] < 4:
        return np.zeros(len(data), bool)
    low, middle, high = np.quantile(data, [0.1, 0.5, 0.9], axis=1, method="lower")
    spread = np.median(high - low)
    unlike = (np.abs(middle - np.median(middle)) > 2 * spread) & (spread > 0)
    has_signs = data.min() < 0
    if not has_signs:
        # One huge value moves the mean, and sparse counts have a quantile of 0 or 1.
        sizes = np.array([data.mean(axis=1), high])
        usual = np.median(sizes, axis=1, keepdims=True)
        unlike |= (sizes > _OTHER_SCALE * usual).all(axis=0)
        unlike |= (_OTHER_SCALE * sizes < usual).all(axis=0)
    if data.shape[1] >= _LEAST_ROWS:
        fractions = (data != np.rint(data)).mean(axis=1)
        unlike |= (fractions == 0) & (np.median(fractions) > 0.5)
        correlations = _correlations(data, np.median(data, axis=0))
        unlike |= (correlations < _UNRELATED) & (np.median(correlations) > _ALIKE)
    if has_signs:  # The log ratios of a reference, such as time 0, are all 0.
        unlike &= data.any(axis=1)
    return unlike & (2 * unlike.sum() < len(data))
