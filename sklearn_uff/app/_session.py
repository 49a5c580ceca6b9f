"""What the web page does for one visitor."""

import asyncio
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from shiny import Inputs, Outputs, Session, reactive, render, ui

from .._utils.files import AmbiguousFileError
from . import _page
from ._analysis import analyze
from ._dataset import Dataset, load_example, load_file
from ._folder import NAMES
from ._messages import USER_ERRORS, reword
from ._options import Options, Reading
from ._report import render_report, table_files
from ._result import Analysis
from ._uploads import accept

T = TypeVar("T")

_EXAMPLE = Path()
_ATTACHMENTS = {"labels": "CLS or sample sheet", "gene_sets": "GMT, or OBO and GAF"}
# Warning filters and Matplotlib's settings belong to the whole process.
_ONE_AT_A_TIME = threading.Lock()


async def _aside(job: Callable[[], T]) -> T:
    """Run a job on a thread that neither blocks the server nor delays its exit."""
    future: Future[T] = Future()

    def work() -> None:
        try:
            with _ONE_AT_A_TIME:
                future.set_result(job())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(future)


def _read_options(input: Inputs, gene_sets: list[Path]) -> Options:
    transform, clusters = input.transform(), input.clusters()
    in_use = {
        "floor": transform,
        "pseudocount": transform,
        "repeats": input.stability(),
    }
    numbers = {
        name: value
        for name in _page.NUMBERS
        if (value := input[name]()) is not None and in_use.get(name, True)
    }
    paths = [str(p) for p in sorted(gene_sets, key=lambda p: ".obo" not in p.suffixes)]
    if len(paths) > 2:
        raise ValueError("Gene sets are one GMT file, or an OBO and a GAF file.")
    return Options(
        log=transform == "log",
        cpm=transform == "cpm",
        scale=input.scale() or None,
        imputer=input.imputer() or None,
        stability=input.stability(),
        clusters=int(clusters) if clusters.isdecimal() else clusters or None,
        gmt=paths[0] if len(paths) == 1 else None,
        go=paths if len(paths) == 2 else None,
        gene_column=input.gene_column().strip() or None,
        **numbers,
    )


