"""The first pass over a matrix: its finiteness, its scale and its moments."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._utils.typing import FloatArray
from .blocks import Block, BlockResult, Blocks, Cost, dense, squared_lengths


class FirstPass(NamedTuple):
    """What the first pass over a matrix A finds, on the scale of `blocks`."""

    blocks: Blocks
    #: A'A, of shape (n_columns, n_columns), or that times a (n_columns, k) probe.
    product: FloatArray
    #: The sum, and the sum of squares, of each item: (n_items,).
    sums: FloatArray
    squares: FloatArray


def by_columns(block: Block) -> Block:
    """Order a sparse block so that its products read a large probe from end to end."""
    return block.tocsc() if sparse.issparse(block) else block


def gram_product(block: Block, probe: FloatArray | None = None) -> FloatArray:
    """Return B'B, or B'B times `probe` without forming B'B."""
    if probe is None:
        return dense(block.T @ block)
    block = by_columns(block) if probe.size else block
    return block.T @ (block @ probe)


def _first_pass_block(
    probe: FloatArray | None, by_row: bool, block: Block
) -> BlockResult:
    with np.errstate(all="ignore"):
        items = block if by_row else block.T
        # The sums come first, since they bring the block into the cache fastest.
        sums = items @ np.ones(items.shape[1])
        squares = squared_lengths(items) if by_row or probe is not None else None
        product = gram_product(block, probe)
        moments = np.stack([sums, product.diagonal() if squares is None else squares])
    return (product, moments) if by_row else (np.vstack([product.T, moments]), None)


def _largest(block: Block) -> BlockResult:
    values = block.data if sparse.issparse(block) else block
    extremes = np.array([values.min(initial=0), values.max(initial=0)], np.float64)
    return None, np.abs(extremes).max(keepdims=True)


def check_finite(largest: float) -> None:
    """Refuse a matrix by its largest magnitude."""
    if np.isnan(largest):
        raise ValueError(
            "Input X contains NaN, and these scores need every value. Impute the "
            "gaps first, for example with sklearn_uff.FeatureKNNImputer in a Pipeline."
        )
    if np.isinf(largest):
        raise ValueError(
            "Input X contains infinity. If it comes from the logarithm of zero, use "
            "sklearn_uff.Log2Transformer with a floor or a pseudocount."
        )


def largest_magnitude(blocks: Blocks) -> float:
    """Return the largest absolute value, or NaN if there is one."""
    if sparse.issparse(blocks.matrix) and blocks.rows is None:  # no need to cut it
        return float(np.ldexp(_largest(blocks.matrix)[1][0], -blocks.exponent))
    return float(blocks.fold(_largest, Cost(blocks.shape[1]))[1].max())


def in_safe_range(sum_of_squares: float) -> bool:
    """Tell if float64 can hold its square, with room to spare."""
    return bool(1e-120 < sum_of_squares < 1e120)


def rescaled(blocks: Blocks) -> Blocks:
    """Bring the largest value near 1, by a power of two; refuse NaN and infinity."""
    largest = largest_magnitude(blocks)
    check_finite(largest)
    if largest == 0:
        return blocks
    return replace(blocks, exponent=blocks.exponent + int(np.frexp(largest)[1]))


def first_pass(
    blocks: Blocks, *, by_row: bool, probe: FloatArray | None = None
) -> FirstPass:
    """Make the first pass; the items are the rows if `by_row`, else the columns.

    Only when the squares overflow or vanish is the matrix searched for the cause,
    and then passed over again on a scale where they do not.
    """
    k = blocks.shape[1]
    if probe is None:
        cost = Cost(k * k, numbers_per_block=k * k)
    else:
        width = probe.shape[1]
        cost = Cost(4 * probe.size + k, width, probe.size, only_multiplies=width > 0)
    with np.errstate(all="ignore"):
        product, moments = blocks.fold(partial(_first_pass_block, probe, by_row), cost)
        if not by_row:
            product, moments = product[:-2].T, product[-2:]
        total = moments[1].sum()
    if not in_safe_range(total) and (scaled := rescaled(blocks)) is not blocks:
        return first_pass(scaled, by_row=by_row, probe=probe)
    return FirstPass(blocks, product, *moments)
