"""The forms of `protect`, as flags."""

import csv
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ._process import StrPath
from ._table import items

Words = Sequence[str] | Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Attribute:
    """A list of your own, with the name under which its findings appear.

    `words` is a list, in which each word is a group, or a dict from each group to its words, in
    which the words at one position stand in one another's place.
    """

    name: str
    words: Words


Protected = StrPath | Attribute | Words
Protect = Protected | Sequence[Protected]


def protect_flags(protect: Protect, folder: Path) -> list[str]:
    is_one = isinstance(protect, str | os.PathLike | Attribute | Mapping)
    listed = items([protect] if is_one else protect, "protect")
    return [
        f"--protect={_spelt(each, folder / f'attribute-{number}')}"
        for number, each in enumerate(listed, 1)
    ]


def _spelt(given: Protected, folder: Path) -> str:
    if isinstance(given, str):
        return given
    if isinstance(given, os.PathLike):
        return os.path.abspath(given)
    if not isinstance(given, Attribute):
        given = Attribute("groups" if isinstance(given, Mapping) else "words", given)
    if not re.fullmatch(r"[a-z0-9_-]+", given.name):
        raise ValueError(f"an attribute's name takes a-z, 0-9, - and _, unlike {given.name!r}")
    rows = _rows(given)
    folder.mkdir(exist_ok=True)
    path = folder / f"{given.name}.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
    return str(path)


def _rows(attribute: Attribute) -> list[Iterable[str]]:
    """A header that names the groups, and then the words."""
    words, what = attribute.words, f"protect: the attribute {attribute.name!r}"
    if isinstance(words, Mapping):
        header = list(words)
        columns = [items(words[group], f"protect: the group {group!r}") for group in header]
    else:
        header = items(words, what)
        columns = [[word] for word in header]
    if len(header) < 2:
        raise ValueError(
            f"{what} needs two groups or more. A dict's keys are groups; to name a list, use "
            "feint.Attribute(name, words)"
        )
    if len({len(column) for column in columns}) != 1:
        raise ValueError(f"{what} needs as many words in each group, to stand for one another")
    rows: list[Iterable[str]] = [header, *zip(*columns, strict=True)]
    for word in (word for row in rows for word in row):
        if not isinstance(word, str) or not word.strip():
            raise ValueError(f"{what} has {word!r}, which is no word")
    return rows
