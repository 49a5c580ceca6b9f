"""Setting samples aside: to perturb data, or to judge a selection on unseen ones."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._utils.errors import Parameter, ParameterError
from .._utils.labels import refuse_missing
from .._utils.typing import BoolArray, IntArray
from .warn_once import logged_warnings


def codes_of(values: Any) -> IntArray:
    """Number the distinct values, from 0."""
    values = np.asarray(values).ravel()
    # Objects of mixed types cannot be sorted; their text can.
    sortable = values.astype(str) if values.dtype == object else values
    return np.unique(sortable, return_inverse=True)[1]


def batch_codes(batch: Any, n_samples: int) -> IntArray:
    """Check the ``batch`` argument, and number the batches; None is a single one."""
    if batch is None:
        return np.zeros(n_samples, dtype=np.intp)
    if (shape := np.shape(batch)) not in [(n_samples,), (n_samples, 1)]:
        raise ParameterError(
            Parameter("batch"),
            f" must have one entry for each of the {n_samples} samples (rows of X); "
            f"got shape {shape}.",
        )
    refuse_missing("batch", batch)
    return codes_of(batch)


def holds_classes(y: Any) -> bool:
    """Tell classes from None, and from a continuous or multiple target."""
    y = np.asarray(y)
    single = y.ndim > 0 and y.size == len(y)  # a column will do
    # NaN, for samples without a label, is a class of its own.
    return single and (y.dtype.kind != "f" or not (y > np.floor(y)).any())


class SamplingUnits:
    """What is set aside together: whole groups if there are any, else samples."""

    def __init__(self, n_samples: int, y: Any = None, groups: Any = None) -> None:
        for name, values in {"y": y, "groups": groups}.items():
            shape = np.asarray(values).shape
            if values is not None and shape[:1] != (n_samples,):
                raise ValueError(
                    f"`{name}` must have one entry for each of the {n_samples} "
                    f"samples (rows of X); got shape {shape}."
                )
        if np.asarray(groups).ndim > 1:
            raise ValueError(f"`groups` must be 1-D; got shape {np.shape(groups)}.")
        self.of_sample = np.arange(n_samples) if groups is None else codes_of(groups)
        self.sizes = np.bincount(self.of_sample)
        classes = codes_of(y) if holds_classes(y) else np.zeros(n_samples, dtype=int)
        # Groups that span the same classes, as pairs do, make a stratum of their own.
        lowest, highest = np.full(len(self), n_samples), np.zeros(len(self), dtype=int)
        np.minimum.at(lowest, self.of_sample, classes)
        np.maximum.at(highest, self.of_sample, classes)
        self.strata = codes_of(lowest * n_samples + highest)

    def __len__(self) -> int:
        return self.sizes.size

    def draw(self, count: int, rng: np.random.Generator) -> BoolArray:
        """Mask the samples of `count` units; each stratum gives its share of them."""
        # Evenly spaced picks from a shuffled list that keeps each stratum together:
        # every unit is equally likely, and no stratum is a whole unit off its share.
        strata = rng.permutation(self.strata.max() + 1)[self.strata]
        order = np.lexsort((rng.random(len(self)), strata))
        picks = (np.arange(count) * len(self) + rng.integers(len(self))) // count
        return np.isin(self.of_sample, order[picks])

    def halves(self, rng: np.random.Generator) -> tuple[BoolArray, BoolArray]:
        """Split the samples in two, to select on one half and judge on the other."""
        if len(self) < 2:
            raise ValueError(
                "Splitting the samples in two, as judging a selection that uses the "
                f"labels requires, needs at least 2 samples or groups; got {len(self)}."
            )
        half = self.draw(len(self) // 2, rng)
        return half, ~half


def uses_labels(compute: Callable[[Any], Any], y: Any, result: Any) -> bool:
    """Tell whether shuffling `y` changes `result`, which is ``compute(y)``.

    Tags cannot tell: those of ``SelectKBest`` are the same for any score function.
    """
    if y is None:
        return False
    rng = np.random.default_rng(0)
    # One shuffle of a few labels may only rename the classes.
    for _ in range(2):
        try:
            with logged_warnings():  # they would speak of labels that nobody gave
                shuffled = compute(rng.permutation(y))
        except ValueError:  # a design, such as pairs, that only the true labels fit
            return True
        if not np.array_equal(shuffled, result, equal_nan=True):
            return True
    return False
