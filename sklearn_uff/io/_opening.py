"""Choosing the source of a table's cells."""

import re
from pathlib import Path

from .._utils.errors import Parameter, ParameterError
from ._containers import WORKBOOKS
from ._files import suffix_of
from ._parquet import ParquetFile
from ._sources import Source
from ._text import TextFile
from ._workbook import Worksheet, is_workbook

_SEPARATORS = {"tab": "\t", r"\t": "\t", "comma": ",", "semicolon": ";", "space": " "}


def open_source(
    path: Path, sheet: str | int | None, encoding: str, separator: str | None
) -> Source:
    """Open a workbook, a Parquet file or delimited text, by the file's extension."""
    if separator is not None:
        separator = _SEPARATORS.get(str(separator).lower(), separator)
        if not re.fullmatch(r"[\t !#-/:-@\[-`{-~]", str(separator)):
            raise ParameterError(
                Parameter("separator"),
                " must be a punctuation mark, 'tab', 'comma', 'semicolon' or 'space'; "
                f"got {separator!r}.",
            )
    if is_workbook(path):
        return Worksheet(path, sheet)
    if suffix_of(path) in WORKBOOKS and separator is None:
        raise ParameterError(
            "this is not a readable workbook. If it is a text file under a workbook's "
            "name, as many programs write, set ",
            Parameter("separator"),
            ", usually to tab.",
        )
    if suffix_of(path) in (".parquet", ".pq"):
        return ParquetFile(path)
    return TextFile(path, encoding, separator)
