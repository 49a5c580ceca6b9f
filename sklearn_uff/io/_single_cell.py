"""AnnData, Matrix Market and 10x Genomics files. Sparse data stays sparse."""

import warnings
from gzip import GzipFile
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from .._utils.optional import require
from .._utils.typing import Table
from ._files import open_file
from ._names import as_names, listed
from ._table import Axis, Matrix


def open_h5ad(path: Path) -> Any:
    """Return the ``AnnData`` in a file."""
    anndata = require("anndata", "anndata")
    with open_file(path, "rb") as file, warnings.catch_warnings():
        # These are about the file's age and its repeated names, which we handle.
        warnings.simplefilter("ignore")
        try:
            # HDF5 seeks back and forth, which a gzip stream does very slowly.
            return anndata.read_h5ad(
                BytesIO(file.read()) if isinstance(file, GzipFile) else path
            )
        except (OSError, KeyError, TypeError) as error:
            raise ValueError(f"this is not a readable h5ad file ({error}).") from None


def annotations_of(frame: Any) -> Table:
    """Return the columns of ``obs`` or ``var`` as text."""
    filled = frame.astype(object).where(frame.notna(), "")
    return {str(key): as_names(column) for key, column in filled.items()}


def read_h5ad(path: Path, layer: str | None) -> Matrix:
    """Read ``X``, ``raw.X`` or a layer."""
    stored = open_h5ad(path)
    layers = {"X": stored.X, "raw": stored.raw and stored.raw.X, **stored.layers}
    choices = [name for name, data in layers.items() if name and data is not None]
    if (layer or "X") not in choices:
        raise ValueError(
            f"`layer` must be one of {listed(choices, 20)}; got {layer!r}."
        )
    data = layers[layer or "X"]
    data = sparse.csr_array(data) if sparse.issparse(data) else np.asarray(data)
    if data.dtype != np.float32:
        data = data.astype(np.float64, copy=False)
    if layer is None and len(choices) > 1 and data.size and data.min() < 0:
        warnings.warn(
            "X has negative values, so it may be standardised, which hides much of "
            f"what UFF looks for. Choose among {listed(choices, 20)} with `layer`.",
            UserWarning,
            stacklevel=3,
        )
    var = stored.raw.var if layer == "raw" else stored.var
    samples = Axis(as_names(stored.obs_names), annotations_of(stored.obs))
    return Matrix(data, samples, Axis(as_names(var.index), annotations_of(var)))


def _find(folder: Path, prefix: str, *names: str) -> Path:
    for name in names:
        for path in (folder / f"{prefix}{name}", folder / f"{prefix}{name}.gz"):
            if path.is_file():
                return path
    raise ValueError(
        f"found no {prefix}{names[0]}. A 10x matrix is a folder with matrix.mtx, "
        "features.tsv (or genes.tsv) and barcodes.tsv, gzipped or not."
    )


def _read_rows(path: Path, encoding: str) -> list[list[str]]:
    with open_file(path, "rt", encoding) as file:
        return [line.split("\t") for line in file if line.strip()]


def _read_columns(path: Path) -> sparse.csr_array:
    from scipy.io import mmread  # slow to import, and seldom needed

    with open_file(path, "rb") as file:
        return sparse.csr_array(mmread(file).T, dtype=np.float64)


def read_mtx(path: Path) -> Matrix:
    """Read a Matrix Market file on its own, numbering its rows and columns."""
    data = _read_columns(path)
    samples, features = (Axis(as_names(range(1, size + 1))) for size in data.shape)
    return Matrix(data, samples, features)


def read_10x(path: Path, encoding: str) -> Matrix:
    """Read a folder, or a ``matrix.mtx`` and the files with its prefix beside it."""
    if path.is_dir():
        found = sorted(path.glob("*matrix.mtx*"))
        if len(found) > 1:
            names = listed([file.name for file in found])
            raise ValueError(f"the folder holds {names}. Give the path of one.")
        path = found[0] if found else _find(path, "", "matrix.mtx")
    data = _read_columns(path)
    place = path.parent, path.name.rpartition("matrix.mtx")[0]
    genes = _read_rows(_find(*place, "features.tsv", "genes.tsv"), encoding)
    cells = _read_rows(_find(*place, "barcodes.tsv"), encoding)
    if data.shape != (len(cells), len(genes)):
        raise ValueError(
            f"the matrix has {data.shape[0]} cells and {data.shape[1]} features, but "
            f"{len(cells)} barcodes and {len(genes)} features are listed."
        )
    fields = map(as_names, zip(*genes, strict=False))
    notes = dict(zip(["id", "symbol", "type"], fields, strict=False))
    features = Axis(notes.pop("symbol", notes["id"]), notes)
    return Matrix(data, Axis(as_names(row[0] for row in cells)), features)
