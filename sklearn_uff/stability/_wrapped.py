"""Fitting the user's selector and imputers, whatever they are."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from .._utils.frames import is_dense_frame
from .._utils.typing import BoolArray, FloatArray, MatrixLike
from ..impute import FeatureKNNImputer, GrandMeanImputer, WeightedAverageImputer
from ..selection import UFFSelector

#: Turns an array back into the kind of dataframe that the user gave.
Framer = Callable[[FloatArray], Any]

# Estimators from here never look at column names. The runs give them arrays, since
# checking a wide dataframe takes longer than fitting them.
_BLIND_TO_NAMES = (
    "sklearn.feature_selection.",
    "sklearn.impute.",
    "sklearn.pipeline",
    "sklearn_uff.impute.",
    "sklearn_uff.preprocessing",
    "sklearn_uff.selection.",
)
# With these settings, scikit-learn's imputers return the columns that they got.
_SAME_COLUMNS = {"keep_empty_features": True, "add_indicator": False}


def framer_of(X: MatrixLike) -> Framer | None:
    """Return what rebuilds a pandas or polars dataframe with the columns of `X`."""
    kind: Any = type(X)
    if is_dense_frame(X):
        return partial(kind, columns=X.columns, copy=False)
    if hasattr(X, "with_columns"):
        return partial(kind, schema=X.columns, orient="row")
    return None


def last_step(selector: Any) -> Any:
    """Return the selector that a Pipeline ends in."""
    return last_step(selector[-1]) if isinstance(selector, Pipeline) else selector


def _params_named(estimator: Any, name: str) -> dict[str, Any]:
    params = estimator.get_params().items()
    return {key: value for key, value in params if key.split("__")[-1] == name}


def check_selector(selector: Any) -> Any:
    """Return the selector to wrap."""
    if selector is None:
        return UFFSelector()
    if not hasattr(last_step(selector), "get_support"):
        raise ValueError(
            "`selector` must be a feature selector (with get_support), or a Pipeline "
            f"that ends in one; got {selector!r}."
        )
    return selector


def check_imputers(imputers: Any) -> dict[str, Any]:
    """Return copies of the imputers, by name, set to keep every column."""
    if imputers is None:
        return {
            "knn": FeatureKNNImputer(),
            "weighted_average": WeightedAverageImputer(),
            "grand_mean": GrandMeanImputer(),
        }
    if not isinstance(imputers, Mapping) or not imputers:
        raise ValueError(
            "`imputers` must be a dict of imputers by name, such as "
            f"{{'knn': FeatureKNNImputer()}}; got {imputers!r}."
        )
    return {name: _check_imputer(name, item) for name, item in imputers.items()}


def _check_imputer(name: str, imputer: Any) -> Any:
    if imputer == "passthrough":
        return Pipeline([("gaps", "passthrough")])
    if not hasattr(imputer, "fit_transform"):
        raise ValueError(
            f"imputers[{name!r}] must be a transformer or 'passthrough'; "
            f"got {imputer!r}."
        )
    imputer = clone(imputer)
    for marker in _params_named(imputer, "missing_values").values():
        if isinstance(marker, int | float | np.number) and not np.isnan(marker):
            raise ValueError(
                f"imputers[{name!r}] has missing_values={marker!r}, but it is given "
                "gaps as NaN. Leave that at its default, and write the gaps as NaN "
                "(ImputerSearch does so by its own `missing_values`)."
            )
    settings = {
        key: value
        for setting, value in _SAME_COLUMNS.items()
        for key in _params_named(imputer, setting)
    }
    return imputer.set_params(**settings)


@dataclass
class Wrapped:
    """Hands out seeded clones of an estimator, and data in the form that it needs."""

    estimator: Any
    framer: Framer | None

    @cached_property
    def lean(self) -> Self:
        """The same, but given plain arrays unless it might read the column names."""
        parts = [self.estimator, *self.estimator.get_params().values()]
        modules = [type(part).__module__ for part in parts if hasattr(part, "fit")]
        blind = all(module.startswith(_BLIND_TO_NAMES) for module in modules)
        return replace(self, framer=None if blind else self.framer)

    @cached_property
    def _unseeded(self) -> list[str]:
        seeds = _params_named(self.estimator, "random_state")
        return [key for key, value in seeds.items() if value is None]

    def fresh(self, seed: int) -> Any:
        """Return a clone in which no ``random_state`` is left at None."""
        seeds = dict.fromkeys(self._unseeded, seed % 2**31)
        return clone(self.estimator).set_params(**seeds)

    def framed(self, X: MatrixLike) -> MatrixLike:
        """Give `X` its column names back."""
        return X if self.framer is None else self.framer(X)


class WrappedImputer(Wrapped):
    """An imputer, or a Pipeline that acts as one."""

    def fill(self, X: FloatArray, seed: int) -> FloatArray:
        """Return `X`, which may be overwritten, with its gaps filled."""
        row = X[0].copy()  # one row shows columns that were reordered or rescaled
        seen = ~np.isnan(row)
        filled = np.asarray(self.fresh(seed).fit_transform(self.framed(X)))
        if filled.shape != X.shape or not np.allclose(filled[0, seen], row[seen]):
            raise ValueError(
                "An imputer must leave the shape and the observed values as they are, "
                f"which {self.estimator!r} does not. Put steps that scale or drop "
                "features in a Pipeline with the selector."
            )
        return filled


@dataclass
class WrappedSelector(Wrapped):
    """A selector, or a Pipeline that ends in one."""

    n_features: int

    @cached_property
    def _columns(self) -> dict[str, int]:
        """The inputs by the names that the estimator knows them by."""
        empty = self.framed(np.empty((0, self.n_features)))
        names = list(getattr(empty, "columns", [None]))
        if not all(isinstance(name, str) for name in names):
            names = [f"x{column}" for column in range(self.n_features)]
        return {name: column for column, name in enumerate(names)}

    def fit(self, X: MatrixLike, y: Any, params: dict[str, Any], seed: int) -> Any:
        """Return a clone fitted to `X`, which may be overwritten."""
        return self.fresh(seed).fit(self.framed(X), y, **params)

    def _spread(self, fitted: Any, values: Any, fill: Any) -> Any:
        """Carry values for the last step's inputs over to the columns of X."""
        if not isinstance(fitted, Pipeline):
            return values
        names = np.array(list(self._columns), dtype=object)
        try:
            while isinstance(fitted, Pipeline):
                if len(fitted) > 1:
                    names = fitted[:-1].get_feature_names_out(names)
                fitted = fitted[-1]
            columns = [self._columns[name] for name in names]
        except (AttributeError, KeyError) as error:
            raise ValueError(
                "The Pipeline's selection cannot be traced to the input features: "
                "every step must keep their names. Give a FunctionTransformer "
                "feature_names_out='one-to-one' and a ColumnTransformer "
                "verbose_feature_names_out=False; apply steps that make new "
                f"features beforehand. Cause: {error!r}"
            ) from error
        spread = np.full(self.n_features, fill)
        spread[columns] = values
        return spread

    def support(self, fitted: Any) -> BoolArray:
        """Mask the columns of X that a fitted clone selects."""
        return self._spread(fitted, last_step(fitted).get_support(), False)

    def scores(self, fitted: Any) -> FloatArray:
        """Return how a fitted clone rates each column of X; higher is better."""
        return self._spread(fitted, _own_scores(last_step(fitted)), np.nan)


def _own_scores(selector: Any) -> FloatArray:
    signs = {"ranks_": -1.0, "ranking_": -1.0, "scores_": 1.0, "variances_": 1.0}
    for name, sign in signs.items():
        if hasattr(selector, name):
            return sign * getattr(selector, name)
    model: Any = getattr(selector, "estimator_", None)  # as in SelectFromModel
    for name in ("feature_importances_", "coef_"):
        if hasattr(model, name):
            return np.abs(np.atleast_2d(getattr(model, name))).sum(axis=0)
    return selector.get_support().astype(np.float64)
