"""A set of items and its decomposition, by whichever Gram matrix is smaller."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse

from .._utils.errors import Message, Parameter
from .._utils.memory import memory_limit
from .._utils.typing import FloatArray, IntArray
from .blocks import Blocks
from .first_pass import FirstPass, first_pass
from .spectrum import Spectrum, eigenpairs

# The matrix itself, LAPACK's copy and workspace, and the eigenvectors.
_GRAM_COPIES = 5
# A Gram matrix of this side needs 40 MB, less than importing scikit-learn does.
_ALWAYS_FITS = 1000
# A subset of up to this many numbers is gathered once, rather than in each pass.
_WORTH_COPYING = 2**21


class GramMemoryError(Message, MemoryError):
    """The Gram matrix does not fit in memory."""


def _gram_bytes(side: int) -> int:
    return _GRAM_COPIES * 8 * side**2


def _too_large(side: int) -> GramMemoryError:
    return GramMemoryError(
        f"Exact scores need a {side} x {side} Gram matrix and "
        f"{_gram_bytes(side) / 1e9:.1f} GB of free memory; this process may use "
        f"{memory_limit() / 1e9:.1f} GB in all. Give UFF or UDO ",
        Parameter("n_components"),
        " (50, say) to score on the leading components.",
    )


@contextmanager
def _room_for_gram(side: int) -> Iterator[None]:
    """Refuse at once what cannot fit, and explain it if the rest does not either."""
    if side > _ALWAYS_FITS and _gram_bytes(side) > memory_limit():
        raise _too_large(side)
    try:
        yield
    except MemoryError as error:
        raise _too_large(side) from error


class Items:
    """The rows of a matrix, as vectors to be left out in turn.

    Nothing is computed until it is asked for, and nothing twice.
    """

    def __init__(self, rows: Blocks) -> None:
        self.rows = rows
        self.n_jobs = rows.n_jobs
        self.n_items, self.dimension = rows.shape
        #: If so the Gram matrix is between coordinates; if not, between items.
        self.on_long_side = self.n_items > self.dimension

    @cached_property
    def long_side(self) -> Blocks:
        """The matrix, turned so that its blocks cut the long side."""
        blocks = self.rows if self.on_long_side else self.rows.transposed()
        if sparse.issparse(blocks.matrix):
            return replace(blocks, matrix=blocks.matrix.tocsr())
        return blocks

    @cached_property
    def first_pass(self) -> FirstPass:
        """The first pass, with the Gram matrix as its product."""
        with _room_for_gram(min(self.n_items, self.dimension)):
            return first_pass(self.long_side, by_row=self.on_long_side)

    @property
    def exponent(self) -> int:
        """The power of two by which the first pass divided the rows it was given."""
        return self.first_pass.blocks.exponent - self.rows.exponent

    @cached_property
    def eigenpairs(self) -> tuple[FloatArray, FloatArray]:
        """The Gram matrix's non-null eigenvalues and their vectors."""
        gram = self.first_pass.product
        with _room_for_gram(len(gram)):
            return eigenpairs(gram)

    @cached_property
    def total(self) -> float:
        """The sum of the eigenvalues, on the first pass's scale."""
        return float(self.eigenpairs[0].sum())

    @cached_property
    def spectrum(self) -> Spectrum:
        """The normalised eigenvalues."""
        return Spectrum(self.eigenpairs[0] / self.total, self.n_items, self.dimension)

    @cached_property
    def compact(self) -> Blocks:
        """Rows with the items' inner products and at most min(shape) coordinates."""
        if self.on_long_side:
            return self.first_pass.blocks
        # Factoring the cosines rather than the Gram matrix keeps short items as
        # accurate as long ones.
        lengths = np.sqrt(self.first_pass.squares)
        units = np.where(lengths > 0, lengths, 1)
        values, vectors = eigenpairs(self.first_pass.product / units / units[:, None])
        factor = np.zeros((self.n_items, self.n_items))
        factor[:, : values.size] = lengths[:, None] * vectors * np.sqrt(values)
        return Blocks(factor, self.n_jobs)

    def subset(self, chosen: IntArray) -> "Items":
        """Return the items at some ascending indices, without copying a large X."""
        source = self.compact
        if chosen.size <= max(source.shape[1], _WORTH_COPYING // source.shape[1]):
            return Items(Blocks(source.take(chosen), self.n_jobs))
        rows = chosen if source.rows is None else source.rows[chosen]
        return Items(replace(source, rows=rows))
