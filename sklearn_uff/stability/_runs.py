"""One run of the protocol: perturb, impute, select."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._resampling.hiding import draw_hidden
from .._resampling.holdout import SamplingUnits, uses_labels
from .._resampling.quality import measure_quality
from .._utils.frames import take_rows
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
    is_sequence = isinstance(value, list | tuple)
    shape = (len(value),) if is_sequence else getattr(value, "shape", ())
    return take_rows(value, np.flatnonzero(rows)) if shape[:1] == rows.shape else value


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
    units: SamplingUnits
    has_gaps: bool
    samples: Samples = field(default_factory=Samples)
    quality_func: Callable[[Any, Any], float] | None = None
    #: Whether quality must be measured on samples that the selector did not see.
    is_supervised: bool = False

    def fit_unperturbed(self, X: MatrixLike, seed: int) -> dict[str, Any]:
        """Fit the selector to X: once for each imputer, if X has gaps.

        The first fit settles what the selector would otherwise decide in each run.
        """
        if self.selector is None:
            return {}
        fitted: dict[str, Any] = {}
        for name in self.imputers if self.has_gaps else [NO_IMPUTER]:
            filled = self.imputers[name].fill(X.copy(), seed) if self.has_gaps else X
            fitted[name] = self.fit_selector(filled.copy(), self.samples, seed)
            if len(fitted) == 1:
                self.selector = self.selector.with_fixed_scoring(fitted[name], filled)
                if self.quality_func is not None:
                    self.is_supervised = self._uses_labels(filled, seed)
        self.selector = self.selector.without_needless_names()
        return fitted

    def fit_selector(self, X: MatrixLike, samples: Samples, seed: int) -> Any:
        """Return a clone of the selector, fitted to `X`, which may be overwritten."""
        assert self.selector is not None
        return self.selector.fit(X, samples.y, samples.fit_params, seed)

    def run(self, draw: Draw, X: MatrixLike) -> dict[str, Run]:
        """Make one draw, and give it to each imputer that it needs."""
        rng = np.random.default_rng(draw.seed)
        if draw.perturbation == "values":
            cells = np.flatnonzero(draw_hidden(~np.isnan(X), draw.rate, rng))
            hidden = X.take(cells)
            runs = {}
            for name, imputer in self.imputers.items():
                damaged = X.copy()
                damaged.reshape(-1)[cells] = np.nan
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

    def _support(self, X: MatrixLike, samples: Samples, seed: int) -> BoolArray:
        assert self.selector is not None
        return self.selector.support(self.fit_selector(X, samples, seed))

    def _uses_labels(self, X: MatrixLike, seed: int) -> bool:
        def support_and_scores(y: Any) -> list[Any]:
            assert self.selector is not None
            fitted = self.selector.fit(X.copy(), y, self.samples.fit_params, seed)
            return [self.selector.support(fitted), self.selector.scores(fitted)]

        y = self.samples.y
        return uses_labels(support_and_scores, y, support_and_scores(y))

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
        if self.is_supervised:
            units = SamplingUnits(X.shape[0], samples.y, samples.groups)
            train, test = units.halves(np.random.default_rng([seed, 1]))
            chosen = self._support(X[train], samples.take(train), seed)
            judged, y = X[test], samples.y[test]
        measure = partial(measure_quality, self.quality_func, y=y)
        selected = measure(judged[:, chosen]) if chosen.any() else np.nan
        return Run(error, np.packbits(support), (measure(judged), selected))
