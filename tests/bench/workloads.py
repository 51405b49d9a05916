"""The paper's models as the benchmark trains them: their data, their sizes and their pipelines."""

import random
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from processes import CORES
from supplies import fetch

DECODED_WORDS = 20  # an untrained model hardly ever stops by itself
ENCODER_MEGAFLOPS = 5.77  # in seq2seq's products, for each source word
SIDES = ("src", "trg", "align")


@dataclass(frozen=True)
class Workload:
    model: str
    write_data: Callable[["Workload", Path, Path], None]
    batch_size: int
    steps: int  # more than the peer's, because feint does not warm up outside the clock
    peer_steps: int
    test_examples: int
    megaflops: float = 0  # in the products of a training step, for each token
    gpu_speedup: float | None = None  # the target there
    precision: str = "f32"

    @property
    def small(self) -> bool:
        return self.model.endswith("-attention")

    @property
    def threads(self) -> int:
        return 1 if self.small else CORES

    def write(self, build: Path, folder: Path) -> None:
        self.write_data(self, build, folder)

    def for_gpu(self) -> "Workload":
        """feint's share grows most, because its first step there also loads the kernels."""
        return replace(
            self,
            steps=100 * self.steps,
            peer_steps=10 * self.peer_steps,
            test_examples=7 * self.test_examples,
        )

    def scaled(self, factor: float) -> "Workload":
        """Less than one step is a step on a smaller batch."""

        def times(count: int, least: int = 1) -> int:
            return max(least, round(count * factor))

        return replace(
            self,
            batch_size=min(self.batch_size, times(self.batch_size * self.steps, least=2)),
            steps=times(self.steps),
            peer_steps=times(self.peer_steps),
            test_examples=times(self.test_examples, least=2),
        )


def lines_of(path: Path) -> list[bytes]:
    return path.read_bytes().splitlines(keepends=True)


def kept(work: Workload, split: str) -> int | None:
    """How many examples of a split to write. Training sets are whole, for their vocabulary."""
    return {"train": None, "dev": 2, "test": work.test_examples}[split]


def write_gender(work: Workload, build: Path, folder: Path) -> None:
    data = fetch(build, "gender")
    for split in ("train", "dev", "test"):
        lines = lines_of(data / f"{split}.txt")
        random.Random(1).shuffle(lines)
        (folder / f"{split}.txt").write_bytes(b"".join(lines[: kept(work, split)]))


def without_stray_links(source: bytes, target: bytes, links: bytes) -> tuple[bytes, bytes, bytes]:
    """The published alignments have a few links past the end of their sentences."""
    sources, targets = len(source.decode().split()), len(target.decode().split())
    ends = (link.split(b"-") for link in links.split())
    inside = (i + b"-" + j for i, j in ends if int(i) < sources and int(j) < targets)
    return source, target, b" ".join(inside) + b"\n"


def write_multi30k(work: Workload, build: Path, folder: Path) -> None:
    data = fetch(build, "multi30k")
    for split in ("train", "dev", "test"):
        sides = (lines_of(data / f"{split}.en-de.{side}") for side in SIDES)
        pairs = [without_stray_links(*pair) for pair in zip(*sides, strict=True) if pair[0].strip()]
        for side, lines in zip(SIDES, zip(*pairs[: kept(work, split)], strict=True), strict=True):
            (folder / f"{split}.{side}").write_bytes(b"".join(lines))


def write_copy(work: Workload, _build: Path, folder: Path) -> None:
    draw = random.Random(1)
    for split in ("train", "dev", "test"):
        lengths = [draw.randint(2, 32) for _ in range(kept(work, split) or 20_000)]
        sentences = (" ".join(map(str, draw.choices(range(1000), k=n))) for n in lengths)
        links = (" ".join(f"{i}-{i}" for i in range(n)) for n in lengths)
        (folder / f"{split}.src").write_text("\n".join(sentences) + "\n")
        (folder / f"{split}.align").write_text("\n".join(links) + "\n")
        shutil.copy(folder / f"{split}.src", folder / f"{split}.trg")


def pipeline(work: Workload, backend: str, threads: int) -> str:
    """The text of a pipeline file that lies beside the workload's data."""
    if work.model == "seq2seq":
        task = (
            "[source]\nplugin = parallel\ntrain = train\ndev = dev\ntest = test\n"
            "[penalty]\nplugin = pooled\nlambda = 1\n"
            # A few real steps would only teach it to stop at once, and leave nothing to decode.
            "[optimizer]\nlearning_rate = 1e-9\n"
            f"[decoder]\nplugin = greedy\nmax_words = {DECODED_WORDS}\n[metric.bleu-nltk]\n"
        )
    else:
        task = (
            "[source]\nplugin = gender\ndir = .\n"
            "[penalty]\nplugin = mean\nlambda = 1\n[metric.loss]\n"
        )
    return task + (
        f"[model]\nplugin = {work.model}\n"
        "[metric.accuracy]\n[metric.attention-ratio]\n[selector]\nplugin = last\n"
        f"[train]\nepochs = 1000\nmax_steps = {work.steps}\nbatch_size = {work.batch_size}\n"
        f"shuffle = {str(work.small).lower()}\n"
        f"[backend]\nplugin = {backend}\nprecision = {work.precision}\n"
        + (f"threads = {threads}\n" if backend == "cpu" else "")
    )


GENDER_EPOCH = 9017
SMALL = Workload(
    "embedding-attention", write_gender, 1, steps=8 * GENDER_EPOCH, peer_steps=300, test_examples=64
)
COPY = Workload(
    "seq2seq", write_copy, 128, 6, peer_steps=2, test_examples=256, megaflops=46, gpu_speedup=3
)
BERT = Workload(
    "bert", write_gender, 32, 3, peer_steps=1, test_examples=64, megaflops=476, gpu_speedup=1.2
)

WORKLOADS = {
    "embedding": SMALL,
    "bilstm": replace(SMALL, model="bilstm-attention", steps=GENDER_EPOCH, peer_steps=200),
    "copy": COPY,
    "multi30k": replace(
        COPY, write_data=write_multi30k, steps=3, peer_steps=1, test_examples=128, megaflops=242
    ),
    "bert": BERT,
    "bert-bf16": replace(BERT, precision="bf16", steps=6, peer_steps=2),
}
