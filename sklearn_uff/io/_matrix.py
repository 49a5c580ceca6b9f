"""Reading a samples x features matrix from any supported file."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import Bunch

from .._utils.checks import check_option
from .._utils.errors import Parameter, ParameterError
from . import _features
from ._cells import sampled
from ._containers import HDF5, WORKBOOKS, readable
from ._files import AmbiguousFileError, errors_naming, suffix_of, warn
from ._formats import read_source
from ._header import row_numbers
from ._model import Axis, Matrix, Options
from ._names import Names, as_text, listed, make_unique, warn_of_dates
from ._opening import open_source
from ._single_cell import read_10x, read_10x_hdf5, read_h5ad, read_mtx
from ._workbook import is_workbook, open_workbook

#: No logarithm of an intensity is larger: this is that of 1e12, to the base 2.
_LARGEST_LOG = 40


def read_matrix(
    path: str | PathLike[str],
    *,
    features: str | None = None,
    columns: str | None = None,
    header_rows: int | Collection[int] | None = None,
    names_column: str | int | None = None,
    annotation_rows: str | Collection[str] | None = None,
    annotation_columns: str | int | Collection[str | int] | None = None,
    separator: str | None = None,
    sheet: str | int | None = None,
    layer: str | None = None,
    missing: str | float | Collection[str | float] = (),
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
) -> Bunch:
    """Read a matrix from a file, with samples in rows and features in columns.

    Reads plain tables (delimited text, workbooks, Parquet), the tables of common
    proteomics and RNA-seq tools, GEO, GCT, PCL, CDT, h5ad, 10x and Matrix Market
    files. A ``.gz`` or ``.zip`` file is unpacked. Needs the ``app`` extra.

    Read more in the :doc:`User Guide </guide/files>`.

    Parameters
    ----------
    path : str or path-like
        The file, or a 10x folder.
    features : {"rows", "columns"}, default=None
        Where the file keeps its features. A plain table needs it, since the
        orientation is never guessed. A known format does not.
    columns : str, default=None
        A regular expression, searched for in the header, that picks the columns of
        values. By default, all that are not annotations. For tables only.
    header_rows : int or list of int, default=None
        The header's row, counted from 1 as in a spreadsheet. Several rows are joined.
        With 0 there is no header, and the columns are numbered. By default, the first
        row that reaches across the table.
    names_column : str or int, default=None
        The column that names the rows, by title or counted from 1. With 0 there is
        none, and the rows are numbered. By default, usually the first.
    annotation_rows : str or list of str, default=None
        The names of the rows that describe the columns, such as "Dose". Once it is
        given, no other row is taken for a summary or for classes; "none" lists no row.
    annotation_columns : str, int or list of them, default=None
        Further columns that are not values, by title or counted from 1.
    separator : str, default=None
        What separates the cells of text: a punctuation mark, or "tab", "comma",
        "semicolon" or "space". By default, whichever fits the first lines best.
    sheet : str or int, default=None
        A workbook's sheet, by name or counted from 0. Needed unless one visible sheet
        has four times the filled cells of any other. Ignored for other files.
    layer : str, default=None
        What to read from an h5ad file: "X" (the default), "raw" or a layer's name.
        From a 10x matrix: a type of feature, such as "Antibody Capture", or "all"; by
        default, the genes. Ignored for other files.
    missing : str, number or list of them, default=()
        A table's own marks for a gap, such as "<LOD" or -999, beside the usual ones.
    decimal : {".", ","}, default=None
        A table's decimal mark. Needed only where its cells leave that open.
    encoding : str, default="utf-8-sig"
        The encoding of text. The default is UTF-8, with or without a byte-order mark.

    Returns
    -------
    matrix : Bunch
        With these attributes. All text comes as object arrays of ``str``.

        data : ndarray or CSR array of shape (n_samples, n_features)
            Floats, with NaN for gaps. Sparse if the file is.
        feature_names, sample_names : ndarray
            Unique names: a repeated ``A`` becomes ``A.1``, ``A.2`` and so on.
        original_feature_names, original_sample_names : ndarray
            The names as the file has them.
        descriptions : ndarray of shape (n_features,)
            The features' descriptions, or empty strings.
        gene_symbols : ndarray of shape (n_features,)
            The symbols that the file lists beside the names, or empty strings. A group
            of genes goes by its first.
        feature_flags : ndarray of shape (n_features,)
            "decoy", "contaminant", "only identified by site" or an empty string.
            Flagged features are still in `data`.
        feature_annotations, sample_annotations : dict of ndarray
            Everything else that the file says about them, by column name.
        format : str
            "table", or one of the :doc:`known formats </guide/formats>`.
        kind : {"counts", "cells", "intensities", "logs"} or None
            What the values are, if the format tells, for ``make_preparation``.
        name : str
            What to call the data: the name of the file, or of the 10x folder.
        sheet : str or None
            The sheet that was read.

    Raises
    ------
    ValueError
        If the file is damaged or ambiguous. The message is one line, with the cause
        and the way out.

    Warns
    -----
    UserWarning
        If numbers are set aside, or a sample is empty or unlike the others.

    See Also
    --------
    read_labels : Read the samples' labels.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from sklearn_uff.io import read_matrix
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "genes.csv")
    ...     _ = path.write_text("gene;a;b\\n007;1,5;2\\nNA;3;n/a\\nNA;5;6\\n")
    ...     matrix = read_matrix(path, features="rows")
    >>> matrix.data
    array([[1.5, 3. , 5. ],
           [2. , nan, 6. ]])
    >>> matrix.feature_names
    array(['007', 'NA', 'NA.1'], dtype=object)
    """
    check_option("features", features, ["rows", "columns", None])
    check_option("decimal", decimal, [".", ",", None])
    rows = None if annotation_rows is None else _texts(annotation_rows)
    options = Options(
        features=features,
        columns=_compile(columns),
        header_rows=row_numbers(header_rows),
        names_column=None if names_column is None else as_text(names_column),
        annotation_rows=[] if rows == ["none"] else rows,
        annotation_columns=_texts(annotation_columns),
        missing=_texts(missing),
        decimal=decimal,
    )
    path, sheet_name = Path(path), None
    with errors_naming(path), readable(path) as file:
        if file.is_dir() or suffix_of(file) in (".mtx", *HDF5):
            _refuse_table_options(options)
            matrix = _read_arrays(file, layer, encoding)
        else:
            source = open_source(file, sheet, encoding, separator)
            matrix, sheet_name = read_source(source, options), source.sheet
        matrix = _orient(matrix, features)
    for remark in matrix.remarks:
        warn(*remark)
    warn_of_dates(matrix.features.originals)
    is_part = path.name.removesuffix(".gz") == "matrix.mtx"
    return Bunch(
        data=matrix.data,
        feature_names=_unique_names(matrix.features),
        sample_names=_unique_names(matrix.samples),
        original_feature_names=matrix.features.originals,
        original_sample_names=matrix.samples.originals,
        descriptions=_features.descriptions(matrix),
        gene_symbols=_features.gene_symbols(matrix),
        feature_flags=_features.flags(matrix),
        feature_annotations=matrix.features.annotations,
        sample_annotations=matrix.samples.annotations,
        format=matrix.format,
        kind=matrix.kind if _bears_out_kind(matrix) else None,
        name=(path.parent if is_part else path).resolve().name,
        sheet=sheet_name,
    )


def list_sheets(path: str | PathLike[str]) -> list[str]:
    """List the sheets of a workbook.

    Parameters
    ----------
    path : str or path-like
        Any file that :func:`read_matrix` takes.

    Returns
    -------
    names : list of str
        The sheets in order, hidden ones too. Empty if the file is not a workbook.
    """
    path = Path(path)
    if suffix_of(path) not in (*WORKBOOKS, ".zip"):
        return []
    with errors_naming(path), readable(path) as file:
        if file.is_dir() or not is_workbook(file):
            return []
        with open_workbook(file) as book:
            return list(book.sheet_names)


def _texts(given: Any) -> list[str]:
    """Return an option that takes one value or several as a list of text."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [as_text(one) for one in given]
    return [] if given is None else [as_text(given)]


