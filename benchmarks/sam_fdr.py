"""The false discovery rate that SAM realises at fdr=0.1, beside samr's rule.

python -m benchmarks.sam_fdr [independent | correlated]
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from sklearn_uff import SAMSelector
from sklearn_uff._utils.typing import BoolArray, FloatArray, IntArray
from tests.real_data import load_matrix

from .gene_sets import planted
from .harness import print_table, run_parts

N_RUNS = 400
COLUMNS = ["Changed", "By, SD", "Found", "FDR", "Found by samr's rule", "Its FDR"]


def planted_in(
    X: FloatArray, n_samples: int, n_changed: int, shift: float, seed: int
) -> tuple[FloatArray, IntArray]:
    """Split random rows of X in two, and shift some of 2000 random features."""
    rng = np.random.default_rng(seed)
    X = X[np.ix_(rng.permutation(len(X))[:n_samples], rng.permutation(X.shape[1]))]
    X, y = X[:, :2000], np.arange(len(X)) % 2
    shifts = shift * X[:, :n_changed].std(axis=0) * (-1) ** np.arange(n_changed)
    X[y == 1, :n_changed] += shifts
    return X, y


def samr_calls(sam: SAMSelector) -> BoolArray:
    """Return the calls at the smallest delta whose median FDR is at most 0.1."""
    table, d = sam.delta_table_, sam.statistics_
    row = np.append(np.flatnonzero(table["fdr"] <= 0.1), -1)[0]
    return (d <= table["lower_cut"][row]) | (d >= table["upper_cut"][row])


def _row(make: Callable[..., tuple], n_changed: int, shift: float) -> Iterator[object]:
    yield from (n_changed, shift)
    fits = [
        SAMSelector(random_state=seed).fit(*make(n_changed, shift, seed))
        for seed in range(N_RUNS)
    ]
    for calls in [sam.significant_ for sam in fits], [*map(samr_calls, fits)]:
        called, false = np.sum(calls, 1), np.array(calls)[:, n_changed:].sum(1)
        yield from ((called - false).mean(), (false / np.maximum(called, 1)).mean())


def independent() -> None:
    """Independent normal values, 20 x 2000."""
    cases = [(400, 2.0), (100, 2.0), (100, 1.0), (10, 3.0), (1, 5.0), (0, 0.0)]
    make = partial(planted, 20, 2000)
    print_table(COLUMNS, (tuple(_row(make, *case)) for case in cases))


def correlated() -> None:
    """Real log-scale matrices, split at random."""
    designs = [(60, 50, 1.5), (60, 0, 0.0), (12, 50, 3.0), (6, 0, 0.0)]

    def rows() -> Iterator[tuple]:
        for name in ("golub72", "singh_prostate_symbols", "alon_colon"):
            X = load_matrix(name, log=True).X
            for n_samples, *case in designs:
                yield name, n_samples, *_row(partial(planted_in, X, n_samples), *case)

    print_table(["Data", "Samples", *COLUMNS], rows())


if __name__ == "__main__":
    run_parts(independent, correlated)
