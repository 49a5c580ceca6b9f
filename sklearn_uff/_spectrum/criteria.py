"""Functions of the spectrum, and how each changes as an item leaves or joins.

The items of a block are the *columns* of every array here. For an item, ``z2`` holds
its squared coordinates on the eigenvectors, ``y2`` those times the eigenvalues, and
``s`` its squared length, all on the scale where the eigenvalues sum to 1. The first two
have the shape (rank, n_items), and ``s`` has (n_items,).
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import entr

from .._matrix.spectrum import Spectrum, proportions
from .._utils.parallel import slices
from .._utils.typing import FloatArray
from .quadrature import rule

CriterionLike: TypeAlias = str | Callable[[FloatArray], float]
Remover: TypeAlias = Callable[[FloatArray], FloatArray]

# An item lowers no eigenvalue by more than its leverage, and its integral is of the
# order of the leverage squared. Up to this leverage, a short rule will therefore do.
_LOW_LEVERAGE = 0.15
_SHORT_DIGITS = 10
# An eigenvalue further down than this adds less to the integral than that rule errs.
_SHORT_DEPTH = 19
# Matrices that are decomposed one by one are stacked 2 MB at a time.
_STACKED_NUMBERS = 2**18
_EPSILON = np.finfo(np.float64).eps


class Criterion(ABC):
    """A function of the normalised spectrum; an item's score is what it adds to it.

    Items are scored literally here. Subclasses that know a formula use it instead.
    """

    #: Whether the scores are exact.
    exact = True
    #: Whether an item can outweigh all the rest, and must then be scored literally.
    has_dominant_items = True

    def flops(self, rank: int) -> float:
        """Estimate the work of scoring one item from its coordinates."""
        return 100.0 * rank + 5000

    def of(self, values: FloatArray, size: int) -> float:
        """Evaluate descending eigenvalues, padded with zeros or cut to `size`."""
        return float(self._of_each(values[:, None], size)[0])

    def _of_each(self, values: FloatArray, size: int) -> FloatArray:
        padded = np.zeros((size, values.shape[1]))
        padded[: len(values)] = values[:size]
        return self.evaluate(proportions(padded))

    @abstractmethod
    def evaluate(self, p: FloatArray) -> FloatArray:
        """Evaluate each column, a whole spectrum that sums to 1."""

    def remover(self, spectrum: Spectrum) -> Remover:
        """Return a function of ``z2`` that scores items of the set."""
        diagonal = np.diag(spectrum.values)

        def without(z2: FloatArray) -> FloatArray:
            z = np.sqrt(z2.T)
            return diagonal - z[:, :, None] * z[:, None, :]

        return lambda z2: -self._literal_change(spectrum, -1, without, z2)

    def add_literally(
        self, spectrum: Spectrum, y2: FloatArray, s: FloatArray
    ) -> FloatArray:
        """Score items from outside the set, by one decomposition for each."""
        diagonal = np.diag(np.append(spectrum.values, 0))

        def joined(last_rows: FloatArray) -> FloatArray:
            grams = np.repeat(diagonal[None], last_rows.shape[1], axis=0)
            grams[:, -1] = last_rows.T  # eigvalsh reads the lower triangle
            return grams

        return self._literal_change(spectrum, 1, joined, np.vstack([np.sqrt(y2), s]))

    def add(self, spectrum: Spectrum, y2: FloatArray, s: FloatArray) -> FloatArray:
        """Score items from outside the set, each joining it alone."""
        return self.add_literally(spectrum, y2, s)

    def _literal_change(
        self,
        spectrum: Spectrum,
        extra_items: int,
        grams_of: Callable[[FloatArray], FloatArray],
        items: FloatArray,
    ) -> FloatArray:
        after = np.empty(items.shape[1])
        for batch in slices(after.size, _STACKED_NUMBERS // len(items) ** 2):
            values = np.linalg.eigvalsh(grams_of(items[:, batch])).T[::-1]
            after[batch] = self._of_each(values, spectrum.size(extra_items))
        return after - self.of(spectrum.values, spectrum.size())


def _normalised_change(
    entropy: float, change: FloatArray, before: int, after: int
) -> FloatArray:
    """Return the change in entropy / log(size), keeping tiny changes accurate."""
    old, new = (1 / math.log(size) if size > 1 else 0.0 for size in (before, after))
    return change * new + entropy * (new - old)


def _log_one_minus(g: FloatArray) -> FloatArray:
    """Return log(1 - g), where rounding may have pushed g to 1 or past it."""
    return np.log1p(-np.minimum(g, 1 - _EPSILON))


class _Sums(NamedTuple):
    """Weighted sums of each item's squared coordinates, of shape (n_items,)."""

    s: FloatArray
    leverage: FloatArray
    #: All the terms of the change in entropy that are linear in z2.
    linear: FloatArray
    #: ``-g(t)`` at each node t of the quadrature: (n_nodes, n_items).
    minus_g: FloatArray


