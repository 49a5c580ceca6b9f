"""The speed of the perturbation protocol.

python -m benchmarks.stability [plain] [workers] [wide] [inputs] [dask]
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config
from scipy import sparse
from threadpoolctl import threadpool_limits

from sklearn_uff import (
    PerturbationStability,
    UFFSelector,
)
from sklearn_uff.datasets import load_srbct, make_expression
from tests.dask_cluster import local_cluster
from tests.memory import peak_megabytes
from tests.reference.stability import draw_supports

from .harness import print_table, race, run_parts, seconds

RATES = PerturbationStability().rates


def _fit(X: Any, **options: Any) -> partial[Any]:
    return partial(PerturbationStability(random_state=0, **options).fit, X)


def plain() -> None:
    """The default protocol on SRBCT, against one plain draw at each rate, scaled."""
    X, rng = load_srbct().data, np.random.default_rng(0)
    ours = seconds(_fit(X, n_jobs=2))  # first, so that it pays for starting workers
    theirs = sum(
        (len(X) if (kind, rate) == ("samples", 0.01) else 50)
        * seconds(partial(draw_supports, X, kind, rate, rng))
        for kind in ("samples", "values")
        for rate in RATES
    )
    header = ["plain s (extrapolated)", "two workers s", "speed-up"]
    print_table(header, [[theirs, ours, theirs / ours]])


def workers() -> None:
    """The same on two workers, which have to start, and on one thread."""
    X = load_srbct().data
    two, one = seconds(_fit(X, n_jobs=2)), seconds(_fit(X, n_jobs=1))
    print_table(["one thread s", "two workers s", "speed-up"], [[one, two, one / two]])


def wide() -> None:
    """The default protocol on 70 x 22283, on two workers that have to start."""
    X = make_expression(70, 22283, random_state=0).data
    print_table(["70 x 22283", "s"], [["two workers", seconds(_fit(X, n_jobs=2))]])


def inputs() -> None:
    """Each form of input and ten times the size, against the selections alone."""
    X = make_expression(60, 3000, random_state=0).data
    cases = {
        "60 x 3000": X,
        "DataFrame": pd.DataFrame(X).add_prefix("gene"),
        "float32": X.astype(np.float32),
        "Fortran order": np.asfortranarray(X),
        "60 x 30000": make_expression(60, 30000, random_state=0).data,
        "sparse 20000 x 500, 3% filled": sparse.random(
            20000, 500, 0.03, "csr", random_state=np.random.default_rng(0)
        ),
    }

    def row(name: str, X: Any) -> list[object]:
        options = {"rates": [0.05], "n_repeats": 20, "min_replication": None}
        fit = _fit(X, perturbations=["samples"], **options)
        bare = X.to_numpy() if name == "DataFrame" else X
        with threadpool_limits(1):
            ours, one = race(fit, lambda: UFFSelector().fit(bare), budget=0.5)
        return [name, 1000 * ours, ours / (21 * one), peak_megabytes(fit)]

    header = ["20 removals of 5%", "ms", "over 21 bare fits", "peak MB"]
    print_table(header, (row(name, X) for name, X in cases.items()))


def dask() -> None:
    """Under Dask's defaults, two workers against one, whose tasks run in the caller."""
    X, times = load_srbct().data, []
    for n_workers in (1, 2):
        with local_cluster(n_workers) as client, parallel_config(backend="dask"):
            client.run(PerturbationStability)  # import the package on every worker
            times.append(seconds(_fit(X, n_repeats=15)))
    header = ["one worker s", "two workers s", "speed-up"]
    print_table(header, [[*times, times[0] / times[1]]])


if __name__ == "__main__":
    run_parts(plain, workers, wide, inputs, dask, peers=["joblib", "distributed"])
