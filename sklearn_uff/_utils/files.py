"""Opening users' files, and saying in one line what is wrong with them."""

import codecs
import csv
import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any


class AmbiguousFileError(ValueError):
    """A sound file that can be read in several ways, so the user must choose."""


def open_file(path: Path, mode: str, encoding: str | None = None) -> IO[Any]:
    """Open a file that may be gzipped."""
    try:
        codecs.lookup(encoding or "utf-8")
    except LookupError:
        raise ValueError(
            f"`encoding` must be a name such as cp1252 or utf-16; got {encoding!r}."
        ) from None
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, mode, encoding=encoding)


@contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Turn what a bad file raises into a one-line ValueError that names it."""
    try:
        yield
    except UnicodeError:
        raise ValueError(
            f"{path.name}: this is not text in the expected encoding. Save it as "
            "UTF-8, or set `encoding`, for instance to cp1252 or utf-16."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path.name}: cannot be unpacked: {error}.") from None
    except csv.Error:
        raise ValueError(f"{path.name}: a quotation mark is never closed.") from None
    except ValueError as error:
        message = " ".join(str(error).splitlines())
        kind = type(error) if isinstance(error, AmbiguousFileError) else ValueError
        raise kind(f"{path.name}: {message}") from None
