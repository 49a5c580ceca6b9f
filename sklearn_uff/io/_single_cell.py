"""AnnData, Matrix Market and 10x Genomics files. Sparse data stays sparse."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from gzip import GzipFile
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from .._utils.errors import Parameter, ParameterError
from .._utils.optional import require
from .._utils.typing import Table
from ._containers import first_bytes
from ._files import open_file, suffix_of
from ._model import Axis, Matrix
from ._names import Names, as_names, listed

_GENES = "Gene Expression"


@contextmanager
def _open_hdf5(path: Path) -> Iterator[Path | BytesIO]:
    """Yield what h5py can open, and name the file's fault if reading it fails."""
    what = f"this is not a readable {suffix_of(path)[1:]} file"
    if not first_bytes(path).startswith(b"\x89HDF"):
        raise ValueError(f"{what}: it is not in the HDF5 format.")
    try:
        with open_file(path, "rb") as file:
            # HDF5 seeks back and forth, which a gzip stream does very slowly.
            yield BytesIO(file.read()) if isinstance(file, GzipFile) else path
    except OSError:
        raise ValueError(
            f"{what}: it is cut short or damaged. Fetch it again."
        ) from None
    except (KeyError, TypeError):
        raise ValueError(f"{what}: it lacks parts that the format needs.") from None


def open_h5ad(path: Path) -> Any:
    """Return the ``AnnData`` in a file."""
    with _open_hdf5(path) as file, warnings.catch_warnings():
        # These are about the file's age and its repeated names, which we handle.
        warnings.simplefilter("ignore")
        return require("anndata", "anndata").read_h5ad(file)


def annotations_of(frame: Any) -> Table:
    """Return the columns of ``obs`` or ``var`` as text."""
    filled = frame.astype(object).where(frame.notna(), "")
    return {str(key): as_names(column) for key, column in filled.items()}


def _no_such_layer(layer: str | None, choices: list[str]) -> ParameterError:
    return ParameterError(
        Parameter("layer"), f" must be one of {listed(choices, 20)}; got {layer!r}."
    )


def read_h5ad(path: Path, layer: str | None) -> Matrix:
    """Read ``X``, ``raw.X`` or a layer."""
    stored = open_h5ad(path)
    layers = {"X": stored.X, "raw": stored.raw and stored.raw.X, **stored.layers}
    choices = [name for name, data in layers.items() if name and data is not None]
    if (layer or "X") not in choices:
        raise _no_such_layer(layer, choices)
    data = layers[layer or "X"]
    data = sparse.csr_array(data) if sparse.issparse(data) else np.asarray(data)
    if data.dtype != np.float32:
        data = data.astype(np.float64, copy=False)
    var = stored.raw.var if layer == "raw" else stored.var
    samples = Axis(as_names(stored.obs_names), annotations_of(stored.obs))
    features = Axis(as_names(var.index), annotations_of(var))
    matrix = Matrix(data, samples, features, "h5ad")
    if layer is None and len(choices) > 1 and data.size and data.min() < 0:
        matrix.remarks.append(
            (
                "The layer 'X' has negative values, so it may be standardised, which "
                "hides much of what UFF looks for. Choose among "
                f"{listed(choices, 20)} with ",
                Parameter("layer"),
                ".",
            )
        )
    return matrix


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
    return Matrix(data, samples, features, "mtx")


def read_10x(path: Path, encoding: str, layer: str | None) -> Matrix:
    """Read a folder, or a ``matrix.mtx`` and the files with its prefix beside it."""
    if path.is_dir():
        matrices = sorted(path.glob("*matrix.mtx*"))
        if len(matrices) > 1:
            names = listed([file.name for file in matrices])
            raise ValueError(f"the folder holds {names}. Give the path of one.")
        path = matrices[0] if matrices else _find(path, "", "matrix.mtx")
    data = _read_columns(path)
    place = path.parent, path.name.rpartition("matrix.mtx")[0]
    genes = _read_rows(_find(*place, "features.tsv", "genes.tsv"), encoding)
    cells = _read_rows(_find(*place, "barcodes.tsv"), encoding)
    fields = map(as_names, zip(*genes, strict=False))
    notes = dict(zip(["id", "symbol", "type"], fields, strict=False))
    return _ten_x(data, as_names(row[0] for row in cells), notes, layer)


def read_10x_hdf5(path: Path, layer: str | None) -> Matrix:
    """Read Cell Ranger's HDF5 matrix, of any version."""
    h5py = require("h5py", "app")
    with _open_hdf5(path) as file, h5py.File(file, "r") as root:
        # Version 3 has one group, "matrix"; version 2 has one for each genome.
        groups = [
            group
            for group in root.values()
            if isinstance(group, h5py.Group) and {"barcodes", "indptr"} <= set(group)
        ]
        if len(groups) != 1:
            raise ValueError(
                f"this HDF5 file holds {listed(list(root), 8)}, not one 10x matrix. "
                "Read Cell Ranger's feature_bc_matrix.h5, or an h5ad file named .h5ad."
            )
        (group,) = groups
        n_features, n_cells = group["shape"][:]
        parts = (group[name][:] for name in ("data", "indices", "indptr"))
        data = sparse.csr_array(tuple(parts), (n_cells, n_features), np.float64)
        data.check_format()
        data.sort_indices()
        places = {
            "id": ["features/id", "genes"],
            "symbol": ["features/name", "gene_names"],
            "type": ["features/feature_type"],
            "genome": ["features/genome"],
        }
        notes = {
            key: as_names(group[name].asstr("utf-8")[:])
            for key, names in places.items()
            for name in names
            if name in group
        }
        cells = as_names(group["barcodes"].asstr("utf-8")[:])
    return _ten_x(data, cells, notes, layer)


def _ten_x(
    data: sparse.csr_array, cells: Names, notes: Table, layer: str | None
) -> Matrix:
    """Name a 10x matrix, and keep one type of feature: the genes, or `layer`."""
    names = notes.pop("symbol", notes.get("id", as_names([])))
    if data.shape != (len(cells), len(names)):
        raise ValueError(
            f"the matrix has {data.shape[0]} cells and {data.shape[1]} features, but "
            f"{len(cells)} barcodes and {len(names)} features are listed."
        )
    matrix = Matrix(data, Axis(cells), Axis(names, notes), "10x", "cells")
    sizes = Counter(notes.get("type", [_GENES]))  # Cell Ranger 2 has only genes.
    if layer and layer not in (choices := [*sizes, "all"]):
        raise _no_such_layer(layer, choices)
    wanted = layer or _GENES
    if wanted not in sizes or len(sizes) == 1:
        return matrix
    kept = notes["type"] == wanted
    matrix.data = data[:, kept]
    matrix.features = Axis(names[kept], {key: notes[key][kept] for key in notes})
    if layer != wanted:
        others = (f"{size} {name!r}" for name, size in sizes.items() if name != wanted)
        matrix.remarks.append(
            (
                f"Only the genes are read; {' and '.join(others)} feature(s) are left "
                "out. To read those, set ",
                Parameter("layer"),
                " to their type, or to 'all'.",
            )
        )
    return matrix
