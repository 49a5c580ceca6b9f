"""Reading the samples' labels."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import islice
from os import PathLike
from pathlib import Path
from unicodedata import normalize

from .._utils.errors import Parameter, ParameterError
from .._utils.typing import Table
from ._cls import read_cls
from ._containers import readable
from ._files import AmbiguousFileError, errors_naming, suffix_of, warn
from ._formats import announced_format, gct_annotations
from ._geo import data_set_annotations, series_annotations
from ._header import align_header, find_header, read_header, row_numbers
from ._names import Names, as_names, as_text, by_name, listed, make_unique, run_name
from ._opening import open_source
from ._single_cell import annotations_of, open_h5ad
from ._sources import Row, Source
from ._titles import LABEL, announces_names, may_be_row_numbers, simplified


def read_labels(
    path: str | PathLike[str],
    *,
    sample_names: Iterable[str] | None = None,
    column: str | None = None,
    header_rows: int | Collection[int] | None = None,
    separator: str | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8-sig",
) -> Names:
    """Read one label for each sample.

    Reads CLS files, sample sheets (delimited text or a workbook), lists with one
    label on each line, and the sample annotations of GEO series matrices and data
    sets, GCT 1.3 and h5ad files.

    Read more in the :doc:`User Guide </guide/files>`.

    Parameters
    ----------
    path : str or path-like
        The file.
    sample_names : list of str, default=None
        The samples to label. A file that names its samples is matched by name, and
        may list more of them. A CLS file or a plain list is taken in order, and
        must be of the same length. By default, the labels come in the file's order.
    column : str, default=None
        The column of labels. Needed unless there is only one beside the names, or
        only one with a title such as "label", "class", "group" or "condition".
    header_rows : int or list of int, default=None
        A sample sheet's header, as in :func:`read_matrix`; 0 if it has none.
    separator : str, default=None
        What separates a sample sheet's cells, as in :func:`read_matrix`.
    sheet : str or int, default=None
        A workbook's sheet, as in :func:`read_matrix`.
    encoding : str, default="utf-8-sig"
        The encoding of text. The default is UTF-8, with or without a byte-order mark.

    Returns
    -------
    labels : ndarray of str objects, of shape (n_samples,)
        The labels, as text.

    Raises
    ------
    ValueError
        If a sample has no label or two different ones, or the file is ambiguous.

    See Also
    --------
    read_matrix : Read the matrix, and the names of its samples.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from sklearn_uff.io import read_labels
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "samples.csv")
    ...     _ = path.write_text("sample,tissue\\nb,lung\\na,liver\\n")
    ...     read_labels(path, sample_names=["a", "b"])
    array(['liver', 'lung'], dtype=object)
    """
    path = Path(path)
    wanted = None if sample_names is None else as_names(sample_names)
    header = row_numbers(header_rows)
    with errors_naming(path), readable(path) as file:
        if suffix_of(file) == ".cls":
            names, labels = None, read_cls(file, encoding)
        else:
            if suffix_of(file) == ".h5ad":
                stored = open_h5ad(file)
                table = {"": as_names(stored.obs_names), **annotations_of(stored.obs)}
            else:
                source = open_source(file, sheet, encoding, separator)
                table = _read_annotations(source, header, wanted, column)
            names, labels = _choose_columns(table, column, wanted)
        if wanted is not None and names is not None:
            names, labels = wanted, _match(names, labels, wanted)
        elif wanted is not None and len(labels) != len(wanted):
            raise ValueError(
                f"there are {len(labels)} labels for {len(wanted)} samples."
            )
        if not all(labels):
            known = as_names(range(1, len(labels) + 1)) if names is None else names
            raise ValueError(f"no label is given for {listed(known[labels == ''])}.")
    _warn_of_spellings(labels)
    return labels


def _is_label(title: str) -> bool:
    return title.lower() == "y" or bool(LABEL.fullmatch(simplified(title)))


def _read_annotations(
    source: Source, header: list[int] | None, wanted: Names | None, column: str | None
) -> Table:
    if header is not None:
        top = read_header(source, header)
        rows = islice(source.rows(), top.start, None)
        return _as_table(top.titles, [list(map(as_text, row)) for row in rows])
    format = announced_format(source)
    if format == "geo":
        facts = series_annotations(source)[1]
        return by_name(sorted(facts, key=lambda row: row[0] != "geo_accession"))
    if format == "soft":
        facts = data_set_annotations(source)[1]
        kept = [at for at, title in enumerate(facts[0]) if title.startswith("GSM")]
        return by_name([row[at] for at in [0, *kept]] for row in facts)
    if format == "gct":
        (_, n_samples, n_text, _), facts = gct_annotations(source)
        return by_name(row[:1] + row[1 + n_text :][:n_samples] for row in facts)
    return _read_sheet(source, wanted, column)


def _read_sheet(source: Source, wanted: Names | None, column: str | None) -> Table:
    rows = [[as_text(cell) for cell in row] for row in source.rows()]
    lines = rows[find_header(source.head()) :]
    rows = [row for row in lines if any(row)]
    known = set(() if wanted is None else wanted)
    # Spaces separate columns only where that sets the samples' names apart.
    numbered = [row[1] for row in rows if row[2:] and row[0].isdecimal()]
    if source.delimiter == " " and known.isdisjoint([r[0] for r in rows] + numbered):
        rows = [[" ".join(row)] for row in rows]
    if all(sum(map(bool, row)) == 1 for row in rows):
        has_blank = not all(map(any, lines[: len(rows)]))
        return _read_list(as_names("".join(row) for row in rows), wanted, has_blank)
    # A matrix may have its samples in columns, and their classes in a row.
    first_cells = [row[0] for row in rows[1:]]
    if (column in first_cells and column not in rows[0]) or (
        len(known) > 2 and known <= set(rows[0]) and any(map(_is_label, first_cells))
    ):
        rows = rows[:1] + [r for r in rows[1:] if r[0] == column or _is_label(r[0])]
        kept = [at for at, title in enumerate(rows[0]) if title or not at]
        return by_name([row[at] for at in kept if at < len(row)] for row in rows)
    # A header names no sample, and its last title is not one of the labels below it.
    repeated = any(row[-1] == rows[0][-1] != "" for row in rows[1:])
    if known.intersection(rows[0]) or (
        repeated and rows[0][0] and column not in rows[0]
    ):
        rows.insert(0, [str(place + 1) for place in range(len(rows[0]))])
    return _as_table(align_header(rows[0], rows[1:]), rows[1:])


def _as_table(titles: Row, rows: list[Row]) -> Table:
    rows = [row for row in rows if any(row)]
    for row in rows:
        if any(row[len(titles) :]):
            raise ValueError(f"the row {listed(row)} has more cells than the header.")
    table = {}
    for at, key in enumerate(make_unique(as_names(titles))):
        cells = as_names(row[at] if at < len(row) else "" for row in rows)
        if any(cells):
            table[key] = cells
    return table


def _read_list(cells: Names, wanted: Names | None, has_blank: bool) -> Table:
    one_over = wanted is not None and len(cells) == len(wanted) + 1
    if cells[0] in cells[1:]:
        return {"label": cells}
    if one_over or _is_label(cells[0]):
        return {cells[0]: cells[1:]}
    doubt = f"{listed(cells[:1])} occurs only on the first line, and may be a title"
    if has_blank:
        raise ValueError(
            f"{doubt}; an empty line may be a sample without a label. Fill in or "
            "remove the empty lines."
        )
    if wanted is None and len(cells) > 2 * len(set(cells)) - 2 > 0:
        warn(
            f"{doubt}, but is read as a label. If it is a title, set ",
            Parameter("header_rows", 1),
            ".",
        )
    return {"label": cells}


def _choose_columns(
    table: Table, column: str | None, wanted: Names | None
) -> tuple[Names | None, Names]:
    """Return the samples' names, if the table has any, and their labels."""
    if column is not None and column not in table:
        choices = listed([key for key in table if key], 30)
        raise ParameterError(
            Parameter("column"), f" must be one of {choices}; got {column!r}."
        )
    known = set(() if wanted is None else wanted)
    if len(table) < 2:
        labels = next(iter(table.values()), as_names([]))
        if known.issuperset(labels) or any(map(announces_names, table)):
            raise ValueError("found no labels beside the samples' names.")
        return None, labels
    # An h5ad file's own names have the key "", and are never row numbers.
    numbers = [key for key in table if key and may_be_row_numbers(key, table[key])]
    numbers = numbers if len(table) - len(numbers) > 1 else []
    names = _choose_names({k: table[k] for k in table if k != column}, known, numbers)
    if column is None:
        others = [key for key in table if key not in (names, *numbers)]
        usual = [key for key in others if _is_label(key)]
        if len(usual or others) > 1:
            raise AmbiguousFileError(
                f"choose one of {listed(others, 30)} with ",
                Parameter("column"),
                ".",
                choices=others,
            )
        column = (usual or others)[0]
    return table[names], table[column]


