"""Writing the output folder: all of it or none, and over nothing unasked."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

#: Every file that an analysis can write.
NAMES = (
    "report.html",
    "features.tsv",
    "samples.tsv",
    "reduced.tsv",
    "reduced.mtx",
    "stability.tsv",
    "enrichment.tsv",
)


def _existing_part(folder: Path) -> Path:
    return next(path for path in (folder, *folder.absolute().parents) if path.exists())


def check_folder(folder: Path, *, overwrite: bool, inputs: Sequence[str] = ()) -> None:
    """Refuse a folder that cannot be written, or not without loss."""
    home = _existing_part(folder)
    if not home.is_dir() or not os.access(home, os.W_OK):
        raise ValueError(f"{home} is not a folder that can be written to.")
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


def write_folder(folder: Path, files: Mapping[str, Iterable[str]]) -> None:
    """Write the files out of sight, then move them in, in place of an earlier run's."""
    with TemporaryDirectory(
        prefix=".sklearn-uff-", dir=_existing_part(folder)
    ) as stage:
        for name, text in files.items():
            with Path(stage, name).open("w", encoding="utf-8", newline="") as file:
                file.writelines(text)

        def move_in() -> None:
            folder.mkdir(parents=True, exist_ok=True)
            for name in NAMES:
                if name not in files:
                    (folder / name).unlink(missing_ok=True)
                elif Path(stage, name).exists():
                    Path(stage, name).replace(folder / name)

        try:
            move_in()
        except KeyboardInterrupt:
            move_in()  # finish, or two runs' files would be left side by side
            raise
