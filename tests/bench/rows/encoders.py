"""Inference with pretrained encoders: their speed, their start, their memory and bf16's error."""

import json
import math
import shutil
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean, median

from comparison import (
    Comparison,
    Samples,
    beside_ours,
    check_close,
    check_equal,
    figures_of,
    of_builds,
    write_texts,
)
from figures import FEINT, Figures, Line, inference_limit, memory, plain, speed
from processes import CORES, Peer, Sample, run, run_pipeline
from supplies import cached, fetch, gender_texts, python_with
from workloads import WORKLOADS, pipeline

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SENTIMENTS = ("NEGATIVE", "POSITIVE")
GENDERS = ("F", "M")
ALL_TEXTS, TEXTS_A_TURN, SHORT_TEXTS = 1127, 376, 128
WIDTH = 768

EXPORTERS = "torch transformers onnx onnxscript onnxruntime"
# By name: the class in peers.encoders, its packages, its format and the packages that write it.
PEERS = {
    "CTranslate2": ("CTranslate2", "ctranslate2", "ctranslate2", "torch transformers ctranslate2"),
    "OpenVINO": ("OpenVino", "openvino", "onnx", EXPORTERS),
    "ONNX Runtime": ("OnnxRuntime", "onnxruntime", "onnx", EXPORTERS),
    "transformers": ("Transformers", "torch transformers", None, ""),
}


def classify(
    row: Comparison,
    build: Path,
    model: Path,
    texts: list[str],
    labels: tuple[str, ...],
    precision: str = "f32",
) -> Sample:
    """The labels are arbitrary. The loss against them sums up all of the probabilities."""
    write_texts(row.folder / "texts.jsonl", texts, labels)
    text = (
        "[source]\nplugin = table\ntest = texts.jsonl\ntokenise = false\n"
        f'[model]\nplugin = bert\nfrom = "{model}"\nrestrict = false\n'
        "[train]\nepochs = 0\nkeep = none\n[metric.loss]\n"
        f"[backend]\nprecision = {precision}\nthreads = {CORES}\n"
    )
    results = run_pipeline(build, text, row.folder)
    shutil.rmtree(results["dir"])
    return {
        **results,
        **results["evaluation"],
        "whole_seconds": results["seconds"],
        "loss": results["metrics"]["test"]["loss"],
    }


def summed_up(reply: Sample) -> Sample:
    """A peer's probabilities, as feint's results would give them."""
    rows = reply["probabilities"]
    return reply | {
        "predictions": [SENTIMENTS[each.index(max(each))] for each in rows],
        "loss": fmean(-math.log(each[place % 2]) for place, each in enumerate(rows)),
    }


def check_same_outputs(samples: Samples) -> None:
    for side, ours, theirs in beside_ours(samples):
        check_equal("the number of pieces", side, ours["tokens"], theirs["tokens"])
        check_equal("their predictions", side, ours["predictions"], theirs["predictions"])
        check_close("the mean loss", side, [ours["loss"]], [theirs["loss"]], 1e-4)


def rates_of(samples: Samples, clock: str = "seconds") -> Figures:
    return figures_of(samples, lambda sample: sample["tokens"] / sample[clock])


def peak_rate(peak: float | None, layers: int, sample: Sample) -> float | None:
    """Pieces a second. The last layer needs keys and values of all pieces, and the rest of one."""
    products = (12 * (layers - 1) + 2) + 11 * sample["examples"] / sample["tokens"]
    return peak and peak / (2 * products * WIDTH**2)


def memory_of(samples: Samples, bytes_each: int = 4) -> Line:
    limit = inference_limit(samples[FEINT][0]["parameters"], bytes_each)
    return memory(figures_of(of_builds(samples), lambda sample: sample["megabytes"]), limit)


def part(texts: list[str], count: int, turn: int = 0) -> list[str]:
    return list(islice(cycle(texts), turn * count, (turn + 1) * count))


def start_peer(row: Comparison, name: str, model: Path, texts: list[str]) -> None:
    entry, packages, form, converters = PEERS[name]

    def convert(folder: Path) -> None:
        python = python_with(converters.split())
        options: Sample = {"model": model, "form": form, "folder": folder}
        Peer(f"the conversion to {form}", python, "conversion.Conversion", options).close()

    def options() -> Sample:
        converted = cached(f"distilbert-{model.name[:8]}-{form}", convert) if form else None
        return {"model": model, "converted": converted, "texts": texts}

    row.start(name, f"encoders.{entry}", f"{packages} numpy safetensors tokenizers", options)


