"""Local UFF: the exact UFF scores of what similar samples agree on.

`deviations` finds how each sample departs from its batch's mean, `graph` joins the
samples that depart alike, and `smoothing` averages over that graph. `level` scores the
result, and `premise` tells where the papers' scores will do.
docs/mathematics.md has the formulas.
"""

from .level import BesideLevel
from .premise import premise_holds
from .sample import Sample, draw_rows, draw_sample
from .smoothing import Smoothed, smooth

__all__ = [
    "BesideLevel",
    "Sample",
    "Smoothed",
    "draw_rows",
    "draw_sample",
    "premise_holds",
    "smooth",
]
