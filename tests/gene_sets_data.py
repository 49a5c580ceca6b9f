"""The real inputs of the gene-set benchmarks and tests."""

from functools import cache
from pathlib import Path

import pandas as pd
from numpy.typing import NDArray

from sklearn_uff.genesets import GeneSets

from . import real_data


def go_files() -> tuple[Path, Path]:
    """Return the OBO and GAF files of the human biological processes."""
    folder = real_data.folder() / "genesets"
    return folder / "go_bp.obo.gz", folder / "human_bp.gaf.gz"


@cache
def load_go() -> GeneSets:
    """Read the human biological processes once."""
    return GeneSets.from_go(*go_files())


def load_frame(name: str, *, log: bool = False) -> tuple[pd.DataFrame, NDArray]:
    """Return a matrix with its feature names as columns, and its labels."""
    data = real_data.load_matrix(name, log=log)
    return pd.DataFrame(data.X, columns=data.features), data.y
