"""The speed of UDO's checks and of the clusterers.

python -m benchmarks.verdicts [outliers | quantum | auto]
"""

from functools import partial

from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.neighbors import LocalOutlierFactor

from sklearn_uff import AutoClustering, QuantumClustering, UDOOutlierDetector
from sklearn_uff._utils.typing import FloatArray
from sklearn_uff.datasets import load_srbct, make_expression
from tests.memory import peak_megabytes
from tests.reference.cluster import quantum_clustering

from .harness import print_table, race, run_parts


def _planted(n_samples: int, n_features: int = 200) -> FloatArray:
    return make_expression(n_samples, n_features, n_classes=5, random_state=0).data


def outliers() -> None:
    """The default rule beside the published one, which has no checks, and LOF."""

    def row(shape: tuple[int, int]) -> list[object]:
        models = UDOOutlierDetector(), UDOOutlierDetector(n_std=1), LocalOutlierFactor()
        X = _planted(*shape)
        times = race(*(partial(model.fit_predict, X) for model in models), budget=0.5)
        return ["{} x {}".format(*shape), *(1000 * time for time in times)]

    shapes = [(60, 1000), (100, 20_000), (500, 20_000), (10_000, 50)]
    print_table(["Shape", "Default, ms", "Published, ms", "LOF, ms"], map(row, shapes))


def quantum() -> None:
    """Quantum Clustering as the samples grow, and beside a descent by fixed steps."""

    def row(n_samples: int) -> list[object]:
        X = _planted(n_samples)
        models = QuantumClustering(), QuantumClustering(n_components=5)
        fits = [partial(model.fit, X) for model in models]
        return [n_samples, *race(*fits, budget=0, at_least=2), peak_megabytes(fits[0])]

    header = ["Samples", "Default, s", "Published, s", "Peak, MB"]
    print_table(header, map(row, [500, 5000, 50_000]))
    X = load_srbct().data
    fast = partial(QuantumClustering(n_components=5).fit_predict, X)
    ours, plain = race(fast, partial(quantum_clustering, X), budget=0.3)
    agreement = adjusted_rand_score(fast(), quantum_clustering(X))
    print_table(
        ["SRBCT, ms", "Speed-up", "Rand"], [[1e3 * ours, plain / ours, agreement]]
    )


def auto() -> None:
    """AutoClustering beside k-means for 2 to 10 clusters, scored by the silhouette."""

    def plain(X: FloatArray) -> None:
        for k in range(2, 11):
            labels = KMeans(k, n_init=10, random_state=0).fit_predict(X)
            silhouette_score(X, labels, sample_size=1500, random_state=0)

    def row(shape: tuple[int, int]) -> list[object]:
        X = _planted(*shape)
        jobs = partial(AutoClustering().fit, X), partial(plain, X)
        ours, theirs = race(*jobs, budget=0, at_least=1)
        return ["{} x {}".format(*shape), ours, theirs / ours]

    shapes = [(60, 1000), (100, 20_000), (20_000, 200)]
    print_table(["Shape", "Time, s", "Speed-up"], map(row, shapes))


if __name__ == "__main__":
    run_parts(outliers, quantum, auto)
