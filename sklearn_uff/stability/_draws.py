"""Planning the perturbations: what each run removes or hides."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from .._resampling.hiding import count_lost
from .._resampling.holdout import SamplingUnits
from .._utils.checks import check_number, check_option
from .._utils.errors import Parameter, ParameterError
from .._utils.typing import BoolArray

#: The fewest samples that a selector is fitted to. Two have only one direction of
#: variation between them.
MIN_SAMPLES = 3


class Draw(NamedTuple):
    """One perturbed copy of the data, which every imputer gets in turn."""

    perturbation: str
    #: The share that is really lost, and the number of samples, groups or values.
    rate: float
    n_lost: int
    seed: int
    #: The one sample or group to remove, where each is taken in turn.
    unit: int | None = None

    def kept(self, units: SamplingUnits, rng: np.random.Generator) -> BoolArray:
        """Mask the samples that remain after a removal."""
        if self.unit is not None:
            return units.of_sample != self.unit
        return ~units.draw(self.n_lost, rng)


class Plan(NamedTuple):
    """The draws to make."""

    draws: list[Draw]
    #: By perturbation and number lost, how many of the given rates come to that.
    weights: Counter[tuple[str, int]]


def _as_list(name: str, values: Any) -> list[Any]:
    """Take one value or several."""
    listed = np.ravel(np.asarray(values, dtype=object)).tolist()
    if not listed:
        raise ValueError(f"`{name}` must hold at least one value; got {values!r}.")
    return listed


def check_perturbations(perturbations: Any) -> list[str]:
    """Return the distinct kinds of perturbation."""
    kinds = _as_list("perturbations", perturbations)
    for kind in kinds:
        check_option("perturbations", kind, ["samples", "values"])
    return list(dict.fromkeys(kinds))


def check_rates(rates: Any) -> list[float]:
    """Return the distinct rates, from the lowest."""
    listed = _as_list("rates", rates)
    for rate in listed:
        check_number("rates", rate, above=0, below=1)
    return sorted(set(map(float, listed)))


def _check_enough_left(rate: float, n_lost: int, units: SamplingUnits) -> None:
    left = np.sort(units.sizes)[: len(units) - n_lost].sum()
    if left < MIN_SAMPLES:
        what = "samples" if units.sizes.max() == 1 else "groups"
        raise ParameterError(
            f"A rate of {rate:g} removes {n_lost} of the {len(units)} {what}, which "
            f"can leave {left} sample(s); at least {MIN_SAMPLES} are needed. ",
            "Use lower ",
            Parameter("rates"),
            ", or only hide values: ",
            Parameter("perturbations", "values"),
            ".",
        )


def plan_draws(
    perturbations: Sequence[str],
    rates: Sequence[float],
    n_repeats: int,
    units: SamplingUnits,
    n_observed: int,
    rng: np.random.Generator,
) -> Plan:
    """List every draw with a seed of its own, so that any worker can make it."""
    plan = Plan([], Counter())
    for perturbation, rate in product(perturbations, rates):
        removes_samples = perturbation == "samples"
        total = len(units) if removes_samples else n_observed
        n_lost = count_lost(rate, total)
        actual = n_lost / max(1, total)
        if removes_samples:
            _check_enough_left(rate, n_lost, units)
        elif math.isclose(actual, rate, rel_tol=0.01):
            actual = rate  # 9578 of 191,564 values are 5%, not 4.9999%

        takes_turns = removes_samples and n_lost == 1
        turns = range(len(units)) if takes_turns else [None] * n_repeats
        seeds = rng.integers(2**63, size=len(turns)).tolist()
        plan.weights[perturbation, n_lost] += 1
        if not takes_turns or plan.weights[perturbation, n_lost] == 1:
            plan.draws.extend(
                Draw(perturbation, actual, n_lost, seed, unit)
                for seed, unit in zip(seeds, turns, strict=True)
            )
    return plan
