"""Parameter checks whose messages name the parameter, the value and what is allowed."""

import math
import warnings
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from .errors import Parameter, ParameterError, ParameterWarning
from .typing import Seed


def _is_among(value: object, options: Collection[str | None]) -> bool:
    return (value is None or isinstance(value, str)) and value in options


def _refuse(name: str, value: object, allowed: list[str]) -> ValueError:
    listed = " or ".join(filter(None, [", ".join(allowed[:-1]), allowed[-1]]))
    return ParameterError(Parameter(name), f" must be {listed}; got {value!r}.")


def check_option(name: str, value: object, options: Collection[str | None]) -> None:
    """Require one of the listed strings."""
    if not _is_among(value, options):
        raise _refuse(name, value, [repr(option) for option in options])


def check_flag(name: str, value: object) -> None:
    """Require a boolean."""
    if not isinstance(value, bool | np.bool_):
        raise _refuse(name, value, ["True", "False"])


def check_number(
    name: str,
    value: Any,
    *,
    integer: bool = False,
    at_least: float | None = None,
    above: float | None = None,
    at_most: float | None = None,
    below: float | None = None,
    also: Collection[str | None] = (),
) -> None:
    """Require a finite number within the bounds, or one of the values in `also`."""
    if _is_among(value, also):
        return
    if (
        isinstance(value, Integral if integer else Real)
        and not isinstance(value, bool)
        and math.isfinite(number := float(value))
        and (at_least is None or number >= at_least)
        and (above is None or number > above)
        and (at_most is None or number <= at_most)
        and (below is None or number < below)
    ):
        return
    bounds = {">=": at_least, ">": above, "<=": at_most, "<": below}
    limits = " and ".join(f"{op} {at}" for op, at in bounds.items() if at is not None)
    kind = "an integer" if integer else "a finite number"
    raise _refuse(name, value, [*map(repr, also), f"{kind} {limits}".rstrip()])


def check_n_jobs(n_jobs: Any) -> None:
    """Require a number of workers as joblib counts them."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise _refuse("n_jobs", n_jobs, ["None", "a non-zero integer (-1: all cores)"])


def check_count(name: str, value: Any, *, also: Collection[str | None] = ()) -> None:
    """Require a count (an integer) or a fraction (a float), as ``RFE`` takes them."""
    if _is_among(value, also):
        return
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if number >= 1 if isinstance(value, Integral) else 0 < number <= 1:
            return
    kinds = ["an integer >= 1", "a fraction in (0, 1]"]
    raise _refuse(name, value, [*map(repr, also), *kinds])


def as_count(value: float, total: int) -> int:
    """Turn a count or a fraction of `total` into a count of at least one."""
    if isinstance(value, Integral):
        return int(value)
    # The nudge keeps 0.29 * 100 = 28.999... from losing a feature.
    return max(1, int(value * total + 1e-9))


def count_to_select(n_features_to_select: float, n_features: int) -> int:
    """Resolve ``n_features_to_select``; asking for too many keeps all, and warns."""
    count = as_count(n_features_to_select, n_features)
    if count > n_features:
        warnings.warn(
            ParameterWarning(
                Parameter("n_features_to_select", count),
                f" is more than the {n_features} features. All the features are kept.",
            ),
            stacklevel=3,
        )
    return min(count, n_features)


def make_rng(random_state: Seed) -> np.random.Generator:
    """Return a private generator; NumPy's global one is neither read nor advanced."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31 - 1, size=4))
    if not isinstance(random_state, np.random.Generator):
        check_number(
            "random_state", random_state, integer=True, at_least=0, also=[None]
        )
    return np.random.default_rng(random_state)
