"""What is measured of each sample, from the passes that its degree needs anyway."""

from functools import partial
from typing import NamedTuple

import numpy as np

from .._matrix import Blocks, Items
from .._matrix.blocks import Block
from .._spectrum import (
    Criterion,
    Decomposition,
    Reference,
    addition_scores,
    removal_scores,
)
from .._utils.typing import FloatArray


class Measures(NamedTuple):
    """Four numbers for each sample, on the scale of the training set's first pass."""

    #: The paper's outlier degree.
    degrees: FloatArray
    #: The mean of the sample's values, and of their squares.
    means: FloatArray
    mean_squares: FloatArray
    #: The squared distance from the other samples, where it is measured.
    distances: FloatArray | None = None

    @property
    def variances(self) -> FloatArray:
        """The variance of each sample's values."""
        return self.mean_squares - self.means**2


def _training_distances(items: Items) -> FloatArray:
    """Return ``x' (A'A + r I)^-1 x`` for each item x, where A holds the other items.

    This squared Mahalanobis distance counts what is new in x in full, and discounts
    what it shares with others, such as its class. With the Gram matrix's eigenvectors
    U, of shape (n_items, rank), it is ``g / (1 - g)`` for the leverage
    ``g = U**2 @ (values / (values + r))``. The ridge r is the median eigenvalue; under
    a much smaller one, centred samples or duplicates would predict each other exactly.
    """
    values, vectors = items.eigenpairs
    leverages = vectors**2 @ (values / (values + np.median(values)))
    return leverages / np.maximum(1 - leverages, np.finfo(np.float64).eps)


def measure_training(decomposition: Decomposition, criterion: Criterion) -> Measures:
    """Measure each training sample against the others."""
    items, first_pass = decomposition.items, decomposition.first_pass
    # Samples that outnumber their coordinates leave no direction in which to be new.
    spans_all = items.on_long_side or items.total == 0
    n_features = sum(first_pass.blocks.shape) - items.n_items
    return Measures(
        removal_scores(items, criterion),
        first_pass.sums / n_features,
        first_pass.squares / n_features,
        None if spans_all else _training_distances(items),
    )


def _measure_block(
    reference: Reference, block: Block, y2: FloatArray, s: FloatArray
) -> FloatArray:
    """Return the means, the mean squares and, if measured, the distances, as rows."""
    n_features = block.shape[1]
    rows = [block @ np.ones(n_features) / n_features, s * reference.total / n_features]
    if reference.n_items <= reference.dimension:
        ridge = np.median(reference.values)
        rows.append((s - 1 / (reference.values + ridge) @ y2) / ridge)
    return np.stack(rows)


def measure_new(reference: Reference, new: Blocks, criterion: Criterion) -> Measures:
    """Measure each new sample against the training set alone, in one pass."""
    also = partial(_measure_block, reference)
    return Measures(*addition_scores(reference, new, criterion, also))
