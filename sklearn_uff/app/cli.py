"""The ``sklearn-uff`` command. Heavy imports wait until the arguments are parsed."""

import argparse
import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from .. import __version__
from .._utils.optional import require
from ._folder import claim_folder
from ._messages import USER_ERRORS, reword
from ._options import FORMATS, OPTIONS, Group, Option, Options, from_values


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}. See {self.prog} --help.\n")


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


def _add_options(parser: argparse.ArgumentParser) -> None:
    groups = {group: parser.add_argument_group(group.value.lower()) for group in Group}
    for option in OPTIONS:
        groups[option.group].add_argument(option.flag, **_argument(option))


def _argument(option: Option) -> dict[str, Any]:
    """Return an option's declaration as argparse takes it."""
    if option.is_switch:
        return {"action": "store_true", "help": option.help}
    argument = {"type": option.parse, "metavar": option.metavar, "help": option.help}
    if option.repeatable:
        return argument | {
            "action": "append",
            "help": f"{option.help}; can be repeated",
        }
    if option.n_files:
        # The saved script then runs from any folder.
        count = option.n_files if option.n_files > 1 else None
        return argument | {"type": os.path.abspath, "nargs": count}
    if option.choices and option.parse is str:
        return argument | {"choices": list(option.choices)}
    if option.default is not None:
        return argument | {"help": f"{option.help} (default: {option.default})"}
    return argument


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
        epilog="Join a value that starts with a dash to its option: --missing=-Inf.",
    )
    analyze.add_argument(
        "file",
        metavar="FILE",
        type=os.path.abspath,
        help=FORMATS,
    )
    _add_output(analyze, required=True)
    _add_options(analyze)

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


def _analyze(args: argparse.Namespace) -> None:
    given = {name: value for name, value in vars(args).items() if value is not None}
    inputs = [args.file]
    for option in OPTIONS:
        if option.n_files and (paths := given.get(option.name)):
            inputs += paths if option.n_files > 1 else [paths]
    for path in inputs:
        Path(path).stat()
    reading, options = from_values(given)
    with claim_folder(args.output, overwrite=args.overwrite, inputs=inputs):
        from ._commands import write_report
        from ._dataset import load_file

        load = partial(load_file, args.file, reading)
        write_report(load, options, args.output, quiet=args.quiet)


def _demo(args: argparse.Namespace) -> None:
    from ._commands import print_demo, write_report
    from ._dataset import load_example

    if args.output is None:
        print_demo()
        return
    options = Options(
        paper=True, imputer="knn", stability=True, repeats=5, clusters="auto", jobs=1
    )
    with claim_folder(args.output, overwrite=args.overwrite):
        write_report(load_example, options, args.output, quiet=args.quiet)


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
