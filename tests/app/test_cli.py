"""How the command starts, fails and treats the user's files."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from sklearn_uff.app import _commands
from sklearn_uff.app.cli import main
from sklearn_uff.datasets import make_expression
from tests.app.pages import COMMAND

pytestmark = pytest.mark.usefixtures("no_figures")


def without(modules, *arguments):
    """Run the command in a Python that cannot import these modules."""
    # None in sys.modules would be shorter, but scikit-learn 1.6 takes it for pandas.
    code = f"""
import sys
class Absent:
    def find_spec(name, *_):
        if name in {modules.split()}:
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Absent)
from sklearn_uff.app.cli import main
sys.exit(main())
"""
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def contents(folder):
    return {path.name: path.read_text("utf-8") for path in Path(folder).iterdir()}


def test_help_loads_no_library():
    done = without("numpy sklearn", "analyze", "--help")
    assert done.returncode == 0
    assert "--features" in done.stdout


def test_demo_needs_no_extra():
    done = without("pandas matplotlib jinja2 shiny", "demo")
    assert (done.returncode, done.stderr) == (0, "")
    assert "UFF selected 88: gene508, gene186, gene1833" in done.stdout
    assert "UDO flagged" in done.stdout
    assert re.search(r"took [\d.]+ ms", done.stdout)


@pytest.mark.parametrize("command", [["demo", "-o", "out"], ["serve"]])
def test_missing_extra_is_named(command, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert main(command) == 1
    assert 'pip install "sklearn-uff[app]"' in capsys.readouterr().err


def test_demo_report(tmp_path, capsys):
    assert main(["demo", "-o", str(tmp_path / "a" / "b")]) == 0
    report = contents(tmp_path / "a" / "b")["report.html"]
    assert '<b id="n-selected">88</b>' in report
    assert "the data suits UFF" in report
    assert re.search(r"Clusters: \d\nStable: \d\d of the 88", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--labels none.cls", "none.cls: No such file"),
        ("--label-column age", "--label-column names 'age'"),
        ("--gene-column symbol", "--gene-column names 'symbol'"),
        ("--label-sheet Samples", "--label-sheet needs a workbook"),
        ("--select 0", "--select must be"),
        ("--clusters 12", "--clusters must be"),
        ("--max-missing 20", "--max-missing must be"),
        ("--components 0", "--components must be"),
        ("--jobs 0", "--jobs must be 1 or more"),
        ("--floor 1", "--floor needs --log"),
        ("--log --floor 1000", "--floor"),
        ("--sam", "--sam needs --labels"),
        ("--batch-column run", "--batch-column names 'run'"),
        ("--exclude-samples s12", "--exclude-samples names 's12'"),
        ("--labels in.csv --label-encoding klingon", "--label-encoding"),
        ("--gmt in.csv --go in.csv in.csv", "not both"),
        ("--columns s1$", "At least 3 samples"),
        ("--columns (", "--columns must be a regular expression"),
        ("--encoding klingon", "--encoding"),
        ("--log", "--floor"),
        ("--gmt in.csv", "in.csv"),
        ("-o in.csv/out", "in.csv is not a folder"),
    ],
)
def test_errors_are_one_line_and_leave_nothing(analyze, frame, capsys, flags, words):
    frame.iloc[0, 0] = -1
    assert analyze(frame, *flags.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("error: ")
    assert words in line
    assert "`" not in line
    assert os.listdir() == ["in.csv"]


def test_only_a_plain_table_can_be_the_wrong_way_round(analyze, frame, capsys):
    assert analyze(frame.iloc[:, :2]) == 1
    assert "--features" in capsys.readouterr().err
    Path("in.gct").write_text("#1.2\n1\t2\nName\tDescription\ta\tb\ng\t\t1\t2\n")
    assert main(["analyze", "in.gct", "-o", "out"]) == 1
    assert capsys.readouterr().err.endswith("in.gct has 2 and 1.\n")


def test_one_class_cannot_be_compared(analyze, frame, capsys):
    Path("y.txt").write_text("liver\n" * 12)
    assert analyze(frame, "--labels", "y.txt", "--sam") == 1
    assert "--sam needs labels of at least two classes" in capsys.readouterr().err


def test_labels_on_another_sheet(tmp_path, frame, capsys):
    book, groups = tmp_path / "in.xlsx", list("ab" * 6)
    with pd.ExcelWriter(book) as writer:
        frame.to_excel(writer, sheet_name="Data")
        sheet = pd.DataFrame({"sample": frame.columns, "group": groups})[::-1]
        sheet.to_excel(writer, sheet_name="Samples", index=False)
    command = ["analyze", str(book), "--features", "rows", "-o", str(tmp_path)]
    assert main([*command, "--label-sheet", "Typo"]) == 1
    assert "--label-sheet must be one of 'Data', 'Samples'" in capsys.readouterr().err
    assert main([*command, "--label-sheet", "Samples"]) == 0
    assert pd.read_csv(tmp_path / "samples.tsv", sep="\t")["label"].tolist() == groups


def test_orientation_is_asked_for_as_a_flag(tmp_path, frame, capsys):
    frame.to_csv(tmp_path / "in.csv")
    assert main(["analyze", str(tmp_path / "in.csv"), "-o", str(tmp_path)]) == 1
    assert re.search(r"--features.*12 samples.*60 samples", capsys.readouterr().err)


def test_usage_errors_are_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["analyze", "in.csv"])
    assert capsys.readouterr().err.count("\n") == 1


def test_warnings_reach_the_terminal_and_the_report(analyze, frame, capsys):
    assert analyze(frame.sub(frame.mean(axis=1), axis=0), "--paper", "--quiet") == 0
    printed = capsys.readouterr()
    assert not printed.out
    assert re.match("warning: .*centred", printed.err)
    assert re.search('class="note">.*centred', contents("out")["report.html"])


def test_progress_shows_in_a_terminal(analyze, frame, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert analyze(frame, "--stability", "--repeats", "2", "--jobs", "1") == 0
    assert re.search("Measuring stability.*100%", capsys.readouterr().err, re.S)


def test_nothing_is_overwritten_unasked(analyze, frame, capsys):
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    assert analyze(frame, "--stability", "--repeats", "2", "--jobs", "1") == 0
    first = contents("out")
    assert analyze(frame + 1) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert contents("out") == first

    assert analyze(frame + 1, "--overwrite") == 0
    second = contents("out")
    assert second["features.tsv"] != first["features.tsv"]
    assert second["notes.txt"] == "mine"
    assert first.keys() - second.keys() == {"stability.tsv"}


def test_a_second_run_into_a_folder_in_use_is_refused(
    analyze, frame, capsys, monkeypatch
):
    second = []

    def overlap(result, notes):
        command = "analyze in.csv --features rows -o out"
        second.append(without("numpy", *command.split()))  # before it loads anything
        return "first"

    monkeypatch.setattr(_commands, "render_report", overlap)
    assert analyze(frame) == 0
    assert second[0].returncode == 1
    assert "Another run is writing to out" in second[0].stderr
    assert contents("out")["report.html"] == "first"


def test_a_long_run_says_so_at_the_start(tmp_path):
    pd.DataFrame(make_expression(40, 2000, random_state=0).data.T).add_prefix(
        "s"
    ).add_prefix("g", axis=0).to_csv(tmp_path / "in.csv")
    flags = "analyze in.csv --features rows -o out --quiet --stability --repeats 3000"
    command = [sys.executable, "-c", COMMAND, *flags.split(), "--jobs", "2"]
    with subprocess.Popen(
        command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, process_group=0
    ) as process:
        notice = process.stderr.readline()
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        assert process.stderr.read() == "interrupted\n"
    assert re.match(r"warning: .* \d+ minutes.*--repeats", notice)
    assert os.listdir(tmp_path) == ["in.csv"]


def test_input_is_never_overwritten(analyze, frame, capsys):
    assert analyze(frame) == 0
    before = contents("out")
    flags = ["--features", "rows", "-o", "out", "--overwrite"]
    assert main(["analyze", "out/reduced.tsv", *flags]) == 1
    assert "part of the input" in capsys.readouterr().err
    assert contents("out") == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_interrupt_while_writing_leaves_the_old_result(
    analyze, frame, monkeypatch, request, stop
):
    # A test run in the background inherits a handler that ignores SIGINT.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))

    def interrupted():
        yield "feature\n"
        signal.raise_signal(stop)

    assert analyze(frame) == 0
    before = contents("out")
    monkeypatch.setattr(
        _commands, "table_files", lambda run: {"features.tsv": interrupted()}
    )
    assert analyze(frame + 1, "--overwrite") == 130
    assert analyze(frame + 1, "-o", "new") == 130
    assert contents("out") == before
    assert sorted(os.listdir()) == ["in.csv", "out"]
