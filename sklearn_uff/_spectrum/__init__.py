"""The numerical core: exact leave-one-out scores from one decomposition.

The *items* are the vectors that are left out in turn: features for UFF, samples for
UDO. Everything here takes them as the rows of a matrix, so both methods are one
computation. docs/mathematics.md has the derivations.
"""

from .add_one import Reference, addition_scores, reference_of
from .criteria import Criterion, CriterionLike, FirstOrder, Remover
from .cuts import cuts, order_of, rounding
from .decomposition import Decomposition, check_not_zero, decompose, decompose_items
from .leave_one_out import removal_scores
from .options import check_criterion, check_options

__all__ = [
    "Criterion",
    "CriterionLike",
    "Decomposition",
    "FirstOrder",
    "Reference",
    "Remover",
    "addition_scores",
    "check_criterion",
    "check_not_zero",
    "check_options",
    "cuts",
    "decompose",
    "decompose_items",
    "order_of",
    "reference_of",
    "removal_scores",
    "rounding",
]
