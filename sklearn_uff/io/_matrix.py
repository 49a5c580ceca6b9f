"""Reading a samples x features matrix from any supported file."""

import re
from collections.abc import Collection
from os import PathLike
from pathlib import Path

import numpy as np
from sklearn.utils import Bunch

from .._utils.checks import check_option
from ._files import AmbiguousFileError, errors_naming
from ._formats import READERS, find_format
from ._layout import DESCRIPTION, simplified
from ._names import Names, as_text, listed, make_unique, warn_of_dates
from ._single_cell import read_10x, read_h5ad, read_mtx
from ._sources import open_source, suffix_of
from ._table import Axis, Matrix, Options


def read_matrix(
    path: str | PathLike[str],
    *,
    features: str | None = None,
    columns: str | None = None,
    sheet: str | int | None = None,
    layer: str | None = None,
    missing: str | float | Collection[str | float] = (),
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
) -> Bunch:
    """Read a matrix from a file, with samples in rows and features in columns.

    Reads delimited text, workbooks, GEO series matrices, GCT, PCL, CDT,
    featureCounts output, MaxQuant protein groups, h5ad, Matrix Market and 10x
    folders. A name that ends in ``.gz`` is unpacked. Needs the ``app`` extra.

    Parameters
    ----------
    path : str or path-like
        The file, or a 10x folder.
    features : {"rows", "columns"}, default=None
        Where the file keeps its features. A plain table needs it, since the
        orientation is never guessed. Ignored for h5ad and 10x.
    columns : str, default=None
        A regular expression, searched for in the header, that picks the columns of
        values. By default, all that are not annotations. For tables only.
    sheet : str or int, default=None
        A workbook's sheet, by name or counted from 0. Needed unless one visible sheet
        has four times the filled cells of any other. Ignored for other files.
    layer : str, default=None
        What to read from an h5ad file: "X" (the default), "raw" or a layer's name.
        Ignored for other files.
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
        feature_annotations, sample_annotations : dict of ndarray
            Everything else that the file says about them, by column name.
        format : str
            "table", "geo", "gct", "pcl", "cdt", "featurecounts", "maxquant", "h5ad",
            "10x" or "mtx".
        sheet : str or None
            The sheet that was read.

    Raises
    ------
    ValueError
        If the file is damaged or ambiguous. The message is one line, with the cause
        and the way out.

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
    marks = [missing] if isinstance(missing, str | int | float) else missing
    options = Options(
        features, _compile(columns), decimal, [as_text(mark) for mark in marks]
    )
    path = Path(path)
    suffix, sheet_name = suffix_of(path), None
    with errors_naming(path):
        is_table = not (path.is_dir() or suffix in (".mtx", ".h5ad"))
        if not is_table and (options.columns or options.missing):
            raise ValueError("`columns` and `missing` are for tables. Leave them out.")
        if path.is_dir() or (suffix == ".mtx" and "matrix.mtx" in path.name):
            format, matrix = "10x", read_10x(path, encoding)
        elif suffix == ".mtx":
            format, matrix = "mtx", _orient(read_mtx(path), "mtx", features)
        elif suffix == ".h5ad":
            format, matrix = "h5ad", read_h5ad(path, layer)
        else:
            source = open_source(path, sheet, encoding)
            format, sheet_name = find_format(source, suffix), source.sheet
            matrix = _orient(READERS[format](source, options), format, features)
    warn_of_dates(matrix.features.originals)
    return Bunch(
        data=matrix.data,
        feature_names=_unique_names(matrix.features),
        sample_names=_unique_names(matrix.samples),
        original_feature_names=matrix.features.originals,
        original_sample_names=matrix.samples.originals,
        descriptions=_descriptions(matrix.features),
        feature_annotations=matrix.features.annotations,
        sample_annotations=matrix.samples.annotations,
        format=format,
        sheet=sheet_name,
    )


def _compile(columns: str | None) -> re.Pattern[str] | None:
    try:
        return None if columns is None else re.compile(columns)
    except (re.error, TypeError):
        raise ValueError(
            "`columns` must be a regular expression, such as '^LFQ' or 'ctrl|treated'; "
            f"got {columns!r}."
        ) from None


def _orient(matrix: Matrix, format: str, features: str | None) -> Matrix:
    fixed = format not in ("table", "mtx")
    if fixed and features == "columns":
        raise ValueError(
            f"the {format} format keeps its features in rows. Leave `features` out."
        )
    if not fixed and features is None:
        across, down = matrix.samples.originals, matrix.features.originals
        raise AmbiguousFileError(
            "say where this table keeps its features, with `features`: "
            f"'rows' gives {_shape(across, down)}; "
            f"'columns' gives {_shape(down, across)}."
        )
    if features == "columns":
        data = matrix.data.T
        data = data.tocsr() if format == "mtx" else np.ascontiguousarray(data)
        return Matrix(data, samples=matrix.features, features=matrix.samples)
    return matrix


def _shape(samples: Names, features: Names) -> str:
    return (
        f"{len(samples)} samples ({listed(samples, 2)}) x "
        f"{len(features)} features ({listed(features, 2)})"
    )


def _unique_names(axis: Axis) -> Names:
    return make_unique(axis.originals if axis.shortened is None else axis.shortened)


def _descriptions(features: Axis) -> Names:
    keys = [
        key for key in features.annotations if DESCRIPTION.fullmatch(simplified(key))
    ]
    if not keys:
        return np.full(len(features.originals), "", dtype=object)
    return features.annotations[min(keys, key=lambda key: key.lower() != "description")]
