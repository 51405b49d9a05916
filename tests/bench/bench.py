"""Times feint beside tuned PyTorch peers, one after the other, and holds each figure against its
target. The exit status is 1 if one is missed. Only ratios from one run on a quiet machine count.

This process imports no PyTorch, because a child's peak memory starts at its parent's.
"""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from workloads import DECODED_WORDS, ROWS, Row, pipeline

HERE = Path(__file__).resolve().parent
CORES = len(os.sched_getaffinity(0))
INFERENCE_SPEEDUP = 2
SMALL_MEGABYTES = 100

Results = dict[str, Any]


@dataclass
class Line:
    measure: str
    ours: str
    peer: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None


def show(row: str, line: Line) -> None:
    verdict = {None: "", True: "pass", False: "MISS"}[line.met]
    figures = f"{line.ours:>11}{line.peer:>11}{line.ratio:>8}{line.target:>10}"
    print(f"{row:<11}{line.measure:<26}{figures}  {verdict}".rstrip(), flush=True)


def run(*command: str | Path, environment: dict[str, str] | None = None) -> tuple[str, float]:
    """A command's output, and its peak memory in MB."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen(command, stdout=out, stderr=errors, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        if child.returncode != 0:
            raise SystemExit(f"{' '.join(map(str, command[:4]))} failed:\n{errors.read()}")
        return out.read(), usage.ru_maxrss * 1024 / 1e6


def measure_peak(build: Path, threads: int) -> dict[str, float | None]:
    environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
    return dict(json.loads(run(build / "fma-peak", environment=environment)[0]))


def run_pipeline(build: Path, text: str, folder: Path) -> Results:
    (folder / "bench.ini").write_text(text)
    out = Path(tempfile.mkdtemp(dir=folder))
    _, megabytes = run(build / "feint", "run", folder / "bench.ini", "--out", out)
    (results,) = json.loads((out / "results.json").read_text())["runs"]
    return {**results, "megabytes": megabytes, "dir": out / results["dir"]}


def run_feint(build: Path, row: Row, folder: Path, device: str) -> Results:
    """The small models train on one thread. Like the peer, they may evaluate on all."""
    ours = run_pipeline(build, pipeline(row, device, 1 if row.small else CORES), folder)
    if row.small:
        brief = replace(row, steps=row.peer_steps)
        threaded = run_pipeline(build, pipeline(brief, device, CORES), folder)["evaluation"]
        ours["evaluation"] = min(ours["evaluation"], threaded, key=lambda work: work["seconds"])
    return ours


def decoded_lengths(ours: Results) -> list[int]:
    """The steps that feint took for each test sentence, which the peer then takes too."""
    lines = (ours["dir"] / "test.predictions.jsonl").read_bytes().splitlines()
    return [min(len(json.loads(line)["prediction"].split()) + 1, DECODED_WORDS) for line in lines]


def run_peer(row: Row, folder: Path, device: str, ours: Results) -> Results:
    options = ["--steps", str(row.peer_steps), "--device", device, "--precision", row.precision]
    if row.model == "seq2seq":
        options += ["--lengths", *map(str, decoded_lengths(ours))]
    if row.model == "bert":
        shutil.copy(ours["dir"] / "vocab.txt", folder)
    output, megabytes = run(sys.executable, HERE / "peers.py", row.model, folder, *options)
    return {**json.loads(output), "megabytes": megabytes}


def check_same_work(row: Row, ours: Results, peer: Results) -> None:
    counts = {
        "parameters": (ours["parameters"], peer["parameters"]),
        "test tokens": (ours["evaluation"]["tokens"], peer["evaluation"]["tokens"]),
    }
    for name, (our_count, peer_count) in counts.items():
        if our_count != peer_count:
            raise SystemExit(f"feint has {our_count} {name}, but the peer has {peer_count}")


def speed(job: str, unit: str, ours: Results, peer: Results, target: float | None) -> Line:
    our_rate, peer_rate = ours[unit] / ours["seconds"], peer[unit] / peer["seconds"]
    ratio = our_rate / peer_rate
    line = Line(f"{job}, {unit}/s", f"{our_rate:,.0f}", f"{peer_rate:,.0f}", f"{ratio:.2f}x")
    if target:
        line.target, line.met = f"{target:g}x", ratio >= target
    return line


def speeds(row: Row, ours: Results, peer: Results, device: str) -> list[Line]:
    unit = "examples" if row.small else "tokens"
    training, inference = (
        (row.speedup, INFERENCE_SPEEDUP) if device == "cpu" else (row.gpu_speedup, None)
    )
    lines = [
        speed("training", unit, ours["train"], peer["train"], training),
        speed("evaluation", unit, ours["evaluation"], peer["evaluation"], inference),
    ]
    if "decoding" in peer:
        decoding = peer["decoding"] | {"seconds": ours["evaluation"]["decode_seconds"]}
        lines.append(speed("decoding", "tokens", decoding, peer["decoding"], inference))
    return lines


def peak_share(row: Row, ours: Results, peer: Results, peak: float | None) -> list[Line]:
    if not row.megaflops or not peak:
        return []
    our_share, peer_share = (
        100 * train["tokens"] / train["seconds"] * row.megaflops / 1000 / peak
        for train in (ours["train"], peer["train"])
    )
    line = Line(f"% of {peak:.0f} GFLOP/s peak", f"{our_share:.1f}", f"{peer_share:.1f}")
    if row.peak_share:
        line.target, line.met = f"{row.peak_share:g}", our_share >= row.peak_share
    return [line]


def memory(row: Row, ours: Results, peer: Results) -> Line:
    """The large models get 1.2 x (16 bytes a parameter + the peer's activations of a batch)."""
    needed = (16 * ours["parameters"] + peer["activation_bytes"]) / 1e6
    limit = SMALL_MEGABYTES if row.small else min(1.2 * needed, peer["megabytes"])
    figures = (f"{results['megabytes']:,.0f}" for results in (ours, peer))
    line = Line("peak memory, MB", next(figures), next(figures), target=f"<{limit:,.0f}")
    line.met = ours["megabytes"] < limit
    return line


def bench(build: Path, row: Row, device: str) -> list[Line]:
    threads = 1 if row.small else CORES
    peak = measure_peak(build, threads)[row.precision] if device == "cpu" else None
    if device == "cpu" and row.precision == "bf16" and not peak:
        return [Line("skipped: no bf16 here", "")]
    if row.dataset:
        run(build / "feint", "fetch", row.dataset)
    with tempfile.TemporaryDirectory(prefix="feint-bench-") as name:
        folder = Path(name)
        row.write_data(row, folder)
        ours = run_feint(build, row, folder, device)
        peer = run_peer(row, folder, device, ours)
    check_same_work(row, ours, peer)
    lines = speeds(row, ours, peer, device)
    if device == "cpu":
        lines += [*peak_share(row, ours, peer, peak), memory(row, ours, peer)]
        lines.append(Line("training threads", str(threads), str(peer["train"]["threads"])))
    return lines


def processor() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return found[1] if found else platform.machine()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}")
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--scale", type=float, default=1, help="multiplies steps and test sizes")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.rows if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]}; the rows are {', '.join(ROWS)}")
    usual = [name for name, row in ROWS.items() if arguments.device == "cpu" or row.gpu_speedup]

    print(f"{processor()}, {CORES} cores; PyTorch {version('torch')}; on {arguments.device}\n")
    show("row", Line("measure", "feint", "PyTorch", "ratio", "target"))
    verdicts = []
    for name in arguments.rows or usual:
        row = ROWS[name].scaled(arguments.scale)
        for line in bench(arguments.build.resolve(), row, arguments.device):
            show(name, line)
            verdicts.append(line.met)
    print(f"\n{verdicts.count(True)} targets met, {verdicts.count(False)} missed")
    return int(False in verdicts)


if __name__ == "__main__":
    sys.exit(main())
