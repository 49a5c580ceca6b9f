"""The output folder: one run at a time, all files or none, nothing lost."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from sklearn_uff.app._folder import claim_folder, write_folder


def write(folder, files, overwrite=False):
    with claim_folder(folder, overwrite=overwrite):
        write_folder(folder, files)


def contents(folder):
    return {path.name: path.read_text("utf-8") for path in folder.iterdir()}


def test_second_run_needs_overwrite_and_replaces_only_a_result(tmp_path):
    mine = {"notes.txt": "mine", "analysis.py": "mine"}
    for name, text in mine.items():
        (tmp_path / name).write_text(text)
    write(tmp_path, {"report.html": ["a"], "sam.tsv": ["b"]})
    with pytest.raises(ValueError, match=r"report\.html exists.*--overwrite"):
        write(tmp_path, {"report.html": ["c"]})
    assert contents(tmp_path) == mine | {"report.html": "a", "sam.tsv": "b"}
    write(tmp_path, {"report.html": ["c"]}, overwrite=True)
    assert contents(tmp_path) == mine | {"report.html": "c"}


@pytest.mark.parametrize("overwrite", [False, True])
def test_overlapping_run_is_refused_and_spoils_nothing(tmp_path, overwrite):
    folder = tmp_path / "new" / "out"
    with claim_folder(folder, overwrite=False):
        for _ in range(2):  # a refused run does not take the lock away
            with pytest.raises(ValueError, match=r"Another run is writing to .*out"):
                write(folder, {"report.html": ["second"]}, overwrite)
        write_folder(folder, {"report.html": ["first"]})
    assert contents(folder) == {"report.html": "first"}


def test_killed_run_leaves_the_folder_free(tmp_path):
    code = (
        "import pathlib, sys; from sklearn_uff.app._folder import claim_folder\n"
        "with claim_folder(pathlib.Path(sys.argv[1]), overwrite=False):\n"
        "    print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, tmp_path], **pipes) as other:
        other.stdout.readline()
        with pytest.raises(ValueError, match="Another run"):
            write(tmp_path, {"report.html": ["a"]})
        other.kill()
    write(tmp_path, {"report.html": ["b"]})
    assert contents(tmp_path) == {"report.html": "b"}


@pytest.mark.parametrize("name", [".", "new/out"])
def test_failed_write_names_its_path_and_changes_nothing(tmp_path, name):
    def full_disk():
        yield "feature\n"
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write(tmp_path, {"report.html": ["old"]})
    files = {"report.html": ["new"], "features.tsv": full_disk()}
    with pytest.raises(OSError, match="No space") as caught:
        write(tmp_path / name, files, overwrite=True)
    assert caught.value.filename == str(tmp_path / name / "features.tsv")
    assert contents(tmp_path) == {"report.html": "old"}


def test_interrupt_while_moving_leaves_the_new_result(tmp_path, monkeypatch):
    replace = Path.replace

    def interrupted(self, target):
        monkeypatch.undo()
        replace(self, target)
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, {"report.html": ["a"], "samples.tsv": ["b"]})
    assert contents(tmp_path) == {"report.html": "a", "samples.tsv": "b"}
