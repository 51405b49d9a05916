"""BLEU and chrF of a large file, beside sacreBLEU."""

import json
import random
from itertools import cycle, islice
from pathlib import Path

from comparison import Comparison, beside_ours, check_close, figures_of
from figures import no_slower, speed
from processes import Sample, run
from supplies import fetch

LINES = 24_450
LEAST_SECONDS = 1
METRICS = ("bleu-sacre", "chrf")


def write_translations(row: Comparison, count: int) -> tuple[Path, Path]:
    """The references are real. Each output is its reference, with a third of the words wrong."""
    german = (fetch(row.build, "multi30k") / "train.en-de.trg").read_bytes().splitlines()
    references = list(islice(cycle(german), count))
    words, draw = b" ".join(references).split(), random.Random(1)
    outputs = (
        b" ".join(draw.choice(words) if draw.random() < 1 / 3 else word for word in line.split())
        for line in references
    )
    paths = row.folder / "outputs.txt", row.folder / "references.txt"
    for path, lines in zip(paths, (outputs, references), strict=True):
        path.write_bytes(b"\n".join(lines) + b"\n")
    return paths


def compare(row: Comparison) -> None:
    count = row.count(LINES, least=100)
    outputs, references = write_translations(row, count)
    row.note(f"BLEU and chrF of {count:,} lines.")
    flags = [f"--metric={metric}" for metric in METRICS]

    def score(build: Path, _turn: int) -> Sample:
        seconds: list[float] = []
        while not seconds or sum(seconds) < LEAST_SECONDS * row.settings.scale:
            done = run(build / "feint", "score", outputs, "--ref", references, *flags, "--json")
            seconds.append(done.seconds)
        values = json.loads(done.output)
        return {"seconds": sum(seconds) / len(seconds), "scores": [values[m] for m in METRICS]}

    row.start("sacreBLEU", "scores.SacreBleu", "sacrebleu")
    files = {"outputs": outputs, "references": references}
    samples = row.take_turns(row.builds(score) | row.asking(lambda _: files))
    for side, ours, theirs in beside_ours(samples):
        check_close("the scores", side, ours["scores"], theirs["scores"], 1e-4)
    rates = figures_of(samples, lambda sample: count / sample["seconds"])
    row.add(no_slower(speed("lines/s", rates), rates))
