"""The runs that both estimators make, and their table."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._utils.errors import Message, Parameter, ParameterError
from .._utils.typing import BoolArray, FloatArray, MatrixLike, Table
from ..metrics import nogueira_stability, selection_similarity
from ._draws import Draw, Plan
from ._runs import NO_IMPUTER, Experiment, Run


def run_draw(draw: Draw, X: MatrixLike, experiment: Experiment) -> dict[str, Run]:
    """Make the runs of one draw, and say which draw it was if they fail."""
    try:
        return experiment.run(draw, X)
    except ValueError as error:
        lost = "removed" if draw.perturbation == "samples" else "hidden"
        raise ParameterError(
            f"A run with {100 * draw.rate:.3g}% of the {draw.perturbation} {lost} "
            "failed; if too little data was left, use lower ",
            Parameter("rates"),
            ". Cause: ",
            *(error.args if isinstance(error, Message) else [str(error)]),
        ) from error


def summarize(
    plan: Plan, outputs: Sequence[dict[str, Run]], baselines: dict[str, BoolArray]
) -> tuple[Table, FloatArray]:
    """Return the table of the runs, and each feature's share of them.

    `outputs` holds the runs of each draw, and `baselines` the unperturbed lists. With
    none of those there was no selector, and the shares are empty.
    """
    rows, weighted_sum, total_weight = [], np.zeros(0), 0
    for draw, imputer, runs in _rows(plan.draws, outputs):
        row = {
            "perturbation": draw.perturbation,
            "imputer": imputer,
            "rate": draw.rate,
            "n_lost": draw.n_lost,
            "n_runs": len(runs),
        }
        if baselines:
            baseline = baselines[imputer if imputer in baselines else NO_IMPUTER]
            packed = np.array([run.packed_support for run in runs])
            supports = np.unpackbits(packed, axis=1, count=baseline.size).view(bool)
            row |= _selection_columns(supports, baseline)
            weight = plan.weights[draw.perturbation, draw.n_lost]
            shares = weight * supports.mean(axis=0)
            weighted_sum = weighted_sum + shares if total_weight else shares
            total_weight += weight
        row["mean_nrmse"] = np.mean([run.nrmse for run in runs])
        if runs[0].quality is not None:
            on_all, on_selected = np.array([run.quality for run in runs]).T
            row |= _mean_and_std("quality_all", on_all)
            row |= _mean_and_std("quality_selected", on_selected)
        rows.append(row)
    table = {column: np.array([row[column] for row in rows]) for column in rows[0]}
    return table, weighted_sum / max(1, total_weight)


def _rows(
    draws: Sequence[Draw], outputs: Sequence[dict[str, Run]]
) -> Iterator[tuple[Draw, str, list[Run]]]:
    """Yield each row's first draw, imputer and runs: by perturbation, imputer, rate."""
    curves: dict[tuple[str, str], dict[int, tuple[Draw, str, list[Run]]]] = {}
    for draw, runs in zip(draws, outputs, strict=True):
        for imputer, run in runs.items():
            curve = curves.setdefault((draw.perturbation, imputer), {})
            curve.setdefault(draw.n_lost, (draw, imputer, []))[2].append(run)
    for curve in curves.values():
        yield from curve.values()


def _mean_and_std(name: str, values: Any) -> dict[str, Any]:
    """Summarise the runs that have a value."""
    known = [value for value in values if not np.isnan(value)] or [np.nan]
    return {f"mean_{name}": np.mean(known), f"std_{name}": np.std(known)}


def _selection_columns(supports: BoolArray, baseline: BoolArray) -> dict[str, Any]:
    similarities = [selection_similarity(baseline, support) for support in supports]
    index = nogueira_stability(supports)
    return {
        **_mean_and_std("similarity", similarities),
        "mean_n_selected": np.count_nonzero(supports) / len(supports),
        "nogueira": index.stability,
        "nogueira_low": index.low,
        "nogueira_high": index.high,
    }
