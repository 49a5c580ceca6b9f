"""The scores under shuffled labels, summarised in bounded memory."""

import math
from collections.abc import Iterator

import numpy as np

from ..._utils.parallel import slices, within_working_memory
from ..._utils.typing import FloatArray, IntArray
from .design import Design
from .statistic import sorted_scores

# 17 MB of scores at a time, so that memory does not grow with the permutations.
_BLOCK_VALUES = 2**21
# 268 MB: enough to spare the second reading of 1000 permutations of a genome.
_KEPT_VALUES = 2**25
# A matrix product with fewer rows spends its time reading the data.
_LEAST_BLOCK_ROWS = 32


class NullScores:
    """The sorted scores of every labelling, which SAM has to read twice.

    The first reading gives the expected scores, from which the cuts follow; the
    second counts the scores beyond the cuts. Blocks are kept between the two up to
    a fixed size, and the others are computed again.
    """

    def __init__(self, design: Design, fudge: float, labellings: IntArray) -> None:
        self._design, self._fudge, self._labellings = design, fudge, labellings
        n_features = design.totals.size
        self._size = len(labellings) * n_features
        height = within_working_memory(_BLOCK_VALUES) // max(design.values.shape)
        self._blocks = slices(len(labellings), max(_LEAST_BLOCK_ROWS, height))
        self._kept: list[FloatArray] = []
        self._stride = math.isqrt(n_features)

        total, samples = np.zeros(n_features), []
        for rows, scores in zip(self._blocks, self._read(), strict=True):
            total += scores.sum(axis=0)
            samples.append(scores[:, :: self._stride].flatten())
            if rows.stop * n_features <= within_working_memory(_KEPT_VALUES):
                self._kept.append(scores)
        #: The mean over the labellings of the smallest score, the next, and so on.
        self.expected = total / len(labellings)
        self._sample = np.sort(np.concatenate(samples))

    def _read(self) -> Iterator[FloatArray]:
        missing = self._blocks[len(self._kept) :]
        yield from self._kept
        for rows in missing:
            yield sorted_scores(self._design, self._fudge, self._labellings[rows])

    def _bracket(self, rank: int) -> tuple[float, float]:
        """Return bounds on the pooled scores of this rank and the next.

        Each sampled score stands for one stride of its row, so a rank in the sample
        gives the pooled rank to within one stride for each row.
        """
        low = rank // self._stride
        high = low + len(self._labellings) + 1
        sample = self._sample
        return sample[low], sample[high] if high < sample.size else np.inf

    def summarise(
        self, cuts: FloatArray, levels: tuple[float, float]
    ) -> tuple[IntArray, list[float]]:
        """Return each labelling's count below each cut, and two pooled quantiles."""
        positions = [level * (self._size - 1) for level in levels]
        brackets = [self._bracket(int(position)) for position in positions]
        # Scores equal to a bound are only counted, since there may be very many.
        bounds = [(np.nextafter(low, np.inf), high) for low, high in brackets]
        points = np.append(bounds, cuts)
        counts = np.empty((len(self._labellings), points.size), dtype=np.intp)
        near: tuple[list[FloatArray], ...] = [], []
        for rows, scores in zip(self._blocks, self._read(), strict=True):
            counts[rows] = [row.searchsorted(points) for row in scores]
            for i, collected in enumerate(near):
                spans = enumerate(counts[rows, 2 * i : 2 * i + 2].tolist())
                collected.append(np.hstack([scores[j, a:b] for j, (a, b) in spans]))

        quantiles = []
        for i, (low, high) in enumerate(brackets):
            ladder = np.sort(np.concatenate([[low, high], *near[i]]))
            ranks = counts[:, 2 * i].sum() - 1 + np.arange(ladder.size)
            quantiles.append(float(np.interp(positions[i], ranks, ladder)))
        return counts[:, 4:], quantiles
