"""Times this build and another build of feint in turns, on shortened rows of the benchmark, and
gives medians. It needs no PyTorch. A ratio above 1 favours this build; it means little unless the
machine is quiet, and it differs from 1 by more than the spread between rounds.
"""

import argparse
import shutil
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench import CORES, HERE, Results, processor, run, run_pipeline
from workloads import ROWS, Row, pipeline

SMALL_SCALE, LARGE_SCALE = 0.5, 0.125  # of the rows' steps and test sizes

# Each measure's value in a run's results, and whether more is better.
MEASURES: dict[str, tuple[Callable[[Results], float], bool]] = {
    "training, tokens/s": (lambda r: r["train"]["tokens"] / r["train"]["seconds"], True),
    "evaluation, tokens/s": (
        lambda r: r["evaluation"]["tokens"] / r["evaluation"]["seconds"],
        True,
    ),
    "decoding, ms": (lambda r: 1000 * r["evaluation"].get("decode_seconds", 0), False),
    "peak memory, MB": (lambda r: r["megabytes"], False),
}


def show(row: str, measure: str, *figures: str) -> None:
    print(f"{row:<11}{measure:<22}" + "".join(f"{figure:>12}" for figure in figures), flush=True)


def time_in_turns(builds: list[Path], row: Row, rounds: int) -> list[list[Results]]:
    """Each build's results. They take turns to go first, so that drift favours neither."""
    results: list[list[Results]] = [[], []]
    text = pipeline(row, "cpu", 1 if row.small else CORES)
    if row.dataset:
        run(builds[0] / "feint", "fetch", row.dataset)
    with tempfile.TemporaryDirectory(prefix="feint-bench-") as name:
        row.write_data(row, Path(name))
        for turn in range(rounds):
            for side in (turn % 2, 1 - turn % 2):
                results[side].append(run_pipeline(builds[side], text, Path(name)))
                shutil.rmtree(results[side][-1]["dir"])  # BERT's weights are large
    work = {
        (each["parameters"], each["train"]["tokens"], each["evaluation"]["tokens"])
        for each in results[0] + results[1]
    }
    if len(work) > 1:
        raise SystemExit(f"the builds differ in parameters, training or test tokens: {work}")
    return results


def compare(name: str, results: list[list[Results]]) -> None:
    for measure, (value_of, more_is_better) in MEASURES.items():
        values = [[value_of(each) for each in side] for side in results]
        ours, theirs = map(statistics.median, values)
        if ours and theirs:
            ratio = ours / theirs if more_is_better else theirs / ours
            spread = max((max(side) - min(side)) / statistics.median(side) for side in values)
            show(name, measure, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ratio:.2f}x", f"{spread:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}")
    parser.add_argument("--beside", type=Path, required=True, metavar="BUILD")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each build on each row")
    parser.add_argument("--scale", type=float, default=1, help="multiplies steps and test sizes")
    arguments = parser.parse_intermixed_args()
    if unknown := [name for name in arguments.rows if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]}; the rows are {', '.join(ROWS)}")
    if not (arguments.beside / "feint").is_file():
        parser.error(f"{arguments.beside} is not a build folder: it has no program feint")
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")

    builds = [HERE.parents[1] / "build", arguments.beside.resolve()]
    this, other = (run(build / "feint", "--version")[0].strip() for build in builds)
    print(f"{processor()}, {CORES} cores; {this} beside {other}; medians of {arguments.rounds}\n")
    show("row", "measure", "this", "other", "ratio", "spread")
    for name in arguments.rows or ROWS:
        row = ROWS[name]
        if row.precision == "bf16" and "avx512_bf16" not in Path("/proc/cpuinfo").read_text():
            show(name, "skipped: no bf16 here")
            continue
        row = row.scaled(arguments.scale * (SMALL_SCALE if row.small else LARGE_SCALE))
        compare(name, time_in_turns(builds, row, arguments.rounds))


if __name__ == "__main__":
    main()
