"""How often each verdict is wrong: on noise, on real noise and on planted signal.

python -m benchmarks.calibration [outliers | faults | sam | sam_real | clusters |
                                  real_clusters | replication | imputer_search]
"""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import adjusted_rand_score, silhouette_score

from sklearn_uff import (
    AutoClustering,
    QuantumClustering,
    UDOOutlierDetector,
    UFFSelector,
)
from sklearn_uff._utils.typing import FloatArray, IntArray
from tests import calibration, judge
from tests.real_data import load_matrix
from tests.sam_data import (
    own_ratios,
    planted,
    planted_in,
    realised,
    replicated,
    unequal,
)

from .harness import print_table, run_parts
from .stability_calibration import imputer_search, replication

SAM_RUNS = 100
SAM_COLUMNS = ["Found", "FDR", "Found by samr's rule", "Its FDR"]


def _percents(*shares: float) -> str:
    return " / ".join(f"{100 * share:.1f}" for share in shares)


def outliers() -> None:
    """The percentage of clean samples that UDO flags: in training, and of new ones."""
    shapes = [(6, 1000), (12, 1000), (40, 1000), (60, 5), (300, 100), (100_000, 20)]

    def row(kind: str, **params: float) -> Iterator[str]:
        yield kind + ", `n_std=1`" * bool(params)
        for n, m in shapes:
            make, n_runs = calibration.CLEAN[kind], max(1, 900 // n)
            yield _percents(*calibration.shares_flagged(make, n, m, n_runs, **params))

    rows = [*map(row, calibration.CLEAN), row("three classes", n_std=1)]
    print_table(["Samples", *(f"{n} x {m}" for n, m in shapes)], map(tuple, rows))

    def real(prepared: bool, n_std: float | str) -> str:
        sets = (calibration.real_matrix(name, prepared)[0] for name in judge.BULK)
        udo = UDOOutlierDetector(n_std=n_std)
        shares = [np.mean(udo.fit_predict(X) == -1) for X in sets]
        return _percents(np.mean(shares), max(shares))

    print_table(
        ["Prepared", "Default: mean / worst set", "`n_std=1`"],
        ((flag, real(flag, "auto"), real(flag, 1)) for flag in (False, True)),
    )


def faults() -> None:
    """The AUC and the share caught of faults planted in the real sets."""
    for prepared in True, False:
        names = list(calibration.DETECTORS)
        auc, caught = calibration.detection(judge.BULK, prepared, names, n_runs=1)
        title = "Prepared" if prepared else "As stored"
        table = np.column_stack([auc, auc.mean(axis=1), caught.mean(axis=1)])
        print_table(
            [title, *calibration.FAULTS, "Mean AUC", "Caught"],
            (
                (name, *(f"{value:.2f}" for value in row))
                for name, row in zip(names, table, strict=True)
            ),
        )


def sam() -> None:
    """SAM at fdr=0.1 on 2000 independent features."""
    cases = [
        (f"10 v 10, by {shift} SD", n, partial(planted, 20, 2000, n, shift))
        for n, shift in [(0, 0), (1, 5), (100, 1), (100, 2)]
    ]
    cases += [
        (f"{a} v {b}, SD {sd} v 1", n, partial(unequal, (a, b), sd, 2000, n))
        for a, b, sd, n in [
            (10, 30, 1.5, 0),
            (5, 15, 2, 0),
            (10, 30, 1.5, 100),
            (30, 10, 2, 100),
        ]
    ]
    cases += [
        (f"{a} v {b}, own ratios", n, partial(own_ratios, (a, b), 1.5, 2000, n))
        for a, b, n in [(10, 30, 0), (5, 15, 0), (3, 9, 0), (10, 30, 100), (5, 15, 100)]
    ]
    cases += [
        ("6 subjects x 3 replicates", n, partial(replicated, [3] * 6, 2000, n))
        for n in (0, 100)
    ]
    print_table(
        ["Design", "Changed", *SAM_COLUMNS],
        ((name, n, *realised(make, n, SAM_RUNS)) for name, n, make in cases),
    )


def sam_real() -> None:
    """SAM at fdr=0.1 on real log-scale matrices, split at random."""
    designs = [(60, 50, 1.5), (60, 0, 0.0), (12, 50, 3.0), (6, 0, 0.0)]

    def rows() -> Iterator[tuple]:
        for name in ("golub72", "singh_prostate_symbols", "alon_colon"):
            X = load_matrix(name, log=True).X
            for design in designs:
                make = partial(planted_in, X, *design)
                yield name, *design, *realised(make, design[1], SAM_RUNS)

    print_table(["Data", "Samples", "Changed", "By, SD", *SAM_COLUMNS], rows())


def clusters() -> None:
    """The percentage of sets with clusters in noise, and with planted classes found."""
    methods = {
        "AutoClustering, after UFF": AutoClustering(UFFSelector(n_neighbors=5)),
        "QuantumClustering": QuantumClustering(),
        "QuantumClustering, published": QuantumClustering(n_components=5),
    }
    sizes, n_runs = (6, 20, 60), 20

    def noise(kind: str) -> Iterator[str]:
        yield kind
        for method in methods.values():
            share = partial(
                calibration.share_clustered, method, calibration.NOISE[kind]
            )
            yield _percents(*(share(n, 500, n_runs) for n in sizes))

    def signal(n_classes: int) -> Iterator[str]:
        yield f"{n_classes} classes"
        for method in methods.values():
            share = partial(calibration.share_recovered, method)
            yield _percents(*(share(n, n_classes, n_runs // 2) for n in sizes))

    with warnings.catch_warnings(action="ignore", category=UserWarning):
        print_table(["Noise", *methods], map(tuple, map(noise, calibration.NOISE)))
        print_table(["Planted", *methods], map(tuple, map(signal, [2, 3])))


def _by_silhouette(X: FloatArray) -> IntArray:
    fits = (KMeans(k, n_init=10, random_state=0).fit_predict(X) for k in range(2, 11))
    return max(fits, key=partial(silhouette_score, X))


def real_clusters() -> None:
    """The adjusted Rand index on the labelled bulk sets, after local UFF."""
    names = [
        "AutoClustering",
        "k-means, k by silhouette",
        "QuantumClustering",
        "QuantumClustering, published",
        "k-means, told k",
    ]
    rand, n_none, within_class = [], 0, []
    for name in judge.BULK:
        X, y, _ = calibration.real_matrix(name, prepared=True)
        selector = UFFSelector(n_neighbors=5).fit(X)
        selected = selector.transform(X)
        clusterings = [
            AutoClustering(FrozenEstimator(selector)).fit_predict(X),
            _by_silhouette(selected),
            QuantumClustering().fit_predict(selected),
            QuantumClustering(n_components=5).fit_predict(selected),
            KMeans(y.max() + 1, n_init=10, random_state=0).fit_predict(selected),
        ]
        rand.append([adjusted_rand_score(y, labels) for labels in clusterings])
        n_none += not clusterings[0].any()
        if len(largest := X[y == np.bincount(y).argmax()]) >= 15:
            within_class.append(AutoClustering().fit_predict(largest).any())
    print_table(["Method", "Rand"], zip(names, np.mean(rand, axis=0), strict=True))
    print(f"\nNo clusters in {n_none} of {len(rand)} sets.")
    print(
        f"Clusters within {sum(within_class)} of {len(within_class)} largest classes."
    )


if __name__ == "__main__":
    run_parts(
        outliers,
        faults,
        sam,
        sam_real,
        clusters,
        real_clusters,
        replication,
        imputer_search,
    )
