"""Turns the user's texts, labels and groups into a file that the program reads."""

import json
import math
import os
from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from typing import Any

from ._process import flags, setting_flags

Text = str | tuple[str, str]


def items(values: Any, what: str) -> list[Any]:
    """A list, an array or a Series as a list of Python's own values."""
    is_vague = isinstance(values, str | bytes | Mapping | Set) or hasattr(values, "columns")
    if is_vague or not isinstance(values, Iterable):
        raise TypeError(f"{what} must be a list, an array or a Series, not {type(values).__name__}")
    return [value.tolist() if hasattr(value, "tolist") else value for value in values]


def names(values: Any, what: str) -> list[str | float]:
    """Names of classes or groups."""
    found = items(values, what)
    for i, value in enumerate(found):
        is_number = isinstance(value, int | float) and math.isfinite(value)
        if not (is_number or isinstance(value, str) and value.strip()):
            raise ValueError(f"{what}[{i}] is {value!r}, which is neither a name nor a number")
    return found


def checked_texts(values: Any, what: str = "texts") -> list[Text]:
    texts = [tuple(text) if isinstance(text, list) else text for text in items(values, what)]
    for i, text in enumerate(texts):
        for part in text if isinstance(text, tuple) and len(text) == 2 else [text]:
            if not isinstance(part, str):
                raise ValueError(f"{what}[{i}] is {text!r:.80}, not a text; drop or fill such rows")
            if "\0" in part or part.encode(errors="replace").decode() != part:
                raise ValueError(f"{what}[{i}] holds a NUL or a lone surrogate, so it is not text")
        if isinstance(text, tuple) != isinstance(texts[0], tuple):
            raise ValueError(f"{what}[{i}]: pairs and single texts are mixed")
    return texts


def lines(texts: list[Text], what: str = "texts") -> str:
    """For the commands that read a text from each line, with a tab within a pair."""
    for i, text in enumerate(texts):
        if set("".join(text)) & set("\r\n" if isinstance(text, str) else "\r\n\t"):
            raise ValueError(
                f"{what}[{i}] holds a line end, or a tab within a pair, which would split it here"
            )
    return "".join((t if isinstance(t, str) else "\t".join(t)) + "\n" for t in texts)


def data_flags(texts: Any, text: Any, labels: Any, groups: Any, folder: Path) -> list[str]:
    if isinstance(texts, str | os.PathLike):
        return _file_flags(os.fspath(texts), text, labels, groups)
    given = {"labels": labels, "groups": groups}
    given = {what: values for what, values in given.items() if values is not None}
    _check_same_order({"texts": texts, **given})
    if hasattr(texts, "columns"):
        given = {k: _column(texts, v) if isinstance(v, str | int) else v for k, v in given.items()}
        texts = _text_column(texts, text)
    elif text is not None or any(isinstance(values, str) for values in given.values()):
        raise TypeError("a column's name needs `texts` to be a DataFrame or a file")

    texts = checked_texts(texts)
    if not texts:
        raise ValueError("there are no texts")
    is_pair = isinstance(texts[0], tuple)
    rows: list[dict[str, Any]] = [
        {"id": i, "text": t[0], "second": t[1]} if is_pair else {"id": i, "text": t}
        for i, t in enumerate(texts)
    ]
    for what, values in given.items():
        values = names(values, what)
        if len(values) != len(rows):
            hint = "; to name the model's classes, use `classes`" if what == "labels" else ""
            raise ValueError(f"there are {len(rows)} texts but {len(values)} {what}{hint}")
        for row, value in zip(rows, values, strict=True):
            row[what.removesuffix("s")] = value
    path = folder / "texts.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="ascii")
    return _file_flags(
        str(path),
        ("text", "second") if is_pair else "text",
        "label" if "labels" in given else None,
        "group" if "groups" in given else None,
    )


def _file_flags(path: str, text: Any, labels: Any, groups: Any) -> list[str]:
    if isinstance(text, list | tuple):
        text = ", ".join(text)
    if not all(isinstance(name, str | None) for name in (text, labels, groups)):
        raise TypeError("with a file, `text`, `labels` and `groups` are names of its columns")
    columns = {"source.text": text, "source.label": labels}
    named = {key: name for key, name in columns.items() if name is not None}
    return flags(data=path, group=groups) + setting_flags(named)


def _check_same_order(given: dict[str, Any]) -> None:
    """Rows are matched by position, so pandas objects must agree with that."""
    indexed = [(k, v.index) for k, v in given.items() if hasattr(v, "iloc")]
    for what, index in indexed[1:]:
        first, wanted = indexed[0]
        if len(index) == len(wanted) and not index.equals(wanted):
            raise ValueError(
                f"{first} and {what} have different indexes; align them, or pass lists to match "
                "them by position"
            )


def _column(frame: Any, name: str | int) -> Any:
    if list(frame.columns).count(name) != 1:
        raise ValueError(f"{name!r} does not name one of the columns {list(frame.columns)}")
    return frame[name]


def _text_column(frame: Any, name: Any) -> Any:
    columns = list(frame.columns)
    if isinstance(name, list | tuple):
        return zip(*(_column(frame, each) for each in name), strict=True)
    if name is None and len(columns) != 1 and "text" not in columns:
        raise ValueError(f"say with `text` which of the columns {columns} holds the texts")
    return _column(frame, name if name is not None else columns[0] if len(columns) == 1 else "text")
