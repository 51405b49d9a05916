"""Trains the runs that Tables 4 and 5 lack on a GPU, the most wanted first, until the time is up.
The same command goes on where it stopped. The exit status is 1 if a run fails.
"""

import argparse
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from agreement import faults, read_published
from runs import Cell, read_record
from tables import by_cell

ROOT = Path(__file__).resolve().parents[2]
FEINT = ROOT / "build" / "feint"
SEEDS = range(1, 6)
CONDITIONS = {  # as the pipelines name them; the paper's claim rests on the first ones
    "λ=0": "baseline",
    "λ=1": "lambda-1",
    "λ=0.1": "lambda-0.1",
    "uniform": "uniform",
    "none": "none",
}
UNABRIDGED = "by the paper's rule for stopping"
SECONDS_TO_SAVE = 15
STOPPED = (75, -signal.SIGTERM, -signal.SIGKILL)  # the statuses of a run that obeyed, or had to
REHEARSAL = os.environ.get("FEINT_TEST_BACKEND")
WIDTHS = ("source_embedding", "target_embedding", "encoder_hidden", "decoder_hidden")
TINY_MODEL = (*(f"model.{key}=8" for key in WIDTHS), "train.epochs=2", "train.batch_size=4")
TINY_SPLIT = 8


class Wanted(NamedTuple):
    cell: Cell
    seed: int

    @property
    def name(self) -> str:
        return f"{self.cell.data}-{CONDITIONS[self.cell.condition]}-seed-{self.seed}"


def wanted_runs() -> list[Wanted]:
    """First the empty cells, then runs that were stopped early in cells that disagree with the
    paper, then a second seed for every cell, and so on."""
    ours = by_cell(read_record())
    ranked = []
    for cell, published in (read_published("4") | read_published("5")).items():
        recorded = {run.seed: run for run in ours.get(cell, [])}
        disagrees = bool(recorded and faults(cell, ours, published))
        for seed in SEEDS:
            run = recorded.get(seed)
            if not run or (disagrees and UNABRIDGED not in run.setup):
                rank = (seed, bool(run), list(CONDITIONS).index(cell.condition))
                ranked.append((rank, Wanted(cell, seed)))
    return [wanted for _, wanted in sorted(ranked)]


def tiny_data(cell: Cell, folder: Path) -> list[str]:
    """The settings of a rehearsal's data. Multi30K's first lines are written into the folder."""
    splits = ("train", "dev", "test")
    if cell.data != "multi30k":
        sizes = (f"source.{split}_size={TINY_SPLIT}" for split in splits)
        return [*sizes, "source.max_length=4", "source.symbols=10"]
    found = subprocess.run([FEINT, "fetch", "multi30k"], stdout=subprocess.PIPE, text=True)
    for name in (f"{split}.en-de.{side}" for split in splits for side in ("src", "trg", "align")):
        lines = Path(found.stdout.removesuffix("\n"), name).read_bytes().splitlines(keepends=True)
        (folder / name).write_bytes(b"".join(lines[:TINY_SPLIT]))
    return [f"source.dir={folder}", "decoder.max_words=4"]


def command_for(wanted: Wanted, folder: Path, precision: str) -> list[str | Path]:
    cell = wanted.cell
    table, only = "table5.ini", [f"condition={CONDITIONS[cell.condition]}"]
    if cell.data != "multi30k":
        table, only = "table4.ini", [*only, f"data={cell.data}"]
    settings = [
        f"train.seed={wanted.seed}",
        f"backend.plugin={REHEARSAL or 'cuda'}",
        f"backend.precision={precision}",
        *([*TINY_MODEL, *tiny_data(cell, folder)] if REHEARSAL else []),
    ]
    flags = [*(f"--only={each}" for each in only), *(f"--set={each}" for each in settings)]
    return [FEINT, "run", ROOT / "pipelines" / "paper" / table, "--out", folder, *flags]


@dataclass
class Job:
    wanted: Wanted
    folder: Path
    process: subprocess.Popen[bytes]
    was_told_to_stop: bool = False

    def result(self) -> dict[str, Any] | None:
        """Its entry in `results.json`, if it has finished."""
        if self.process.returncode != 0:
            return None
        (result,) = json.loads((self.folder / "results.json").read_bytes())["runs"]
        return dict(result)

    def epochs(self) -> list[bytes]:
        """Each one's line of its log."""
        logs = self.folder.glob("*/log.jsonl")
        newest = max(logs, key=lambda path: path.stat().st_mtime, default=None)
        return newest.read_bytes().splitlines(keepends=True) if newest else []

    def last_words(self) -> str:
        lines = (self.folder / "output.txt").read_text(errors="replace").splitlines()
        return lines[-1] if lines else f"status {self.process.returncode}"


