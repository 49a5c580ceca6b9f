"""Hypergeometric tail probabilities, for thousands of sets at once.

``scipy.stats.hypergeom.sf`` gives the same values, but even on the distinct pairs of
counts it is ten times slower, which more than doubles a cross-validation of profiles.
"""

import numpy as np
from scipy.special import gammaln

from .._utils.typing import FloatArray, IntArray


def hypergeometric_tail(
    hits: IntArray, sizes: IntArray, n_drawn: int, n_total: int
) -> FloatArray:
    """Return the chance of at least `hits` among `n_drawn`, for sets of `sizes`.

    With K = sizes, n = n_drawn and N = n_total, this is the sum over k >= hits of
    C(K, k) C(N - K, n - k) / C(N, n). `hits`, `sizes` and the result are (n_sets,).
    """
    if not hits.size:
        return np.empty(0)
    # Thousands of sets share a few pairs of counts, so each pair is summed once.
    pairs, inverse = np.unique(sizes * (n_drawn + 1) + hits, return_inverse=True)
    sizes, hits = np.divmod(pairs, n_drawn + 1)

    # Terms over nine standard deviations from the largest are lost to rounding. The
    # 20 more cover small means, whose tails are longer than the normal one.
    share = sizes / n_total
    mean = n_drawn * share
    reach = 20 + 9 * np.sqrt(mean * (1 - share) * (1 - n_drawn / n_total))
    first = np.maximum(hits, (mean - reach).astype(np.intp))
    last = (np.maximum(hits, mean) + reach).astype(np.intp)
    lengths = np.minimum(last, np.minimum(sizes, n_drawn)) - first + 1
    starts = np.cumsum(lengths) - lengths
    inside = np.arange(lengths.sum()) + np.repeat(first - starts, lengths)
    missed = np.repeat(sizes, lengths) - inside

    # The probability of a 2 x 2 table, from the factorials of its margins and cells.
    log_factorial = gammaln(np.arange(1, n_total + 2))
    n_left = n_total - n_drawn
    margins = log_factorial[sizes] + log_factorial[n_total - sizes]
    margins += log_factorial[n_drawn] + log_factorial[n_left] - log_factorial[n_total]
    log_terms = np.repeat(margins, lengths)
    for cell in (inside, missed, n_drawn - inside, n_left - missed):
        log_terms -= log_factorial[cell]
    tails = np.minimum(np.add.reduceat(np.exp(log_terms), starts), 1.0)
    tails[hits <= np.maximum(0, sizes - n_left)] = 1.0
    return tails[inverse]
