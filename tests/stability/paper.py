"""What the tests and the benchmark of Varshavsky et al. (2007) share."""

from sklearn_uff import PerturbationStability, QuantumClustering, UFFSelector
from sklearn_uff._utils.typing import FloatArray, IntArray
from sklearn_uff.metrics import pair_jaccard_score
from sklearn_uff.stability._parts import published_imputers

#: The columns of the 20 genes in the paper's Table 1.
MOST_STABLE = [508, 186, 1833, 1749, 671, 1763, 67, 1979, 1516, 1974]
MOST_STABLE += [128, 275, 830, 150, 1371, 429, 1953, 145, 544, 140]


def jaccard(X: FloatArray, y: IntArray) -> float:
    """The paper's measure of quality."""
    return pair_jaccard_score(y, QuantumClustering(n_components=5).fit_predict(X))


def published_protocol(**options) -> PerturbationStability:
    """The paper's scores, imputers and rule, in place of the defaults."""
    return PerturbationStability(
        UFFSelector(n_neighbors=None),
        imputers=published_imputers(),
        min_replication=None,
        random_state=0,
        **options,
    )