def _compile(columns: str | None) -> re.Pattern[str] | None:
    try:
        return None if columns is None else re.compile(columns)
    except (re.error, TypeError):
        raise ParameterError(
            Parameter("columns"),
            " must be a regular expression, such as '^LFQ' or 'ctrl|treated'; "
            f"got {columns!r}.",
        ) from None


def _refuse_table_options(options: Options) -> None:
    for name, value in vars(options).items():
        if value and name not in ("features", "decimal"):
            raise ParameterError(
                "Options such as ", Parameter(name), " are for tables. Leave it out."
            )


def _read_arrays(path: Path, layer: str | None, encoding: str) -> Matrix:
    if path.is_dir() or "matrix.mtx" in path.name:
        return read_10x(path, encoding, layer)
    if suffix_of(path) == ".mtx":
        return read_mtx(path)
    return (read_h5ad if suffix_of(path) == ".h5ad" else read_10x_hdf5)(path, layer)


def _orient(matrix: Matrix, features: str | None) -> Matrix:
    if matrix.format in ("h5ad", "10x") or features == "rows":
        return matrix
    if matrix.format not in ("table", "mtx"):
        if features is None:
            return matrix
        raise ParameterError(
            f"the {matrix.format} format keeps its features in rows. Leave ",
            Parameter("features"),
            " out.",
        )
    if features is None:
        across, down = matrix.samples.originals, matrix.features.originals
        raise AmbiguousFileError(
            "say where this table keeps its features, with ",
            Parameter("features"),
            f": 'rows' gives {_shape(across, down)}; "
            f"'columns' gives {_shape(down, across)}.",
            choices=["rows", "columns"],
        )
    data = matrix.data.T
    data = data.tocsr() if sparse.issparse(data) else np.ascontiguousarray(data)
    return replace(matrix, data=data, samples=matrix.features, features=matrix.samples)


def _shape(samples: Names, features: Names) -> str:
    return (
        f"{len(samples)} samples ({listed(samples, 2)}) x "
        f"{len(features)} features ({listed(features, 2)})"
    )


def _unique_names(axis: Axis) -> Names:
    return make_unique(axis.originals if axis.shortened is None else axis.shortened)


def _bears_out_kind(matrix: Matrix) -> bool:
    """Tell if the values fit the format's kind: a table may have been logged since."""
    if matrix.kind is None:
        return False
    data = matrix.data
    values = sampled(data.data if sparse.issparse(data) else data)
    values = values[~np.isnan(values)]
    is_small = np.abs(values).max(initial=0) <= _LARGEST_LOG
    if matrix.kind == "logs":
        return bool(is_small)
    # Estimated counts need not be whole, but then they are not all small.
    is_whole = not (values % 1).any()
    could_be_logs = is_small and not (is_whole and matrix.kind != "intensities")
    return not could_be_logs and values.min(initial=0) >= 0
