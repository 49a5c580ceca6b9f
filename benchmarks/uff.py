"""Speed and memory of UFF and UDO: ``python -m benchmarks.uff [part ...]``."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.neighbors import LocalOutlierFactor

from sklearn_uff import UDOOutlierDetector, UFFSelector
from sklearn_uff._utils.typing import FloatArray
from sklearn_uff.datasets import load_srbct, make_expression
from tests.memory import peak_megabytes
from tests.raised_features import explanation_hits
from tests.reference import uff as literal

from .harness import Job, print_table, race, run_parts, seconds


def expression(n_samples: int, n_features: int) -> FloatArray:
    """Return SRBCT, or planted data on the linear scale."""
    if (n_samples, n_features) == (83, 2308):
        return load_srbct().data
    return 2 ** make_expression(n_samples, n_features, random_state=0).data


def beside_gram_loop(X: FloatArray, *jobs: Job, budget: float) -> list[float]:
    """Race the jobs with a sample of the Gram loop, whose time comes first, scaled."""
    sample = max(5, 10_000 // len(X))
    loops = (partial(literal.gram_loop, X, range(n)) for n in (1, 1 + sample))
    base, some, *times = race(*loops, *jobs, budget=budget)
    return [base + (some - base) / sample * X.shape[1], *times]


def fit() -> None:
    """UFFSelector().fit against the Gram loop, the first-order method and the floor."""

    def rows() -> Iterator[list[object]]:
        for shape in (83, 2308), (70, 22283), (300, 20000), (1000, 20000), (70, 222830):
            X = expression(*shape)
            loop, ours, floor, first = beside_gram_loop(
                X,
                partial(UFFSelector().fit, X),
                partial(literal.floor, X),
                partial(literal.first_order, X),
                budget=6,
            )
            fits = [partial(UFFSelector(n_jobs=n).fit, X) for n in (1, 2)]
            warm, warm_floor = race(fits[0], partial(literal.floor, X))
            one, two = race(*fits)
            one_alone, two_alone = (race(job, budget=1)[0] for job in fits)
            name = "{} x {}".format(*shape)
            yield [
                name,
                ours * 1e3,
                loop / ours,
                first / ours,
                ours / floor,
                warm / warm_floor,
                two / one,
                two_alone / one_alone,
            ]

    header = ["Shape", "ms", "Gram loop / ours", "First-order / ours", "Ours / floor"]
    print_table(
        [*header, "Those two alone", "n_jobs=2 / 1, in turn", "Each alone"], rows()
    )


def udo() -> None:
    """UDO against its floor, and against LocalOutlierFactor."""
    wide, tall = expression(1000, 20000), expression(100_000, 50)
    ours, floor = race(
        partial(UDOOutlierDetector().fit, wide), partial(literal.floor, wide.T)
    )
    (ours_tall,) = race(partial(UDOOutlierDetector().fit_predict, tall), budget=1)
    peer = seconds(partial(LocalOutlierFactor(n_jobs=-1).fit_predict, tall))
    print_table(
        ["Shape", "ms", "Against", "Ratio"],
        [
            ["1000 x 20000", ours * 1e3, "ours / floor", ours / floor],
            ["100000 x 50", ours_tall * 1e3, "LOF / ours", peer / ours_tall],
        ],
    )


def strategies() -> None:
    """The greedy strategies on SRBCT, against the same searches by Gram loop."""
    X = expression(83, 2308)
    loops = {"backward": range(89, 2309), "forward_score": range(2221, 2309)}
    rows: list[list[object]] = []
    for name in "backward", "forward_score", "forward_entropy":
        loop, ours = beside_gram_loop(
            X, partial(UFFSelector(strategy=name).fit, X), budget=1
        )
        each = loop / X.shape[1]
        rows.append(
            [name, ours, each * sum(loops[name]) / ours if name in loops else ""]
        )
    print_table(["Strategy", "s", "Gram loop / ours"], rows)


def memory() -> None:
    """Peak memory beyond X, results included, on a float32 200 x 500000."""
    X = np.random.default_rng(0).random((200, 500_000), dtype=np.float32)
    rows = []
    for estimator in UFFSelector(), UFFSelector(n_jobs=2), UDOOutlierDetector():
        peak = peak_megabytes(partial(estimator.fit, X))
        rows.append([estimator, peak, peak / (X.nbytes / 1e8)])
    print_table(["Estimator", "MB", "% of X"], rows)


def explanation() -> None:
    """How many of 20 raised features the explanation puts in its top 20."""
    print_table(["SD", "Hits"], ([sd, explanation_hits(sd, 83)] for sd in (3, 5, 10)))


if __name__ == "__main__":
    run_parts(fit, udo, strategies, memory, explanation)
