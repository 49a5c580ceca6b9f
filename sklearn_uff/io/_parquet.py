"""Cells from a Parquet file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._utils.optional import require
from ._files import open_file
from ._names import as_names, as_text
from ._sources import Columns, Row, Source, head_rows


class ParquetFile(Source):
    """A Parquet table, whose header counts as its first row."""

    starts_with_header = True

    def __init__(self, path: Path) -> None:
        self.path = path
        pa, parquet = require("pyarrow", "app"), require("pyarrow.parquet", "app")
        try:
            with open_file(path, "rb") as file:
                table = parquet.ParquetFile(file).read()
        except (pa.ArrowException, OSError):
            raise ValueError("this Parquet file is cut short or damaged.") from None
        # pandas stores an index last, under a made-up title if it had none.
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
        titles = table.column_names
        order = sorted(range(len(titles)), key=lambda at: titles[at] not in index)
        self._titles = [re.sub(r"__index_level_\d+__", "", titles[at]) for at in order]
        self._arrays = [
            column.cast(pa.float64()) if pa.types.is_decimal(column.type) else column
            for column in map(table.column, order)
        ]
        self._n_rows, self._n_head_rows = table.num_rows, head_rows(len(titles))

    def rows(self) -> Iterator[Row]:
        yield self._titles
        for start in range(0, self._n_rows, self._n_head_rows):
            block = [
                a.slice(start, self._n_head_rows).to_pylist() for a in self._arrays
            ]
            yield from (list(map(as_text, row)) for row in zip(*block, strict=True))

    def _columns(self, start: int, *_: Any) -> Columns:
        columns = (array.slice(max(start - 1, 0)) for array in self._arrays)
        types = require("pyarrow", "app").types
        return [
            column.to_numpy()
            if types.is_floating(column.type) or types.is_integer(column.type)
            else as_names(column.to_pylist())
            for column in columns
        ]
