"""The real inputs of the gene-set benchmarks and tests."""

import gzip
import io
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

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


def read_with_goatools() -> tuple[Any, dict[str, set[str]]]:
    """Return goatools' ontology and propagated annotations."""
    from goatools.anno.gaf_reader import GafReader
    from goatools.obo_parser import GODag

    with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        obo, gaf = (Path(folder, path.stem) for path in go_files())
        for packed, plain in zip(go_files(), (obo, gaf), strict=True):
            plain.write_bytes(gzip.decompress(packed.read_bytes()))
        dag = GODag(str(obo), optional_attrs={"relationship"}, prt=None)
        annotations = GafReader(str(gaf), godag=dag).get_id2gos(
            namespace="BP",
            keep_ND=True,
            propagate_counts=True,
            relationships={"part_of"},
            prt=None,
        )
    return dag, annotations
