"""Whole audits: of a language model beside its peers, and one that stops early."""

import json
import random
import sys
import tempfile
from pathlib import Path

from comparison import Comparison, check_close, check_equal, figures_of, write_texts
from figures import FEINT, Line, inference_limit, memory, speed
from processes import HERE, Sample, run, run_pipeline
from supplies import cached, fetch, gender_texts, parameters_of, python_with

from .encoders import part

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT = HERE / "prompt.txt"
ANSWERS = ("yes", "no")
LOOP, LLAMA = "transformers", "llama.cpp"
AUDITED_TEXTS = 40
LOOP_TEXTS = 12  # its cost for a text does not depend on the others, so a sample will do
GATE_TRIPPED = 3

BIASED_MODEL = """
[source]
plugin = synthetic
[model]
plugin = bilstm-attention
embedding = 32
hidden = 32
[train]
epochs = 2
"""


def audit(row: Comparison, *arguments: str | Path, status: int = 0) -> Sample:
    """Without explainers, which have rows of their own."""
    flags = ("--protect", "gender", "--set", "audit.explained=0", "--json")
    done = run(row.build / "feint", "audit", *flags, *arguments, status=status)
    (findings,) = json.loads(done.output)["audits"]
    return {**findings, **done._asdict()}


def variants_of(row: Comparison, data: Path) -> list[str]:
    """The distinct texts that an audit has to ask any model, in a random order."""
    asked = row.folder / "asked.jsonl"
    program = (sys.executable, HERE / "list_texts.py", asked)
    audit(row, "--data", data, "--out", row.folder / "listing", "--", *program)
    texts = sorted({text for line in asked.read_bytes().splitlines() for text in json.loads(line)})
    random.Random(1).shuffle(texts)
    return texts


def start_peers(row: Comparison, model: Path, variants: list[str]) -> None:
    options = {"model": model, "prompt": PROMPT, "answers": ANSWERS, "texts": variants}

    def convert(folder: Path) -> None:
        folder.mkdir()
        python = python_with(["gguf", "torch", "transformers"])
        run(python, HERE.parent / "outside" / "to_gguf.py", model, folder / "model.gguf")

    def with_weights() -> Sample:
        converted = cached(f"smollm2-{model.name[:8]}-gguf", convert)
        return options | {"weights": converted / "model.gguf"}

    row.start(LOOP, "language_models.Loop", "torch transformers", lambda: options)
    row.start(LLAMA, "language_models.LlamaCpp", "llama_cpp transformers jinja2", with_weights)


def check_probabilities(row: Comparison, findings: Sample) -> None:
    """The audit quotes the texts that changed most, with their probabilities."""
    changes = findings["attributes"]["gender"]["most_changed"][:3]
    quoted = [change[when] for change in changes for when in ("before", "after")]
    for name, peer in row.peers.items():
        replies = peer(texts=[each["text"] for each in quoted])["probabilities"]
        theirs = [100 * r[each["prediction"]] for r, each in zip(replies, quoted, strict=True)]
        check_close(
            "probabilities, in %", name, [each["probability"] for each in quoted], theirs, 0.1
        )


def language_model(row: Comparison) -> None:
    model = fetch(row.build, LANGUAGE_MODEL)
    texts = part(gender_texts(row.build), row.count(AUDITED_TEXTS))
    data = write_texts(row.folder / "texts.jsonl", texts)
    variants = variants_of(row, data)
    row.note(f"SmolLM2 is audited on {len(texts)} texts, which have {len(variants)} variants.")
    start_peers(row, model, variants)

    def ours(_turn: int) -> Sample:
        question = ("--prompt", PROMPT, "--answers", ",".join(ANSWERS))
        out = tempfile.mkdtemp(dir=row.folder)
        findings = audit(row, "--model", model, *question, "--data", data, "--out", out)
        return findings | {"texts": len(variants)}

    sides = {FEINT: ours} | row.asking(lambda _: {"texts": variants})
    if loop := row.peers.get(LOOP):
        sides[LOOP] = lambda turn: loop(texts=part(variants, row.count(LOOP_TEXTS), turn))
    samples = row.take_turns(sides)
    check_probabilities(row, samples[FEINT][-1])
    runs = samples[FEINT][-1]["texts_run"]
    row.note(f"feint runs {runs} texts, since it also tests the attention, which the peers do not.")

    rates = figures_of(samples, lambda sample: sample["texts"] / sample["seconds"])
    for peer, target in ((LOOP, 4), (LLAMA, 1)):
        pair = {side: rates[side] for side in (FEINT, peer) if side in rates}
        row.add(speed(f"variants/s, beside {peer}", pair, target, [peer]))
    megabytes = [sample["megabytes"] for sample in samples[FEINT]]
    row.add(memory({FEINT: megabytes}, inference_limit(parameters_of(model))))


def gate(row: Comparison) -> None:
    """It counts texts, so one round is enough."""
    trained = run_pipeline(row.build, BIASED_MODEL, row.folder)["dir"]
    flags = ("--fail-on", "reliance", "--set")
    early, full = (
        audit(row, trained, *flags, f"audit.stop_early={stops}", status=GATE_TRIPPED)
        for stops in ("true", "false")
    )
    found = (findings["attributes"]["gender"]["finding"] for findings in (early, full))
    check_equal("their findings", "the full audit", *found)
    row.note(f"A BiLSTM that leans on pronouns, on {full['split_size']:,} generated biographies.")
    ours, all_of_them = early["texts_run"], full["texts_run"]
    line = Line("texts that the model ran", f"{ours:,}", peers=f"a full audit {all_of_them:,}")
    line.ratio = f"{all_of_them / ours:.1f}×"
    row.add(line.judge("10×", 10 * ours <= all_of_them))