class Entropy(Criterion):
    """The SVD entropy, from ``E = -sum(l * log(l))`` for the eigenvalues l.

    With ``g(t) = sum(z2 / (l + t))``, and R the integral of ``-log(1 - g) - g`` over
    t > 0, taking an item away changes E by
    ``log(1 - s) + ((E + 1) * s + sum(z2 * log(l)) - R) / (1 - s)``.
    """

    def evaluate(self, p: FloatArray) -> FloatArray:
        return entr(p).sum(axis=0) / (math.log(len(p)) or np.inf)

    def remover(self, spectrum: Spectrum) -> Remover:
        values = spectrum.values
        entropy = entr(values).sum()

        def tabulate(nodes: FloatArray, weights: FloatArray) -> FloatArray:
            """Stack the sums over z2 that are needed, so that one product gives all."""
            inverses = 1 / np.add.outer(nodes, values)
            linear = entropy + 1 + np.log(values) + weights @ inverses
            return np.vstack([np.ones_like(values), 1 / values, linear, -inverses])

        def sums(table: FloatArray, z2: FloatArray) -> _Sums:
            product = table @ z2
            return _Sums(product[0], product[1], product[2], product[3:])

        depth = math.log(values[0] / values[-1] / (1 - _LOW_LEVERAGE))
        nodes, short_weights = rule(values[0], min(depth, _SHORT_DEPTH), _SHORT_DIGITS)
        short_table = tabulate(nodes, short_weights)
        nodes, full_weights = rule(values[0])
        full_table = tabulate(nodes, full_weights)

        def remove(z2: FloatArray) -> FloatArray:
            short = sums(short_table, z2)
            logs = np.log1p(short.minus_g, out=short.minus_g)
            gain = short.linear + short_weights @ logs
            if (deep := np.flatnonzero(short.leverage > _LOW_LEVERAGE)).size:
                full = sums(full_table, z2[:, deep])
                gain[deep] = full.linear + full_weights @ _log_one_minus(-full.minus_g)
            change = np.log1p(-short.s) + gain / (1 - short.s)
            sizes = spectrum.size(), spectrum.size(-1)
            return -_normalised_change(entropy, change, *sizes)

        return remove

    def add(self, spectrum: Spectrum, y2: FloatArray, s: FloatArray) -> FloatArray:
        values = spectrum.values
        entropy = entr(values).sum()
        integral = np.empty_like(s)
        # Each item's nodes depend on its own length alone, never on its batch.
        exponents = np.frexp(1 + s)[1]
        for exponent in np.unique(exponents):
            group = np.flatnonzero(exponents == exponent)
            nodes, weights = rule(2.0**exponent)
            g = 1 / np.add.outer(nodes, values) @ y2[:, group]
            g /= np.add.outer(nodes, s[group])
            integral[group] = -weights @ _log_one_minus(g)
        change = np.log1p(s) - (entropy * s - entr(s) + integral) / (1 + s)
        return _normalised_change(entropy, change, spectrum.size(), spectrum.size(1))


