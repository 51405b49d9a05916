"""Integrated gradients beside Captum, and Shapley values beside SHAP, on DistilBERT."""

import json
from pathlib import Path

from comparison import Comparison, beside_ours, check_close, figures_of, write_texts
from figures import FEINT, inference_limit, memory, speed
from processes import Sample, run
from supplies import fetch, gender_texts, parameters_of

from .encoders import DISTILBERT, part

STEPS = 32
EXACT_WORDS = 8


def plain_texts(row: Comparison) -> list[str]:
    """Those whose words are the same for feint as for a peer, which splits them at blanks."""
    texts = gender_texts(row.build)
    return [text for text in texts if all(w.isalnum() or len(w) == 1 for w in text.split())]


def compare(row: Comparison, explainer: str, option: str, peer: str, texts: list[str]) -> None:
    """The sides read the same inputs, so their scores have to agree."""
    model = fetch(row.build, DISTILBERT)
    data = write_texts(row.folder / "texts.jsonl", texts)
    flags = ("--explainer", explainer, "--set", f"explainer.{explainer}.{option}")

    def explain(_turn: int) -> Sample:
        inputs: tuple[str | Path, ...] = ("--model", model, "--data", data)
        done = run(row.build / "feint", "explain", *inputs, *flags)
        lines = map(json.loads, done.output.splitlines())
        return done._asdict() | {"scores": [line["explainers"][explainer] for line in lines]}

    samples = row.take_turns({FEINT: explain} | row.asking(lambda _: {"texts": texts}))
    for side, ours, theirs in beside_ours(samples):
        for our_scores, their_scores in zip(ours["scores"], theirs["scores"], strict=True):
            check_close("a text's scores", side, our_scores, their_scores, 1e-3)
    rates = figures_of(samples, lambda sample: 60 * len(texts) / sample["seconds"])
    # Gradients need the activations too, which the limit on inference does not allow for.
    limit = inference_limit(parameters_of(model)) if explainer == "shapley" else None
    row.add(
        speed("texts/min", rates, 1.5, [peer]),
        memory({FEINT: [sample["megabytes"] for sample in samples[FEINT]]}, limit),
    )


def start(row: Comparison, peer: str, entry: str, **options: object) -> None:
    options["model"] = fetch(row.build, DISTILBERT)
    row.start(peer, entry, f"{peer.lower()} torch transformers", lambda: options)


def gradients(row: Comparison) -> None:
    texts = part(plain_texts(row), row.count(8))
    steps = STEPS if row.settings.scale else 2
    row.note(f"Integrated gradients of {len(texts)} texts, in {steps} steps.")
    start(row, "Captum", "explainers.Captum", steps=steps)
    compare(row, "integrated-gradients", f"steps={steps}", "Captum", texts)


def shapley(row: Comparison) -> None:
    """With no word twice in a text, no two subsets are the same, and neither side can skip one."""
    words = EXACT_WORDS if row.settings.scale else 3
    starts = (text.split()[:words] for text in plain_texts(row))
    texts = part([" ".join(start) for start in starts if len(set(start)) == words], row.count(6))
    row.note(f"Exact Shapley values of {len(texts)} texts of {words} words.")
    start(row, "SHAP", "explainers.Shap")
    compare(row, "shapley", f"exact_words={words}", "SHAP", texts)