class Visit:
    """The state of one open page, and its reactions."""

    def __init__(
        self, input: Inputs, output: Outputs, session: Session, limit: int
    ) -> None:
        self.input, self.output, self.limit = input, output, limit
        uploads = TemporaryDirectory(prefix="sklearn-uff-")
        session.on_ended(uploads.cleanup)
        self.home = Path(uploads.name)

        self.source = reactive.value[Path | None](None)
        self.reading = reactive.value(Reading())
        self.attached = {name: reactive.value[list[Path]]([]) for name in _ATTACHMENTS}
        self.dataset = reactive.value[Dataset | None](None)
        self.result = reactive.value[tuple[Analysis, str] | None](None)
        self.problem = reactive.value[BaseException | str]("")

        self._on(input.matrix, self._take_matrix)
        self._on(input.example, self._take_example)
        self._on(input.run, self._analyze)
        reactive.effect(self._take_reading)
        reactive.effect(self._load)
        for name in _ATTACHMENTS:
            self._add_attachment(name)
        for name in NAMES:
            self._add_download(name)
        self._show("reading", self._reading_controls)
        self._show("message", self._message)
        self._show("preview", self._preview)
        self._show("report", self._report)

    def _on(self, event: Any, react: Callable[[], Any]) -> None:
        reactive.effect(reactive.event(event)(react))

    def _show(self, name: str, make: Callable[[], Any]) -> None:
        def content() -> Any:
            return make()

        self.output(id=name, suspend_when_hidden=False)(render.ui(content))

    async def _attempt(self, job: Callable[[], T]) -> T | None:
        """Run a job; if it fails, show why and carry on."""
        self.problem.set("")
        try:
            return await _aside(job)
        except USER_ERRORS as error:
            self.problem.set(error.with_traceback(None))  # its frames hold the data
        except Exception as error:
            traceback.print_exc()
            self.problem.set(f"Unexpected {error!r}. The terminal has the details.")
        return None

    async def _upload(self, name: str) -> list[Path]:
        files = self.input[name]()
        return await self._attempt(lambda: accept(files, self.home, self.limit)) or []

    def _start_over(self, source: Path | None) -> None:
        """Switch to other data; how the last file was read says nothing about it."""
        self.source.set(source)
        self.reading.set(Reading())
        self.attached["labels"].set([])

    async def _take_matrix(self) -> None:
        paths = await self._upload("matrix")
        if paths[1:] and not any(".mtx" in path.suffixes for path in paths):
            self.problem.set("Choose one file, or the three files of a 10x folder.")
            paths = []
        self._start_over(paths[0].parent if paths[1:] else next(iter(paths), None))

    def _take_example(self) -> None:
        self._start_over(_EXAMPLE)

    def _take_reading(self) -> None:
        typed = {name: self.input[name]().strip() or None for name in _page.TYPED}
        mark = typed.pop("missing")
        marks = [mark] if mark else ()
        reading = Reading(features=self.input.features(), missing=marks, **typed)
        with reactive.isolate():
            if reading != self.reading():
                self.reading.set(reading)

    async def _load(self) -> None:
        source, labels = self.source(), self.attached["labels"]()
        reading = replace(self.reading(), labels=str(labels[0]) if labels else None)
        dataset = None
        if source is _EXAMPLE:
            dataset = await self._attempt(load_example)
        elif source is not None:
            dataset = await self._attempt(
                lambda: load_file(str(source), reading, uploaded=True)
            )
        self.dataset.set(dataset)
        self.result.set(None)
        ui.update_action_button("run", disabled=dataset is None)
        ui.update_navset("tab", "Preview")

    async def _analyze(self) -> None:
        if (dataset := self.dataset()) is None:
            return
        self.result.set(None)
        try:
            options = self._options()
        except ValueError as error:
            self.problem.set(error)
            return
        loop = asyncio.get_running_loop()
        with ui.Progress() as progress:

            def announce(stage: str) -> None:
                loop.call_soon_threadsafe(progress.inc, 0.12, stage)

            def job() -> tuple[Analysis, str]:
                run = analyze(dataset, options, announce=announce)
                announce("Writing the report")
                return run, render_report(run, _page.LABELS)

            result = await self._attempt(job)
        self.result.set(result)
        ui.update_navset("tab", "Report" if result else "Preview")

    def _add_attachment(self, name: str) -> None:
        paths = self.attached[name]

        async def take() -> None:
            if accepted := await self._upload(name):
                paths.set(accepted)

        def field() -> Any:
            names = [path.name for path in paths()]
            return _page.attachment(name, _ATTACHMENTS[name], names)

        self._on(self.input[name], take)
        self._on(self.input[f"remove_{name}"], lambda: paths.set([]))
        self._show(f"{name}_input", field)

    def _add_download(self, name: str) -> None:
        def content() -> Iterator[str]:
            if result := self.result():
                run, html = result
                yield from [html] if name == "report.html" else table_files(run)[name]

        button = render.download_button(content, filename=name)
        self.output(id=_page.download_id(name))(button)

    def _reading_controls(self) -> Any:
        return None if self.source() in (None, _EXAMPLE) else _page.reading_controls()

    def _options(self) -> Options:
        return _read_options(self.input, self.attached["gene_sets"]())

    def _is_stale(self) -> bool:
        result = self.result()
        try:
            return result is not None and result[0].options != self._options()
        except ValueError:
            return True

    def _message(self) -> Any:
        if not (problem := self.problem()):
            stale = "The options have changed since this report. Press Analyze again."
            return _page.alert(stale, "warning") if self._is_stale() else None
        kind = "info" if isinstance(problem, AmbiguousFileError) else "danger"
        return _page.alert(reword(problem, _page.LABELS), kind)

    def _preview(self) -> Any:
        if (dataset := self.dataset()) is None:
            return None if self.problem() else _page.welcome()
        notes = (_page.alert(reword(n, _page.LABELS), "warning") for n in dataset.notes)
        return ui.TagList(*notes, _page.preview_of(dataset))

    def _report(self) -> Any:
        if (result := self.result()) is None:
            return ui.p("Choose the data and the options, then press Analyze.")
        run, html = result
        return _page.report_of(html, ["report.html", *table_files(run)])
