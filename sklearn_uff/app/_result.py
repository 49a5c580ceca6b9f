"""What an analysis has found: all that the report and the tables are made from."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from .._utils.typing import BoolArray, IntArray, MatrixLike
from ..preparation import DataKind
from ._dataset import Dataset
from ._markers import Markers
from ._options import Options
from ._profile import Depth, Profile

#: The false discovery rate at which a gene set counts as enriched.
ENRICHMENT_FDR = 0.05
#: Smaller gene sets are not tested: they cannot be significant, but cost the others.
MIN_SET_SIZE = 5


@dataclass
class Result:
    """The fitted estimators, and what was worked out from them."""

    dataset: Dataset
    options: Options
    profile: Profile
    #: What the preparation was chosen for; "as-is" in the papers' analysis.
    kind: DataKind
    #: The fitted steps of the preparation, then the selector.
    pipeline: Pipeline
    #: The values as they were scored, and the columns of the dataset that they are.
    X: MatrixLike
    kept: IntArray
    #: For each feature of the dataset, why it was not scored, or "".
    set_aside: NDArray[Any]
    n_filled: int
    #: Whether `X` holds no logarithms.
    is_linear: bool
    #: The paper's verdict on the applicability, or None where it does not hold.
    suits_uff: bool | None = None
    depth: Depth | None = None

    detector: Any = None
    #: For each sample, why it is flagged, or "".
    reasons: NDArray[Any] = field(default_factory=lambda: np.empty(0, dtype=object))
    #: By row, for the flagged samples.
    explanations: dict[int, Markers] = field(default_factory=dict)

    clusterer: Any = None
    #: Counted from 1. All are 1 if the samples form no clusters.
    clusters: IntArray | None = None
    markers: dict[int, Markers] = field(default_factory=dict)
    #: The pair Jaccard score of clusters and labels: on the selection, and on all.
    agreement: list[float] = field(default_factory=list)

    #: A SAMSelector, fitted to `X` and the labels.
    sam: Any = None
    stability: Any = None
    #: What ``enrich`` returned.
    enrichment: Any = None

    #: Python that repeats the analysis and writes its result.
    script: str = ""
    #: Warnings, to be worded by ``_messages.reword``.
    notes: list[Warning] = field(default_factory=list)

    @property
    def selector(self) -> Any:
        """The fitted UFFSelector."""
        return self.pipeline[-1]

    @property
    def feature_names(self) -> NDArray[Any]:
        """The names of the columns of `X`."""
        return self.dataset.feature_names[self.kept]

    @property
    def ranked_selection(self) -> IntArray:
        """The selected columns of `X`, best first."""
        return np.argsort(self.selector.ranks_)[: self.selector.support_.sum()]

    @property
    def flagged(self) -> BoolArray:
        """The mask of the samples that are flagged, for any reason."""
        return self.reasons != ""

    @property
    def ranked_outliers(self) -> IntArray:
        """The rows of the flagged samples, most outlying first."""
        order = np.argsort(self.detector.scores_, kind="stable")
        return order[self.flagged[order]]

    @property
    def n_stable(self) -> int:
        """How many of the selected features are stable."""
        return int((self.stability.stable_ & self.selector.support_).sum())

    @property
    def n_enriched(self) -> int:
        """How many gene sets are enriched."""
        if self.enrichment is None:
            return 0
        return int((self.enrichment["q_value"] <= ENRICHMENT_FDR).sum())
