"""Handing out the rows of a dense, sparse, on-disk or Dask matrix in blocks."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from .._utils.parallel import map_blocks, n_threads, serial_blas, slices
from .._utils.typing import FloatArray, IntArray, MatrixLike

#: Rows in float64, dense or CSR. They may be the caller's own: never write to them.
Block: TypeAlias = Any
#: What a block yields: something to sum over the blocks, and an array to join along
#: its last axis. Either may be None.
Piece: TypeAlias = tuple[Any, Any]
Kernel: TypeAlias = Callable[[Block], Piece]

# Above this share of non-zeros, BLAS on a densified block beats sparse products.
_DENSE_FROM = 0.08
# Work, in floating-point operations, that repays a thread. On less, the threads that
# BLAS keeps spinning after its last product can take away more than ours gain.
_THREAD_FLOPS = 1e9
# Products with more entries than this are better left to the threads of BLAS.
_BLAS_SCALES_FROM = 150**2


class Cost(NamedTuple):
    """What a kernel needs, from which the block size and the threads follow."""

    #: The work for one row, and the numbers held for it.
    flops: float
    width: int = 1
    #: The numbers read or written for each block, whatever its size.
    fixed: int = 0


def is_dask(X: object) -> bool:
    """Recognise a Dask array without importing Dask."""
    return type(X).__module__.startswith("dask.array")


def dense(block: Block) -> FloatArray:
    """Return a block as an array."""
    return block.toarray() if sparse.issparse(block) else block


def squared_lengths(block: Block) -> FloatArray:
    """Return the sum of squares of each row."""
    if sparse.issparse(block):
        return block.power(2) @ np.ones(block.shape[1])
    return np.einsum("ij,ij->i", block, block)


def _merge(pieces: Iterable[Piece]) -> Piece:
    total, columns = None, []
    for summand, column in pieces:
        if total is None:
            total = summand
        elif summand is not None:
            total = total + summand
        if column is not None:
            columns.append(column)
    return total, np.concatenate(columns, axis=-1) if columns else None


def _cut(matrix: MatrixLike, rows: slice | IntArray, exponent: int) -> Block:
    """Return some rows in float64, divided by ``2**exponent``."""
    if not sparse.issparse(matrix):
        block = np.asarray(matrix[rows], dtype=np.float64)
        return np.ldexp(block, -exponent) if exponent else block
    block = sparse.csr_array(matrix[rows], dtype=np.float64)
    if exponent:
        block.data = np.ldexp(block.data, -exponent)
    return block


def _plan(
    cost: Cost, n_rows: int, stored: int, is_sparse: bool, n_jobs: int | None
) -> tuple[int, int]:
    """Choose the rows per block and the threads, for rows of `stored` numbers."""
    threads = min(n_threads(n_jobs), 1 + int(n_rows * cost.flops / _THREAD_FLOPS))
    if is_sparse:  # each thread holds results of its own, so memory limits them
        threads = min(threads, 1 + 2**25 // max(1, cost.fixed))
    elif cost.fixed > _BLAS_SCALES_FROM:
        threads = 1
    # A block should fit the cache, yet outweigh what every block costs anyway. On a
    # small matrix, several blocks reuse the memory that one would have to page in.
    share = n_rows * stored // (3 if cost.width else 1)
    fitting = 2**21 if is_sparse else min(max(share, 2**16), 2**19)
    numbers = max(fitting, min(4 * cost.fixed, 2**22), cost.fixed // 4)
    return min(numbers // max(stored, cost.width), -(-n_rows // threads)), threads


def _fold_chunk(
    kernel: Kernel,
    cost: Cost,
    exponent: int,
    n_jobs: int | None,
    matrix: MatrixLike,
    rows: IntArray | None,
) -> Piece:
    """Run the kernel over the rows of a matrix that is at hand."""
    n_rows, n_columns = matrix.shape
    stays_sparse = False
    if sparse.issparse(matrix):
        matrix = matrix.tocsr()
        stays_sparse = matrix.nnz < _DENSE_FROM * n_rows * n_columns

    stored = matrix.nnz // n_rows + 1 if stays_sparse else n_columns
    n_rows = n_rows if rows is None else rows.size
    if matrix.dtype != np.float64 or sparse.issparse(matrix):  # blocks are copies
        cost = cost._replace(width=max(cost.width, stored))
    size, threads = _plan(cost, n_rows, stored, stays_sparse, n_jobs)

    def run(part: slice) -> Piece:
        block = _cut(matrix, part if rows is None else rows[part], exponent)
        return kernel(block if stays_sparse else dense(block))

    return _merge(map_blocks(run, slices(n_rows, size), threads))


@dataclass(frozen=True)
class Blocks:
    """The rows of `matrix`, or the ascending `rows` alone, over ``2**exponent``."""

    matrix: MatrixLike
    n_jobs: int | None = None
    rows: IntArray | None = None
    exponent: int = 0

    @property
    def shape(self) -> tuple[int, int]:
        n_rows, n_columns = self.matrix.shape
        return n_rows if self.rows is None else self.rows.size, n_columns

    def take(self, rows: IntArray) -> FloatArray:
        """Return a few rows as an array."""
        rows = rows if self.rows is None else self.rows[rows]
        if is_dask(self.matrix):
            chosen = self.matrix[rows].compute()
            return dense(_cut(chosen, np.arange(rows.size), self.exponent))
        return dense(_cut(self.matrix, rows, self.exponent))

    def times(self, right: FloatArray) -> FloatArray:
        """Return the product with a dense matrix."""
        right = np.ascontiguousarray(right)
        return self.fold(
            lambda block: (None, (block @ right).T),
            Cost(2 * right.size, right.shape[1], right.size),
        )[1].T

    def fold(self, kernel: Kernel, cost: Cost) -> Piece:
        """Make one pass: run `kernel` on each block, and merge what it yields."""
        run = partial(_fold_chunk, kernel, cost, self.exponent)
        if is_dask(self.matrix):
            return _fold_dask(partial(run, 1), self.matrix, self.rows)
        return run(self.n_jobs, self.matrix, self.rows)


def _fold_dask(run: Callable[..., Piece], matrix: Any, rows: IntArray | None) -> Piece:
    """Run each chunk where it lies, and merge the pieces there in a tree."""
    from dask import delayed

    if matrix.numblocks[1] > 1:
        matrix = matrix.rechunk({0: "auto", 1: -1})
    # The kernel travels inside each task. As an input of its own it would draw the
    # chunks to the worker that holds it.
    task = delayed(run)
    edges = pairwise(np.cumsum([0, *matrix.chunks[0]]))
    pieces = []
    for chunk, (start, stop) in zip(matrix.to_delayed()[:, 0], edges, strict=True):
        own = None if rows is None else rows[(rows >= start) & (rows < stop)] - start
        if stop > start:
            pieces.append(task(chunk, own))
    while len(pieces) > 1:
        pieces = [delayed(_merge)(pieces[part]) for part in slices(len(pieces), 4)]
    # Dask's local scheduler already runs a chunk on each core.
    with serial_blas() if matrix.numblocks[0] > 1 else nullcontext():
        return pieces[0].compute()
