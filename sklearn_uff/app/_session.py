"""What the web page does for one visitor.

Whatever takes time is an extended task that waits for a worker process. Awaited in a
reactive effect instead, it would hold Shiny's lock and freeze every tab.
"""

import shutil
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from time import monotonic
from typing import Any, NamedTuple

from shiny import Inputs, Outputs, Session, reactive, render, ui

from .._utils.errors import ParameterError
from . import _jobs, _page
from ._folder import NAMES
from ._form import FILE_OPTIONS, Form, with_blank
from ._jobs import Preview, Problem, Progress, attempt
from ._messages import as_field, reword
from ._options import Option, Options, Reading

# A 10x matrix is named after its folder, whose name a browser does not send.
_FOLDER_NAME = "10x matrix"
_REDRAW_SECONDS = 0.5


class Report(NamedTuple):
    """A finished run: what it was asked, and the files that it wrote."""

    form: Form
    choices: tuple[Reading, Options]
    folder: Path
    names: list[str]


class Visit:
    """The state of one open page, and its reactions."""

    def __init__(
        self, input: Inputs, output: Outputs, session: Session, limit: int
    ) -> None:
        self.input, self.output, self.limit = input, output, limit
        self.home = TemporaryDirectory(
            prefix="sklearn-uff-", ignore_cleanup_errors=True
        )
        self.serials = count(1)

        self.form = reactive.value[Form | None](None)
        self.preview = reactive.value[Preview | Problem | None](None)
        self.report = reactive.value[Report | None](None)
        self.problem = reactive.value[Problem | None](None)
        self.previewed: tuple[Form, Reading] | None = None
        self.progress: dict[str, Any] = {}
        self.started = 0.0

        self.uploading = self._task(self._upload, lambda then: then())
        self.previewing = self._task(self._read, self._take_preview)
        self.running = self._task(self._run, self._take_report)
        session.on_ended(self._end)

        self._on(input.matrix, self._upload_matrix)
        self._on(input.example, lambda: self._start_over(self._new_folder(), {}))
        self._on(input.run, self._start_run)
        self._on(input.cancel, self.running.cancel)
        reactive.effect(self._refresh_preview)
        reactive.effect(self._enable_run)
        for option in FILE_OPTIONS:
            self._add_attachment(option)
        for name in NAMES:
            self._add_download(name)
        self._show("in_use", self._in_use, render.text)
        self._show("form", self._form)
        self._show("progress", self._progress)
        self._show("message", self._message)
        self._show("preview", self._preview)
        self._show("report", self._report)

    def _on(self, event: Any, react: Callable[[], Any]) -> Any:
        return reactive.effect(reactive.event(event)(react))

    def _task(self, work: Any, take: Callable[[Any], None]) -> Any:
        """Return an extended task whose answers go to `take`."""
        task = reactive.ExtendedTask(work)

        def finish() -> None:
            if task.status() in ("success", "error"):
                take(task.result())

        self._on(task.status, finish)
        return task

    def _show(self, name: str, make: Callable[[], Any], how: Any = render.ui) -> None:
        def content() -> Any:
            return make()

        self.output(id=name, suspend_when_hidden=False)(how(content))

    def _new_folder(self) -> Path:
        folder = Path(mkdtemp(dir=self.home.name), _FOLDER_NAME)
        folder.mkdir()
        return folder

    def _end(self) -> None:
        for task in self.uploading, self.previewing, self.running:
            task.cancel()
        self.home.cleanup()

    # Uploads

    async def _upload(
        self, files: Any, folder: Path, take: Callable[[dict[str, list[str]]], None]
    ) -> Callable[[], object]:
        answer = await attempt(_jobs.take_upload, folder, files, self.limit)
        return partial(
            self.problem.set if isinstance(answer, Problem) else take, answer
        )

    def _upload_matrix(self) -> None:
        folder = self._new_folder()
        self.uploading(self.input.matrix(), folder, partial(self._start_over, folder))

    def _start_over(self, folder: Path, sheets: dict[str, list[str]]) -> None:
        """Switch to the matrix among these files, or to the example if none."""
        names = list(sheets)
        if names[1:]:
            names = [name for name in names if ".mtx" in Path(name).suffixes]
            if len(names) != 1:
                text = "Choose one file, or the three files of a 10x folder."
                self.problem.set(Problem(text))
                return
        if (last := self.form()) and self.running.status() != "running":
            shutil.rmtree(last.folder, ignore_errors=True)
        name = names[0] if names else None
        form = Form(self.input, next(self.serials), folder, name, sheets)
        self.form.set(form)
        self.preview.set(None)
        self.problem.set(None)
        for option in FILE_OPTIONS:
            field = self.input[form.id(option.name)]
            self._on(field, partial(self._upload_attachment, form, option, field))

    def _upload_attachment(self, form: Form, option: Option, field: Any) -> None:
        def take(sheets: dict[str, list[str]]) -> None:
            form.sheets.update(sheets)
            names = dict.fromkeys([*form.attached[option.name](), *sheets])
            self._attach(form, option, list(names)[-option.n_files :])

        self.uploading(field(), form.folder, take)

    def _attach(self, form: Form, option: Option, names: list[str]) -> None:
        before = form.attached[option.name]()
        form.attached[option.name].set(names)
        self.problem.set(None)
        in_use = {name for names in form.attached.values() for name in names()}
        for name in set(before) - in_use - {form.name}:
            (form.folder / name).unlink(missing_ok=True)
        if option.name == "labels":
            sheets = with_blank(form.sheet_lists()["label_sheet"])
            ui.update_select(form.id("label_sheet"), choices=sheets)

    def _add_attachment(self, option: Option) -> None:
        remove_id = f"{option.name}_remove"

        def remove() -> None:
            if form := self.form():
                self._attach(form, option, [])

        def names() -> Any:
            names = form.attached[option.name]() if (form := self.form()) else []
            return _page.attached(names, remove_id) if names else None

        self._on(self.input[remove_id], remove)
        self._show(f"{option.name}_attached", names)

    # The preview

    def _refresh_preview(self) -> None:
        if (form := self.form()) is None:
            return
        try:
            wanted = form, form.reading()
        except ParameterError as error:
            self.previewed = None
            self.previewing.cancel()
            self.preview.set(Problem(reword(error, as_field)))
            return
        if wanted != self.previewed:
            self.previewed = wanted
            self.previewing.cancel()
            self.previewing(*wanted)
            ui.update_navset("tab", "Preview")

    async def _read(self, form: Form, reading: Reading) -> tuple[Form, Any]:
        return form, await attempt(_jobs.preview, form.folder, form.name, reading)

    def _take_preview(self, answer: tuple[Form, Preview | Problem]) -> None:
        form, preview = answer
        if form is not self.form():
            return
        self.preview.set(preview)
        if isinstance(preview, Preview) and not form.reading().exclude_samples:
            ui.update_selectize(
                form.id("exclude_samples"), choices=preview.sample_names
            )

    # The run

    def _enable_run(self) -> None:
        # A run that started during an upload would go without that file.
        is_busy = "running" in (self.running.status(), self.uploading.status())
        ready = isinstance(self.preview(), Preview) and not is_busy
        ui.update_action_button("run", disabled=not ready)

    def _start_run(self) -> None:
        # The second click of a double click arrives before the button is disabled.
        if (form := self.form()) is None or self.running.status() == "running":
            return
        try:
            choices = form.choices()
        except ParameterError as error:
            self.problem.set(Problem(reword(error, as_field)))
            return
        self.problem.set(None)
        self.progress = {"stage": "Reading", "fraction": 0, "notice": ""}
        self.started = monotonic()
        self.running(form, choices)

    async def _run(self, form: Form, choices: Any) -> Report | Problem:
        def follow(news: Progress) -> None:
            changed = news._asdict().items()
            self.progress |= {key: value for key, value in changed if value is not None}

        output = self._new_folder()
        answer = await attempt(
            _jobs.run, form.folder, form.name, *choices, output, on_news=follow
        )
        if isinstance(answer, Problem):
            return answer
        return Report(form, choices, output, answer)

    def _take_report(self, answer: Report | Problem) -> None:
        if isinstance(answer, Problem):
            self.problem.set(answer)
            return
        if last := self.report():
            shutil.rmtree(last.folder, ignore_errors=True)
        self.report.set(answer)
        ui.update_navset("tab", "Report")

    def _add_download(self, name: str) -> None:
        def path() -> str:
            report = self.report()
            return str(report.folder / name) if report else ""

        button = render.download_button(path, filename=name)
        self.output(id=_page.download_id(name))(button)

    # What the page shows

    def _in_use(self) -> str:
        return form.title if (form := self.form()) else ""

    def _form(self) -> Any:
        form = self.form()
        with reactive.isolate():
            return form.layout() if form else None

    def _progress(self) -> Any:
        if self.running.status() != "running":
            return None
        reactive.invalidate_later(_REDRAW_SECONDS)
        return _page.progress_of(**self.progress, seconds=monotonic() - self.started)

    def _message(self) -> Any:
        answers = self.problem(), self.preview()
        if problems := [answer for answer in answers if isinstance(answer, Problem)]:
            return ui.TagList(*map(_page.problem_box, dict.fromkeys(problems)))
        if self.running.status() != "running" and self._is_stale():
            text = "The data or the options have changed since the report was made."
            return _page.alert(f"{text} Press Analyze for a new one.", "warning")
        return None

    def _is_stale(self) -> bool:
        if (report := self.report()) is None:
            return False
        try:
            return (
                report.form is not self.form()
                or report.choices != report.form.choices()
            )
        except ParameterError:
            return True

    def _preview(self) -> Any:
        if self.form() is None:
            return _page.welcome()
        if (preview := self.preview()) is None:
            return ui.p("Reading…")
        return _page.preview_of(preview) if isinstance(preview, Preview) else None

    def _report(self) -> Any:
        if (report := self.report()) is None:
            return ui.p("Choose the data and the options, then press Analyze.")
        html = (report.folder / "report.html").read_text(encoding="utf-8")
        return _page.report_of(html, report.names)
