"""The ``sklearn-uff`` command. Heavy imports wait until the arguments are parsed."""

import argparse
import atexit
import gc
import signal
import sys
from collections.abc import Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from .. import __version__
from .._utils.optional import require
from ._folder import check_folder
from ._messages import USER_ERRORS, reword
from ._options import IMPUTERS, Options, Reading


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}. See {self.prog} --help.\n")


def number(text: str) -> float:
    """Parse a count or a fraction."""
    return int(text) if text.isdecimal() else float(text)


def clusters(text: str) -> int | str:
    """Parse a number of clusters."""
    return text if text == "auto" else int(text)


def _add_output(parser: argparse.ArgumentParser, *, required: bool) -> None:
    add = parser.add_argument
    add(
        "-o",
        "--output",
        metavar="DIR",
        type=Path,
        required=required,
        help="the folder for the report and the tables",
    )
    add("--overwrite", action="store_true", help="replace an earlier result in DIR")
    add("-q", "--quiet", action="store_true", help="print warnings and errors only")


def _add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add(
        "--features", choices=["rows", "columns"], help="where a plain table keeps them"
    )
    add("--columns", metavar="REGEX", help="the columns that hold the values")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--layer", metavar="NAME", help="X, raw or a layer of an h5ad file")
    add(
        "--missing",
        metavar="MARK",
        action="append",
        default=[],
        help="one more mark for a gap, such as 0; can be repeated",
    )
    add("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ',', if in doubt")
    add("--encoding", metavar="NAME", help="the text's encoding (default: UTF-8)")
    add("--labels", metavar="FILE", help="a CLS file or a sample sheet, for the plots")
    add(
        "--label-column",
        metavar="NAME",
        help="the labels' column in that sheet, or among FILE's own annotations",
    )
    add(
        "--label-sheet",
        metavar="NAME",
        help="the labels' sheet in that workbook, or in FILE",
    )


def _add_preparing(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("preparing")
    add, either = group.add_argument, group.add_mutually_exclusive_group().add_argument
    either("--log", action="store_true", help="take log2")
    either("--cpm", action="store_true", help="take log2 of counts per million")
    add("--floor", type=float, metavar="X", help="raise smaller values to X first")
    add(
        "--pseudocount",
        type=float,
        metavar="X",
        help="add X first (default: 1 for counts, else 0)",
    )
    add(
        "--scale",
        choices=["linear", "log"],
        help="FILE's scale (default: judged from its values)",
    )
    add(
        "--max-missing",
        type=float,
        metavar="RATE",
        help="set aside features with a higher missing rate, such as 0.2",
    )
    add(
        "--imputer",
        choices=IMPUTERS,
        metavar="NAME",
        help="what fills the gaps: %(choices)s (default: weighted_average on a "
        "linear scale, else knn)",
    )


def _add_analysing(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("analysing")
    add = group.add_argument
    add(
        "--select",
        type=number,
        metavar="N",
        help="a count or a fraction of the features (default: above mean + SD)",
    )
    add(
        "--n-std",
        type=float,
        default=Options.n_std,
        metavar="X",
        help="the SDs of that default cut (default: %(default)s)",
    )
    add(
        "--components",
        type=int,
        metavar="R",
        help="score on R leading components, for many samples and many features",
    )
    add("--stability", action="store_true", help="select again on perturbed data")
    add(
        "--repeats",
        type=int,
        default=Options.repeats,
        metavar="N",
        help="its draws at each rate (default: %(default)s; the paper's: 50)",
    )
    add(
        "--clusters",
        type=clusters,
        metavar="K",
        help="K clusters by k-means, or 'auto' for Quantum Clustering",
    )
    either = group.add_mutually_exclusive_group().add_argument
    either("--gmt", metavar="FILE", help="test these gene sets for enrichment")
    either("--go", nargs=2, metavar=("OBO", "GAF"), help="test GO biological process")
    add("--gene-column", metavar="NAME", help="the annotation that holds the genes")
    add(
        "--seed",
        type=int,
        default=Options.seed,
        metavar="N",
        help="for all that is random (default: %(default)s)",
    )
    add(
        "--jobs",
        type=int,
        default=Options.jobs,
        metavar="N",
        help="the cores to use (default: all)",
    )


def _make_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="sklearn-uff",
        description="Rank features and find outlying samples by SVD entropy.",
    )
    parser.add_argument(
        "--version", action="version", version=f"%(prog)s {__version__}"
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(name: str, run: Any, text: str, **options: Any) -> Any:
        sentence = f"{text[0].upper()}{text[1:]}."
        sub = commands.add_parser(name, help=text, description=sentence, **options)
        sub.set_defaults(run=run)
        return sub

    analyze = command(
        "analyze",
        _analyze,
        "turn a matrix file into a report and tables",
        usage="%(prog)s FILE -o DIR [--features {rows,columns}] [options]",
    )
    analyze.add_argument(
        "file",
        metavar="FILE",
        help="a table or workbook; a GEO, GCT, PCL, CDT, featureCounts, "
        "MaxQuant or h5ad file; or a 10x folder",
    )
    _add_output(analyze, required=True)
    _add_reading(analyze)
    _add_preparing(analyze)
    _add_analysing(analyze)

    demo = command(
        "demo", _demo, "analyse the SRBCT tumours; with -o, write the report"
    )
    _add_output(demo, required=False)

    serve = command("serve", _serve, "do the same in a web page on this computer")
    add = serve.add_argument
    add("--port", type=int, default=8000, help="0 for any free one (default: 8000)")
    add(
        "--max-upload",
        type=float,
        default=500,
        metavar="MB",
        help="the limit on an upload, packed and unpacked (default: 500)",
    )
    add("--no-browser", action="store_true", help="do not open the page")
    return parser


def _pick(kind: Any, args: argparse.Namespace) -> Any:
    return kind(**{field.name: getattr(args, field.name) for field in fields(kind)})


def _analyze(args: argparse.Namespace) -> None:
    inputs = list(filter(None, [args.file, args.labels, args.gmt, *(args.go or [])]))
    for path in inputs:
        Path(path).stat()
    check_folder(args.output, overwrite=args.overwrite, inputs=inputs)
    from ._commands import write_report
    from ._dataset import load_file

    load = partial(load_file, args.file, _pick(Reading, args))
    options = _pick(Options, args)
    write_report(load, options, args.output, overwrite=args.overwrite, quiet=args.quiet)


def _demo(args: argparse.Namespace) -> None:
    from ._commands import print_demo, write_report
    from ._dataset import load_example

    if args.output is None:
        print_demo()
        return
    check_folder(args.output, overwrite=args.overwrite)
    options = Options(imputer="knn", stability=True, repeats=5, clusters="auto", jobs=1)
    write_report(
        load_example, options, args.output, overwrite=args.overwrite, quiet=args.quiet
    )


def _serve(args: argparse.Namespace) -> None:
    for module in "matplotlib", "jinja2", "pandas", "shiny":
        require(module, "app")
    from ._server import serve

    serve(args.port, args.max_upload, open_browser=not args.no_browser)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = _make_parser()
    args = parser.parse_args(argv)
    if "run" not in args:
        parser.print_help()
        return 2
    if argv is None:
        # The libraries' imports leave many objects that are never garbage.
        # Searching them again and again, and once more at exit, slows every command.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # A scheduler's request to stop cleans up as Ctrl-C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        args.run(args)
    except USER_ERRORS as error:
        print(f"error: {reword(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0
