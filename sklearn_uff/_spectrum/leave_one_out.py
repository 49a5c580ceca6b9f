"""Scoring every item by leaving it out."""

from functools import partial

import numpy as np

from .._matrix.blocks import Block, BlockResult, Blocks, Cost, squared_lengths
from .._matrix.first_pass import gram_product
from .._matrix.items import Items
from .._utils.typing import FloatArray
from .criteria import Criterion, Remover

# The update formulas divide by 1 - s, which ruins them when an item's share s of the
# sum of squares nears 1. At most one item lies above this; it is scored literally.
_DOMINANT = 0.6


def _score_block(
    remove: Remover, basis: FloatArray | None, limit: float | None, block: Block
) -> BlockResult:
    """Score a block; given a `limit`, also sum the Gram matrix of items under it."""
    # BLAS's threads share this product better than its transpose.
    z = (block if basis is None else block @ basis).T
    z2 = np.square(z, out=None if basis is None else z)
    with np.errstate(divide="ignore", invalid="ignore"):  # those are scored again
        scores = remove(z2)
    if limit is None:
        return None, scores
    return gram_product(block[squared_lengths(block) <= limit]), scores


def removal_scores(items: Items, criterion: Criterion) -> FloatArray:
    """Return criterion(all the items) - criterion(all but one), for each item."""
    if items.total == 0:
        return np.zeros(items.n_items)
    spectrum, first = items.spectrum, items.first_pass
    vectors, rank = items.eigenpairs[1], spectrum.values.size
    largest = first.squares.argmax()
    dominant = (
        criterion.has_dominant_items
        and first.squares[largest] > _DOMINANT * items.total
    )

    remove, flops = criterion.remover(spectrum), criterion.flops(rank)
    if items.on_long_side:
        basis = np.ascontiguousarray(vectors) / np.sqrt(items.total)
        limit = first.squares[largest] * 0.8 if dominant else None
        rest, scores = first.blocks.fold(
            partial(_score_block, remove, basis, limit),
            Cost(flops + 2 * basis.size, max(rank, 32), basis.size),
        )
    else:
        coordinates = Blocks(vectors * np.sqrt(spectrum.values), items.n_jobs)
        kernel = partial(_score_block, remove, None, None)
        scores = coordinates.fold(kernel, Cost(flops))[1]
        if dominant:
            rest = np.delete(np.delete(first.product, largest, 0), largest, 1)

    if dominant:
        after = criterion.of(np.linalg.eigvalsh(rest)[::-1], spectrum.size(-1))
        scores[largest] = criterion.of(spectrum.values, spectrum.size()) - after
    return scores