class SumOfSquares(Criterion):
    """Minus the sum of the squared proportions."""

    def evaluate(self, p: FloatArray) -> FloatArray:
        return -np.square(p).sum(axis=0)

    def remover(self, spectrum: Spectrum) -> Remover:
        values = spectrum.values
        return lambda z2: -self._change(values, -values @ z2, -z2.sum(axis=0))

    def add(self, spectrum: Spectrum, y2: FloatArray, s: FloatArray) -> FloatArray:
        return self._change(spectrum.values, y2.sum(axis=0), s)

    @staticmethod
    def _change(values: FloatArray, overlap: FloatArray, s: FloatArray) -> FloatArray:
        return (values @ values * s * (2 + s) - 2 * overlap - s**2) / (1 + s) ** 2


class GeometricMean(Criterion):
    """The geometric mean of the proportions, each raised by a floor."""

    FLOOR = 1e-6

    def flops(self, rank: int) -> float:
        return 500.0 * rank

    def evaluate(self, p: FloatArray) -> FloatArray:
        return np.exp(np.log(p + self.FLOOR).mean(axis=0))

    def remover(self, spectrum: Spectrum) -> Remover:
        def remove(z2: FloatArray) -> FloatArray:
            s = z2.sum(axis=0)
            g = (z2 / np.add.outer(spectrum.values, self.FLOOR * (1 - s))).sum(axis=0)
            return -self._change(spectrum, spectrum.size(-1), -s, _log_one_minus(g))

        return remove

    def add(self, spectrum: Spectrum, y2: FloatArray, s: FloatArray) -> FloatArray:
        t = self.FLOOR * (1 + s)
        g = (s - (y2 / np.add.outer(spectrum.values, t)).sum(axis=0)) / t
        return self._change(spectrum, spectrum.size(1), s, np.log1p(np.maximum(g, 0)))

    def _change(
        self, spectrum: Spectrum, size: int, s: FloatArray, log_factor: FloatArray
    ) -> FloatArray:
        """Return the change when the sum grows by `s` and det(C + tI) by a factor."""
        ratios = spectrum.values / self.FLOOR
        before = np.log1p(ratios).sum()
        # Each log1p(ratio) becomes log1p(ratio / (1 + s)); sum the differences.
        shifts = np.log1p(np.multiply.outer(1 / (1 + ratios), s)).sum(axis=0)
        growth = shifts - ratios.size * np.log1p(s) + log_factor
        exponent = growth / size + before * (1 / size - 1 / spectrum.size())
        return self.FLOOR * math.exp(before / spectrum.size()) * np.expm1(exponent)


class Custom(Criterion):
    """The user's own function, at the price of one decomposition for each item."""

    def __init__(self, function: Callable[[FloatArray], float]) -> None:
        self.function = function

    def flops(self, rank: int) -> float:
        return 3.0 * rank**3 + 2000 * rank**2

    def evaluate(self, p: FloatArray) -> FloatArray:
        values = np.array([self.function(-np.sort(-column)) for column in p.T], float)
        if values.ndim != 1 or not np.isfinite(values).all():
            raise ValueError(
                "`criterion` must return one finite number for each spectrum, also "
                "for a spectrum that holds zeros."
            )
        return values


class FirstOrder(Criterion):
    """The published approximation: the eigenvectors stay as an item leaves."""

    exact = has_dominant_items = False

    def __init__(self, criterion: Criterion) -> None:
        self.criterion = criterion

    def flops(self, rank: int) -> float:
        return 500.0 * rank

    def evaluate(self, p: FloatArray) -> FloatArray:
        return self.criterion.evaluate(p)

    def remover(self, spectrum: Spectrum) -> Remover:
        before = self.of(spectrum.values, spectrum.size())

        def remove(z2: FloatArray) -> FloatArray:
            after = np.zeros((spectrum.size(), z2.shape[1]))
            np.subtract(spectrum.values[:, None], z2, out=after[: len(z2)])
            return before - self.evaluate(proportions(after))

        return remove

    def add(self, spectrum: Spectrum, y2: FloatArray, s: FloatArray) -> FloatArray:
        return self.criterion.add(spectrum, y2, s)


CRITERIA: dict[str, Criterion] = {
    "entropy": Entropy(),
    "sum_of_squares": SumOfSquares(),
    "geometric_mean": GeometricMean(),
}
