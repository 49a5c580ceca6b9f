"""A set of items and its decomposition, by whichever Gram matrix is smaller."""

import os
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse

from .._utils.typing import FloatArray, IntArray
from .blocks import Blocks
from .first_pass import Survey, survey
from .spectrum import Spectrum, eigenpairs

# The matrix itself, LAPACK's copy and workspace, and the eigenvectors.
_GRAM_COPIES = 5
# A subset of up to this many numbers is gathered once, rather than in each pass.
_WORTH_COPYING = 2**21


def _check_gram_fits(side: int) -> None:
    if not hasattr(os, "sysconf"):  # Windows refuses the allocation itself
        return
    needed = _GRAM_COPIES * 8 * side**2
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if needed > installed:
        raise MemoryError(
            f"Exact scores need a {side} x {side} Gram matrix and {needed / 1e9:.0f} "
            f"GB of memory; this machine has {installed / 1e9:.0f} GB. Give "
            "UFF or UDO `n_components` (50, say) to score on the leading components."
        )


class Items:
    """The rows of a matrix, as vectors to be left out in turn.

    Nothing is computed until it is asked for, and nothing twice.
    """

    def __init__(self, rows: Blocks) -> None:
        self._rows = rows
        self.n_jobs = rows.n_jobs
        self.n_items, self.dimension = rows.shape
        #: If so the Gram matrix is between coordinates; if not, between items.
        self.on_long_side = self.n_items > self.dimension

    @cached_property
    def long_side(self) -> Blocks:
        """The matrix, turned so that its blocks cut the long side."""
        matrix = self._rows.matrix if self.on_long_side else self._rows.matrix.T
        return replace(
            self._rows, matrix=matrix.tocsr() if sparse.issparse(matrix) else matrix
        )

    @cached_property
    def survey(self) -> Survey:
        """The first pass, with the Gram matrix as its product."""
        _check_gram_fits(min(self.n_items, self.dimension))
        return survey(self.long_side, by_row=self.on_long_side)

    @property
    def exponent(self) -> int:
        """The power of two by which the survey divided the rows it was given."""
        return self.survey.blocks.exponent - self._rows.exponent

    @cached_property
    def eigenpairs(self) -> tuple[FloatArray, FloatArray]:
        """The Gram matrix's non-null eigenvalues and their vectors."""
        return eigenpairs(self.survey.product)

    @cached_property
    def total(self) -> float:
        """The sum of the eigenvalues, on the survey's scale."""
        return float(self.eigenpairs[0].sum())

    @cached_property
    def spectrum(self) -> Spectrum:
        """The normalised eigenvalues."""
        return Spectrum(self.eigenpairs[0] / self.total, self.n_items, self.dimension)

    @cached_property
    def compact(self) -> Blocks:
        """Rows with the items' inner products and at most min(shape) coordinates."""
        if self.on_long_side:
            return self.survey.blocks
        # Factoring the cosines rather than the Gram matrix keeps short items as
        # accurate as long ones.
        lengths = np.sqrt(self.survey.squares)
        units = np.where(lengths > 0, lengths, 1)
        values, vectors = eigenpairs(self.survey.product / units / units[:, None])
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