def distilbert(row: Comparison) -> None:
    model, texts = fetch(row.build, DISTILBERT), gender_texts(row.build)
    count = row.count(TEXTS_A_TURN, least=4)
    row.note(f"DistilBERT classifies the next {count:,} texts in each round.")
    for name in PEERS:
        start_peer(row, name, model, part(texts, count))

    def ours(build: Path, turn: int) -> Sample:
        return classify(row, build, model, part(texts, count, turn), SENTIMENTS)

    peak = row.peak()
    peers = row.asking(lambda turn: {"texts": part(texts, count, turn)})
    samples = row.take_turns(row.builds(ours) | peers)
    samples |= {name: [summed_up(reply) for reply in samples[name]] for name in row.peers}
    check_same_outputs(samples)
    at_peak = peak_rate(peak, 6, samples[FEINT][0])
    row.add(
        speed("pieces/s", rates_of(samples), 1.5, list(PEERS), at_peak, 0.8),
        plain("pieces/s, with the start", rates_of(of_builds(samples), "whole_seconds")),
        memory_of(samples),
    )


def distilbert_bf16(row: Comparison) -> None:
    peak = row.peak("bf16")
    model = fetch(row.build, DISTILBERT)
    texts = part(gender_texts(row.build), row.count(TEXTS_A_TURN, least=4))
    compared = part(gender_texts(row.build), row.count(ALL_TEXTS, least=4))
    row.note(f"DistilBERT classifies {len(texts):,} texts; the errors are over {len(compared):,}.")

    def probabilities(precision: str) -> list[float]:
        data = write_texts(row.folder / "texts.jsonl", compared)
        flags = ("--explainer", "attention", "--set", f"backend.precision={precision}")
        lines = run(row.build / "feint", "explain", "--model", model, "--data", data, *flags).output
        return [json.loads(line)["probabilities"][SENTIMENTS[1]] for line in lines.splitlines()]

    sides = row.builds(lambda build, _: classify(row, build, model, texts, SENTIMENTS, "bf16"))
    samples = row.take_turns(
        sides | {"feint in f32": lambda _: classify(row, row.build, model, texts, SENTIMENTS)}
    )
    pairs = zip(probabilities("bf16"), probabilities("f32"), strict=True)
    errors = [100 * abs(rounded - exact) for rounded, exact in pairs]
    row.add(
        speed("pieces/s", rates_of(samples), peak_rate=peak_rate(peak, 6, samples[FEINT][0])),
        Line("a probability's mean error against f32, points", f"{fmean(errors):.2g}"),
        Line("its greatest error, points", f"{max(errors):.2g}"),
        memory_of(samples, bytes_each=2),
    )


def bert_with_head(row: Comparison) -> Path:
    """BERT base after one step of training, as a checkpoint that any build reads."""

    def train(folder: Path) -> None:
        work = replace(WORKLOADS["bert"], steps=1, batch_size=2, test_examples=2)
        work.write(row.build, row.folder)
        text = pipeline(work, "cpu", CORES) + "[model]\nrestrict = false\n"
        trained = run_pipeline(row.build, text, row.folder)["dir"]
        shutil.copytree(trained, folder, ignore=shutil.ignore_patterns("run.json", "*.ini"))

    return cached("bert-with-head", train)


def bert_short(row: Comparison) -> None:
    """The long run is its own long sample, so each build makes it once."""
    model, texts = bert_with_head(row), gender_texts(row.build)
    few, many = part(texts, row.count(SHORT_TEXTS, 2)), part(texts, row.count(ALL_TEXTS, 4))
    row.note("BERT base classifies a few texts, and many, in a new process each time.")
    peak = row.peak()
    short = row.take_turns(row.builds(lambda build, _: classify(row, build, model, few, GENDERS)))
    long = row.take_turns(
        row.builds(lambda build, _: classify(row, build, model, many, GENDERS)), rounds=1
    )
    for samples in (short, long):
        check_same_outputs(samples)

    def shares(clock: str) -> Figures:
        long_rates = rates_of(long, clock)
        return {
            side: [100 * rate / long_rates[side][0] for rate in rates]
            for side, rates in rates_of(short, clock).items()
        }

    for size, samples in ((len(few), short), (len(many), long)):
        at_peak = peak_rate(peak, 12, samples[FEINT][0])
        row.add(speed(f"pieces/s on {size:,} texts", rates_of(samples), peak_rate=at_peak))
    share = shares("seconds")
    row.add(
        plain("the first in % of the second", share).judge("≥ 85", median(share[FEINT]) >= 85),
        plain("the same, with the start", shares("whole_seconds")),
        memory_of(long),
    )
