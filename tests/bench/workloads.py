"""The benchmark's rows: their data, their pipelines and their targets."""

import os
import random
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

DECODED_WORDS = 20  # a barely trained model may never stop by itself
SIDES = ("src", "trg", "align")


@dataclass(frozen=True)
class Row:
    model: str
    dataset: str | None  # the named data set that `write_data` reads
    write_data: Callable[["Row", Path], None]
    steps: int  # more than the peer's, because feint does not warm up outside the clock
    peer_steps: int
    speedup: float  # the target on a processor
    gpu_speedup: float | None = None
    peak_share: float | None = None  # the target, in percent
    megaflops: float | None = None  # in the products of a training step, for each token
    precision: str = "f32"
    test_examples: int | None = None

    @property
    def small(self) -> bool:
        return self.model.endswith("-attention")

    def scaled(self, factor: float) -> "Row":
        def times(count: int) -> int:
            return max(1, round(count * factor))

        tests = self.test_examples and times(self.test_examples)
        return replace(
            self, steps=times(self.steps), peer_steps=times(self.peer_steps), test_examples=tests
        )


def dataset_folder(name: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "feint"
    return Path(os.environ.get("FEINT_DATA") or cache) / name


def lines_of(path: Path) -> list[bytes]:
    return path.read_bytes().splitlines(keepends=True)


def kept(row: Row, split: str) -> int | None:
    """How many examples of a split to write. Training sets are whole, for their vocabulary."""
    return {"train": None, "dev": 8, "test": row.test_examples}[split]


def write_gender(row: Row, folder: Path) -> None:
    for split in ("train", "dev", "test"):
        lines = lines_of(dataset_folder("gender") / f"{split}.txt")
        random.Random(1).shuffle(lines)
        if split == "test" and row.small:
            lines *= 10  # one pass takes a millisecond or two
        (folder / f"{split}.txt").write_bytes(b"".join(lines[: kept(row, split)]))


def without_stray_links(source: bytes, target: bytes, links: bytes) -> tuple[bytes, bytes, bytes]:
    """The published alignments have a few links past the end of their sentences."""
    sources, targets = len(source.decode().split()), len(target.decode().split())
    ends = (link.split(b"-") for link in links.split())
    inside = (i + b"-" + j for i, j in ends if int(i) < sources and int(j) < targets)
    return source, target, b" ".join(inside) + b"\n"


def write_multi30k(row: Row, folder: Path) -> None:
    for split in ("train", "dev", "test"):
        sides = (lines_of(dataset_folder("multi30k") / f"{split}.en-de.{side}") for side in SIDES)
        pairs = [without_stray_links(*pair) for pair in zip(*sides, strict=True) if pair[0].strip()]
        for side, lines in zip(SIDES, zip(*pairs[: kept(row, split)], strict=True), strict=True):
            (folder / f"{split}.{side}").write_bytes(b"".join(lines))


def write_copy(row: Row, folder: Path) -> None:
    draw = random.Random(1)
    for split in ("train", "dev", "test"):
        lengths = [draw.randint(2, 32) for _ in range(kept(row, split) or 20_000)]
        sentences = (" ".join(map(str, draw.choices(range(1000), k=n))) for n in lengths)
        links = (" ".join(f"{i}-{i}" for i in range(n)) for n in lengths)
        (folder / f"{split}.src").write_text("\n".join(sentences) + "\n")
        (folder / f"{split}.align").write_text("\n".join(links) + "\n")
        shutil.copy(folder / f"{split}.src", folder / f"{split}.trg")


def pipeline(row: Row, device: str, threads: int) -> str:
    """The text of a pipeline file that lies beside the row's data."""
    if row.model == "seq2seq":
        task = (
            "[source]\nplugin = parallel\ntrain = train\ndev = dev\ntest = test\n"
            "[penalty]\nplugin = pooled\nlambda = 1\n"
            f"[decoder]\nplugin = greedy\nmax_words = {DECODED_WORDS}\n[metric.bleu-nltk]\n"
        )
    else:
        task = "[source]\nplugin = gender\ndir = .\n[penalty]\nplugin = mean\nlambda = 1\n"
    return task + (
        f"[model]\nplugin = {row.model}\n"
        "[metric.accuracy]\n[metric.attention-ratio]\n[selector]\nplugin = last\n"
        f"[train]\nepochs = 1000\nmax_steps = {row.steps}\nshuffle = {str(row.small).lower()}\n"
        f"[backend]\nplugin = {device}\nprecision = {row.precision}\n"
        + (f"threads = {threads}\n" if device == "cpu" else "")
    )


GENDER_EPOCH = 9017
SEQ2SEQ = Row("seq2seq", None, write_copy, 48, 8, 1.8, 3, 55, megaflops=46, test_examples=512)
BERT_F32 = Row("bert", "gender", write_gender, 16, 4, 1.9, 1.2, megaflops=476, test_examples=256)

ROWS = {
    "embedding": Row("embedding-attention", "gender", write_gender, 15 * GENDER_EPOCH, 1000, 75),
    "bilstm": Row(
        "bilstm-attention", "gender", write_gender, 2 * GENDER_EPOCH, 1000, 15, megaflops=0.59
    ),
    "copy": SEQ2SEQ,
    "multi30k": replace(
        SEQ2SEQ,
        dataset="multi30k",
        write_data=write_multi30k,
        steps=12,
        peer_steps=4,
        megaflops=242,
        test_examples=128,
    ),
    "bert": BERT_F32,
    "bert-bf16": replace(BERT_F32, precision="bf16", steps=24, peer_steps=8, speedup=1),
}
