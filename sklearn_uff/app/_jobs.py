"""What the page has a worker process do: take an upload, preview it, analyse it.

A job runs in the folder of the uploads and knows them by their names alone, so that
no temporary path can reach a message, the report or its script. The server imports
this module without the libraries, which only the workers load.
"""

import os
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple

from .._utils.progress import BAR
from ._messages import USER_ERRORS, as_field, reword
from ._options import Options, Reading
from ._worker import WorkerError, in_process

if TYPE_CHECKING:
    from ._dataset import Dataset

Send = Callable[[Any], None]

#: What the jobs import.
MODULES = [
    *(f"{__package__}.{name}" for name in ("_analysis", "_report", "_uploads")),
    "pandas",
    "jinja2",
    "matplotlib.figure",
]
# The corner of the matrix that fits on a screen.
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 10, 7
# A longer list of samples to pick from would be slow, and names can be typed too.
_MOST_OFFERED = 1000
# The page redraws its bar no oftener than this.
_NEWS_SECONDS = 0.25


class Problem(NamedTuple):
    """Why a job failed, in the page's words."""

    text: str
    #: Whether the file is sound, and only needs the user to choose.
    is_question: bool = False


class Preview(NamedTuple):
    """The matrix as it was understood."""

    shape: tuple[int, int]
    #: The titles, then a row of text for each of the first samples.
    corner: list[list[str]]
    sample_names: list[str]
    notes: list[str]


class Progress(NamedTuple):
    """How far a run has come. A field that is None has not changed."""

    stage: str | None = None
    #: The share of the stage that is done.
    fraction: float | None = None
    notice: str | None = None


async def attempt(
    job: Callable[..., Any],
    folder: Path,
    *args: Any,
    on_news: Callable[[Any], object] = lambda news: None,
) -> Any:
    """Return ``job(send, *args)``, run by a worker in `folder`, or else a Problem."""
    try:
        return await in_process(partial(_guarded, job, folder, args), on_news)
    except WorkerError:
        return Problem("The work was ended from outside, perhaps for lack of memory.")


def _guarded(job: Callable[..., Any], folder: Path, args: Any, send: Send) -> Any:
    from ..io import AmbiguousFileError

    try:
        os.chdir(folder)
        return job(send, *args)
    except USER_ERRORS as error:
        if isinstance(error, OSError) and error.filename:
            error.filename = Path(error.filename).name
        return Problem(reword(error, as_field), isinstance(error, AmbiguousFileError))
    except Exception:
        traceback.print_exc()
        return Problem("This failed by a fault of ours. The terminal has the details.")


def take_upload(send: Send, files: list[Any], limit: int) -> dict[str, list[str]]:
    """Keep the files of an upload; return the names of each one's sheets, by name."""
    from ..io import list_sheets
    from ._uploads import accept

    sheets: dict[str, list[str]] = {}
    for path in accept(files, Path(), limit):
        sheets[path.name] = []
        with suppress(ValueError):  # reading it will say what is wrong
            sheets[path.name] = list_sheets(path)
    return sheets


def _load(name: str | None, reading: Reading) -> "Dataset":
    from ._dataset import load_example, load_file

    return load_example(reading) if name is None else load_file(name, reading)


def preview(send: Send, name: str | None, reading: Reading) -> Preview:
    """Read the file of this name, or the example."""
    from .._matrix import dense

    dataset = _load(name, reading)
    columns = {
        "Sample": dataset.sample_names,
        "Label": dataset.labels,
        "Batch": dataset.batches,
    }
    known = {title: names for title, names in columns.items() if names is not None}
    corner = [[*known, *map(str, dataset.feature_names[:_PREVIEW_COLUMNS])]]
    for row, values in enumerate(
        dense(dataset.data[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS])
    ):
        cells = [f"{value:.6g}" if value == value else "missing" for value in values]
        corner.append([*(str(names[row]) for names in known.values()), *cells])
    return Preview(
        dataset.data.shape,
        corner,
        [*map(str, dataset.sample_names[:_MOST_OFFERED])],
        [reword(note, as_field) for note in dataset.notes],
    )


def run(
    send: Send, name: str | None, reading: Reading, options: Options, output: Path
) -> list[str]:
    """Analyse the file, write the result into `output`, and return the files' names."""
    from ._analysis import analyze
    from ._commands import result_files
    from ._folder import write_folder

    def follow(steps: Iterable[Any], desc: str, total: int | None) -> Iterator[Any]:
        told = monotonic()
        for done, step in enumerate(steps, start=1):
            if total and monotonic() - told > _NEWS_SECONDS:
                told = monotonic()
                send(Progress(fraction=done / total))
            yield step

    BAR.set(follow)
    result = analyze(
        _load(name, reading),
        options,
        announce=lambda stage: send(Progress(stage, 0)),
        on_long_run=lambda notice: send(Progress(notice=reword(notice, as_field))),
        verbose=True,
    )
    send(Progress("Writing the report", 0))
    files = result_files(result, as_field)
    write_folder(output, files)
    return list(files)
