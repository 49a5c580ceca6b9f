"""What the user can choose. The command line loads this, so it imports little."""

from collections.abc import Sequence
from dataclasses import dataclass

#: Each imputer's class, and what it fills a gap with.
IMPUTERS = {
    "knn": ("FeatureKNNImputer", "the mean of the 10 nearest features"),
    "lls": ("LLSImputer", "local least squares"),
    "bpca": ("BPCAImputer", "Bayesian PCA"),
    "weighted_average": ("WeightedAverageImputer", "the sample's and feature's means"),
    "grand_mean": ("GrandMeanImputer", "the mean of the matrix"),
    "low_value": ("LowValueImputer", "a low value of the sample"),
    "zero": ("ZeroImputer", "zero"),
}


@dataclass(frozen=True)
class Reading:
    """How to read a matrix and its labels; most fields are ``read_matrix``'s."""

    features: str | None = None
    columns: str | None = None
    sheet: str | None = None
    layer: str | None = None
    missing: Sequence[str] = ()
    decimal: str | None = None
    encoding: str | None = None
    labels: str | None = None
    label_column: str | None = None
    label_sheet: str | None = None


@dataclass(frozen=True)
class Options:
    """What to do with the matrix. The command's help explains each field."""

    max_missing: float | None = None
    log: bool = False
    cpm: bool = False
    floor: float | None = None
    pseudocount: float | None = None
    scale: str | None = None
    imputer: str | None = None
    select: float | None = None
    n_std: float = 1.0
    components: int | None = None
    stability: bool = False
    repeats: int = 10
    clusters: int | str | None = None
    gmt: str | None = None
    go: Sequence[str] | None = None
    gene_column: str | None = None
    seed: int = 0
    jobs: int = -1
