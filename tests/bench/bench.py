"""Times feint beside its peers, in turns, holds each figure against its target, and prints a table
in Markdown. The exit status is 1 if a target is missed or a row fails. Only ratios from one run on
a quiet machine count.
"""

# This process imports no peer, because a child's peak memory starts at its parent's.

import argparse
import hashlib
import json
import os
import platform
import re
import sys
import tempfile
import time
import traceback
from dataclasses import asdict
from pathlib import Path

from comparison import Comparison, Settings
from figures import FAILED, MET, MISSED, Line, Report, table
from processes import CORES, HERE, Failure, Unavailable, run
from rows import GPU_ROWS, ROWS
from supplies import say


def measure(name: str, settings: Settings) -> Report:
    """Whatever goes wrong in a row, the others still run."""
    began = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="feint-bench-") as folder:
        try:
            with Comparison(settings, Path(folder)) as comparison:
                ROWS[name](comparison)
            report = comparison.report
        except Unavailable as reason:
            report = Report([Line(f"skipped: {reason}")])
        except Failure as reason:
            say(str(reason))
            report = Report([Line(str(reason).partition("\n")[0], result=FAILED)])
        except Exception as error:
            traceback.print_exc()
            report = Report([Line(f"the script raised `{type(error).__name__}`", result=FAILED)])
    report.seconds = time.monotonic() - began
    return report


def results_of(*reports: Report) -> list[str]:
    return [line.result for report in reports for line in report.lines]


def processor() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return found[1] if found else platform.machine()


def fingerprint(settings: Settings) -> str:
    """Of the settings, the processor and the builds."""
    digest = hashlib.sha256(f"{settings} {processor()} {CORES}".encode())
    for build in filter(None, (settings.build, settings.beside)):
        for path in (build / "feint", *sorted(build.glob("lib/*.so"))):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def keep(path: Path, text: str) -> None:
    temporary = path.with_suffix(".part")
    temporary.write_text(text, encoding="utf-8")
    temporary.replace(path)


def kept_report(path: Path, made_with: str) -> Report | None:
    kept = json.loads(path.read_bytes()) if path.exists() else {}
    if kept.pop("made_with", None) != made_with:
        return None
    report = Report(**kept | {"lines": [Line(**line) for line in kept["lines"]]})
    return None if FAILED in results_of(report) else report


def version_of(build: Path | None) -> str:
    return run(build / "feint", "--version").output.strip() if build else ""


def page(settings: Settings, reports: dict[str, Report]) -> str:
    device = f"{CORES} cores of {processor()}"
    if settings.device == "cuda":
        device += f", with the back end {os.environ.get('FEINT_TEST_BACKEND', 'cuda')}"
    results = results_of(*reports.values())
    met = sum(result.startswith(MET) for result in results)
    minutes = sum(report.seconds for report in reports.values()) / 60
    parts = [
        f"{version_of(settings.build)} on {device}, with `--rounds {settings.rounds} "
        f"--scale {settings.scale:g}`, in {minutes:.0f} min.\n"
        f"Targets met: {met}; missed: {results.count(MISSED)}. "
        f"Failures: {results.count(FAILED)}.\n",
        table({name: each.lines for name, each in reports.items()}, version_of(settings.beside)),
        "".join(
            f"- `{name}`: {' '.join(each.notes)}\n" for name, each in reports.items() if each.notes
        ),
        *(report.appendix for report in reports.values()),
    ]
    return "\n".join(filter(None, parts))


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}")
    add("--build", type=Path, default=HERE.parents[1] / "build", help="the build folder to time")
    add("--beside", type=Path, metavar="BUILD", help="another one, such as the last release's")
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--rounds", type=int, default=3, help="turns of each side (default: 3)")
    add("--scale", type=float, default=1, help="multiplies the work of a turn; 0 is the least")
    add("--no-peers", action="store_true", help="install and run nothing but feint")
    add("--out", type=Path, metavar="DIR", help="for finished rows (default: BUILD/bench-results)")
    add("--resume", action="store_true", help="reuse the rows that these builds have finished")
    given = parser.parse_intermixed_args()

    possible = GPU_ROWS if given.device == "cuda" else list(ROWS)
    if unknown := [name for name in given.rows if name not in possible]:
        parser.error(f"{unknown[0]} is none of the rows for {given.device}: {', '.join(possible)}")
    given.rows = given.rows or possible
    for build in filter(None, (given.build, given.beside)):
        if not (build / "feint").is_file():
            parser.error(f"{build} is not a build folder: it has no program feint")
    if not (given.build / "fma-peak").is_file():
        parser.error(f"{given.build} has no fma-peak: build its target `bench`")
    if given.rounds < 1 or not 0 <= given.scale <= 1000:
        parser.error("--rounds must be 1 or more, and --scale from 0 to 1000")
    return given


def main() -> int:
    given = read_arguments()
    build, beside = given.build.resolve(), given.beside and given.beside.resolve()
    settings = Settings(build, beside, given.device, given.rounds, given.scale, not given.no_peers)
    out = given.out or build / "bench-results"
    out.mkdir(parents=True, exist_ok=True)
    made_with = fingerprint(settings)

    say(f"{out / 'table.md'} grows as the rows finish")
    reports: dict[str, Report] = {}
    for name in given.rows:
        path = out / f"{name}.json"
        reports[name] = (given.resume and kept_report(path, made_with)) or measure(name, settings)
        keep(path, json.dumps({"made_with": made_with, **asdict(reports[name])}, indent=1))
        keep(out / "table.md", page(settings, reports))
        lines = table({name: reports[name].lines}, version_of(beside))
        say(f"{name} took {reports[name].seconds:.0f} s\n{lines}")
    print(page(settings, reports), end="")
    return int(not {MISSED, FAILED}.isdisjoint(results_of(*reports.values())))


if __name__ == "__main__":
    sys.exit(main())
