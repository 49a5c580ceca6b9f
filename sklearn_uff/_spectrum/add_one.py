"""Scoring new items, each by adding it alone to a fixed set."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from .._matrix.blocks import Block, BlockResult, Blocks, Cost, dense, squared_lengths
from .._matrix.first_pass import check_finite
from .._matrix.items import Items
from .._matrix.spectrum import Spectrum
from .._matrix.truncation import Truncation
from .._utils.typing import FloatArray
from .criteria import Criterion

# An item this much heavier than the whole set has left no trace of the set.
_OVERWHELMING = 1e30

#: A function of a block of new items and their ``y2`` and ``s`` (see `criteria`), which
#: returns further measures of them, of shape (n_measures, n_items).
Measurer: TypeAlias = Callable[[Block, FloatArray, FloatArray], FloatArray]


class Reference(NamedTuple):
    """All that is needed of a set of items to score new ones against it."""

    values: FloatArray
    n_items: int
    dimension: int
    #: New items are divided by ``2**exponent``; the set's sum of squares is `total`.
    exponent: int
    total: float
    #: An item times these matrices, in turn, gives its coordinates on the
    #: eigenvectors, each multiplied by the singular value.
    factors: tuple[Any, ...]
    #: Whether only the `dimension` largest eigenvalues count once an item has joined.
    truncated: bool = False


def reference_of(items: Items) -> Reference:
    """Freeze a set of items; the result shares no memory with them."""
    values, vectors = items.eigenpairs
    blocks = items.first_pass.blocks
    if items.on_long_side:
        factors: tuple[Any, ...] = (vectors * np.sqrt(values),)
    elif sparse.issparse(blocks.matrix):
        # The product of these two would be a dense copy of the matrix.
        stored = sparse.csr_array(blocks.matrix, dtype=np.float64, copy=True)
        stored.data = np.ldexp(stored.data, -blocks.exponent)
        factors = (stored, np.ascontiguousarray(vectors))
    else:
        factors = (blocks.times(vectors),)
    return Reference(*items.spectrum, items.exponent, items.total, factors)


def reference_of_truncation(truncation: Truncation) -> Reference:
    """Freeze a low-rank approximation, to score new items at the same rank."""
    total = float(truncation.values.sum())
    return Reference(
        truncation.values / total,
        truncation.first_pass.squares.size,
        truncation.n_components,
        truncation.first_pass.blocks.exponent,
        total,
        (truncation.scaled_axes(),),
        truncated=True,
    )


def _score_block(
    reference: Reference, criterion: Criterion, also: Measurer | None, block: Block
) -> BlockResult:
    with np.errstate(all="ignore"):
        s = squared_lengths(block) / reference.total
    if (huge := ~(s <= _OVERWHELMING)).any():
        largest = dense(abs(block[np.flatnonzero(huge)]).max(axis=1)).ravel()
        check_finite(largest.max())
        shrink = np.ones_like(s)
        shrink[huge] = np.sqrt(_OVERWHELMING * reference.total) / largest
        block = sparse.diags_array(shrink) @ block
        s = squared_lengths(block) / reference.total
    coordinates = block
    for factor in reference.factors:
        coordinates = dense(coordinates @ factor)
    y2 = np.square(coordinates.T / reference.total)
    spectrum = Spectrum(reference.values, reference.n_items, reference.dimension)
    add = criterion.add_literally if reference.truncated else criterion.add
    scores = add(spectrum, y2, s)
    return None, scores if also is None else np.vstack([scores, also(block, y2, s)])


def addition_scores(
    reference: Reference,
    new: Blocks,
    criterion: Criterion,
    also: Measurer | None = None,
) -> FloatArray:
    """Return criterion(the set and one new item) - criterion(the set), for each.

    Given `also`, these scores are the first row, and its measures the other rows.
    """
    rank = reference.values.size
    return replace(new, exponent=new.exponent + reference.exponent).fold(
        partial(_score_block, reference, criterion, also),
        Cost(
            criterion.flops(rank) + 2 * rank * new.shape[1],
            max(rank, 64),
            rank * new.shape[1],
        ),
    )[1]
