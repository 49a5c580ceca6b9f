"""The values that a parameter may take, and how each tuning system spells them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .._utils.optional import require


@dataclass(frozen=True)
class Range:
    """The span of `points`, which are also the grid. Integers give integers."""

    points: tuple[float, ...]
    log: bool = False

    @property
    def bounds(self) -> tuple[Any, Any]:
        return self.points[0], self.points[-1]

    @property
    def integer(self) -> bool:
        return isinstance(self.points[0], int)


#: A tuple lists the choices.
Domain: TypeAlias = Range | tuple[Any, ...]
Space: TypeAlias = dict[str, Domain]


def _grid(domain: Domain) -> Any:
    return list(domain.points if isinstance(domain, Range) else domain)


def _random(domain: Domain) -> Any:
    from scipy import stats  # slow to import

    if not isinstance(domain, Range):
        return list(domain)
    low, high = domain.bounds
    if domain.integer:
        values = np.arange(low, high + 1)
        weights = 1 / values if domain.log else np.ones(values.size)
        return stats.rv_discrete(values=(values, weights / weights.sum()))
    return stats.loguniform(low, high) if domain.log else stats.uniform(low, high - low)


def _optuna(domain: Domain) -> Any:
    kinds = require("optuna.distributions", "automl")
    if not isinstance(domain, Range):
        return kinds.CategoricalDistribution(domain)
    kind = kinds.IntDistribution if domain.integer else kinds.FloatDistribution
    return kind(*domain.bounds, log=domain.log)


def _flaml(domain: Domain) -> Any:
    tune = require("flaml.tune", "automl")
    if not isinstance(domain, Range):
        return tune.choice(list(domain))
    low, high = domain.bounds
    if domain.integer:  # FLAML leaves the upper bound out
        return (tune.lograndint if domain.log else tune.randint)(low, high + 1)
    return (tune.loguniform if domain.log else tune.uniform)(low, high)


def _configspace(space: Space) -> Any:
    kinds = require("ConfigSpace", "automl")
    converted = kinds.ConfigurationSpace()
    for name, domain in space.items():
        if isinstance(domain, Range):
            kind = kinds.Integer if domain.integer else kinds.Float
            converted.add(kind(name, domain.bounds, log=domain.log))
        else:
            converted.add(kinds.Categorical(name, domain))
    return converted


def _each(convert: Callable[[Domain], Any]) -> Callable[[Space], Any]:
    return lambda space: {name: convert(domain) for name, domain in space.items()}


DIALECTS = {
    "grid": _each(_grid),
    "random": _each(_random),
    "optuna": _each(_optuna),
    "flaml": _each(_flaml),
    "configspace": _configspace,
}
