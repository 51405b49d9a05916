"""Times the refusal of inputs past a limit, and how time and memory grow with the work.

It needs only Python and a built feint: python3 tests/bench/limits.py
"""

import gzip
import os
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


@dataclass
class Cost:
    status: int
    seconds: float
    megabytes: float
    message: str


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


def run(folder: Path, pipeline: str, *settings: str) -> Cost:
    (folder / "trial.ini").write_text(pipeline)
    command = [str(FEINT), "run", "trial.ini", "--out", tempfile.mkdtemp(dir=folder)]
    with tempfile.TemporaryFile("w+") as log:
        began = time.monotonic()
        child = subprocess.Popen(
            command + [f"--set={setting}" for setting in settings],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=log,
            preexec_fn=cap_memory,
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - began
        log.seek(0)
        message = log.read().splitlines()[-1]
    return Cost(os.waitstatus_to_exitcode(status), seconds, usage.ru_maxrss / 1024, message)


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


def grows_linearly(name: str, small: Cost, large: Cost) -> bool:
    holds = (
        small.status == large.status == 0
        and large.seconds <= 10 * SLACK * small.seconds
        and large.megabytes <= 10 * small.megabytes
    )
    print(
        f"{'pass' if holds else 'MISS'}  ten times the {name}: {small.seconds:.1f} to "
        f"{large.seconds:.1f} s, {small.megabytes:.0f} to {large.megabytes:.0f} MB"
    )
    return holds


def main() -> int:
    passed = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # First, while this process is small: a child's peak memory starts at its parent's.
        short = f"{GENERATED}[train]\nepochs = 1\n"
        data = [run(folder, short, f"source.train_size={size}") for size in (50_000, 500_000)]
        passed.append(grows_linearly("data", *data))
        tiny = [f"source.{split}_size=20" for split in ("train", "dev", "test")]
        sweeps = [run(folder, short, *tiny, f"sweep.train.seed=1..{n}") for n in (100, 1000)]
        passed.append(grows_linearly("runs", *sweeps))

        for limit, pipeline in excesses(folder):
            cost = run(folder, pipeline)
            passed.append(cost.status == 2 and cost.seconds < MOST_SECONDS)
            print(f"{'pass' if passed[-1] else 'MISS'}  {limit}, {cost.seconds:.2f} s")
            print(f"      {cost.message.replace(name + '/', '')}")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
