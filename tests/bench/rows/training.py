"""Training the paper's models, and then evaluating and decoding, beside tuned PyTorch."""

import os
import shutil
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from comparison import Comparison, Samples, beside_ours, check_equal, figures_of
from figures import FEINT, MET, Figures, Line, memory, no_slower, speed
from processes import Sample, run_pipeline
from supplies import fetch
from workloads import DECODED_WORDS, ENCODER_MEGAFLOPS, Workload, pipeline

EAGER, COMPILED = "PyTorch", "`torch.compile`"
BERT = "google-bert/bert-base-uncased"
SPEEDUP, PEAK_SHARE = 2, 0.7
SMALL_MEGABYTES = 100


def train(row: Comparison, build: Path, work: Workload) -> Sample:
    on_cpu = row.settings.device == "cpu"
    backend = "cpu" if on_cpu else os.environ.get("FEINT_TEST_BACKEND", "cuda")
    results = run_pipeline(build, pipeline(work, backend, work.threads), row.folder)
    shutil.rmtree(results["dir"])
    if work.model == "seq2seq":
        steps = [min(len(words.split()) + 1, DECODED_WORDS) for words in results["predictions"]]
        seconds = results["evaluation"]["decode_seconds"]
        results["decoding"] = {"lengths": steps, "tokens": sum(steps), "seconds": seconds}
    return results


def start_peers(row: Comparison, work: Workload) -> None:
    rehearsing = "FEINT_TEST_BACKEND" in os.environ
    options = {
        "model": work.model,
        "data": row.folder,
        "vocabulary": fetch(row.build, BERT) / "vocab.txt" if work.model == "bert" else None,
        "steps": work.peer_steps,
        "batch_size": work.batch_size,
        "device": "cpu" if rehearsing else row.settings.device,
        "precision": work.precision,
    }
    packages = "torch tokenizers" if work.model == "bert" else "torch"
    row.start(EAGER, "training.Training", packages, lambda: options)
    if row.settings.device == "cuda":
        row.start(COMPILED, "training.Training", packages, lambda: options | {"compiled": True})


def measure(row: Comparison, work: Workload) -> Samples:
    """A peer decodes each sentence for as many steps as feint, which goes first, has taken."""
    request: Sample = {}

    def ours(build: Path, _turn: int) -> Sample:
        results = train(row, build, work)
        if build == row.build and "decoding" in results:
            request["lengths"] = results["decoding"]["lengths"]
        return results

    samples = row.take_turns(row.builds(ours) | row.asking(lambda _: request))
    for side, our, their in beside_ours(samples):
        check_equal("the number of parameters", side, our["parameters"], their["parameters"])
        tokens = (each["evaluation"]["tokens"] for each in (our, their))
        check_equal("the number of test tokens", side, *tokens)
        if side not in row.peers:
            check_equal(
                "the tokens trained on", side, our["train"]["tokens"], their["train"]["tokens"]
            )
    return samples


def rates_of(samples: Samples, job: str, unit: str = "tokens") -> Figures:
    return figures_of(samples, lambda sample: sample[job][unit] / sample[job]["seconds"])


def decoding_megaflops(row: Comparison, work: Workload, decoding: Sample) -> float:
    """For each decoded token, with its share of reading the sources, <sos> and <eos> included."""
    sources = len((row.folder / "test.src").read_bytes().split()) + 2 * len(decoding["lengths"])
    return work.megaflops / 3 + ENCODER_MEGAFLOPS * (sources / float(decoding["tokens"]) - 1)


def speeds(row: Comparison, work: Workload, samples: Samples, peak: float | None) -> list[Line]:
    def line(job: str, name: str, megaflops: float, has_target: bool) -> Line:
        at_peak = peak and peak / (1e6 * megaflops)
        if row.settings.device == "cuda":
            target, share = work.gpu_speedup if job == "train" else None, None
        else:
            target, share = (SPEEDUP, PEAK_SHARE) if has_target else (None, None)
        return speed(f"{name}, tokens/s", rates_of(samples, job), target, [EAGER], at_peak, share)

    lines = [
        line("train", "training", work.megaflops, True),
        line("evaluation", "evaluation", work.megaflops / 3, False),
    ]
    if decoding := samples[FEINT][0].get("decoding"):
        row.note(f"Decoding takes {fmean(decoding['lengths']):.1f} steps a sentence.")
        lines.append(line("decoding", "decoding", decoding_megaflops(row, work, decoding), True))
    return lines


def training_memory(work: Workload, samples: Samples) -> Line:
    """A large model gets 1.2 × (16 bytes a parameter + the peer's activations of a batch), but no
    more than the peer takes. A packed copy of the weights may add a tenth, which is then said."""
    megabytes = figures_of(samples, lambda sample: sample["megabytes"])
    if work.small:
        return memory(megabytes, SMALL_MEGABYTES)
    if EAGER not in samples:
        return memory(megabytes, None).leave_open("by PyTorch's activations", EAGER)
    peer = samples[EAGER][-1]
    limit = min(1.2 * (16 * peer["parameters"] + peer["activation_bytes"]) / 1e6, peer["megabytes"])
    line = memory(megabytes, limit)
    if limit < max(megabytes[FEINT]) <= 1.1 * limit:
        line.result = f"{MET}, with a tenth more for packed weights"
    return line


def error_of_bf16(row: Comparison, work: Workload, ours: Sample) -> Line:
    exact = train(row, row.build, replace(work, precision="f32"))
    rounded, wanted = (each["metrics"]["test"]["loss"] for each in (ours, exact))
    return Line("the test loss's error against f32, nats", f"{abs(rounded - wanted):.2g}")


def compare(usual: Workload, row: Comparison) -> None:
    on_cpu = row.settings.device == "cpu"
    work = (usual if on_cpu else usual.for_gpu()).scaled(row.settings.scale)
    peak = row.peak(work.precision, work.threads) if on_cpu else None
    work.write(row.build, row.folder)
    row.note(
        f"`{work.model}` takes {work.steps:,} steps at batch {work.batch_size} in a turn, "
        f"and a peer {work.peer_steps:,}."
    )
    start_peers(row, work)
    samples = measure(row, work)
    if work.small:
        rates = rates_of(samples, "train", "examples")
        row.add(no_slower(speed("training, examples/s", rates), rates))
    else:
        row.add(*speeds(row, work, samples, peak))
    if work.precision == "bf16":
        row.add(error_of_bf16(row, work, samples[FEINT][0]))
    if on_cpu:
        row.add(training_memory(work, samples))
