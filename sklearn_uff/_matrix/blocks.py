"""Handing out the rows of a dense, sparse, on-disk or Dask matrix in blocks."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from .._utils.frames import is_dask, take_rows
from .._utils.parallel import map_blocks, serial_blas, slices, within_working_memory
from .._utils.typing import FloatArray, IntArray, MatrixLike

#: Rows in float64, dense or CSR. They may be the caller's own: never write to them.
Block: TypeAlias = Any
#: What a block yields: something to sum over the blocks, and an array to join along
#: its last axis. Either may be None.
BlockResult: TypeAlias = tuple[Any, Any]
Kernel: TypeAlias = Callable[[Block], BlockResult]

# Above this share of non-zeros, BLAS on a densified block beats sparse products.
_DENSE_FROM = 0.08
# A dense block holds 4 MB, so it is still in the cache when a kernel returns to it.
_CACHED_NUMBERS = 2**19
# Slicing a sparse matrix has a high fixed cost, so its blocks hold 16 MB.
_SPARSE_NUMBERS = 2**21
# A sparse product jumps between the rows of its dense result, so that is kept to half
# of a core's own cache of 1 MB.
_PRODUCT_NUMBERS = 2**16
# Each block also pays for the kernel's own matrices, such as a Gram matrix. It is made
# this many times their size, up to 32 MB, and never less than that fraction of it.
_OUTWEIGHING, _LARGE_NUMBERS = 4, 2**22


class Cost(NamedTuple):
    """What a kernel needs, from which the size of its blocks follows."""

    flops_per_row: float
    #: The width of the widest temporary that the kernel makes.
    numbers_per_row: int = 1
    #: The numbers read or written for each block, whatever its size.
    numbers_per_block: int = 0
    #: Whether nearly all the work is products with a large dense matrix.
    only_multiplies: bool = False


def dense(block: Block) -> FloatArray:
    """Return a block as an array."""
    return block.toarray() if sparse.issparse(block) else block


def _with_values(block: Block, values: FloatArray) -> Block:
    """Put other values in a sparse block's places, without copying its indices."""
    kind = sparse.csr_array if block.format == "csr" else sparse.csc_array
    return kind((values, block.indices, block.indptr), shape=block.shape)


def squared_lengths(block: Block) -> FloatArray:
    """Return the sum of squares of each row."""
    if sparse.issparse(block):
        block.sum_duplicates()
        return _with_values(block, np.square(block.data)) @ np.ones(block.shape[1])
    return np.einsum("ij,ij->i", block, block)


def _merge(results: Iterable[BlockResult]) -> BlockResult:
    total, columns = None, []
    for summand, column in results:
        if total is None:
            total = summand
        elif summand is not None:
            total = total + summand
        if column is not None:
            columns.append(column)
    return total, np.concatenate(columns, axis=-1) if columns else None


