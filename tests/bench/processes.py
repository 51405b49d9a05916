"""Runs the sides of a comparison: commands, and peers that stay loaded between their turns."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

HERE = Path(__file__).resolve().parent
CORES = len(os.sched_getaffinity(0))
QUOTED_LINES = 15
TOUCH_MEMORY = """import mmap
block = mmap.mmap(-1, 3 << 29, mmap.MAP_PRIVATE)
block.madvise(mmap.MADV_HUGEPAGE)
for at in range(0, len(block), mmap.PAGESIZE):
    block[at] = 1
"""

Sample = dict[str, Any]


class Failure(Exception):
    """A side did not finish, or did other work than the rest. Its figures must not be shown."""


class Unavailable(Exception):
    """This machine cannot run a row or a peer."""


class Finished(NamedTuple):
    output: str
    seconds: float
    megabytes: float  # at its peak


def failure(what: str, log: IO[str]) -> Failure:
    log.seek(0)
    return Failure("\n".join([f"{what} failed", *log.read().splitlines()[-QUOTED_LINES:]]))


def run(*command: str | Path, status: int = 0, **variables: str) -> Finished:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+", errors="replace") as log:
        began = time.perf_counter()
        child = subprocess.Popen(command, stdout=out, stderr=log, env=os.environ | variables)
        _, ending, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(ending)
        if child.returncode != status:
            raise failure(f"`{shlex.join(map(str, command[:3]))}`", log)
        out.seek(0)
        return Finished(out.read(), seconds, usage.ru_maxrss * 1024 / 1e6)


def wake_memory() -> None:
    """A virtual machine hands idle pages back to its host, and whichever process is next to touch
    them pays for that. This touches and frees 1.5 GiB."""
    run(sys.executable, "-c", TOUCH_MEMORY)


def run_pipeline(build: Path, text: str, folder: Path) -> Sample:
    """The results of a pipeline that lies in `folder`. Each call makes a new run."""
    (folder / "bench.ini").write_text(text)
    out = Path(tempfile.mkdtemp(dir=folder))
    done = run(build / "feint", "run", folder / "bench.ini", "--out", out)
    (results,) = json.loads((out / "results.json").read_text())["runs"]
    results["dir"] = out / results["dir"]
    lines = (results["dir"] / "test.predictions.jsonl").read_bytes().splitlines()
    predictions = [json.loads(line)["prediction"] for line in lines]
    return {**results, **done._asdict(), "predictions": predictions}


class Peer:
    """An object of the package `peers`, in a process of its own. Calling this calls that."""

    def __init__(self, name: str, python: str, entry: str, options: Sample):
        self.name = name
        self.log = tempfile.TemporaryFile("w+", errors="replace")
        self.child = subprocess.Popen(
            [python, "-m", "peers", entry],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            env=os.environ | {"PYTHONPATH": str(HERE)},
            text=True,
        )
        self.about: str = self(**options)["about"]

    def __call__(self, **request: object) -> Sample:
        assert self.child.stdin and self.child.stdout
        with suppress(BrokenPipeError):
            print(json.dumps(request, default=str), file=self.child.stdin, flush=True)
        if line := self.child.stdout.readline():
            return dict(json.loads(line))
        self.child.wait()
        raise failure(self.name, self.log)

    def close(self) -> None:
        self.child.communicate()
        self.log.close()
