"""The imputers' speed and memory beside their peers.

    python -m benchmarks.imputation [PART ...]

The R peers need Rscript with the packages impute and pcaMethods.
"""

import pickle
import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import partial, wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.impute import KNNImputer
from threadpoolctl import threadpool_limits

from sklearn_uff import impute
from sklearn_uff._resampling.hiding import draw_hidden
from sklearn_uff._utils.typing import FloatArray
from sklearn_uff.datasets import load_srbct
from tests.memory import peak_megabytes
from tests.real_data import load_matrix

from .harness import print_table, race, run_parts, seconds

Rows = Iterator[list[object]]
LEARNERS = [impute.FeatureKNNImputer, impute.BPCAImputer, impute.LLSImputer]


def low_rank(n_samples: int, n_features: int) -> FloatArray:
    """Rank 10 with unit variance, plus noise of SD 0.5."""
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(n_samples, 10)) @ rng.normal(size=(10, n_features))
    return signal / np.sqrt(10) + rng.normal(scale=0.5, size=signal.shape)


SETS: dict[str, Callable[[], FloatArray]] = {
    "srbct": lambda: np.log2(load_srbct().data),
    "100x20000": partial(low_rank, 100, 20000),
}


def hide(X: FloatArray, rate: float = 0.05) -> FloatArray:
    """Put gaps at random."""
    return np.where(
        draw_hidden(~np.isnan(X), rate, np.random.default_rng(0)), np.nan, X
    )


def seconds_in_r(X: FloatArray, package: str, *calls: str) -> list[float]:
    """Time R expressions of G, the transpose of X; NaN without R or the package."""
    if not shutil.which("Rscript"):
        return [np.nan] * len(calls)
    with TemporaryDirectory() as folder:
        X.tofile(Path(folder, "G"))
        script = [
            f"if (!requireNamespace('{package}', quietly = TRUE)) quit()",
            f"G <- matrix(readBin('G', 'double', {X.size}), nrow = {X.shape[1]})",
            "G[is.nan(G)] <- NA",
            *(f"write(system.time({call})[[3]], 't', append = TRUE)" for call in calls),
        ]
        command = ["Rscript", "-e", "; ".join(script)]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        times = Path(folder, "t")
        if not times.exists():
            return [np.nan] * len(calls)
        return [float(line) for line in times.read_text().split()]


def ours(imputer: Callable[[], Any], X: FloatArray) -> float:
    """Time ``fit_transform`` with the defaults."""
    return race(partial(imputer().fit_transform, X), budget=1.5, at_least=1)[0]


def table(part: Callable[[], Rows]) -> Callable[[], None]:
    """Make a part print the rows that it yields, the first as the header."""

    @wraps(part)
    def show() -> None:
        rows = part()
        print_table(list(map(str, next(rows))), rows)

    return show


@table
def knn() -> Rows:
    """KNN beside scikit-learn's on the transpose, and R's approximate default."""
    yield ["Data", "Here s", "Exact s", "KNNImputer s", "Ratio", "impute.knn s"]
    for name in SETS:
        X = hide(SETS[name]())
        here = ours(impute.FeatureKNNImputer, X)
        exact = ours(partial(impute.FeatureKNNImputer, algorithm="exact"), X)
        # Its time is in proportion to the features filled, so a part stands for all.
        part = X.T[:2500]
        peer = partial(KNNImputer(n_neighbors=10).fit(X.T).transform, part)
        slow = race(peer, budget=1.5, at_least=1)[0] * X.shape[1] / len(part)
        r = np.min(seconds_in_r(X, "impute", *["impute::impute.knn(G)"] * 2))
        yield [name, here, exact, slow, slow / here, float(r)]


@table
def bpca() -> Rows:
    """BPCA and LLS beside pcaMethods, extrapolated from a few steps to ours."""
    yield ["Data", "Imputer", "Here s", "pcaMethods BPCA s", "Ratio"]
    for name in SETS:
        X = hide(SETS[name]())
        more = 1 if X.size > 1e6 else 8
        call = "pcaMethods::pca(G, method = 'bpca', nPcs = ncol(G) - 1, maxSteps = {})"
        calls = [call.format(1), call.format(1 + more)]
        first, later = seconds_in_r(X, "pcaMethods", *calls)
        peer = first + (later - first) / more * (
            impute.BPCAImputer().fit(X).n_iter_ - 1
        )
        for imputer in (impute.BPCAImputer, impute.LLSImputer):
            here = ours(imputer, X)
            yield [name, imputer.__name__, here, peer, peer / here]


@table
def memory() -> Rows:
    """Peak memory, the pickle's size, and the time to fill one new sample."""
    yield ["Data", "Imputer", "Peak MB", "Pickle / data", "One new sample ms"]
    for name in SETS:
        X = hide(SETS[name]())
        for imputer in (make() for make in LEARNERS):
            peak = peak_megabytes(partial(imputer.fit_transform, X[1:]))
            (one,) = race(partial(imputer.transform, X[:1]), budget=0.3)
            size = len(pickle.dumps(imputer)) / X[1:].nbytes
            yield [name, type(imputer).__name__, peak, size, 1e3 * one]


@table
def rates() -> Rows:
    """Approximate KNN on one thread, as the stability protocol calls it."""
    shares = [0.01, 0.05, 0.2, 0.5]
    yield ["Data", *(f"{share:.0%} hidden, s" for share in shares)]
    fill = impute.FeatureKNNImputer(algorithm="approximate").fit_transform
    for name in SETS:
        jobs = [partial(fill, hide(SETS[name](), share)) for share in shares]
        with threadpool_limits(1):
            times = race(*jobs, budget=1.0, at_least=1)
        yield [name, *times]


@table
def growth() -> Rows:
    """``fit_transform`` with ten times the features or the samples, in seconds."""
    shapes = [(30, 2000), (30, 20000), (300, 2000), (2000, 30), (20000, 30)]
    yield ["Imputer", *(f"{n} x {p}" for n, p in shapes)]
    for imputer in LEARNERS:
        jobs = [partial(imputer().fit_transform, hide(low_rank(*s))) for s in shapes]
        yield [imputer.__name__, *map(seconds, jobs)]


@table
def corners() -> Rows:
    """``fit_transform`` on very wide, nearly square and tiny matrices."""
    yield ["Imputer", "Data", "Hidden", "s"]
    neighbors, bayesian, local = LEARNERS
    for imputer, shape, rate in [
        (neighbors, (12, 50_000), 0.01),
        (neighbors, (12, 500_000), 0.01),
        (bayesian, (12, 500_000), 0.01),
        (local, (64, 40_000), 0.05),
        *((imputer, (12, 150), 0.05) for imputer in LEARNERS),
    ]:
        job = partial(imputer().fit_transform, hide(low_rank(*shape), rate))
        (time,) = race(job, budget=0.3, at_least=1)
        yield [imputer.__name__, f"{shape[0]} x {shape[1]}", f"{rate:.0%}", time]
    cells = hide(load_matrix("pbmc68k_reduced").X, 0.2)
    job = partial(bayesian().fit_transform, cells)
    yield [bayesian.__name__, "pbmc68k_reduced", "20%", seconds(job)]
    peer = partial(KNNImputer(n_neighbors=10).fit_transform, hide(low_rank(12, 150)).T)
    yield ["KNNImputer on the transpose", "12 x 150", "5%", *race(peer, budget=0.3)]


if __name__ == "__main__":
    run_parts(knn, bpca, memory, rates, growth, corners)
