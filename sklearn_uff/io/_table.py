"""The two table readers: for a format that fixes its columns, and for any other."""

from collections.abc import Collection, Sequence

from .._utils.typing import FloatArray
from . import _checks, _columns, _rows
from ._cells import Cells
from ._header import (
    Header,
    check_is_header,
    check_row_above,
    second_header_error,
    take_text_rows,
)
from ._model import Axis, Matrix, Options
from ._names import Names, as_annotation, as_names, by_name, listed, make_unique
from ._parsing import read_cells, read_values
from ._sources import Source
from ._titles import annotation_columns


def read_fixed_table(
    source: Source,
    header: Header,
    options: Options,
    naming: Sequence[int],
    values: Sequence[int],
    annotations: Collection[int] = (),
) -> Matrix:
    """Read a table with features in rows, whose format says what each column is.

    The user's options overrule `naming` and `values`, but not `annotations`.
    """
    stated = _columns.stated_names(header.titles, options)
    naming = naming if stated is None else stated
    picked = _columns.stated_values(header.titles, options)
    text = {*naming, *annotations, *_columns.stated_annotations(header.titles, options)}

    cells = read_cells(source, header, options, text, picked or values)
    cells.name_rows(naming)
    _rows.set_rows_aside(cells, options.annotation_rows)
    values = [at for at in picked or values if at in cells.columns and at not in text]
    if picked:
        values = _columns.picked_values(cells, values)
    samples = _titles_of(cells, values)
    data = read_values(cells, values)
    _checks.remark_on_samples(cells, samples, data, compare=False)
    return _as_matrix(cells, values, samples, data)


def read_plain_table(
    source: Source,
    header: Header,
    options: Options,
    naming: Sequence[int] | None = None,
    annotations: Collection[int] = (),
) -> Matrix:
    """Read a table, with its columns as the samples, working out what nobody has said.

    A format may give the columns of names, `naming`, and some `annotations`.
    """
    stated = _columns.stated_names(header.titles, options)
    naming = naming if stated is None else stated
    picked = _columns.stated_values(header.titles, options)
    aside = {*annotations, *_columns.stated_annotations(header.titles, options)}
    titled = annotation_columns(header.titles, options.features)
    doubts_header = options.header_rows is None and not source.starts_with_header

    remarks = check_row_above(source, header) if doubts_header else []
    if doubts_header and naming is None:
        check_is_header(header)
    header = take_text_rows(header, options)
    cells = read_cells(
        source, header, options, {*(naming or ()), *aside, *titled}, None
    )
    cells.remarks += remarks
    if naming is None:
        cells.name_rows(_columns.find_names(cells, picked, aside | titled))
    else:
        cells.name_rows(naming)
    _rows.set_rows_aside(cells, options.annotation_rows)

    aside.update(cells.naming)
    values = [
        at for at in picked or cells.columns if at in cells.columns and at not in aside
    ]
    if picked:
        values = _columns.picked_values(cells, values)
    else:
        values = _columns.find_values(cells, values, titled)
    samples = _titles_of(cells, values)
    if naming is None:
        _checks.check_is_wide(cells, values)
    data = read_values(cells, values)

    text_rows = cells.annotation_rows(values)[: len(header.annotations)]
    name, *row = text_rows[0] if text_rows else [cells.names[0], *data[:, 0].tolist()]
    if (
        doubts_header
        and options.annotation_rows is None
        and (text_rows or options.features == "rows")  # Genes, as titles, may repeat.
        and _rows.is_second_header(header.titles[0], samples, name, row)
    ):
        raise second_header_error(header)
    _rows.remark_on_text_rows(cells, text_rows, options.annotation_rows or ())

    if options.features == "rows":
        if options.annotation_rows is None:
            data = _rows.set_classes_aside(cells, data)
        _checks.remark_on_samples(cells, samples, data, compare=not picked)
    return _as_matrix(cells, values, samples, data)


def _titles_of(cells: Cells, values: Sequence[int]) -> Names:
    if not values:
        raise ValueError(f"found no numbers below the header {listed(cells.titles)}.")
    return as_names(cells.titles[at] for at in values)


def _as_matrix(
    cells: Cells, values: Sequence[int], samples: Names, data: FloatArray
) -> Matrix:
    others = sorted(set(cells.columns) - {*values, *cells.naming[:1]})
    keys = make_unique(as_names(cells.titles[at] for at in others))
    texts = (as_annotation(cells.columns[at]) for at in others)
    return Matrix(
        data,
        Axis(samples, by_name(cells.annotation_rows(values))),
        Axis(cells.names, dict(zip(keys, texts, strict=True))),
        n_rows_set_aside=cells.n_rows_set_aside,
        remarks=cells.remarks,
    )
