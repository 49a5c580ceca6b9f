"""What an analysis has found, and the record of its steps."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone

from .._utils.typing import BoolArray, IntArray, MatrixLike, Table
from ._dataset import Dataset, Step
from ._describe import Depth, Profile
from ._options import Options


@dataclass
class Analysis:
    """Everything that the report and the tables are made from."""

    dataset: Dataset
    options: Options
    profile: Profile
    #: The values as they were scored, and the columns of the file that they are.
    X: MatrixLike
    kept: IntArray
    scale: str
    steps: list[Step]
    notes: list[str]
    verbose: bool
    #: `X` before its gaps were filled, if it had any.
    with_gaps: MatrixLike = None
    n_filled: int = 0
    selector: Any = None
    detector: Any = None
    depth: Depth | None = None
    stability: Any = None
    clusters: IntArray | None = None
    #: The pair Jaccard score of clusters and labels: on the selection, and on all.
    agreement: list[float] = field(default_factory=list)
    enrichment: Table | None = None

    @property
    def linear(self) -> bool:
        """Whether `X` is plainly on a linear scale."""
        return self.scale in ("linear", "counts")

    @property
    def imputer(self) -> str:
        """The imputer. On a linear scale, abundant features have no near neighbour."""
        return self.options.imputer or ("weighted_average" if self.linear else "knn")

    @property
    def flagged(self) -> BoolArray:
        """The mask of the outliers."""
        return self.detector.outlier_degree_ > self.detector.threshold_

    @property
    def ranked_selection(self) -> IntArray:
        """The selected columns of `X`, best first."""
        return np.argsort(self.selector.ranks_)[: self.selector.support_.sum()]

    @property
    def n_stable(self) -> int:
        """How many of the selected features survive the perturbations."""
        scores = self.stability.stability_scores_[self.selector.support_]
        return int((scores >= self.stability.min_stability).sum())

    @property
    def n_enriched(self) -> int:
        """How many gene sets are enriched, at a false discovery rate of 5%."""
        return int((self.enrichment["q_value"] <= 0.05).sum()) if self.enrichment else 0

    def record(self, text: str, code: str, *estimators: Any) -> None:
        """Note a step; the imports for its `estimators` are added to the code."""
        names = [type(estimator).__name__ for estimator in estimators]
        imports = "".join(f"from sklearn_uff import {name}\n" for name in names)
        self.steps.append(Step(text, imports + code))

    def to_run(self, estimator: Any) -> Any:
        """Return a copy with the workers and progress bars, which change no result."""
        wanted = {"n_jobs": self.options.jobs, "verbose": self.verbose}
        known = estimator.get_params(deep=False)
        return clone(estimator).set_params(
            **{name: value for name, value in wanted.items() if name in known}
        )
