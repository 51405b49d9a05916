"""Checks that each folder of the host includes only those above it in docs/architecture.md."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIBRARIES = ("support", "reference")  # of plugins/ and kernels/, which the host links


def layers() -> list[str]:
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    table = page.partition("| `host/` | job |")[2].partition("\n\n")[0]
    return re.findall(r"^\| `(\w+)` \|", table, flags=re.MULTILINE)


def faults_in(path: Path, order: list[str]) -> list[str]:
    if path.parent.name not in order:
        return [f"{path}: the architecture does not list this folder"]
    allowed = [*LIBRARIES, *order[: order.index(path.parent.name) + 1]]
    included = re.findall(r'^#include "(\w+)/', path.read_text(encoding="utf-8"), re.MULTILINE)
    return [f"{path}: may not include from {name}/" for name in included if name not in allowed]


def main() -> int:
    order = layers()
    faults = [fault for path in ROOT.glob("host/*/*.[ch]") for fault in faults_in(path, order)]
    for fault in faults:
        print(fault)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
