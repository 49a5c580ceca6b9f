"""The folder of real data sets that ``SKLEARN_UFF_DATA`` names."""

import os
from pathlib import Path

import numpy as np
from sklearn.utils import Bunch

VARIABLE = "SKLEARN_UFF_DATA"

#: The scale that each matrix is stored on.
SCALES = {
    "srbct": "ratio",
    "srbct88": "ratio",
    "golub72": "linear",
    "alon_colon": "linear",
    "leukemia48_symbols": "linear",
    "singh_prostate_symbols": "linear",
    "spellman800": "log",
    "alizadeh96": "log",
    "alizadeh_fl_cll": "log",
    "nakao_cgh": "log",
    "snijders2001_coriell": "log",
    "ups1_spikein_lfq": "linear",
    "gastric_nmr_metabolomics": "linear",
    "gse201926_counts": "counts",
    "pbmc68k_reduced": "log",
    "tcga_gbm_mirna": "standardised",
}


def folder() -> Path:
    """Return the data folder."""
    if VARIABLE not in os.environ:
        raise SystemExit(
            f"Set {VARIABLE} to the data folder; see docs/contributing.md."
        )
    return Path(os.environ[VARIABLE])


def load_matrix(name: str, *, log: bool = False) -> Bunch:
    """Load ``X``, ``features``, ``samples`` and, where labelled, ``y``.

    With `log`, ratios become log2, linear values log2 with a floor of 1, and counts
    log2 with a pseudocount of 1.
    """
    with np.load(folder() / "matrices" / f"{name}.npz") as stored:
        data = Bunch(**stored)
    data.X = data.X.astype(np.float64)
    if log and SCALES[name] == "ratio":
        data.X = np.log2(data.X)
    elif log and SCALES[name] == "linear":
        data.X = np.log2(np.maximum(data.X, 1))
    elif log and SCALES[name] == "counts":
        data.X = np.log2(data.X + 1)
    return data
