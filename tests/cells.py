"""Many cells, made from the few of a real experiment."""

import numpy as np
from scipy import sparse

from tests import judge


def resampled_counts(n_cells, seed=0, name="sc_mouse_bladder"):
    """Draw real cells with replacement, as a CSR matrix of float32 counts."""
    real = sparse.csr_matrix(judge.load(name).X, dtype=np.float32)
    return real[np.random.default_rng(seed).integers(real.shape[0], size=n_cells)]


def normalise_in_place(counts):
    """Scale each cell to the median total and take log(1 + x), as scanpy does."""
    totals = counts @ np.ones(counts.shape[1], np.float32)
    factors, lengths = np.median(totals) / totals, np.diff(counts.indptr)
    for start in range(0, len(totals), 10_000):  # no temporary as large as the counts
        rows = slice(start, start + 10_000)
        ends = counts.indptr[[start, min(rows.stop, len(totals))]]
        values = counts.data[slice(*ends)]
        np.log1p(values * np.repeat(factors[rows], lengths[rows]), out=values)
    return counts


def with_rare_population(counts, seed, share=0.005, n_markers=20, mean_count=5):
    """Give a few cells counts of genes that few others have; return those genes too."""
    rng = np.random.default_rng(seed)
    cells = rng.choice(counts.shape[0], round(share * counts.shape[0]), replace=False)
    seldom = np.flatnonzero(counts[:2000].getnnz(axis=0) < 0.05 * 2000)
    markers = rng.choice(seldom, n_markers, replace=False)
    added = rng.poisson(mean_count, cells.size * n_markers).astype(np.float32)
    places = np.repeat(cells, n_markers), np.tile(markers, cells.size)
    return counts + sparse.csr_matrix((added, places), counts.shape), markers
