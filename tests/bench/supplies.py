"""What a row needs besides feint: packages, data and models. Each is made on first use,
and kept."""

import json
import math
import os
import random
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from processes import HERE, Unavailable, run

CACHES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = CACHES / "feint-bench"

# By module, where the names differ. pip compiles this one for the processor at hand: the builds of
# llama.cpp that package managers have may use no AVX at all.
DISTRIBUTIONS = {"llama_cpp": "llama-cpp-python"}

LIST_MISSING = """import importlib.util, sys
print(*(name for name in sys.argv[1:] if not importlib.util.find_spec(name)))"""


def say(message: str) -> None:
    print(f"bench: {message}", file=sys.stderr, flush=True)


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """A folder in the cache, which `make` fills if it has not done so before."""
    folder = CACHE / name
    if not (folder / "complete").exists():
        say(f"making {folder}")
        shutil.rmtree(folder, ignore_errors=True)
        CACHE.mkdir(parents=True, exist_ok=True)
        make(folder)
        (folder / "complete").touch()
    return folder


def python_with(packages: Sequence[str]) -> str:
    """An interpreter that imports the packages. Nothing is installed into FEINT_PYTHON."""
    given = os.environ.get("FEINT_PYTHON")
    python = given or str(
        cached("python", lambda folder: run(sys.executable, "-m", "venv", folder)) / "bin/python"
    )
    modules = run(python, "-c", LIST_MISSING, *packages).output.split()
    missing = [DISTRIBUTIONS.get(module, module) for module in modules]
    if missing and given:
        raise Unavailable(f"FEINT_PYTHON lacks {', '.join(missing)}")
    if missing:
        say(f"installing {', '.join(missing)}")
        run(python, "-m", "pip", "install", "--constraint", HERE / "constraints.txt", *missing)
    return python


def fetch(build: Path, name: str) -> Path:
    """The folder of a data set, or of a model from the hub."""
    return Path(run(build / "feint", "fetch", name).output.removesuffix("\n"))


def gender_texts(build: Path) -> list[str]:
    """The 1,127 test sentences, in an order in which any part is a fair sample."""
    lines = (fetch(build, "gender") / "test.txt").read_text(encoding="utf-8").splitlines()
    random.Random(1).shuffle(lines)
    return [line.split("\t", 1)[1] for line in lines]


def parameters_of(model: Path) -> int:
    with (model / "model.safetensors").open("rb") as file:
        tensors = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    return sum(math.prod(tensor["shape"]) for tensor in tensors.values() if "shape" in tensor)
