"""The leading components of a matrix, for when the rest is noise or out of reach."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._utils.checks import make_rng
from .._utils.parallel import slices
from .._utils.typing import FloatArray, MatrixLike, Seed
from .blocks import Block, BlockResult, Blocks, Cost
from .first_pass import FirstPass, by_columns, first_pass, gram_product
from .items import Items
from .spectrum import eigenpairs

# As in scikit-learn's randomised SVD: the spare directions speed up the wanted ones.
_OVERSAMPLES = 10
# Four passes are as accurate as scikit-learn's five, since every iterate is kept. Data
# in float64 gets six.
_PASSES, _FLOAT32_PASSES = 6, 4
# Up to this side, and wherever the passes would span a quarter of it, the exact
# decomposition is the quicker.
_EXACT_SIDE, _EXACT_OVER_SPAN = 1000, 4
# Orthonormalising by a Gram matrix of this condition still leaves eight digits.
_WELL_CONDITIONED = 1e8
# Products with a matrix whose sum of squares is within this factor of 1 fit in float32.
_FLOAT32_RANGE = 1e25


class Truncation(NamedTuple):
    """The best low-rank approximation of a set of items."""

    #: The first pass over the whole matrix.
    first_pass: FirstPass
    #: The leading eigenvalues of the smaller Gram matrix, and their vectors.
    values: FloatArray
    vectors: FloatArray
    on_long_side: bool
    n_components: int

    def coordinates(self) -> FloatArray:
        """Return each item's coordinates on the components; null ones are zero."""
        if self.on_long_side:
            coordinates = self.first_pass.blocks.times(self.vectors)
        else:
            coordinates = self.vectors * np.sqrt(self.values)
        missing = self.n_components - self.values.size
        return np.pad(coordinates, [(0, 0), (0, missing)]) if missing else coordinates

    def scaled_axes(self) -> FloatArray:
        """Return the components as columns, each times its singular value."""
        if self.on_long_side:
            return self.vectors * np.sqrt(self.values)
        return self.first_pass.blocks.times(self.vectors)


def _apply_gram(probe: FloatArray, block: Block) -> BlockResult:
    return gram_product(block, probe).astype(np.float64, copy=False), None


def _gram_within(probe: FloatArray, block: Block) -> BlockResult:
    return gram_product(by_columns(block) @ probe), None


def _orthonormal(
    vectors: FloatArray, basis: FloatArray, rng: np.random.Generator
) -> FloatArray:
    """Orthonormalise `vectors`, against the columns of `basis` too."""
    # Once the rank is used up, this trace of noise supplies new directions.
    largest = np.abs(vectors).max() or 1
    vectors = vectors / largest + rng.uniform(-1e-15, 1e-15, vectors.shape)
    for _ in range(2):  # the second round mends what cancellation did to the first
        vectors -= basis @ (basis.T @ vectors)
        values, axes = eigenpairs(vectors.T @ vectors)
        if values.size == len(axes) and values[0] < _WELL_CONDITIONED * values[-1]:
            vectors = vectors @ (axes / np.sqrt(values))  # far quicker than QR
        else:
            vectors = np.linalg.qr(vectors)[0]
    return np.ascontiguousarray(vectors)


def _block_krylov(
    items: Items, width: int, rng: np.random.Generator
) -> tuple[FirstPass, FloatArray, FloatArray]:
    """Find the leading eigenpairs by a randomised block Krylov method.

    For the (side, side) Gram matrix G and a random (side, width) block R, it finds
    the eigenpairs of G within the span of ``R, G R, G G R, ...``. Power iteration
    makes the same passes but keeps only the last, and so is much further off when the
    spectrum falls slowly.
    """
    side, blocks = min(items.n_items, items.dimension), items.long_side
    single = blocks.matrix.dtype == np.float32
    n_passes = _FLOAT32_PASSES if single else _PASSES
    basis = np.empty((side, n_passes * width), order="F")
    images = np.empty_like(basis)
    image: FloatArray = rng.standard_normal((side, width))
    first: FirstPass | None = None
    if single and sparse.issparse(blocks.matrix):  # float32 halves the work
        first = first_pass(blocks, by_row=items.on_long_side, probe=image[:, :0])
        blocks = first.blocks
        if 1 / _FLOAT32_RANGE < first.squares.sum() < _FLOAT32_RANGE:
            blocks = replace(blocks, sparse_dtype=np.float32)
    # A cost counts float64 numbers, and float32 takes half the room.
    room = width * np.dtype(blocks.sparse_dtype).itemsize // 8
    cost = Cost(4 * side * width, room, side * width, only_multiplies=True)
    for part in slices(n_passes * width, width):
        basis[:, part] = probe = _orthonormal(image, basis[:, : part.start], rng)
        if first is None:
            first = first_pass(blocks, by_row=items.on_long_side, probe=probe)
            image, blocks = first.product, first.blocks
        elif single or part.stop < basis.shape[1]:
            probe = probe.astype(blocks.sparse_dtype, copy=False)
            image = blocks.fold(partial(_apply_gram, probe), cost)[0]
        else:
            # Only the lower triangle is read below, so of the last image only its
            # part along the last probe counts. That takes half a pass.
            image = probe @ blocks.fold(partial(_gram_within, probe), cost)[0]
        images[:, part] = image
    assert first is not None
    values, vectors = eigenpairs(basis.T @ images)
    if single:  # Nystrom's approximation gains half a pass from the last images
        basis = images @ (vectors / np.sqrt(values))
        values, vectors = eigenpairs(basis.T @ basis)
        vectors = vectors / np.sqrt(values)
    return first, values[:width], basis @ vectors[:, :width]


def truncate(items: Items, n_components: int, random_state: Seed = None) -> Truncation:
    """Find the leading components, exactly unless a randomised SVD is cheaper.

    The choice depends on the shape alone, and an unset seed is a fixed one, so that
    a matrix gives the same result however it is stored and whenever it is run.
    """
    side = min(items.n_items, items.dimension)
    n_components = min(n_components, side)
    width = n_components + _OVERSAMPLES
    if side <= max(_EXACT_SIDE, _EXACT_OVER_SPAN * _PASSES * width):
        first, (values, vectors) = items.first_pass, items.eigenpairs
    else:
        rng = make_rng(0 if random_state is None else random_state)
        first, values, vectors = _block_krylov(items, width, rng)
    leading = np.ascontiguousarray(vectors[:, :n_components])
    return Truncation(
        first, values[:n_components], leading, items.on_long_side, n_components
    )


def leading_components(
    X: MatrixLike, n_components: int
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return U, s and Vt of X as given, cut to `n_components`.

    Components beyond the rank are zero. Each row of Vt has its largest entry positive.
    """
    leading = truncate(Items(Blocks(X)), n_components)
    rank = leading.values.size
    s = np.zeros(leading.n_components)
    s[:rank] = np.sqrt(leading.values)
    Vt = np.zeros((s.size, X.shape[1]))
    Vt[:rank] = (leading.scaled_axes() / s[:rank]).T
    signs = np.sign(Vt[np.arange(s.size), np.abs(Vt).argmax(axis=1)])
    U = leading.coordinates() * (signs / np.where(s > 0, s, 1))
    return U, np.ldexp(s, leading.first_pass.blocks.exponent), Vt * signs[:, None]
