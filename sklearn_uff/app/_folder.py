"""Writing the output folder: all of it or none, and over nothing unasked."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from .._utils.optional import require

#: Not "analysis.py": ``--overwrite`` would replace a user's own script of that name.
SCRIPT = "uff_analysis.py"
#: Every file that an analysis can write.
NAMES = (
    "report.html",
    "features.tsv",
    "samples.tsv",
    "reduced.tsv",
    "reduced.mtx",
    "cluster_markers.tsv",
    "sam.tsv",
    "stability.tsv",
    "enrichment.tsv",
    SCRIPT,
)


@contextmanager
def claim_folder(
    folder: Path, *, overwrite: bool, inputs: Sequence[str] = ()
) -> Iterator[None]:
    """Keep a folder for one run, or refuse it. A run that fails leaves no trace.

    The lock is the operating system's, so it ends with the process however that ends.
    """
    filelock = require("filelock", "app")
    lineage = [folder, *folder.parents]
    new = list(takewhile(lambda path: not path.exists(), lineage))
    home = lineage[len(new)]
    if not home.is_dir() or not os.access(home, os.W_OK):
        raise ValueError(f"{home} is not a folder that can be written to.")
    lock = folder / ".sklearn-uff.lock"
    with ExitStack() as cleanup:
        for path in reversed(new):
            cleanup.callback(_remove_if_empty, path)
        with _blaming(folder):
            folder.mkdir(parents=True, exist_ok=True)
        try:
            cleanup.enter_context(filelock.FileLock(lock, blocking=False))
        except filelock.Timeout:
            raise ValueError(
                f"Another run is writing to {folder}. Use another folder, or wait."
            ) from None
        cleanup.callback(_remove_lock, lock)
        _refuse_loss(folder, overwrite, inputs)
        yield


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _remove_lock(lock: Path) -> None:
    with suppress(OSError):  # Windows removes no open file; there filelock does it
        lock.unlink()


def _refuse_loss(folder: Path, overwrite: bool, inputs: Sequence[str]) -> None:
    taken = [folder / name for name in NAMES if os.path.lexists(folder / name)]
    for path in taken:
        if path.is_dir():
            raise ValueError(f"{path} is a folder. Write somewhere else.")
        # A 10x folder has a features.tsv of its own.
        if any(Path(given).resolve() == path.resolve() for given in inputs) or (
            path.name == "features.tsv" and any(folder.glob("matrix.mtx*"))
        ):
            raise ValueError(f"{path} is part of the input. Write to another folder.")
    if taken and not overwrite:
        raise ValueError(f"{taken[0]} exists. Use another folder, or --overwrite.")


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Make an error name `path`. A full disk's names none, and others a hidden copy."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


def write_folder(folder: Path, files: Mapping[str, Iterable[str]]) -> None:
    """Write files out of sight in a claimed folder, then replace an earlier run's."""
    with _blaming(folder):
        hidden = TemporaryDirectory(prefix=".sklearn-uff-", dir=folder)
    with hidden as stage:
        for name, text in files.items():
            with (
                _blaming(folder / name),
                Path(stage, name).open("w", encoding="utf-8", newline="") as file,
            ):
                file.writelines(text)

        def move_in() -> None:
            for name in NAMES:
                with _blaming(folder / name):
                    if name not in files:
                        (folder / name).unlink(missing_ok=True)
                    elif Path(stage, name).exists():
                        Path(stage, name).replace(folder / name)

        try:
            move_in()
        except KeyboardInterrupt:
            move_in()  # finish, or two runs' files would be left side by side
            raise
