"""SAM, enrichment and functional profiles beside samr, goatools and gseapy.

python -m benchmarks.gene_sets [sam | enrichment | read | profile | inputs]
"""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils import check_array

from sklearn_uff import FunctionalProfile, SAMSelector
from sklearn_uff._utils.typing import FloatArray, IntArray
from sklearn_uff.genesets import GeneSets, enrich
from tests.gene_sets_data import go_files, load_frame, load_go, read_with_goatools
from tests.memory import peak_megabytes
from tests.sam_data import planted

from .harness import print_table, race, run_parts, seconds

SAMR = """
suppressMessages(library(samr))
a <- commandArgs(TRUE)
y <- scan(file.path(a[1], "y"), quiet = TRUE)
values <- readBin(file.path(a[1], "x"), "double", file.size(file.path(a[1], "x")) / 8)
data <- list(x = matrix(values, ncol = length(y)), y = y, logged2 = TRUE)
invisible(capture.output(time <- system.time({
  fit <- samr(data, resp.type = "Two class unpaired", nperms = as.integer(a[2]))
  table <- samr.compute.delta.table(fit)
  samr.compute.siggenes.table(fit, 0, data, table, all.genes = TRUE)
})))
cat(time[["elapsed"]])
"""


def samr_seconds(X: FloatArray, y: IntArray, n_permutations: int) -> float:
    """Time samr's fit, delta table and q-values, without R's start-up."""
    with TemporaryDirectory() as folder:
        np.asarray(X, dtype=np.float64).tofile(Path(folder, "x"))
        np.savetxt(Path(folder, "y"), np.unique(y, return_inverse=True)[1] + 1)
        Path(folder, "sam.R").write_text(SAMR)
        command = ["Rscript", f"{folder}/sam.R", folder, str(n_permutations)]
        return float(subprocess.check_output(command))


def sam() -> None:
    """1000 permutations on 100 x 20000."""
    X, y = planted(100, 20_000, 1000)
    peer = samr_seconds(X, y, 1000)
    job = partial(SAMSelector(n_permutations=1000, random_state=0).fit, X, y)
    (ours,) = race(job, budget=1)
    print_table(
        ["Ours, s", "samr, s", "Ratio", "Our peak, MB"],
        [(ours, peer, peer / ours, peak_megabytes(job))],
    )


def read() -> None:
    """Reading and propagating GO."""
    ours, peer = race(
        partial(GeneSets.from_go, *go_files()), read_with_goatools, at_least=2
    )
    print_table(["Ours, s", "goatools, s", "Ratio"], [(ours, peer, peer / ours)])


def enrichment() -> None:
    """One list against all of GO; each library's gene sets are ready beforehand."""
    import gseapy
    from goatools.go_enrichment import GOEnrichmentStudy

    go, (dag, annotations) = load_go(), read_with_goatools()
    X, y = load_frame("singh_prostate_symbols", log=True)
    ranked = X.columns[np.argsort(SAMSelector(random_state=0).fit(X, y).ranks_)]
    background = sorted(set(X.columns) & set(go.genes))
    lists = {key: list(genes) for key, genes in go.items()}
    study = GOEnrichmentStudy(
        background,
        annotations,
        dag,
        propagate_counts=False,
        methods=["fdr_bh", "bonferroni"],
        log=None,
    )

    def row(count: int) -> tuple[object, ...]:
        genes = ranked[ranked.isin(background)][:count].tolist()
        (ours,) = race(partial(enrich, genes, background, go), budget=0.3)
        peers = race(
            partial(study.run_study, genes, prt=None),
            partial(gseapy.enrich, genes, lists, background=background),
            budget=0,
            at_least=1,
        )
        return count, 1e3 * ours, *(1e3 * peer for peer in peers), min(peers) / ours

    header = ["Genes", "Ours, ms", "goatools, ms", "gseapy, ms", "Ratio"]
    print_table(header, map(row, [50, 500, 4000]))


def profile() -> None:
    """Leave-one-out; samr is timed on three folds and extrapolated to all."""
    X, y = load_frame("singh_prostate_symbols", log=True)
    X -= X.median()
    folds = list(LeaveOneOut().split(X))[::34]
    peer = len(X) * np.mean([samr_seconds(X.iloc[i], y[i], 100) for i, _ in folds])
    model = make_pipeline(FunctionalProfile(load_go()), SVC(kernel="linear"))
    ours = seconds(partial(cross_val_score, model, X, y, cv=LeaveOneOut()))
    print_table(["Ours, s", "samr alone, s", "Ratio"], [(ours, peer, peer / ours)])


def inputs() -> None:
    """Each kind of input, and growth at ten times each dimension."""
    go = load_go()
    X, y = planted(100, 18_000, 1000)
    genes = list(go.genes[: X.shape[1]])
    frame = pd.DataFrame(X, columns=genes)

    def kinds() -> Iterator[tuple[object, ...]]:
        for name, data in {
            "array": X,
            "float32": X.astype(np.float32),
            "Fortran order": np.asfortranarray(X),
            "sparse, 10% filled": sparse.csr_array(X * (X > 1.28)),
            "DataFrame": frame,
        }.items():
            names = None if data is frame else genes
            model = FunctionalProfile(go, feature_to_gene=names)
            times = race(
                partial(SAMSelector(random_state=0).fit, data, y),
                partial(model.fit, data, y),
                partial(model.transform, data),
                partial(model.transform, data[:1]),
                partial(check_array, data, accept_sparse=True),
                budget=0.3,
            )
            yield name, *(1e3 * time for time in times)

    header = ["SAM fit", "Profile fit", "transform", "of one row", "check_array"]
    print_table(["Input (times in ms)", *header], kinds())

    def growth(n: int, m: int, n_permutations: int) -> tuple[object, ...]:
        selector = SAMSelector(n_permutations=n_permutations, random_state=0)
        job = partial(selector.fit, *planted(n, m, m // 20))
        (time,) = race(job, budget=0.2, at_least=1)
        return n, m, n_permutations, 1e3 * time, peak_megabytes(job)

    print_table(
        ["Samples", "Features", "Permutations", "SAM fit, ms", "Peak, MB"],
        [
            growth(20, 200, 100),
            growth(100, 20_000, 100),
            growth(1000, 20_000, 100),
            growth(100, 200_000, 100),
            growth(100, 20_000, 1000),
            growth(100, 20_000, 10_000),
        ],
    )


if __name__ == "__main__":
    run_parts(sam, enrichment, read, profile, inputs, peers=["goatools", "gseapy"])