class Study:
    """Keeps the slots busy, and the small files in `out` up to date."""

    def __init__(self, out: Path, precision: str, slots: list[str]):
        self.out, self.precision = out, precision
        self.runs = ROOT / "build" / "study-runs" / ("rehearsal" if REHEARSAL else precision)
        self.results_path = out / ("rehearsal.json" if REHEARSAL else "results.json")
        self.slots = slots  # each names its GPU
        self.waiting = wanted_runs()
        self.running: dict[int, Job] = {}  # by slot
        self.results: list[dict[str, Any]] = []
        self.has_failed = False
        self.is_interrupted = False
        out.mkdir(parents=True, exist_ok=True)
        (out / "summary").write_text("")
        self.write_results()

    def say(self, line: str) -> None:
        print(line, flush=True)
        with (self.out / "summary").open("a", encoding="utf-8") as summary:
            print(line, file=summary)

    def write_results(self) -> None:
        text = json.dumps({"format": 1, "runs": self.results}, indent=1)
        self.results_path.write_text(text + "\n")

    def start(self, slot: int) -> None:
        wanted = self.waiting.pop(0)
        folder = self.runs / wanted.name
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "output.txt").open("w") as output:
            process = subprocess.Popen(
                command_for(wanted, folder, self.precision),
                stdout=output,
                stderr=output,
                env=os.environ | {"CUDA_VISIBLE_DEVICES": self.slots[slot]},
                start_new_session=True,  # so that it and its workers can be killed as one
            )
        self.running[slot] = Job(wanted, folder, process)

    def report(self, job: Job) -> None:
        epochs = job.epochs()
        if epochs:
            (self.out / f"{job.wanted.name}.jsonl").write_bytes(b"".join(epochs))
        if result := job.result():
            if REHEARSAL:
                result["remarks"].append("A tiny model on little data is a stand-in.")
            self.results.append(result)
            self.write_results()
            outcome = f"done       after {len(epochs)} epochs"
        elif job.was_told_to_stop and job.process.returncode in STOPPED:
            outcome = f"CUT SHORT  after {len(epochs)} whole epochs, so it has no result"
        else:
            self.has_failed = True
            shutil.copy(job.folder / "output.txt", self.out / f"{job.wanted.name}.txt")
            outcome = f"FAILED     {job.last_words()}"
        self.say(f"{job.wanted.name:<31}{outcome}")

    def collect(self) -> None:
        for slot, job in list(self.running.items()):
            if job.process.poll() is not None:
                self.report(self.running.pop(slot))

    def train(self, until: float) -> None:
        """After a failure nothing new starts, since its cause is most often the machine."""
        while time.monotonic() < until and not self.is_interrupted:
            for slot in range(len(self.slots)):
                if slot not in self.running and self.waiting and not self.has_failed:
                    self.start(slot)
            if not self.running:
                return
            time.sleep(0.1)
            self.collect()

    def stop(self, until: float) -> None:
        """A run saves a checkpoint when it is asked to stop. One that is too slow is killed."""
        self.collect()
        for job in self.running.values():
            job.was_told_to_stop = True
            job.process.terminate()
        for job in self.running.values():
            try:
                job.process.wait(max(0, until - time.monotonic()))
            except subprocess.TimeoutExpired:
                os.killpg(job.process.pid, signal.SIGKILL)
                job.process.wait()
        self.collect()

    def interrupt(self, *_: object) -> None:
        self.is_interrupted = True


def gpu_name(gpu: str) -> str:
    query = ("nvidia-smi", f"--id={gpu}", "--query-gpu=name", "--format=csv,noheader")
    found = shutil.which(query[0]) and subprocess.run(query, capture_output=True, text=True)
    return found.stdout.strip() if found and found.returncode == 0 else "A GPU"


def age_of_process() -> float:
    """In seconds, with what `tests/gpu/study` did before it became this script."""
    fields = Path("/proc/self/stat").read_text().rpartition(")")[2].split()
    return time.clock_gettime(time.CLOCK_BOOTTIME) - int(fields[19]) / os.sysconf("SC_CLK_TCK")


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/gpu/study", description=__doc__)
    add = parser.add_argument
    add("seconds", type=int, metavar="SECONDS", help="it has ended by then")
    add("out", type=Path, nargs="?", metavar="FOLDER", help="for the results (build/gpu-study)")
    add("--precision", choices=("f32", "tf32", "bf16"), default="f32")
    add("--gpus", type=int, default=1, help="how many to use (default: 1)")
    add("--jobs", type=int, help="runs at once (default: 2 for each GPU)")
    given = parser.parse_intermixed_args()

    given.jobs = 2 * given.gpus if given.jobs is None else given.jobs
    if given.seconds < 1 or not 1 <= given.gpus <= given.jobs:
        parser.error("SECONDS and --gpus must be 1 or more, and --jobs at least --gpus")
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    given.devices = visible.split(",") if visible is not None else list(map(str, range(given.gpus)))
    if len(given.devices) < given.gpus:
        parser.error(f"CUDA_VISIBLE_DEVICES lists fewer than {given.gpus} GPUs")
    if not FEINT.is_file():
        parser.error(f"{FEINT} has not been built")
    return given


def main() -> int:
    given = read_arguments()
    deadline = time.monotonic() + given.seconds - age_of_process()
    slots = [given.devices[job % given.gpus] for job in range(given.jobs)]
    study = Study(given.out or ROOT / "build" / "gpu-study", given.precision, slots)
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, study.interrupt)
    try:
        study.train(deadline - min(SECONDS_TO_SAVE, given.seconds / 4))
    finally:
        study.stop(min(deadline - 0.5, time.monotonic() + SECONDS_TO_SAVE))

    study.say(f"\nRuns done: {len(study.results)}. Not begun: {len(study.waiting)}.")
    if REHEARSAL:
        study.say(f"This was a rehearsal with tiny models on {REHEARSAL}. Record nothing of it.")
    elif study.results:
        setup = f"{gpu_name(slots[0])} in {given.precision}, {given.jobs} at once, {UNABRIDGED}"
        record = ("python3", "tests/paper/tables.py", str(study.results_path), "--record", setup)
        study.say(f"To record them, in a checkout:\n    {shlex.join(record)}")
    return int(study.has_failed)


if __name__ == "__main__":
    sys.exit(main())
