"""The kinds of model that a user may pass, as arguments of the program."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from ._process import call, flags, scratch_folder, setting_flags
from ._relay import Answer, Relay
from ._table import names

Function = Callable[[list[Any]], Any]
Caller = Callable[[Sequence[str], str], str]

NO_TIMEOUT = 1_000_000  # the most seconds that the plugin takes; a function may be in a debugger


@contextmanager
def caller_for(model: Any, classes: Any) -> Iterator[Caller]:
    """Gives a function that runs a command, given its arguments and input, on the model."""
    if (named := _named_model(model)) is not None:
        if classes is not None:
            raise TypeError("`classes` is for Python models; this one names its own")
        yield lambda arguments, given: call([*arguments, *named], given)
        return
    answer = _answerer(model, None if classes is None else names(classes, "classes"))
    name = re.sub(r"\W", "", getattr(model, "__name__", type(model).__name__), flags=re.ASCII)
    # The folder is new each time, so no function ever resumes from another's answers.
    with scratch_folder() as folder, closing(Relay(folder, f"python-{name:.80}", answer)) as relay:
        own = setting_flags({"model.folder": folder, "model.timeout": NO_TIMEOUT})
        yield lambda arguments, given: call([*arguments, *own, "--", relay.command], given, relay)


def _named_model(model: Any) -> list[str] | None:
    if isinstance(model, str):
        return flags(model=model)
    if isinstance(model, os.PathLike):
        return flags(model=os.path.abspath(model))
    if isinstance(model, list | tuple):
        return ["--", *map(os.fspath, model)]
    return None


def _answerer(model: Any, classes: list[Any] | None) -> Answer:
    function, own = _function_of(model)

    def answer(texts: list[Any]) -> dict[str, Any]:
        result = function(texts)
        rows = _rows(result)
        known = list(result.columns) if hasattr(result, "columns") else own
        labels = _class_names(known, classes, len(rows[0]))
        return {"labels": labels, "probabilities": rows}

    return answer


def _function_of(model: Any) -> tuple[Function, Any]:
    """A function from texts to rows, and the model's own names for the columns, if it has any."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba, getattr(model, "classes_", None)
    if hasattr(model, "task") and hasattr(model, "tokenizer"):
        return _from_transformers(model)
    if callable(model):
        is_method = getattr(model, "__name__", None) == "predict_proba"
        owner = getattr(model, "__self__", None) if is_method else None
        return model, getattr(owner, "classes_", None)
    raise TypeError(
        f"the model, a {type(model).__name__}, has no predict_proba; pass a function from a list "
        "of texts to rows of probabilities"
    )


def _from_transformers(pipeline: Any) -> tuple[Function, Any]:
    if pipeline.task not in ("text-classification", "sentiment-analysis"):
        raise TypeError(
            f"a pipeline for {pipeline.task} is no text classifier; wrap it in a function from a "
            "list of texts to rows of probabilities"
        )
    labels = [label for _, label in sorted(pipeline.model.config.id2label.items())]

    def function(texts: list[Any]) -> list[list[float]]:
        inputs = [t if isinstance(t, str) else {"text": t[0], "text_pair": t[1]} for t in texts]
        # Without top_k it gives one class; with it, all of them, sorted by score.
        scores = [{c["label"]: c["score"] for c in row} for row in pipeline(inputs, top_k=None)]
        return [[row[label] for label in labels] for row in scores]

    return function, labels


def _rows(result: Any) -> list[list[float]]:
    """Only the shape is checked here. The program judges the numbers."""
    plain = _plain(result.to_numpy() if hasattr(result, "columns") else result)
    rows = [_plain(row) for row in plain] if isinstance(plain, list) else []
    if not rows or not all(isinstance(row, list) for row in rows):
        raise TypeError(
            "the model must return a row for each text, with a probability for each class, such "
            f"as [1 - p, p]; it returned {result!r:.200}"
        )
    rows = [[_plain(value) for value in row] for row in rows]
    if not all(isinstance(value, int | float) for row in rows for value in row):
        raise TypeError(f"the model's rows must hold numbers; it returned {result!r:.200}")
    return [[float(value) for value in row] for row in rows]


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, tuple | Iterator) else value


def _class_names(own: Any, given: list[Any] | None, count: int) -> list[Any]:
    own = None if own is None else names(own, "the model's classes")
    if given is None:
        return own or list(range(count))
    if len(given) != count:
        raise ValueError(f"`classes` has {len(given)} names, but the model gives {count} columns")
    folded = [str(name).casefold() for name in own or []]
    for i, name in enumerate(str(name).casefold() for name in given):
        if name in folded and folded.index(name) != i:
            raise ValueError(f"`classes` renames the columns in the model's order, which is {own}")
    return given
