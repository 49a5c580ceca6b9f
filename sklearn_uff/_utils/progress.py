"""Progress bars."""

from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def progress(
    steps: Iterable[T], label: str, *, verbose: int, total: int | None = None
) -> Iterable[T]:
    """Pass `steps` through, with a bar on standard error under `verbose`."""
    if not verbose:
        return steps
    from tqdm.auto import tqdm  # slow to import, and seldom needed

    return tqdm(steps, desc=label, total=total)
