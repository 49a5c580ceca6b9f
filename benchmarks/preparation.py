"""What the preparation gains and costs.

python -m benchmarks.preparation [classes | spiked | shuffled | gaps | speed]
"""

import warnings
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline

from sklearn_uff import (
    BPCAImputer,
    CensoredImputer,
    FeatureKNNImputer,
    LowValueImputer,
    SampleNormalizer,
    UFFSelector,
    detect_kind,
    make_preparation,
)
from sklearn_uff.io import read_matrix
from tests import judge, real_data
from tests.reference.preparation import fill_error, hide

from .harness import print_table, race, run_parts

#: Every bulk matrix of logs or intensities, but for second versions of one study.
GAP_SETS = [
    "srbct",
    "golub72",
    "alon_colon",
    "leukemia48_symbols",
    "singh_prostate_symbols",
    "alizadeh96",
    "spellman800",
    "nakao_cgh",
    "snijders2001_coriell",
    "tcga_gbm_mirna",
    "ups1_spikein_lfq",
    "gastric_nmr_metabolomics",
]
CAUSES = ["random", "mixed", "censored"]


def _rand_of_selection(X: np.ndarray, y: np.ndarray, n_neighbors: object) -> float:
    return judge.rand(UFFSelector(n_neighbors=n_neighbors).fit_transform(X), y)


def classes() -> None:
    """Print how well the classes cluster on what UFF selects, with its own cut."""
    rows = []
    for name in judge.BULK:
        data = judge.load(name)
        stored = SimpleImputer().fit_transform(data.X)
        preparation = make_preparation(data.X)
        versions = [
            (stored, None),
            (stored, 5),
            (judge.prepare(data), 5),
            (prepared := preparation.fit_transform(data.X), 5),
            (prepared, "auto"),
        ]
        scores = [_rand_of_selection(X, data.y, k) for X, k in versions]
        rows.append([name, preparation.data_kind.kind, *scores])
    rows.append(["Mean", "", *np.mean([row[2:] for row in rows], axis=0)])
    print_table(
        [
            "Data",
            "Kind",
            "Stored, published",
            "Stored",
            "Plain logs",
            "Prepared",
            "Prepared, auto",
        ],
        ([*row[:2], *(f"{score:.3f}" for score in row[2:])] for row in rows),
    )


def spiked() -> None:
    """Print what each imputer makes of proteins spiked in at nine doses."""
    table = read_matrix(real_data.folder() / "files" / "proteinGroups.txt.gz")
    kept = table.feature_flags == ""
    X, headers = table.data[:, kept], table.feature_annotations["Fasta headers"][kept]
    is_spiked = np.array(["ups" in header.lower() for header in headers])
    doses = np.array([int(name.split("amol")[0]) for name in table.sample_names])

    def measure(imputer: object) -> list[object]:
        preparation = make_preparation(X).set_params(impute=imputer)
        logs = preparation.fit_transform(X)
        wanted = is_spiked[preparation["filter"].support_]
        selector = UFFSelector(n_neighbors=5).fit(logs)
        lowest, middle = (logs[doses == dose].mean(axis=0) for dose in (50, 5000))
        return [
            type(imputer).__name__,
            np.sum(selector.ranks_[wanted] <= 55),
            np.sum(selector.support_[wanted]),
            np.sum(selector.support_[~wanted]),
            np.sum((lowest > middle)[wanted]),
            np.median(np.corrcoef(np.log(doses), logs[:, wanted].T)[0, 1:]),
        ]

    imputers = CensoredImputer(), LowValueImputer(), BPCAImputer(), FeatureKNNImputer()
    print_table(
        ["Imputer", "In the top 55", "Selected", "Others", "Inverted", "Correlation"],
        map(measure, imputers),
    )


