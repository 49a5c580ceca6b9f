"""From a validated matrix to the items that UFF and UDO score."""

from typing import NamedTuple

from .._matrix.blocks import Blocks
from .._matrix.first_pass import FirstPass
from .._matrix.items import Items
from .._matrix.truncation import Truncation, truncate
from .._utils.typing import MatrixLike, Seed
from .add_one import Reference, reference_of, reference_of_truncation
from .criteria import CRITERIA


class Decomposition(NamedTuple):
    """The items to score, which under ``n_components`` are those of `truncation`."""

    items: Items
    truncation: Truncation | None

    @property
    def first_pass(self) -> FirstPass:
        """The first pass over the matrix as it was given."""
        return (
            self.items.first_pass
            if self.truncation is None
            else self.truncation.first_pass
        )

    @property
    def entropy(self) -> float:
        """The SVD entropy of the items."""
        spectrum = self.items.spectrum
        return CRITERIA["entropy"].of(spectrum.values, spectrum.size())

    def reference(self) -> Reference:
        """Freeze the items, to score new ones against them."""
        if self.truncation is None:
            return reference_of(self.items)
        return reference_of_truncation(self.truncation)


def decompose(
    rows: MatrixLike, n_components: int | None, n_jobs: int | None, random_state: Seed
) -> Decomposition:
    """Decompose the matrix whose rows are the items."""
    return decompose_items(Items(Blocks(rows, n_jobs)), n_components, random_state)


def decompose_items(
    items: Items, n_components: int | None, random_state: Seed
) -> Decomposition:
    """Return the items as they are, or on their leading components."""
    if n_components is None or n_components >= min(items.n_items, items.dimension):
        return Decomposition(items, None)
    truncation = truncate(items, n_components, random_state)
    coordinates = Blocks(truncation.coordinates(), items.n_jobs)
    return Decomposition(Items(coordinates), truncation)


def check_not_zero(decomposition: Decomposition) -> None:
    """Refuse a matrix of zeros."""
    if decomposition.items.total == 0:
        raise ValueError(
            "X is all zeros, so it has no spectrum to score. Check that the data was "
            "read correctly, and that no earlier step emptied it."
        )
