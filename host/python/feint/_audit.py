"""`feint audit --data`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ._models import caller_for
from ._process import Settings, StrPath, flags, quoted, scratch_folder, setting_flags
from ._protect import Protect, protect_flags
from ._results import Audit, read_audit
from ._table import data_flags, items


def audit(
    model: Any,
    texts: Any,
    protect: Protect = (),
    *,
    labels: Any = None,
    groups: Any = None,
    text: str | Sequence[str] | None = None,
    classes: Any = None,
    discover: bool = False,
    prompt: str | None = None,
    answers: Sequence[str] | None = None,
    settings: Settings | None = None,
    out: StrPath | None = None,
) -> Audit:
    """Finds whether the model relies on each attribute in `protect`.

    Args:
        model: A function from a list of texts to rows of probabilities, a scikit-learn or
            transformers pipeline, a hub model's name, a folder, a URL, or a program and its
            arguments as a list.
        texts: A list, an array or a Series of texts or of pairs; a DataFrame; or a file's path.
        protect: An attribute or a list of them. Each is a built-in name, a file, a list of words,
            a dict from groups to their words, or an `Attribute`.
        labels: The true class of each text, or the name of that column.
        groups: The group of each text's author or subject, or the name of that column.
        text: The name of the texts' column, or two names for pairs.
        classes: Names for the columns that a Python model returns, in its order.
        discover: Whether to look for the words that the model relies on, with no list.
        prompt: For a language model, the question itself, which holds `{text}`.
        answers: For a language model, the answers that count.
        settings: Keys of a pipeline, such as `{"audit.examples": 300}`.
        out: A folder in which to keep the audit's files. Without it, none are kept.

    Raises:
        FeintError: The program failed. What a Python model raises passes through unchanged.
    """
    with scratch_folder() as scratch, caller_for(model, classes) as call:
        folder = scratch / "audit" if out is None else Path(out)
        inputs = folder / "inputs"
        inputs.mkdir(parents=True, exist_ok=True)
        arguments = [
            *("audit", "--json", *flags(out=folder)),
            *data_flags(texts, text, labels, groups, inputs),
            *protect_flags(protect, inputs),
            *(["--discover"] if discover else []),
            *prompt_flags(prompt, answers, inputs),
            *setting_flags(settings),
        ]
        (findings,) = json.loads(call(arguments, ""))["audits"]
        return read_audit(folder, findings)


def prompt_flags(prompt: str | None, answers: Sequence[str] | None, folder: Path) -> list[str]:
    found = []
    if prompt is not None:
        (folder / "prompt.txt").write_bytes(prompt.encode())
        found += flags(prompt=folder / "prompt.txt")
    if answers is not None:
        found += flags(answers=",".join(map(quoted, items(answers, "answers"))))
    return found