def shuffled() -> None:
    """Print the cross-validated accuracy on two equal classes drawn at random."""
    rng = np.random.default_rng(0)

    def measure(name: str) -> list[object]:
        X = judge.load(name).X[:, :2000]
        model = make_pipeline(make_preparation(X), SelectKBest(k=20), NearestCentroid())
        labels = [rng.permutation(len(X)) % 2 for _ in range(20)]
        scores = [cross_val_score(model, X, y, cv=3).mean() for y in labels]
        return [name, np.mean(scores), np.std(scores, ddof=1) / np.sqrt(len(scores))]

    names = ["cervical_mirna", "ups1_spikein_lfq", "golub72"]
    print_table(["Data", "Accuracy", "Standard error"], map(measure, names))


def _gappy(name: str, cause: str, n_features: int) -> tuple[np.ndarray, ...]:
    rng = np.random.default_rng(0)
    X = real_data.load_matrix(name, log=True).X
    return hide(X[:, rng.permutation(X.shape[1])[:n_features]], cause, rng)


def gaps() -> None:
    """Print errors over BPCA's, on up to 1500 features; "new" rows were not fitted."""

    def errors(imputer: object, X: np.ndarray, *truth: np.ndarray) -> np.ndarray:
        new = np.arange(len(X)) % 5 == 0
        filled = clone(imputer).fit(X[~new]).transform(X[new])
        return np.array(
            [
                fill_error(imputer.fit_transform(X), *truth),
                fill_error(filled, *(part[new] for part in truth)),
            ]
        )

    imputers = CensoredImputer(), LowValueImputer(), FeatureKNNImputer()
    rows = []
    for cause in CAUSES:
        cases = [_gappy(name, cause, 1500) for name in GAP_SETS]
        bpca = np.array([errors(BPCAImputer(), *case) for case in cases])
        for imputer in imputers:
            old, new = ([errors(imputer, *case) for case in cases] / bpca).T
            spread = np.median(old), old.min(), old.max(), GAP_SETS[old.argmax()]
            rows.append(
                [cause, type(imputer).__name__, *spread, np.median(new), new.max()]
            )
    print_table(
        ["Gaps", "Imputer", "Median", "Best", "Worst", "On", "New", "New, worst"], rows
    )


def speed() -> None:
    """Race each step against its peer, on small and large inputs."""
    import anndata
    import scanpy
    from pydeseq2.preprocessing import deseq2_norm

    def with_scanpy(X: sparse.csr_matrix) -> None:
        cells = anndata.AnnData(X.copy())
        scanpy.pp.filter_genes(cells, min_cells=3)
        scanpy.pp.normalize_total(cells)
        scanpy.pp.log1p(cells, base=2)

    def prepare(X: object) -> None:
        make_preparation(X).fit_transform(X)

    counts = real_data.load_matrix("gse201926_counts").X
    cells = sparse.csr_matrix(judge.load("sc_mouse_bladder").X, dtype=np.float32)
    normalize, ours, bpca = (
        step.fit_transform
        for step in (SampleNormalizer(), CensoredImputer(), BPCAImputer())
    )
    jobs = [
        *(
            ("Size factors", X, normalize, "PyDESeq2", deseq2_norm)
            for X in (counts, np.tile(counts, (25, 1)))
        ),
        *(
            ("All steps for cells", X, prepare, "scanpy", with_scanpy)
            for X in (cells, sparse.vstack([cells] * 25))
        ),
        *(
            (f"Imputing, {cause}", _gappy(name, cause, 9000)[0], ours, "BPCA", bpca)
            for name in ("ups1_spikein_lfq", "golub72")
            for cause in ("random", "censored")
        ),
    ]

    def measure(task: str, X: object, here: object, peer: str, theirs: object) -> list:
        calls = (partial(job, X) for job in (here, theirs, detect_kind))
        mine, other, detection = np.multiply(race(*calls, budget=0.5), 1000)
        return [
            task,
            "{:,} x {:,}".format(*X.shape),
            mine,
            peer,
            other,
            other / mine,
            detection,
        ]

    print_table(
        ["Task", "Shape", "Here, ms", "Peer", "ms", "Ratio", "detect_kind, ms"],
        (measure(*job) for job in jobs),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the baselines use values that do not suit them
    run_parts(classes, spiked, shuffled, gaps, speed, peers=["pydeseq2", "scanpy"])
