"""Times the refusal of inputs past a limit, and how time and memory grow with the work.

It needs only Python and a built feint: python3 tests/bench/limits.py [PART]...
The parts are runs, audits and refusals; by default it takes all three.
"""

import gzip
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FEINT = Path(__file__).resolve().parents[2] / "build" / "feint"
MODEL = "[model]\nplugin = embedding-attention\nembedding = 8\n"
GENERATED = f"[source]\nplugin = synthetic\n{MODEL}"
ROWS = b"text,label\n" + b"a b,0\nb c,1\n" * 20
MOST_SECONDS = 2
SLACK = 1.25  # for noise, on a ratio of two measurements
CACHE_MEGABYTES = 24  # what an audit may remember of its model's results


@dataclass
class Cost:
    status: int
    seconds: float
    cpu_seconds: float
    megabytes: float
    message: str


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


def measure(folder: Path, arguments: list[str], *settings: str) -> Cost:
    with tempfile.TemporaryFile("w+") as log:
        began = time.monotonic()
        child = subprocess.Popen(
            [str(FEINT), *arguments, *(f"--set={setting}" for setting in settings)],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=log,
            preexec_fn=cap_memory,
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - began
        log.seek(0)
        message = log.read().strip().rpartition("\n")[2]
    code, cpu_seconds = os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime
    return Cost(code, seconds, cpu_seconds, usage.ru_maxrss / 1024, message)


def run(folder: Path, pipeline: str, *settings: str, out: str | None = None) -> Cost:
    (folder / "trial.ini").write_text(pipeline)
    out = out or tempfile.mkdtemp(dir=folder)
    return measure(folder, ["run", "trial.ini", "--out", out], *settings)


def table(folder: Path, name: str, content: bytes) -> str:
    (folder / name).write_bytes(content)
    return f"[source]\nplugin = table\ntrain = {name}\n{MODEL}"


def excesses(folder: Path) -> Iterator[tuple[str, str]]:
    yield "line length", table(folder, "t.csv", ROWS + b"a" * (17 << 20) + b",0\n")
    yield "lines", table(folder, "t.csv", ROWS + b"a,0\n" * 20_000_000)
    yield "words in an example", table(folder, "t.csv", ROWS + b"a " * 4_000_000 + b",0\n")
    yield "columns", table(folder, "t.csv", ROWS + b"," * 4_000_000 + b"\n")
    yield "JSON nesting", table(folder, "t.jsonl", b'{"text": ' + b"[" * 1_000_000 + b"\n")
    yield "unpacked size", table(folder, "t.csv.gz", gzip.compress(b"a b,0\n" * (1 << 22)) * 400)
    wide = "[model]\nplugin = bilstm-attention\nhidden = 65536\n"
    yield "tensor size", f"[source]\nplugin = synthetic\n{wide}"
    yield "sweep size", f"{GENERATED}[sweep]\ntrain.seed = 1..5000\ntrain.epochs = 1..5000\n"
    for depth in range(100):
        (folder / f"{depth}.ini").write_text(f"[pipeline]\nextends = {depth + 1}.ini\n")
    yield "depth of extends", "[pipeline]\nextends = 0.ini\n"


def grows_linearly(name: str, small: Cost, large: Cost, more_memory: float | None = None) -> bool:
    """Memory may grow tenfold, unless `more_memory` gives the megabytes."""
    most = 10 * small.megabytes if more_memory is None else small.megabytes + more_memory
    holds = (
        small.status == large.status == 0
        and large.cpu_seconds <= 10 * SLACK * small.cpu_seconds
        and large.megabytes <= most
    )
    print(
        f"{'pass' if holds else 'MISS'}  ten times the {name}: {small.cpu_seconds:.2f} to "
        f"{large.cpu_seconds:.2f} s of CPU, {small.megabytes:.0f} to {large.megabytes:.0f} MB"
    )
    if large.status != 0:
        print(f"      {large.message}")
    return holds


def runs_grow(folder: Path) -> Iterator[bool]:
    short = f"{GENERATED}[train]\nepochs = 1\n"
    small, large = (run(folder, short, f"source.train_size={size}") for size in (50_000, 500_000))
    yield grows_linearly("data", small, large)
    tiny = [f"source.{split}_size=20" for split in ("train", "dev", "test")]
    small, large = (run(folder, short, *tiny, f"sweep.train.seed=1..{n}") for n in (100, 1000))
    yield grows_linearly("runs", small, large)


def write_texts(path: Path, texts: int, groups: int, words: int) -> None:
    """Each text names one club for every ten words, and the club decides its label."""
    draw = random.Random(1)
    with path.open("w") as out:
        out.write("text,label\n")
        for row in range(texts):
            club = row % groups
            text = (f"w{draw.randrange(500)}" if at % 10 else f"club{club}" for at in range(words))
            out.write(f"{' '.join(text)},{club % 2}\n")


def audit(folder: Path, texts: int, groups: int, words: int, *settings: str) -> Cost:
    write_texts(folder / "texts.csv", texts, groups, words)
    (folder / "groups.csv").write_text("".join(f"club{i}\n" for i in range(groups)))
    arguments = ["audit", "model", "--data=texts.csv", "--protect=groups.csv", "--out=audit"]
    return measure(folder, arguments, "audit.examples=0", "audit.explained=0", *settings)


def audits_grow(folder: Path) -> Iterator[bool]:
    """The model is so small that the time is the audit's own. Half of the variants change its
    decision, and each of those is a row of changes.csv."""
    write_texts(folder / "train.csv", 20_000, 1000, 10)
    training = f"[source]\nplugin = table\ntrain = train.csv\n{MODEL}[backend]\nthreads = 1\n"
    settings = "train.epochs=2", "train.batch_size=32", "optimizer.learning_rate=0.05"
    run(folder, training, *settings, out="model")

    small, large = (audit(folder, texts, 10, 20) for texts in (2000, 20_000))
    yield grows_linearly("texts of an audit", small, large)
    small, large = (audit(folder, 400, groups, 20) for groups in (100, 1000))
    yield grows_linearly("groups", small, large, CACHE_MEGABYTES)
    small, large = (audit(folder, 500, 10, words) for words in (100, 1000))
    yield grows_linearly("words in each text", small, large)
    small, large = (
        audit(folder, 100, 2, 30, "audit.explained=8", f"explainer.lime.samples={samples}")
        for samples in (2000, 20_000)
    )
    yield grows_linearly("samples of LIME", small, large, CACHE_MEGABYTES)


def refusals_are_quick(folder: Path) -> Iterator[bool]:
    for limit, pipeline in excesses(folder):
        cost = run(folder, pipeline)
        holds = cost.status == 2 and cost.seconds < MOST_SECONDS
        print(f"{'pass' if holds else 'MISS'}  {limit}, {cost.seconds:.2f} s")
        print(f"      {cost.message.replace(f'{folder}/', '')}")
        yield holds


# Refusals come last, since a child's peak memory starts at its parent's.
PARTS = {"runs": runs_grow, "audits": audits_grow, "refusals": refusals_are_quick}


def main() -> int:
    wanted = sys.argv[1:] or list(PARTS)
    if not set(wanted) <= set(PARTS):
        sys.exit(__doc__)
    passed: list[bool] = []
    with tempfile.TemporaryDirectory() as name:
        for part in (PARTS[each] for each in PARTS if each in wanted):
            passed.extend(part(Path(name)))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
