"""How often PerturbationStability and ImputerSearch give a false verdict.

python -m benchmarks.stability_calibration [replication] [imputer_search]
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.feature_selection import SelectKBest

from sklearn_uff.datasets import load_srbct, make_expression
from tests.real_data import SCALES, load_matrix
from tests.stability.calibration import judge_list, regret
from tests.stability.paper import MOST_STABLE

from .harness import print_table, run_parts

N_TRIALS = 20


def _trials(seed: int) -> Iterator[tuple[str, Any, Any]]:
    """Yield the name of each case, its outcome, and the features that should stay."""
    rng = np.random.default_rng(seed)
    for shape in (6, 1000), (30, 1000), (30, 50):
        for mean in 0, 8:
            name = f"Noise around {mean}, {shape[0]} x {shape[1]}"
            yield name, judge_list(rng.normal(mean, size=shape), seed=seed), None
    for name in "alon_colon", "srbct":
        data = load_matrix(name, log=True)
        outcome = judge_list(data.X, rng.permutation(data.y), SelectKBest(k=100), seed)
        yield f"F test on `{name}`, labels shuffled", outcome, None
    data = make_expression(30, 1000, effect=2.0, random_state=seed)
    yield "Planted markers, 30 x 1000", judge_list(data.data, seed=seed), data.markers
    yield "SRBCT, published 20", judge_list(load_srbct().data, seed=seed), MOST_STABLE


def replication() -> None:
    """What survives of a list: on noise, on correlated real noise and on signal."""
    rows = []
    for trials in zip(*map(_trials, range(N_TRIALS)), strict=True):
        names, outcomes, truths = zip(*trials, strict=True)
        listed, by_paper, kept = (
            np.array([outcome[mask].sum() for outcome in outcomes])
            for mask in ("listed", "by_paper", "kept")
        )
        true_kept = [
            outcome.kept[truth].mean()
            for outcome, truth in zip(outcomes, truths, strict=True)
            if truth is not None
        ]
        rows.append(
            [
                names[0],
                *(f"{counts.mean():.0f}" for counts in (listed, by_paper, kept)),
                kept.max(),
                f"{np.mean([outcome.overlap for outcome in outcomes]):.2f}",
                f"{np.mean([outcome.chance for outcome in outcomes]):.2f}",
                sum(outcome.warned for outcome in outcomes),
                f"{np.mean(true_kept):.0%}" if true_kept else "",
            ]
        )
    header = ["Data", "Listed", "Paper's rule keeps", "Default keeps", "At most"]
    header += ["Overlap", "Chance", f"Warned, of {N_TRIALS}", "True features kept"]
    print_table(header, rows)


def imputer_search() -> None:
    """The winner's error on values that it never saw, over the best candidate's."""

    def row(name: str, X: Any) -> list[str]:
        by_paper = regret(X, 0.4, select_by="similarity", n_repeats=2)
        cells = [regret(X, 0.1), regret(X, 0.4), by_paper]
        return [name, *(f"{ratio:.2f} ({winner})" for winner, ratio in cells)]

    matrices = {name: load_matrix(name).X for name in SCALES}
    matrices["noise"] = np.random.default_rng(0).normal(size=(30, 1000))
    matrices["planted"] = make_expression(30, 1000, random_state=0).data
    header = ["10% gaps", "40% gaps", "40% gaps, by similarity"]
    print_table(["Data", *header], (row(*item) for item in matrices.items()))


if __name__ == "__main__":
    run_parts(replication, imputer_search)
