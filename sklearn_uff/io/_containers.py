"""What kind of file a path holds: archives, and formats that are not read."""

import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from ._files import open_file, suffix_of
from ._names import listed

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
HDF5 = (".h5", ".hdf5", ".h5ad")

_EXPORT = "which is not read. Export the matrix as a table"
_FROM_R = f"{_EXPORT} from R, with write.csv."
_UNPACK = "archive, which is not read. Unpack it first."
_MZTAB = f"an mzTab file, {_EXPORT}."
#: Formats that their first bytes do not tell apart, by extension.
_BY_SUFFIX = {
    ".rds": f"an RDS file, {_FROM_R}",
    ".rda": f"an RData file, {_FROM_R}",
    ".rdata": f"an RData file, {_FROM_R}",
    ".h5seurat": f"an h5Seurat file, {_EXPORT}, or as h5ad.",
    ".loom": "a Loom file, which is not read. Convert it to h5ad, with anndata.",
    ".gctx": f"a GCTX file, {_EXPORT}, or as GCT.",
    ".mztab": _MZTAB,
}
#: How a file starts, the extensions under which that is read, and else what it is.
_BY_START = [
    (rb"%PDF", (), "a PDF document, which is not read. Ask for the table itself."),
    (rb"[XB]\n\0\0\0", (), _BY_SUFFIX[".rds"]),
    (rb"RD[XAB][23]\n", (), _BY_SUFFIX[".rda"]),
    (rb"(COM\t.*\n\s*)*MTD\tmzTab", (), _MZTAB),
    (rb"ARROW1\0|FEA1\0", (), f"a Feather file, {_EXPORT}, or as Parquet."),
    (rb"\x93NUMPY", (), f"a NumPy file, {_EXPORT}."),
    (rb"MATLAB \d", (), f"a MATLAB file, {_EXPORT}."),
    (rb"SQLite format", (), f"an SQLite database, {_EXPORT}."),
    (rb"(?i)\s*<(!doctype|html|\?xml|table)", (), f"an HTML or XML page, {_EXPORT}."),
    (rb"(?s).{257}ustar[\0 ]", (), f"a tar {_UNPACK}"),
    (
        rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a",
        (),
        f"a bzip2, xz, 7z or RAR {_UNPACK}",
    ),
    (rb"\x1f\x8b", (), "a gzip file. Add .gz to its name."),
    (rb"\x89HDF", HDF5, "an HDF5 file. If it is h5ad or 10x, name it .h5ad or .h5."),
    (rb"PAR1\x15", (".parquet", ".pq"), "a Parquet file. Name it .parquet."),
    (
        rb"PK\x03\x04|\xd0\xcf\x11\xe0",
        WORKBOOKS,
        "a zip archive or an Office document. An archive must be named .zip, and a "
        "workbook .xlsx or .xls.",
    ),
]
#: Enough for any of the above, and for a binary file to show a control character.
_START_BYTES = 1024
_TEN_X = re.compile(r"(matrix\.mtx|(features|genes|barcodes)\.tsv)(\.gz)?$")
_PAPERWORK = re.compile(r"(?i)^\.|^(readme|licen[cs]e|manifest)|\.(md|pdf|html|docx)$")


def first_bytes(path: Path) -> bytes:
    """Return the start of a file."""
    with open_file(path, "rb") as file:
        return file.read(_START_BYTES)


def _check_is_read(path: Path) -> None:
    suffix, start = suffix_of(path), first_bytes(path).removeprefix(b"\xef\xbb\xbf")
    if suffix in _BY_SUFFIX:
        raise ValueError(f"this is {_BY_SUFFIX[suffix]}")
    for pattern, read_as, what in _BY_START:
        if suffix not in read_as and re.match(pattern, start):
            raise ValueError(f"this is {what}")


@contextmanager
def readable(path: Path) -> Iterator[Path]:
    """Yield the path to read: this one, or that of a zip archive's table or 10x matrix.

    A format that is not read is refused by its name.
    """
    if path.is_dir():
        yield path
    elif suffix_of(path) == ".zip":
        with TemporaryDirectory() as folder:
            member = _unpack(path, Path(folder))
            _check_is_read(member)
            yield member
    else:
        _check_is_read(path)
        yield path


def _unpack(path: Path, folder: Path) -> Path:
    """Copy the data of an archive to `folder`, and return the file to read."""
    with open_file(path, "rb") as file, zipfile.ZipFile(file) as archive:
        # Windows paths split at either kind of slash.
        members = {
            PureWindowsPath(member.filename): member
            for member in archive.infolist()
            if not member.is_dir()
            and not _PAPERWORK.search(PureWindowsPath(member.filename).name)
        }
        chosen = [name for name in members if "matrix.mtx" in name.name] or [*members]
        if len(chosen) != 1:
            held = listed([name.as_posix() for name in chosen], 5) or "no table"
            raise ValueError(
                f"the archive holds {held}. It must hold one table or one 10x folder; "
                "unpack it, and give the file to read."
            )
        for name, member in members.items():
            is_part = name.parent == chosen[0].parent and _TEN_X.search(name.name)
            if name == chosen[0] or is_part:
                try:
                    packed = archive.open(member)
                except RuntimeError:  # a password, or an unknown compression
                    raise ValueError(
                        "the archive has a password, or is packed in a way that is "
                        "not read. Unpack it first."
                    ) from None
                with packed, (folder / name.name).open("wb") as copy:
                    shutil.copyfileobj(packed, copy)
    return folder / chosen[0].name
