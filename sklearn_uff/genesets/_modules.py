"""Finding the enriched modules, and summarising samples over them.

A module's members are *signals*: a gene together with a direction, whose value is
the mean of the selected features that measure it.
"""

import numpy as np
from scipy import sparse

from .._utils.ranking import best_first
from .._utils.typing import FloatArray, IntArray
from ._enrich import LEAST_SETS_FOR_BACKGROUND, count_members, distinct_genes
from ._hypergeometric import hypergeometric_tail
from ._sets import GeneSets


def find_modules(
    gene_sets: GeneSets,
    genes: np.ndarray,
    columns: IntArray,
    selected: IntArray,
    alpha: float,
    min_size: int,
) -> tuple[IntArray, FloatArray]:
    """Return the most specific enriched sets and their p-values, the best first.

    Each feature has its gene and that gene's column; `selected` indexes the features.
    """
    measured, drawn = distinct_genes(columns), distinct_genes(columns[selected])
    n_drawn, n_total = drawn.size, measured.size
    if len(gene_sets) < LEAST_SETS_FOR_BACKGROUND:
        n_drawn, n_total = len(set(genes[selected])), len(set(genes))
    sizes = count_members(gene_sets._members, measured)
    hits = count_members(gene_sets._members, drawn)
    # One gene alone "enriches" every small set that it is in.
    tested = (sizes >= min_size) & (hits > 1)
    p_values = np.full(sizes.size, np.inf)
    p_values[tested] = hypergeometric_tail(
        hits[tested], sizes[tested], n_drawn, n_total
    )
    enriched = p_values <= alpha
    rows = np.flatnonzero(gene_sets._most_specific(enriched))
    rows = rows[best_first(-p_values[rows])]
    return rows, p_values[rows]


def find_signals(
    genes: np.ndarray, signs: IntArray
) -> tuple[sparse.csr_array, IntArray]:
    """Return which features measure each signal, and one feature of each signal."""
    keys = 3 * np.unique(genes, return_inverse=True)[1] + signs
    _, first, signal = np.unique(keys, return_index=True, return_inverse=True)
    cells = signal, np.arange(signal.size)
    return sparse.csr_array((np.ones(signal.size, bool), cells)), first


def split_by_sign(
    members: sparse.csr_array, signs: IntArray
) -> tuple[sparse.csr_array, IntArray, IntArray]:
    """Split each module (a row over the signals) into one part for each sign in it.

    Returns the parts, up before down, with the module and the sign of each.
    """
    cells = members.tocoo()
    keys, rows = np.unique(3 * cells.row + 1 - signs[cells.col], return_inverse=True)
    parts = sparse.csr_array((cells.data, (rows, cells.col)), (keys.size, signs.size))
    return parts, keys // 3, 1 - keys % 3


def row_means(groups: sparse.csr_array, values: FloatArray) -> FloatArray:
    """Average the rows of `values` that each row of `groups` marks."""
    return groups @ values / np.diff(groups.indptr).astype(values.dtype)[:, None]


def row_medians(groups: sparse.csr_array, values: FloatArray) -> FloatArray:
    """Take the median of the rows of `values` that each row of `groups` marks."""
    sizes = np.diff(groups.indptr)
    medians = np.empty((sizes.size, values.shape[1]), dtype=values.dtype)
    for size in np.unique(sizes):
        rows = np.flatnonzero(sizes == size)
        members = groups.indices[groups.indptr[rows, None] + np.arange(size)]
        ordered = np.sort(values[members], axis=1)
        medians[rows] = (ordered[:, (size - 1) // 2] + ordered[:, size // 2]) / 2
    return medians
