"""The CLS files of GSEA and GenePattern."""

import csv
from pathlib import Path

from ._files import open_file, warn
from ._names import Names, as_names, listed


def _split(text: str, count: int) -> list[str]:
    """Split CLS text into `count` names, which hold spaces if tabs or quotes allow."""
    lines = text.strip().splitlines()
    ways = (
        [cell.strip(' "') for line in lines for cell in line.split("\t")],
        [cell for row in csv.reader(lines, delimiter=" ") for cell in row],
    )
    cells = ([cell for cell in way if cell] for way in ways)
    return next((way for way in cells if len(way) == count), text.split())


def read_cls(path: Path, encoding: str) -> Names:
    with open_file(path, "rt", encoding) as file:
        lines = [line.strip() for line in file if line.strip()]
    if len(lines) < 2 or not lines[0].split()[0].isdecimal():
        raise ValueError(
            "a CLS file of classes starts with the number of samples. Continuous "
            "(#numeric) ones are not read."
        )
    n_samples, *sizes = (int(word) for word in lines[0].split() if word.isdecimal())
    classes = []
    if lines[1].startswith("#"):
        classes = _split(lines.pop(1).lstrip("#"), sizes[0] if sizes else 0)
    if classes and sizes and len(classes) != sizes[0]:
        raise ValueError(
            f"{sizes[0]} classes are announced, but {len(classes)} are named: "
            f"{listed(classes, 8)}. Names that hold spaces need tabs between them."
        )
    codes = _split("\n".join(lines[1:]), n_samples)
    if len(codes) != n_samples:
        raise ValueError(f"{n_samples} labels are announced, but {len(codes)} follow.")
    if not classes or set(codes) <= set(classes):
        return as_names(codes)
    seen = list(dict.fromkeys(codes))
    numbers = [str(number) for number in range(len(classes))]
    if not set(seen) <= set(numbers):
        if len(seen) != len(classes):
            raise ValueError(
                f"the classes are {listed(classes)}, but the labels {listed(seen, 8)}."
            )
        numbers = seen
    elif seen != numbers[: len(seen)]:
        warn(
            f"In {path.name}, 0 is read as {classes[0]!r}, as GenePattern does. GSEA "
            f"would give that name to {seen[0]}, the first label. Write the class "
            "names in place of the numbers to be sure."
        )
    return as_names(classes[numbers.index(code)] for code in codes)
