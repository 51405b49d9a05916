"""Times the full-size seq2seq model on two MPI ranks of one thread each, and on one. The exit
status is 1 if the target is missed. It needs two idle cores, and no PyTorch."""

import argparse
import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from figures import FEINT, MET, speed, table
from processes import run
from workloads import WORKLOADS, pipeline

TARGET = 1.6


def tokens_a_second(build: Path, path: Path, ranks: int) -> float:
    with tempfile.TemporaryDirectory() as out:
        launcher = ("mpirun", "--allow-run-as-root", "--bind-to", "core", "-n", str(ranks))
        run(*launcher, build / "feint", "run", path, "--out", out)
        (results,) = json.loads(Path(out, "results.json").read_text())["runs"]
    return float(results["train"]["tokens"] / results["train"]["seconds"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--row", choices=("copy", "multi30k"), default="copy")
    parser.add_argument("--steps", type=int, default=12)
    parser.add_argument("--rounds", type=int, default=3, help="their medians count")
    given = parser.parse_args()

    work = replace(WORKLOADS[given.row], steps=given.steps, test_examples=8)
    with tempfile.TemporaryDirectory() as folder:
        work.write(given.build, Path(folder))
        path = Path(folder, "bench.ini")
        path.write_text(pipeline(work, "cpu", 1))
        rounds = [
            [tokens_a_second(given.build, path, ranks) for ranks in (1, 2)]
            for _ in range(given.rounds)
        ]
    one, two = map(list, zip(*rounds, strict=True))
    line = speed("training on 2 ranks, tokens/s", {FEINT: two, "1 rank": one}, TARGET, ["1 rank"])
    print(table({given.row: [line]}), end="")
    return int(line.result != MET)


if __name__ == "__main__":
    sys.exit(main())
