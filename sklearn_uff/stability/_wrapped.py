"""Fitting the user's selector and imputers, whatever they are."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
import sklearn.feature_selection
import sklearn.impute
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from .. import impute, preprocessing, selection
from .._utils.frames import is_dense_frame
from .._utils.typing import BoolArray, FloatArray, MatrixLike
from ..metrics._score_funcs import chooses_its_neighbors, with_fixed_neighbors
from ._parts import last_step, params_named

#: Turns an array back into the kind of dataframe that the user gave.
FrameBuilder = Callable[[FloatArray], Any]

# These classes, though perhaps not their subclasses, never look at column names. The
# runs give them arrays, since checking a wide dataframe takes longer than fitting them.
_IGNORE_NAMES = [Pipeline] + [
    member
    for package in (
        sklearn.feature_selection,
        sklearn.impute,
        impute,
        preprocessing,
        selection,
    )
    for member in vars(package).values()
    if isinstance(member, type)
]


def frame_builder(X: MatrixLike) -> FrameBuilder | None:
    """Return what rebuilds a pandas or polars dataframe with the columns of `X`."""
    kind: Any = type(X)
    # Their own constructors wrap the array whole; narwhals' go column by column.
    if is_dense_frame(X) and X.ndim == 2:
        return partial(kind, columns=X.columns, copy=False)
    if nw.dependencies.is_polars_dataframe(X):
        return partial(kind, schema=X.columns, orient="row")
    return None


@dataclass
class Wrapped:
    """Hands out seeded clones of an estimator, and data in the form that it needs."""

    estimator: Any
    to_frame: FrameBuilder | None

    def without_needless_names(self) -> Self:
        """Return the same, but given plain arrays unless it might read column names."""
        parts = [self.estimator, *self.estimator.get_params().values()]
        if all(type(part) in _IGNORE_NAMES for part in parts if hasattr(part, "fit")):
            return replace(self, to_frame=None)
        return self

    @cached_property
    def _unseeded(self) -> list[str]:
        seeds = params_named(self.estimator, "random_state")
        return [key for key, value in seeds.items() if value is None]

    def seeded_clone(self, seed: int) -> Any:
        """Return a clone in which no ``random_state`` is left at None."""
        seeds = dict.fromkeys(self._unseeded, seed % 2**31)
        return clone(self.estimator).set_params(**seeds)

    def with_names(self, X: MatrixLike) -> MatrixLike:
        """Give `X` its column names back."""
        return X if self.to_frame is None else self.to_frame(X)


class WrappedImputer(Wrapped):
    """An imputer, or a Pipeline that acts as one."""

    def fill(self, X: FloatArray, seed: int) -> FloatArray:
        """Return `X`, which may be overwritten, with its gaps filled."""
        row = X[0].copy()  # one row shows columns that were reordered or rescaled
        seen = ~np.isnan(row)
        filled = np.asarray(self.seeded_clone(seed).fit_transform(self.with_names(X)))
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
        empty = self.with_names(np.empty((0, self.n_features)))
        names = list(getattr(empty, "columns", [None]))
        if not all(isinstance(name, str) for name in names):
            names = [f"x{column}" for column in range(self.n_features)]
        return {name: column for column, name in enumerate(names)}

    def fit(self, X: MatrixLike, y: Any, params: dict[str, Any], seed: int) -> Any:
        """Return a clone fitted to `X`, which may be overwritten."""
        return self.seeded_clone(seed).fit(self.with_names(X), y, **params)

    def with_fixed_scoring(self, fitted: Any, X: MatrixLike) -> Self:
        """Return the same, with UFF's ``n_neighbors="auto"`` as it was resolved on X.

        `fitted` is a clone that was fitted to X.
        """
        parts = {f"{key}__": part for key, part in fitted.get_params().items()}
        fixed = {}
        for prefix, part in ({"": fitted} | parts).items():
            if isinstance(part, selection.UFFSelector) and part.n_neighbors == "auto":
                fixed[f"{prefix}n_neighbors"] = getattr(part, "n_neighbors_", "auto")
            score_func = getattr(part, "score_func", None)  # as in SelectKBest
            if part is last_step(fitted) and chooses_its_neighbors(score_func):
                scored = _input_of_last_step(fitted, self.with_names(X.copy()))
                fixed[f"{prefix}score_func"] = with_fixed_neighbors(score_func, scored)
        return replace(self, estimator=clone(self.estimator).set_params(**fixed))

    def _on_input_columns(self, fitted: Any, values: Any, fill: Any) -> Any:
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
        return self._on_input_columns(fitted, last_step(fitted).get_support(), False)

    def scores(self, fitted: Any) -> FloatArray:
        """Return how a fitted clone rates each column of X; higher is better."""
        return self._on_input_columns(fitted, _own_scores(last_step(fitted)), np.nan)


def _input_of_last_step(fitted: Any, X: MatrixLike) -> MatrixLike:
    if not isinstance(fitted, Pipeline):
        return X
    X = fitted[:-1].transform(X) if len(fitted) > 1 else X
    return _input_of_last_step(fitted[-1], X)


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
