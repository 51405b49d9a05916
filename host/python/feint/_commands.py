"""The program's other commands."""

import csv
import json
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ._audit import prompt_flags
from ._models import caller_for
from ._process import Settings, StrPath, call, flags, scratch_folder, setting_flags
from ._results import Results, read_results
from ._table import checked_texts, data_flags, items, lines


def run(
    pipeline: StrPath,
    *,
    settings: Settings | None = None,
    only: Mapping[str, Any] | None = None,
    out: StrPath | None = None,
    jobs: int | None = None,
) -> Results:
    """Runs a pipeline's file, or a shipped one such as "quickstart", and prints its tables.

    `only` keeps one point of each axis that it names. `out` is `runs/NAME` by default.
    """
    name = Path(os.fspath(pipeline).removesuffix(".gz")).stem
    folder = Path("runs", name) if out is None else Path(out)
    points = [f"--only={axis}={point}" for axis, point in (only or {}).items()]
    arguments = [*flags(out=folder, jobs=jobs), *points, *setting_flags(settings)]
    sys.stdout.write(call(["run", *arguments, "--", os.fspath(pipeline)]))
    return load_results(folder)


def load_results(folder: StrPath) -> Results:
    """Reads what `run`, or `feint run`, has left in a folder."""
    return read_results(Path(folder).absolute())


def predict(
    model: Any,
    texts: Any,
    *,
    classes: Any = None,
    prompt: str | None = None,
    answers: Sequence[str] | None = None,
    settings: Settings | None = None,
) -> list[dict[str, Any]]:
    """What `feint predict` prints for each text. The arguments are those of `audit`."""
    texts = checked_texts(texts)
    if texts and isinstance(texts[0], tuple) and not _is_run(model):
        settings = {"source.text": "text, second", **(settings or {})}
    with scratch_folder() as scratch, caller_for(model, classes) as call_model:
        arguments = ["predict", *prompt_flags(prompt, answers, scratch), *setting_flags(settings)]
        return _json_lines(call_model(arguments, lines(texts)))


def explain(
    model: Any,
    texts: Any = None,
    explainers: str | Sequence[str] = (),
    *,
    labels: Any = None,
    text: str | Sequence[str] | None = None,
    classes: Any = None,
    prompt: str | None = None,
    answers: Sequence[str] | None = None,
    split: str | None = None,
    epoch: int | None = None,
    settings: Settings | None = None,
) -> list[dict[str, Any]]:
    """What `feint explain` prints for each text: its `words`, and their scores in `explainers`.

    Without `texts`, it explains a split of a run's own data. `epoch` chooses one that the run has
    kept. The other arguments are those of `audit`.
    """
    if texts is None and (labels is not None or text is not None):
        raise TypeError("`labels` and `text` need `texts`")
    with scratch_folder() as scratch, caller_for(model, classes) as call_model:
        arguments = [
            *("explain", *flags(split=split, epoch=epoch)),
            *([] if texts is None else data_flags(texts, text, labels, None, scratch)),
            *_repeated("explainer", explainers),
            *prompt_flags(prompt, answers, scratch),
            *setting_flags(settings),
        ]
        return _json_lines(call_model(arguments, ""))


def score(
    hypotheses: Any,
    *references: Any,
    metrics: str | Sequence[str],
    settings: Settings | None = None,
) -> dict[str, Any]:
    """Computes text metrics, such as "chrf", against one or more sets of references.

    The hypotheses, and each set, are a list of texts or a file with a text on each line.
    A dict from names to several systems' hypotheses gives their paired bootstrap, as
    `feint score --json` prints it.
    """
    compares = isinstance(hypotheses, Mapping)
    if compares and len(hypotheses) < 2:
        raise ValueError("a dict of hypotheses needs two systems or more")
    with scratch_folder() as scratch:
        arguments = _repeated("metric", metrics) + setting_flags(settings)
        for number, texts in enumerate(references, 1):
            arguments += flags(ref=_file_of(texts, scratch / f"references-{number}"))
        if not compares:
            outputs = _file_of(hypotheses, scratch / "hypotheses")
            return json.loads(call(["score", "--json", *arguments, outputs]))
        for number, texts in enumerate(hypotheses.values(), 1):
            arguments.append(_file_of(texts, scratch / f"hypotheses-{number}"))
        comparison = json.loads(call(["score", "--json", *arguments]))
    for system, name in zip(comparison["systems"], hypotheses, strict=True):
        system["name"] = name
    return comparison


def attributes(name: str) -> dict[str, list[str]]:
    """A built-in list, as the dict from groups to words that `protect` takes."""
    table = call(["attributes", "--", name]).splitlines()
    rows = csv.reader(line for line in table if not line.startswith("#"))
    return {group: words for group, *words in zip(*rows, strict=True)}


def _repeated(flag: str, names: str | Sequence[str]) -> list[str]:
    listed = [names] if isinstance(names, str) else items(names, f"{flag}s")
    return [f"--{flag}={name}" for name in listed]


def _json_lines(printed: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in printed.split("\n")[:-1]]


def _is_run(model: Any) -> bool:
    """A run's own source knows whether it reads pairs."""
    records = ("run.json", "sweep.json")
    return isinstance(model, str | os.PathLike) and any(Path(model, r).is_file() for r in records)


def _file_of(given: Any, path: Path) -> str:
    if isinstance(given, str | os.PathLike):
        return os.path.abspath(given)
    texts = checked_texts(given, path.name)
    if not all(isinstance(text, str) for text in texts):
        raise TypeError("give each set of references as an argument of its own, a list of texts")
    path.write_bytes(lines(texts, path.name).encode())
    return str(path)