def _choose_names(table: Table, known: set[str], numbers: list[str]) -> str:
    """Return the column that names most samples. Row `numbers` lose any tie."""
    n_named = {
        key: len(known.intersection([*cells, *map(run_name, set(cells))]))
        for key, cells in table.items()
    }
    names = max(
        table,
        key=lambda key: (
            n_named[key],
            bool(known) and key not in numbers,
            len(set(table[key])),
            announces_names(key),
        ),
    )
    rivals = [
        key
        for key, cells in table.items()
        if (key in numbers) != (names in numbers)
        and 2 * n_named[key] > len(known)
        and len(set(cells)) == len(cells)
        and any(cells != table[names])
    ]
    if rivals and (names in numbers or not announces_names(names)):
        taken, other = (
            "the row numbers" if key in numbers else f"the column {key!r}"
            for key in (names, rivals[0])
        )
        warn(
            f"The samples are looked up in {taken}, though their names are in {other} "
            "too. Check their labels."
        )
    return names


def _match(names: Names, labels: Names, wanted: Names) -> Names:
    listing = defaultdict(set)
    # A sheet may name a run by its file, where the matrix has the run's bare name.
    known = set(names)
    for name, label in zip(names, labels, strict=True):
        listing[name].add(label)
        if run_name(name) not in known:
            listing[run_name(name)].add(label)
    if absent := [name for name in wanted if name not in listing]:
        raise ValueError(
            f"{len(absent)} of the {len(wanted)} samples are not listed: "
            f"{listed(absent)}. The file names {listed(names)}."
        )
    if torn := [name for name in wanted if len(listing[name]) > 1]:
        raise ValueError(f"different labels are given for {listed(torn)}.")
    return as_names(next(iter(listing[name])) for name in wanted)


def _warn_of_spellings(labels: Names) -> None:
    spellings = defaultdict(list)
    for label in sorted(set(labels)):
        spellings[normalize("NFKC", label).casefold().rstrip(".")].append(label)
    if alike := [label for same in spellings.values() if same[1:] for label in same]:
        warn(
            f"The labels {listed(alike, 10)} differ only in case or in typing, and "
            "count as different classes."
        )
