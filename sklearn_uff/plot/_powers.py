"""Powers of ten as plain text: typesetting them would double a figure's cost.

This module needs Matplotlib, so it is imported only when drawing.
"""

import math
from typing import Any

from matplotlib.ticker import Formatter, LogFormatter, NullLocator, ScalarFormatter

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def _power(value: float) -> str:
    return "10" + str(round(math.log10(value))).translate(_RAISED)


class _Powers(Formatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return (
            _power(x) if math.isclose(math.log10(x) % 1, 0, abs_tol=1e-9) else f"{x:g}"
        )


class _Factored(ScalarFormatter):
    def __init__(self) -> None:
        super().__init__(useOffset=False, useMathText=False, usetex=False)
        self.set_powerlimits((-3, 4))

    def get_offset(self) -> str:
        factor = super().get_offset().replace("\N{MINUS SIGN}", "-")
        return factor and "\N{MULTIPLICATION SIGN}" + _power(float(factor))


def use_powers(axis: Any) -> None:
    """Write a logarithmic axis's ticks, or a linear one's factor, as powers of ten."""
    formatter = axis.get_major_formatter()
    if isinstance(formatter, LogFormatter):
        axis.set_major_formatter(_Powers())
        axis.set_minor_locator(NullLocator())
    elif isinstance(formatter, ScalarFormatter):
        axis.set_major_formatter(_Factored())
