"""The loop that both estimators run, and its table."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._resampling.tasks import Tasks
from .._utils.typing import BoolArray, FloatArray, MatrixLike, Table
from ..metrics import nogueira_stability, selection_similarity
from ._draws import Draw
from ._runs import NO_IMPUTER, Experiment, Run


class Outcome(NamedTuple):
    """What the protocol found."""

    table: Table
    #: For each row of the table, the share of its runs that selected each feature.
    frequencies: list[FloatArray]
    #: By imputer, the selector as fitted to the unperturbed data, and its mask.
    fitted: dict[str, Any]
    baselines: dict[str, BoolArray]


def run_protocol(
    X: MatrixLike,
    experiment: Experiment,
    draws: Sequence[Draw],
    tasks: Tasks,
    rng: np.random.Generator,
) -> Outcome:
    """Select on the unperturbed data, then on every draw, and compare."""
    fitted, baselines = {}, {}
    if (selector := experiment.selector) is not None:
        with tasks.here():
            fitted = experiment.fit_unperturbed(X, int(rng.integers(2**31)))
            baselines = {name: selector.support(one) for name, one in fitted.items()}
    done = tasks.map(_run_draw, draws, X, experiment)

    rows, frequencies = [], []
    for (perturbation, name, rate), runs in _group(draws, done).items():
        row = {"perturbation": perturbation, "imputer": name, "rate": rate}
        row["n_runs"] = len(runs)
        if baselines:
            packed = np.array([run.packed_support for run in runs])
            supports = np.unpackbits(packed, axis=1, count=X.shape[1]).view(bool)
            baseline = baselines[name if experiment.has_gaps else NO_IMPUTER]
            row |= _selection_columns(supports, baseline)
            frequencies.append(supports.mean(axis=0))
        row["mean_nrmse"] = np.mean([run.nrmse for run in runs])
        if experiment.quality_func is not None:
            on_all, on_selected = np.array([run.quality for run in runs]).T
            row |= _mean_and_std("quality_all", on_all)
            row |= _mean_and_std("quality_selected", on_selected)
        rows.append(row)
    table = {column: np.array([row[column] for row in rows]) for column in rows[0]}
    return Outcome(table, frequencies, fitted, baselines)


def _run_draw(draw: Draw, X: MatrixLike, experiment: Experiment) -> dict[str, Run]:
    try:
        return experiment.run(draw, X)
    except ValueError as error:
        lost = "removed" if draw.perturbation == "samples" else "hidden"
        raise ValueError(
            f"A run with {100 * draw.rate:g}% of the {draw.perturbation} {lost} "
            f"failed; if too little data was left, use lower `rates`. Cause: {error}"
        ) from error


def _group(
    draws: Sequence[Draw], done: Sequence[dict[str, Run]]
) -> dict[tuple[str, str, float], list[Run]]:
    """Gather the runs by perturbation, imputer and rate, and in that order."""
    curves: dict[tuple[str, str], dict[float, list[Run]]] = {}
    for draw, runs in zip(draws, done, strict=True):
        for name, run in runs.items():
            curve = curves.setdefault((draw.perturbation, name), {})
            curve.setdefault(draw.rate, []).append(run)
    return {
        (*key, rate): runs
        for key, curve in curves.items()
        for rate, runs in curve.items()
    }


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
