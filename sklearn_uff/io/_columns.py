"""Which of a table's columns names the rows, and which hold the values."""

from collections.abc import Collection, Sequence

import numpy as np

from .._utils.errors import Parameter, ParameterError
from ._cells import NAMED, Cells
from ._checks import follows_samples, remark_on_columns
from ._files import AmbiguousFileError
from ._header import HEAD_COLUMNS
from ._model import Options
from ._names import as_names, listed
from ._sources import Row
from ._titles import announces_names

#: Titles of annotations that are everyday names of samples as well.
_POSITIONS = ("start", "end", "stop")
_ALSO_SAMPLES = (*_POSITIONS, "gc", "rt")


def _locate(titles: Row, column: str, parameter: str) -> list[int]:
    """Return the columns that an option names, by title or by number from 1."""
    if column in titles:
        return [at for at, title in enumerate(titles) if title == column]
    if column.isdecimal() and 1 <= int(column) <= len(titles):
        return [int(column) - 1]
    raise ParameterError(
        Parameter(parameter),
        f" takes the title of a column ({listed(titles, 8)}) or its number, from 1 to "
        f"{len(titles)}; got {column!r}.",
    )


def stated_names(titles: Row, options: Options) -> list[int] | None:
    """Return the column of names, or no column, if the user has said which."""
    if options.names_column is None:
        return None
    if options.names_column == "0":
        return []
    return _locate(titles, options.names_column, "names_column")[:1]


def stated_annotations(titles: Row, options: Options) -> set[int]:
    """Return the columns that the user has set aside."""
    stated = options.annotation_columns
    return {at for one in stated for at in _locate(titles, one, "annotation_columns")}


def stated_values(titles: Row, options: Options) -> list[int] | None:
    """Return the columns that the user has picked, if any."""
    if options.columns is None:
        return None
    picked = [at for at, title in enumerate(titles) if options.columns.search(title)]
    if not picked:
        raise ParameterError(
            Parameter("columns"),
            f" ({options.columns.pattern!r}) matches none of {listed(titles, 8)}.",
        )
    return picked


def find_names(
    cells: Cells, picked: Sequence[int] | None, annotations: Collection[int]
) -> list[int]:
    """Return the column that names the rows, or no column."""
    titles = cells.titles
    first, second, *_ = places = list(cells.columns)[:HEAD_COLUMNS]
    announced = [
        at for at in places if announces_names(titles[at]) and cells.could_name(at)
    ]
    if not titles[first] or announces_names(titles[first]):
        # Row numbers give way to real names beside them.
        if second in annotations:
            has_names = second in announced
        else:
            has_names = cells.holds_text(second) or (
                second in announced and cells.has_words(second)
            )
        return [second if has_names and cells.counts_rows(first) else first]
    # A column such as "Class" gives way to one such as "Sample ID".
    order = [*announced, first] if first in annotations else [first, *announced]
    for at in filter(cells.has_words, order):
        return [at]
    if picked and first not in picked:
        return [first]
    if picked is None and first not in annotations and cells.could_name(first):
        raise AmbiguousFileError(
            f"the first column, {titles[first]!r}, could hold identifiers or values. "
            "Set ",
            Parameter("names_column"),
            " to the column of names, or to 0 if there is none.",
        )
    return [at for at in announced if at in annotations and at not in (picked or ())][
        :1
    ]


def picked_values(cells: Cells, picked: Sequence[int]) -> list[int]:
    """Return the picked columns but for those of text, which "." picks as well."""
    text = set(filter(cells.holds_text, picked))
    _remark_on_numbers(cells, text)
    return [at for at in picked if at not in text]


def find_values(
    cells: Cells, candidates: Sequence[int], titled: Collection[int]
) -> list[int]:
    """Return the candidates that hold values. Those in `titled` look like annotations.

    Text amid the numbers stays, and so becomes an error: it is a spoilt sample, or it
    shows that the numbers on one side of it are annotations.
    """
    if candidates and _is_index(cells, candidates[0]):
        candidates = candidates[1:]
    others = [at for at in candidates if at not in titled]
    text = set(filter(cells.holds_text, others))

    def outermost(places: Sequence[int]) -> int:
        return next((at for at in places if not (at in text or cells.is_empty(at))), -1)

    first, last = outermost(others), outermost(others[::-1])
    values = [at for at in others if at not in text or first < at < last]
    values += [
        at for at in candidates if at in titled and _is_sample(cells, at, values)
    ]
    values.sort()
    set_aside = set(candidates).difference(values)
    _remark_on_numbers(cells, set_aside)
    # Samples stand together, so those beyond a column such as "Name" are in doubt.
    if amid := [at for at in set_aside if values and values[0] < at < values[-1]]:
        before = [at for at in values if at < max(amid)]
        after = [at for at in values if at > min(amid)]
        apart = as_names(cells.titles[at] for at in min(before, after, key=len))
        if cells.holds_text(max(amid)):
            remark_on_columns(cells, apart, "stand apart from the others")
    return values


def _is_index(cells: Cells, at: int) -> bool:
    """Tell if a column before the names only numbers the rows."""
    title = cells.titles[at]
    is_numbered = not title or (announces_names(title) and cells.counts_rows(at))
    return is_numbered and at < min(cells.naming, default=0)


def _is_sample(cells: Cells, at: int, values: Sequence[int]) -> bool:
    """Tell if the values of a column such as "Start" belie its title."""
    title = cells.titles[at].lower()
    if title not in _ALSO_SAMPLES or not values:
        return False
    column = cells.numbers(at)
    if title in _POSITIONS and (column % 1 > 0).any():
        return True
    return follows_samples(column, np.array(list(map(cells.numbers, values[:NAMED]))))


def _remark_on_numbers(cells: Cells, set_aside: Collection[int]) -> None:
    titles = [cells.titles[at] for at in sorted(set_aside) if cells.holds_numbers(at)]
    if titles:
        cells.remark(
            f"The columns {listed(titles, NAMED)} are read as annotations, though they "
            "hold numbers. If any is data, pick the values with ",
            Parameter("columns"),
            "; if not, list them in ",
            Parameter("annotation_columns"),
            ".",
        )
