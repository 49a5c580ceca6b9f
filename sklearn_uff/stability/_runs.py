"""One run of the protocol: perturb, impute, select."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._resampling.hiding import draw_hidden
from .._resampling.holdout import Units, uses_labels
from .._resampling.quality import measure_quality
from .._utils.typing import BoolArray, IntArray, MatrixLike
from ..metrics import nrmse
from ._draws import Draw
from ._wrapped import WrappedImputer, WrappedSelector

#: Stands for the imputer where there is nothing to impute.
NO_IMPUTER = "none"


class Run(NamedTuple):
    """What is kept of one imputer's turn at one draw."""

    nrmse: float
    packed_support: IntArray | None = None
    #: On all the features and on the selected ones.
    quality: tuple[float, float] | None = None


def _rows_of(value: Any, rows: BoolArray) -> Any:
    """Take rows of what has one entry for each sample; leave anything else alone."""
    if isinstance(value, list) or hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.shape[:1] == rows.shape:
            return array[rows]
    return value


@dataclass(frozen=True)
class Samples:
    """What is known of the samples beside X."""

    y: Any = None
    groups: Any = None
    fit_params: dict[str, Any] = field(default_factory=dict)

    def take(self, rows: BoolArray) -> "Samples":
        """Return the same for some of the samples."""
        params = {key: _rows_of(value, rows) for key, value in self.fit_params.items()}
        return Samples(_rows_of(self.y, rows), _rows_of(self.groups, rows), params)


@dataclass
class Experiment:
    """Everything that a run needs beside X and its draw."""

    #: With None, only the error of the imputed values is measured.
    selector: WrappedSelector | None
    imputers: dict[str, WrappedImputer]
    units: Units
    has_gaps: bool
    samples: Samples = field(default_factory=Samples)
    quality_func: Callable[[Any, Any], float] | None = None
    #: False once the selector is known to do without the labels: it then gets none.
    supervised: bool = True

    def fit_unperturbed(self, X: MatrixLike, seed: int) -> dict[str, Any]:
        """Fit the selector to X: once for each imputer, if X has gaps."""
        assert self.selector is not None
        fitted: dict[str, Any] = {}
        for name in self.imputers if self.has_gaps else [NO_IMPUTER]:
            filled = X.copy()
            if self.has_gaps:
                filled = self.imputers[name].fill(filled, seed)
            if self.quality_func is not None and not fitted:
                self.supervised = self._needs_labels(filled, seed)
            fitted[name] = self._fit(self.selector, filled, self.samples, seed)
        return fitted

    def run(self, draw: Draw, X: MatrixLike) -> dict[str, Run]:
        """Make one draw, and give it to each imputer that it needs."""
        rng = np.random.default_rng(draw.seed)
        if draw.perturbation == "values":
            cells = np.flatnonzero(draw_hidden(~np.isnan(X), draw.rate, rng))
            hidden = X.take(cells)
            runs = {}
            for name, imputer in self.imputers.items():
                damaged = X.copy()
                damaged.put(cells, np.nan)
                filled = imputer.fill(damaged, draw.seed)
                error = nrmse(hidden, filled.take(cells))
                runs[name] = self._select(filled, self.samples, draw.seed, error)
            return runs

        kept = draw.kept(self.units, rng)
        samples = self.samples.take(kept)
        if not self.has_gaps:
            return {NO_IMPUTER: self._select(X[kept], samples, draw.seed)}
        return {
            name: self._select(imputer.fill(X[kept], draw.seed), samples, draw.seed)
            for name, imputer in self.imputers.items()
        }

    def _fit(
        self, selector: WrappedSelector, X: MatrixLike, samples: Samples, seed: int
    ) -> Any:
        y = samples.y if self.supervised else None
        return selector.fit(X, y, samples.fit_params, seed)

    def _support(self, X: MatrixLike, samples: Samples, seed: int) -> BoolArray:
        assert self.selector is not None
        selector = self.selector.lean
        return selector.support(self._fit(selector, X, samples, seed))

    def _needs_labels(self, X: MatrixLike, seed: int) -> bool:
        def support(y: Any) -> BoolArray:
            samples = Samples(y, fit_params=self.samples.fit_params)
            return self._support(X.copy(), samples, seed)

        return uses_labels(support, self.samples.y)

    def _select(
        self, X: MatrixLike, samples: Samples, seed: int, error: float = np.nan
    ) -> Run:
        if self.selector is None:
            return Run(error)
        if self.quality_func is None:
            return Run(error, np.packbits(self._support(X, samples, seed)))

        # The selector may overwrite what it gets, and X is still needed.
        support = self._support(X.copy(), samples, seed)
        judged, y, chosen = X, samples.y, support
        if self.supervised:
            units = Units(X.shape[0], samples.y, samples.groups)
            train, test = units.halves(np.random.default_rng([seed, 1]))
            chosen = self._support(X[train], samples.take(train), seed)
            judged, y = X[test], samples.y[test]
        measure = partial(measure_quality, self.quality_func, y=y)
        selected = measure(judged[:, chosen]) if chosen.any() else np.nan
        return Run(error, np.packbits(support), (measure(judged), selected))
