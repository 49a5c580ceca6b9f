"""The `selector` and `imputers` parameters: their defaults, checks and tuning."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.pipeline import Pipeline

from .._utils.migration import MigrationMixin
from ..impute import FeatureKNNImputer, GrandMeanImputer, WeightedAverageImputer

# With these settings, scikit-learn's imputers return the columns that they got.
_SAME_COLUMNS = {"keep_empty_features": True, "add_indicator": False}


def default_imputers() -> dict[str, Any]:
    """Return the three imputers of Varshavsky et al. (2007), by name."""
    return {
        # Hundreds of exact searches would take nine tenths of the protocol's time.
        "knn": FeatureKNNImputer(algorithm="approximate"),
        "weighted_average": WeightedAverageImputer(),
        "grand_mean": GrandMeanImputer(),
    }


def published_imputers() -> dict[str, Any]:
    """Return the same, exactly as published. They were the first release's default."""
    return {
        "knn": FeatureKNNImputer(algorithm="exact", safeguards=False),
        "weighted_average": WeightedAverageImputer(safeguards=False),
        "grand_mean": GrandMeanImputer(),
    }


class NamedImputersEstimator(MigrationMixin, MetaEstimatorMixin, BaseEstimator):
    """A meta-estimator whose `imputers` are tuned by name, like a Pipeline's steps."""

    imputers: Mapping[str, Any] | None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get the parameters of this estimator.

        Parameters
        ----------
        deep : bool, default=True
            Whether to add those of the selector, and of each imputer as
            ``imputers__<name>__<parameter>``.

        Returns
        -------
        params : dict
            The values by name.
        """
        params = super().get_params(deep)
        imputers = default_imputers() if self.imputers is None else self.imputers
        if deep and isinstance(imputers, Mapping):
            for name, imputer in imputers.items():
                params[f"imputers__{name}"] = imputer
                if isinstance(imputer, BaseEstimator):
                    for key, value in imputer.get_params().items():
                        params[f"imputers__{name}__{key}"] = value
        return params

    def set_params(self, **params: Any) -> Self:
        """Set the parameters of this estimator.

        Parameters
        ----------
        **params : dict
            Any that `get_params` lists. ``imputers__<name>`` replaces one imputer, and
            ``imputers__<name>__<parameter>`` tunes it, among the default ones too.

        Returns
        -------
        self : object
            This estimator.
        """
        # Sorted, so that an imputer is replaced before it is tuned.
        nested = sorted(key for key in params if key.startswith("imputers__"))
        super().set_params(**{key: params[key] for key in params if key not in nested})
        for key in nested:
            name, _, parameter = key.removeprefix("imputers__").partition("__")
            # Copies, since the dict and its imputers may be in use elsewhere.
            imputers = dict(_by_name(self.imputers))
            if name not in imputers or (parameter and imputers[name] == "passthrough"):
                raise ValueError(
                    f"Invalid parameter {key!r}: the imputers are {imputers!r}."
                )
            value = params[key]
            if parameter:
                value = clone(imputers[name]).set_params(**{parameter: value})
            self.imputers = imputers | {name: value}
        return self


def last_step(selector: Any) -> Any:
    """Return the selector that a Pipeline ends in."""
    return last_step(selector[-1]) if isinstance(selector, Pipeline) else selector


def params_named(estimator: Any, name: str) -> dict[str, Any]:
    """Return the parameters of that name, at any depth, by their full keys."""
    params = estimator.get_params().items()
    return {key: value for key, value in params if key.split("__")[-1] == name}


def check_selector(selector: Any, default: Any) -> Any:
    """Return the selector to wrap."""
    if selector is None:
        return default
    if not hasattr(last_step(selector), "get_support"):
        raise ValueError(
            "`selector` must be a feature selector (with get_support), or a Pipeline "
            f"that ends in one; got {selector!r}."
        )
    return selector


def _by_name(imputers: Any) -> Mapping[str, Any]:
    if imputers is None:
        return default_imputers()
    if not isinstance(imputers, Mapping) or not imputers:
        raise ValueError(
            "`imputers` must be a dict of imputers by name, such as "
            f"{{'knn': FeatureKNNImputer()}}; got {imputers!r}."
        )
    return imputers


def check_imputers(imputers: Any) -> dict[str, Any]:
    """Return copies of the imputers, by name, set to keep every column."""
    return {name: _check_imputer(name, one) for name, one in _by_name(imputers).items()}


def _check_imputer(name: str, imputer: Any) -> Any:
    if imputer == "passthrough":
        return Pipeline([("gaps", "passthrough")])
    if not hasattr(imputer, "fit_transform"):
        raise ValueError(
            f"imputers[{name!r}] must be a transformer or 'passthrough'; "
            f"got {imputer!r}."
        )
    imputer = clone(imputer)
    for marker in params_named(imputer, "missing_values").values():
        if isinstance(marker, int | float | np.number) and not np.isnan(marker):
            raise ValueError(
                f"imputers[{name!r}] has missing_values={marker!r}, but it is given "
                "gaps as NaN. Leave that at its default, and write the gaps as NaN "
                "(ImputerSearch does so by its own `missing_values`)."
            )
    settings = {
        key: value
        for setting, value in _SAME_COLUMNS.items()
        for key in params_named(imputer, setting)
    }
    return imputer.set_params(**settings)
