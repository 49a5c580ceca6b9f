"""Opening users' files, and saying in one line what is wrong with them."""

import codecs
import csv
import gzip
import inspect
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from .._utils.errors import Parameter, ParameterError, ParameterWarning

_PACKAGE = Path(__file__).parents[1]


class AmbiguousFileError(ParameterError):
    """A sound file that can be read in several ways, so the user must choose.

    Parameters
    ----------
    *parts : str or Parameter
        The message.
    choices : iterable of str, default=()
        The values that the parameter can take.

    Attributes
    ----------
    parameter : str
        The name of the parameter that settles the matter, such as "sheet".
    choices : list of str
        The values that it can take.
    """

    def __init__(self, *parts: str | Parameter, choices: Iterable[str] = ()) -> None:
        super().__init__(*parts)
        self.choices = list(choices)


def warn(*parts: str | Parameter) -> None:
    """Warn about a file, at the line of the user's code that asked to read it."""
    frame, level = inspect.currentframe(), 1
    while frame and Path(frame.f_code.co_filename).is_relative_to(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(ParameterWarning(*parts), stacklevel=level)


def suffix_of(path: Path) -> str:
    """Return the extension in lower case, looking past ``.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_file(path: Path, mode: str, encoding: str | None = None) -> IO[Any]:
    """Open a file that may be gzipped."""
    try:
        codecs.lookup(encoding or "utf-8")
    except LookupError:
        raise ParameterError(
            Parameter("encoding"),
            f" must be a name such as cp1252 or utf-16; got {encoding!r}.",
        ) from None
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, mode, encoding=encoding)


@contextmanager
def errors_naming(path: Path, *, takes_encoding: bool = True) -> Iterator[None]:
    """Turn what a bad file raises into a one-line ValueError that names it."""
    name = f"{path.name}: "
    try:
        yield
    except UnicodeError:
        if not takes_encoding:
            raise ValueError(
                f"{name}this must be UTF-8 text, gzipped only if its name ends in .gz."
            ) from None
        raise ParameterError(
            f"{name}this is not text in the expected encoding. Set ",
            Parameter("encoding"),
            ", for instance to cp1252 or utf-16.",
        ) from None
    except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{name}cannot be unpacked: {error}.") from None
    except csv.Error:
        raise ValueError(f"{name}a quotation mark is never closed.") from None
    except ParameterError as error:
        error.args = (name, *error.args)
        raise
    except ValueError as error:
        raise ValueError(name + " ".join(str(error).splitlines())) from None
