"""Time the whole public interface: ``python -m benchmarks.everything [part ...]``.

Each line stands beside scikit-learn's or NumPy's nearest equivalent, or beside a floor.
The shapes are not those that the other benchmarks tune to.
"""

import math
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import validate_data

from sklearn_uff.datasets import make_expression
from tests.memory import peak_megabytes

from .harness import Job, print_table, race, run_parts, seconds
from .subjects import Subject, estimator_subjects, function_subjects

SHAPES = {
    "tiny": (12, 150),
    "usual": (64, 4000),
    "10x": (64, 40_000),
    "tall": (2500, 45),
}


def data(shape: tuple[int, int], gaps: bool) -> tuple[Any, Any]:
    planted = make_expression(
        *shape, n_classes=2, missing_rate=0.05 * gaps, random_state=7
    )
    return np.abs(planted.data) + 0.1, planted.target


def best(*jobs: Job) -> list[float]:
    """Race short jobs; run long ones once."""
    first = [seconds(job) for job in jobs]
    if sum(first) > 1:
        return first
    return list(np.minimum(first, race(*jobs, budget=0.15, at_least=2)))


def by_shape(
    name: str,
    peer_name: str,
    gaps: bool,
    ours: Callable[..., Any],
    peer: Callable[..., Any],
) -> list[object]:
    """Time a call on each shape, as ``ms (peer / ours)``, with memory and growth."""
    cells, times = [], {}
    for label, shape in SHAPES.items():
        X, y = data(shape, gaps)
        times[label], other = best(partial(ours, X, y), partial(peer, X, y))
        other *= getattr(peer, "factor", lambda X: 1)(X)
        cells.append(f"{times[label] * 1e3:.4g} ({other / times[label]:.3g})")
    peak = peak_megabytes(partial(ours, *data(SHAPES["10x"], gaps)))
    return [name, peer_name, *cells, peak, math.log10(times["10x"] / times["usual"])]


SHAPE_HEADER = [
    "Against",
    *(f"{n} x {m}" for n, m in SHAPES.values()),
    "MB at 10x",
    "Growth exponent",
]


def fit() -> None:
    """``fit_transform``, or ``fit``, on each shape: ms (the peer's time over ours)."""
    rows = (
        by_shape(each.name, each.peer_name, each.gaps, each.run, each.peer)
        for each in estimator_subjects()
    )
    print_table(["Estimator", *SHAPE_HEADER], rows)


def functions() -> None:
    """Each function on each shape: ms (the peer's time over ours)."""
    rows = (
        by_shape(name, peer_name, False, ours, peer)
        for name, peer_name, ours, peer in function_subjects()
    )
    print_table(["Function", *SHAPE_HEADER], rows)


def _containers(subject: Subject) -> list[object]:
    X, y = data(SHAPES["usual"], subject.gaps)
    frame = pd.DataFrame(X).add_prefix("x")

    def validate() -> None:
        validate_data(BaseEstimator(), frame, ensure_all_finite=False)

    others = [frame, X.astype(np.float32), np.asfortranarray(X)]
    checking, array, framed, *rest = best(
        validate, *(partial(subject.run, each, y) for each in [X, *others])
    )
    calls = 1 + isinstance(subject.estimator, SelectorMixin)  # its transform validates
    ratios: list[object] = [framed / (array + calls * checking)]
    ratios += [time / array for time in rest]
    estimator = clone(subject.estimator)
    if "pseudocount" in estimator.get_params():
        estimator.set_params(pseudocount=1)
    if not get_tags(estimator).input_tags.sparse:
        return [subject.name, *ratios, ""]
    thin = np.nan_to_num(X) * (np.random.default_rng(0).random(X.shape) < 0.03)
    run = subject._replace(estimator=estimator).run
    dense, packed = best(partial(run, thin, y), partial(run, sparse.csr_array(thin), y))
    return [subject.name, *ratios, packed / dense]


def containers() -> None:
    """The usual shape in other containers, as a multiple of a float64 array's time."""
    header = ["Estimator", "DataFrame (array + validation = 1)", "float32", "Fortran"]
    print_table([*header, "Sparse, 3%"], map(_containers, estimator_subjects()))


def transform() -> None:
    """New rows through a fitted estimator: ms (the peer's time over ours)."""

    def rows() -> Iterator[list[object]]:
        for subject in estimator_subjects():
            if subject.transform_peer is None:
                continue
            X, y = data((128, 4000), subject.gaps)
            both = subject.estimator, subject.transform_peer
            fitted = [clone(each).fit(X[:64], y[:64]) for each in both]
            method = "transform" if hasattr(fitted[0], "transform") else "score_samples"
            cells = []
            for new in X[64:65], X[64:]:
                ours, peer = best(*(partial(getattr(f, method), new) for f in fitted))
                cells.append(f"{ours * 1e3:.3g} ({peer / ours:.3g})")
            yield [subject.name, type(fitted[1]).__name__, *cells]

    print_table(["Estimator", "Against", "1 row", "64 rows"], rows())


_IMPORT = """
import sys, time
start = time.perf_counter()
for name in sys.argv[2:]:
    __import__(name)
middle = time.perf_counter()
getattr(__import__("sklearn_uff"), sys.argv[1])
print((time.perf_counter() - middle) / (middle - start))
print(*(m for m in sys.modules if m.startswith("sklearn.") and m.count(".") == 1))
"""


def imports() -> None:
    """What importing an estimator adds to importing the scikit-learn that it uses."""

    def run(*arguments: str) -> list[str]:
        command = [sys.executable, "-c", _IMPORT, *arguments]
        return subprocess.check_output(command, text=True).split()

    def row(name: str) -> list[object]:
        used = run(name, "sklearn")[1:]
        return [name, 100 * min(float(run(name, *used)[0]) for _ in range(2))]

    packages = {
        type(s.estimator).__module__.split(".")[1]: s for s in estimator_subjects()
    }
    print_table(
        ["Import", "% added"],
        (row(type(s.estimator).__name__) for s in packages.values()),
    )


def readers_and_commands() -> None:
    """The file readers and the command line, by their own benchmarks."""
    for module in "files", "command_line":
        subprocess.run([sys.executable, "-m", f"benchmarks.{module}"], check=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    run_parts(fit, functions, containers, transform, imports, readers_and_commands)
