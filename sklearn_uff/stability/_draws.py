"""Planning the perturbations: what each run removes or hides."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._resampling.holdout import Units
from .._utils.checks import check_number, check_option
from .._utils.typing import BoolArray

MIN_SAMPLES = 3


class Draw(NamedTuple):
    """One perturbed copy of the data, which every imputer gets in turn."""

    perturbation: str
    rate: float
    seed: int
    #: The one sample or group to remove, where each is taken in turn.
    unit: int | None = None

    def kept(self, units: Units, rng: np.random.Generator) -> BoolArray:
        """Mask the samples that remain after a removal."""
        if self.unit is not None:
            return units.of_sample != self.unit
        return ~units.draw(_n_removed(self.rate, units), rng)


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


def _n_removed(rate: float, units: Units) -> int:
    return max(1, round(rate * len(units)))


def _check_enough_left(rate: float, units: Units) -> None:
    count = _n_removed(rate, units)
    left = np.sort(units.sizes)[: len(units) - count].sum()
    if left < MIN_SAMPLES:
        what = "samples" if units.sizes.max() == 1 else "groups"
        raise ValueError(
            f"A rate of {rate:g} removes {count} of the {len(units)} {what}, which "
            f"can leave {left} sample(s); at least {MIN_SAMPLES} are needed. Use "
            "lower `rates`, or only hide values: perturbations='values'."
        )


def plan_draws(
    perturbations: Sequence[str],
    rates: Sequence[float],
    n_repeats: int,
    units: Units,
    rng: np.random.Generator,
) -> list[Draw]:
    """List every draw with a seed of its own, so that any worker can make it."""
    draws = []
    for perturbation in perturbations:
        for rate in rates:
            turns: Sequence[int | None] = [None] * n_repeats
            if perturbation == "samples":
                _check_enough_left(rate, units)
                if _n_removed(rate, units) == 1:
                    turns = range(len(units))
            seeds = rng.integers(2**63, size=len(turns)).tolist()
            draws += [
                Draw(perturbation, rate, seed, unit)
                for seed, unit in zip(seeds, turns, strict=True)
            ]
    return draws