def _rows_per_block(cost: Cost, stored: int, mapped: int, is_sparse: bool) -> int:
    """Size the blocks, for rows of `stored` numbers. Threads play no part in it.

    A row map turns each row into `mapped` numbers.
    """
    fewest = cost.numbers_per_block // _OUTWEIGHING
    numbers = max(
        _SPARSE_NUMBERS if is_sparse else _CACHED_NUMBERS,
        min(_OUTWEIGHING * cost.numbers_per_block, _LARGE_NUMBERS),
        fewest,
    )
    rows = within_working_memory(numbers) // max(stored, mapped, cost.numbers_per_row)
    if not (is_sparse and cost.only_multiplies):
        return rows
    cached = _PRODUCT_NUMBERS // cost.numbers_per_row
    return min(rows, max(cached, fewest // stored))


class RowMap(NamedTuple):
    """A function that turns each row of a block into `width` other numbers."""

    function: Callable[[Block], FloatArray]
    width: int


@dataclass(frozen=True)
class Blocks:
    """A view of `matrix` that is only ever made a block of rows at a time.

    It has the ascending `rows` and `columns` alone, if they are given. They are
    divided by ``2**exponent``, and then pass through `row_map`.
    """

    matrix: MatrixLike
    n_jobs: int | None = None
    rows: IntArray | None = None
    exponent: int = 0
    columns: IntArray | None = None
    row_map: RowMap | None = None
    #: The type of the blocks of a sparse matrix.
    sparse_dtype: type = np.float64

    @property
    def shape(self) -> tuple[int, int]:
        n_rows = self.matrix.shape[0] if self.rows is None else self.rows.size
        return n_rows, self.row_map.width if self.row_map else self._n_columns

    @property
    def _n_columns(self) -> int:
        return self.matrix.shape[1] if self.columns is None else self.columns.size

    def transposed(self) -> "Blocks":
        """Swap rows and columns; there must be no `row_map`."""
        return replace(self, matrix=self.matrix.T, rows=self.columns, columns=self.rows)

    def take(self, rows: IntArray) -> FloatArray:
        """Return a few ascending rows as an array."""
        matrix, rows = self.matrix, rows if self.rows is None else self.rows[rows]
        if is_dask(matrix):
            taken = _take_dask(matrix, rows, self.columns)
            at_hand = replace(self, matrix=taken, rows=None, columns=None)
            return at_hand.take(np.arange(rows.size))
        return dense(self._cut(matrix, rows, stays_sparse=False))

    def times(self, right: FloatArray) -> FloatArray:
        """Return the product with a dense matrix."""
        right = np.ascontiguousarray(right)
        return self.fold(
            lambda block: (None, (block @ right).T),
            Cost(2 * right.size, right.shape[1], right.size),
        )[1].T

    def fold(self, kernel: Kernel, cost: Cost) -> BlockResult:
        """Make one pass: run `kernel` on each block, and merge what it yields."""
        if not is_dask(self.matrix):
            return self._fold_chunk(kernel, cost, self.matrix, self.rows)
        settings = replace(self, matrix=None, rows=None, n_jobs=1)
        run = partial(settings._fold_chunk, kernel, cost)
        return _fold_dask(run, self.matrix, self.rows)

    def _cut(
        self, matrix: MatrixLike, rows: slice | IntArray, stays_sparse: bool
    ) -> Block:
        """Make the block of some rows of a matrix that is at hand."""
        if self.columns is None:
            block = matrix[rows]
        elif isinstance(rows, slice):
            block = matrix[rows][:, self.columns]
        else:
            block = matrix[np.ix_(rows, self.columns)]
        if sparse.issparse(block):
            block = block.tocsr()
            block = _with_values(block, self._scaled(block.data, self.sparse_dtype))
            block = block if stays_sparse else block.toarray()
        else:
            block = self._scaled(block, np.float64)
        return self.row_map.function(block) if self.row_map else block

    def _scaled(self, values: MatrixLike, dtype: type) -> FloatArray:
        values = np.asarray(values, dtype=dtype)
        return np.ldexp(values, -self.exponent) if self.exponent else values

    def _fold_chunk(
        self, kernel: Kernel, cost: Cost, matrix: MatrixLike, rows: IntArray | None
    ) -> BlockResult:
        """Run the kernel over the rows of a matrix that is at hand."""
        n_rows, stored = matrix.shape
        stays_sparse = False
        if sparse.issparse(matrix):
            matrix = matrix.tocsr()
            stays_sparse = matrix.nnz < _DENSE_FROM * n_rows * stored
        if stays_sparse:
            stored = matrix.nnz // n_rows + 1
        elif self.columns is not None:
            stored = self.columns.size
        mapped = self.row_map.width if self.row_map else 0
        n_rows = n_rows if rows is None else rows.size
        parts = slices(n_rows, _rows_per_block(cost, stored, mapped, stays_sparse))

        def run(part: slice) -> BlockResult:
            chosen = part if rows is None else rows[part]
            return kernel(self._cut(matrix, chosen, stays_sparse))

        return _merge(map_blocks(run, parts, self.n_jobs, n_rows * cost.flops_per_row))


def _within(indices: IntArray | None, start: int, stop: int) -> IntArray | None:
    """Return the indices that fall in a chunk, counted from its start."""
    if indices is None:
        return None
    return indices[(indices >= start) & (indices < stop)] - start


def _bands(matrix: Any, rows: IntArray | None) -> Iterator[tuple[Any, IntArray | None]]:
    """Yield each row of a Dask array's chunks that holds any `rows`, and which."""
    edges = pairwise(np.cumsum([0, *matrix.chunks[0]]))
    for chunks, (start, stop) in zip(matrix.to_delayed(), edges, strict=True):
        own = _within(rows, start, stop)
        if stop > start and (own is None or own.size):
            yield chunks, own


def _dense_part(
    chunk: MatrixLike, rows: IntArray, columns: IntArray | None
) -> FloatArray:
    part = dense(take_rows(chunk, rows))
    return part if columns is None else part[:, columns]


def _take_dask(matrix: Any, rows: IntArray, columns: IntArray | None) -> FloatArray:
    """Cut the part out where each chunk lies; Dask's indexing may move whole chunks."""
    from dask import compute, delayed

    cut = delayed(_dense_part)
    edges = pairwise(np.cumsum([0, *matrix.chunks[1]]))
    across = [_within(columns, start, stop) for start, stop in edges]
    bands = [
        [cut(chunk, own, wanted) for chunk, wanted in zip(band, across, strict=True)]
        for band, own in _bands(matrix, rows)
    ]
    return np.block(list(compute(*bands)))


def _fold_dask(
    run: Callable[..., BlockResult], matrix: Any, rows: IntArray | None
) -> BlockResult:
    """Run each chunk where it lies, and merge the results there in a tree."""
    from dask import delayed

    if matrix.numblocks[1] > 1:
        matrix = matrix.rechunk({0: "auto", 1: -1})
    # The kernel travels inside each task. As an input of its own it would draw the
    # chunks to the worker that holds it.
    task = delayed(run)
    results = [task(chunk, own) for (chunk,), own in _bands(matrix, rows)]
    while len(results) > 1:
        results = [delayed(_merge)(results[part]) for part in slices(len(results), 4)]
    # Dask's local scheduler already runs a chunk on each core.
    with serial_blas() if matrix.numblocks[0] > 1 else nullcontext():
        return results[0].compute()
