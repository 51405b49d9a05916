"""Runs clang-tidy once on each of the project's C and C++ files that a build compiles."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def first_commands(build: Path) -> list[dict[str, str]]:
    """One command for each file: clang-tidy would check a kernel once for each instruction set."""
    commands: dict[str, dict[str, str]] = {}
    for command in json.loads((build / "compile_commands.json").read_text()):
        path = Path(command["file"])
        if path.suffix in (".c", ".cpp") and not path.is_relative_to(build):
            commands.setdefault(command["file"], command)
    return list(commands.values())


def is_clean(database: str, path: str) -> bool:
    tidy = ["clang-tidy", "--quiet", "-p", database, "--extra-arg=-Wno-unknown-warning-option"]
    result = subprocess.run([*tidy, path], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    commands = first_commands(Path(sys.argv[1]).resolve())
    paths = [command["file"] for command in commands]
    with tempfile.TemporaryDirectory() as database:
        Path(database, "compile_commands.json").write_text(json.dumps(commands))
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as workers:
            clean = sum(workers.map(lambda path: is_clean(database, path), paths))
    print(f"clang-tidy: {clean} of {len(paths)} files are clean")
    return 0 if paths and clean == len(paths) else 1


if __name__ == "__main__":
    sys.exit(main())
