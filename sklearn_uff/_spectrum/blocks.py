"""Handing out the rows of a dense, sparse, on-disk or Dask matrix in blocks."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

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
# Work, in floating-point operations, that repays one joblib task.
_TASK_FLOPS = 1e9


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


def _block_rows(matrix: MatrixLike, width: int, output: int) -> int:
    """Choose the rows per block: few enough for the cache, enough for the sum."""
    if not sparse.issparse(matrix):
        width = max(width, matrix.shape[1])
    else:
        width = max(width, matrix.nnz // max(1, matrix.shape[0]), 1)
        output = max(output, 2**19)
    return max(64, min(max(2**17, 4 * output), 2**22) // width)


def _fold_chunk(
    kernel: Kernel,
    exponent: int,
    width: int,
    output: int,
    matrix: MatrixLike,
    rows: slice | IntArray,
) -> Piece:
    """Run the kernel over some rows of a matrix that is at hand."""
    densify = False
    if sparse.issparse(matrix):
        matrix = matrix.tocsr()
        densify = matrix.nnz > _DENSE_FROM * matrix.shape[0] * matrix.shape[1]
    size = _block_rows(matrix, max(width, densify * matrix.shape[1]), output)
    if isinstance(rows, slice):
        cuts: list[Any] = [
            slice(rows.start + part.start, rows.start + part.stop)
            for part in slices(rows.stop - rows.start, size)
        ]
    else:
        cuts = [rows[part] for part in slices(rows.size, size)]
    blocks = (_cut(matrix, cut, exponent) for cut in cuts)
    return _merge(map(kernel, map(dense, blocks) if densify else blocks))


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
            flops=2 * right.size,
            width=right.shape[1],
            output=right.size // 2,
        )[1].T

    def fold(
        self, kernel: Kernel, *, flops: float, width: int = 0, output: int = 0
    ) -> Piece:
        """Make one pass: run `kernel` on each block, and merge what it yields.

        For each row the kernel spends `flops` and holds `width` numbers; for each
        block it reads or writes `output` numbers more, whatever the block's size.
        """
        run = partial(_fold_chunk, kernel, self.exponent, width, output)
        if is_dask(self.matrix):
            return self._fold_dask(run)
        matrix = self.matrix.tocsr() if sparse.issparse(self.matrix) else self.matrix
        n_rows = self.shape[0]
        threads = n_threads(self.n_jobs)
        rounds = min(int(n_rows * flops / _TASK_FLOPS / threads), 1 if output else 4)
        parts = slices(n_rows, -(-n_rows // max(1, rounds * threads)))
        tasks: list[Any] = parts if self.rows is None else [self.rows[p] for p in parts]
        return _merge(map_blocks(partial(run, matrix), tasks, self.n_jobs))

    def _fold_dask(self, run: Callable[..., Piece]) -> Piece:
        """Run each chunk where it lies, and merge the pieces there in a tree."""
        from dask import delayed

        matrix = self.matrix
        if matrix.numblocks[1] > 1:
            matrix = matrix.rechunk({0: "auto", 1: -1})
        shared = delayed(run, traverse=False)  # one node, however many chunks use it
        pieces, start = [], 0
        for chunk, size in zip(
            matrix.to_delayed()[:, 0], matrix.chunks[0], strict=True
        ):
            rows: Any = slice(0, size)
            if self.rows is not None:
                first, last = np.searchsorted(self.rows, [start, start + size])
                rows = self.rows[first:last] - start
            pieces.append(delayed(operator.call)(shared, chunk, rows))
            start += size
        while len(pieces) > 1:
            pieces = [delayed(_merge)(pieces[part]) for part in slices(len(pieces), 4)]
        with serial_blas():  # Dask's local scheduler has a thread for each core
            return pieces[0].compute()
