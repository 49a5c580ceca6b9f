"""Uploaded files: their names, and the limit on their size."""

import filecmp
import gzip
import shutil
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import IO, Any

from .._utils.optional import require
from ..io._files import errors_naming, open_file
from ._messages import too_large

_CHUNK = 2**20
#: The readers go no deeper than a gzipped workbook in a zip archive.
_DEEPEST = 2
_BYTES_PER_VALUE = 8


def accept(files: Sequence[Mapping[str, Any]], folder: Path, limit: int) -> list[Path]:
    """Move an upload into `folder` under the names that it came with, all or none."""
    with TemporaryDirectory(dir=folder) as stage:
        # The format is told from the name. Windows paths split at either kind of slash.
        names = [PureWindowsPath(file["name"]).name for file in files]
        size = 0
        for file, name in zip(files, names, strict=True):
            path = Path(shutil.move(file["datapath"], Path(stage, name)))
            with errors_naming(path):
                size += _unpacked_size(path, limit)
            if size > limit:
                raise ValueError(too_large(limit))
            if (folder / name).exists() and not filecmp.cmp(path, folder / name, False):
                raise ValueError(
                    f"Another file named {name} is in use. Remove it or rename this."
                )
        return [Path(stage, name).replace(folder / name) for name in names]


def _unpacked_size(path: Path, limit: int) -> int:
    """Return the bytes that a file unpacks to; the count may stop past `limit`."""
    with open_file(path, "rb") as file:
        return _size_of(file, limit, depth=0)


def _size_of(file: IO[bytes], limit: int, depth: int) -> int:
    size = 0
    while size <= limit and (chunk := file.read(_CHUNK)):
        size += len(chunk)
    if size > limit or depth > _DEEPEST:
        return size
    file.seek(0)
    start = file.read(4)
    file.seek(0)
    # A damaged file is left to its reader, which says what is wrong with it.
    with suppress(OSError, ValueError, RuntimeError, zipfile.BadZipFile):
        if start.startswith(b"\x1f\x8b"):
            return _size_of(gzip.open(file), limit, depth + 1)  # type: ignore[arg-type]
        if start == b"PK\x03\x04":  # as workbooks are too
            return _archive_bytes(zipfile.ZipFile(file), limit, depth + 1)
        if start == b"\x89HDF":
            return max(size, _array_bytes(file))
        if start == b"PAR1":
            table = require("pyarrow.parquet", "app").read_metadata(file)
            return max(size, _BYTES_PER_VALUE * table.num_rows * table.num_columns)
    return size


def _archive_bytes(archive: zipfile.ZipFile, limit: int, depth: int) -> int:
    size = 0
    for member in archive.infolist():
        if size <= limit:
            with archive.open(member) as file:
                size += _size_of(file, limit - size, depth)
    return size


def _array_bytes(file: IO[bytes]) -> int:
    sizes = []
    with require("h5py", "anndata").File(file) as arrays:
        arrays.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
    return sum(sizes)
