"""Users' names as Matplotlib's text: short, literal, and still told apart."""

import re
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

#: What long names share is judged from about this many; a million would take seconds.
_MOST_COMPARED = 500
#: A longer run of letters and digits counts as several words. An Ensembl id has 15.
_WORD = re.compile(r"[^\W_]{1,15}")
_GAP = "\N{HORIZONTAL ELLIPSIS}"


def literal(name: object) -> str:
    """Keep Matplotlib from reading a name as a formula, or as several lines."""
    text = "".join(c if c.isprintable() else " " for c in str(name))
    # Legends skip a label that starts with an underscore.
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


def short_names(
    names: ArrayLike, shown: Any = slice(None), width: int = 22
) -> list[str]:
    """Return ``names[shown]`` as literal texts that differ wherever the names do.

    A name of over `width` characters keeps the words that the fewest other long names
    have in that place, so the folders and endings that paths share go first. If that
    makes two alike, up to twice the width is allowed; after that they are numbered.

    >>> short_names([f"results/star/WT_{i}.sortedByCoord.out.bam" for i in "12"])
    ['…WT_1…', '…WT_2…']
    """
    names = np.asarray(names, dtype=object)
    wanted = [str(name) for name in names[shown]]
    others = map(str, names[:: 1 + names.size // _MOST_COMPARED])
    long = [name for name in dict.fromkeys([*wanted, *others]) if len(name) > width]
    counts = Counter(key for name in long for keys in _keys(name) for key in keys)
    sharers = [[max(map(counts.__getitem__, keys)) for keys in _keys(n)] for n in long]
    for limit in width, 3 * width // 2, 2 * width:
        texts = [
            _rarest_words(name, own, max(len(long), 2), limit)
            for name, own in zip(long, sharers, strict=True)
        ]
        if len(set(texts)) == len(texts):
            break
    uses: Counter[str] = Counter()
    short = {}
    for name, text in zip(long, texts, strict=True):
        uses[text] += 1
        short[name] = text if uses[text] == 1 else f"{text} #{uses[text]}"
    return [literal(short.get(name, name)) for name in wanted]


def _keys(name: str) -> list[list[tuple[str, int]]]:
    """Return each word with its place, counted from the start and from the end."""
    words = _WORD.findall(name)
    return [[(word, at), (word, at - len(words))] for at, word in enumerate(words)]


def _rarest_words(name: str, sharers: list[int], n_names: int, width: int) -> str:
    """Keep the words of `name` that fit, from those that the fewest names share."""
    spans = [word.span() for word in _WORD.finditer(name)]
    order = sorted(range(len(spans)), key=sharers.__getitem__)
    kept: set[int] = set()
    for at in order:
        # A word that all names have stays only as part of another, as in WT_1.
        start, end = spans[at]
        attached = (at + 1 in kept and name[end] in "_-") or (
            at - 1 in kept and name[start - 1] in "_-"
        )
        if sharers[at] < n_names or attached:
            if len(_join(name, spans, kept | {at})) > width:
                break
            kept.add(at)
    return _join(name, spans, kept) if kept else name[: width - 1] + _GAP


def _join(name: str, spans: list[tuple[int, int]], kept: set[int]) -> str:
    """Return the kept words, with one ellipsis for each run of the others."""
    text = ""
    for at in sorted(kept):
        start, end = spans[at]
        if at - 1 in kept:
            text += name[spans[at - 1][1] : end]
        else:
            text += _GAP + name[start:end] if at else name[:end]
    return text + (name[spans[-1][1] :] if len(spans) - 1 in kept else _GAP)
