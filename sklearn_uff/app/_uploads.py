"""Uploaded files: their names, and the limit on their size."""

import shutil
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from tempfile import mkdtemp
from typing import Any

from .._utils.files import errors_naming, open_file
from .._utils.optional import require

_CHUNK = 2**20


def too_large(limit: int) -> str:
    """Return the message for an upload of more than `limit` bytes."""
    return (
        f"The upload is over the limit of {limit / 1e6:g} MB, packed or unpacked. Use "
        "sklearn-uff analyze, which has no limit, or raise --max-upload."
    )


def accept(files: Sequence[Mapping[str, Any]], home: Path, limit: int) -> list[Path]:
    """Move an upload to a new folder in `home`, under the names that it came with."""
    folder = Path(mkdtemp(dir=home))
    # The format is told from the name. Windows paths split at either kind of slash.
    paths = [folder / PureWindowsPath(file["name"]).name for file in files]
    try:
        size = 0
        for file, path in zip(files, paths, strict=True):
            shutil.copyfile(file["datapath"], path)
            Path(file["datapath"]).unlink()
            with errors_naming(path):
                size += _unpacked_size(path, limit)
            if size > limit:
                raise ValueError(too_large(limit))
    except BaseException:
        shutil.rmtree(folder)
        raise
    return paths


def _unpacked_size(path: Path, limit: int) -> int:
    """Return the bytes that a file unpacks to; the count may stop past `limit`."""
    size = 0
    with open_file(path, "rb") as file:
        while size <= limit and (chunk := file.read(_CHUNK)):
            size += len(chunk)
        if size <= limit and zipfile.is_zipfile(file):  # as workbooks are
            try:
                members = zipfile.ZipFile(file).infolist()
            except zipfile.BadZipFile as error:
                raise ValueError(f"cannot be unpacked: {error}.") from None
            return sum(member.file_size for member in members)
    return max(size, _array_bytes(path)) if path.suffix.lower() == ".h5ad" else size


def _array_bytes(path: Path) -> int:
    h5py = require("h5py", "anndata")
    sizes = []
    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
    return sum(sizes)
