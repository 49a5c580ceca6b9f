"""Whether the papers' scores suit a matrix.

They reject what lies along the first component. That is right where this component is
a level that all samples share, and where the small components are more than noise.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse

from ..._matrix import Block, BlockResult, Cost, Items, truncate
from .sample import MOST_SAMPLES, draw_rows

# Bulk data has few zeros; single cells have a half or more, and are mostly noise.
_MOST_ZEROS = 1 / 3
# Logged intensities reach 0.96 or more; log ratios and centred data seldom pass 0.7.
_COMMON_LEVEL_COSINE = 0.9
# Up to this side, the Gram matrix is cheap enough to make before it is surely needed.
_CHEAP_GRAM_SIDE = 100


def _signs(block: Block) -> BlockResult:
    values = block.data if sparse.issparse(block) else block
    return np.array([np.count_nonzero(values != 0), values.min(initial=0) < 0]), None


def _fewest_nonzeros(features: Items) -> float:
    """Bound them from below by sum(x)**2 / sum(x**2), which takes no further pass."""
    sums, squares = features.first_pass.sums, features.first_pass.squares
    # A dot product would wake BLAS's threads, which then spin beside the block threads.
    return float(np.sum(sums**2 / np.where(squares > 0, squares, 1)))


def _level_cosine(features: Items) -> float:
    """Return the cosine between the first left singular vector and all ones."""
    first = truncate(features, 1)
    if features.on_long_side:
        total = first.vectors.sum()
    else:
        total = first.first_pass.sums @ first.vectors[:, 0] / np.sqrt(first.values[0])
    return abs(float(total)) / math.sqrt(features.dimension)


def premise_holds(features: Items) -> bool:
    """Tell if X has few zeros, and either no negative value or a common level."""
    needed = (1 - _MOST_ZEROS) * features.n_items * features.dimension
    matrix = features.rows.matrix
    if sparse.issparse(matrix) and matrix.nnz < needed:
        return False
    if features.dimension >= MOST_SAMPLES < features.n_items:
        drawn = replace(features.rows, rows=draw_rows(features.n_items, None))
        return premise_holds(Items(drawn))  # a draw of the features will do too
    blocks = features.long_side
    cheap = min(blocks.shape) <= _CHEAP_GRAM_SIDE
    few_zeros = cheap and _fewest_nonzeros(features) > needed
    if few_zeros and _level_cosine(features) >= _COMMON_LEVEL_COSINE:
        return True
    n_nonzeros, negative = blocks.fold(_signs, Cost(2 * blocks.shape[1]))[0]
    if n_nonzeros < needed:
        return False
    return not negative or _level_cosine(features) >= _COMMON_LEVEL_COSINE
