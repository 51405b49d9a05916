#!/usr/bin/env python3
"""Freezes the ABI of include/feint as tests/abi/releases/MAJOR.MINOR.

That folder gets a copy of the headers, layout.def with the offset and type of every field and the
value of every number, and texts.def with every id and name. Run it once, at a release.
"""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
HEADERS = HERE.parent.parent / "include" / "feint"

# A line of layout.def as a format for printf, and the C expression that completes it.
Fact = tuple[str, str]


def code_of(header: Path) -> str:
    return re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.DOTALL)


def field_fact(struct: str, declaration: str) -> Fact:
    name = re.search(r"(?<=\(\*)\w+(?=\))|\w+(?=(\[\w+\])?$)", declaration)
    assert name, declaration
    c_type = (declaration[: name.start()] + declaration[name.end() :]).strip()
    return f"FIELD({struct}, {name[0]}, %lld, {c_type})", f"offsetof({struct}, {name[0]})"


def facts_of(code: str) -> Iterator[Fact]:
    for struct, body in re.findall(r"struct (feint_\w+) \{(.*?)\}", code, flags=re.DOTALL):
        declarations = [" ".join(part.split()) for part in body.split(";")[:-1]]
        grows = declarations[0] == "uint32_t size"
        yield f"{'GROWING' if grows else 'FIXED'}({struct}, %lld)", f"sizeof({struct})"
        yield from (field_fact(struct, declaration) for declaration in declarations)
    for body in re.findall(r"enum \{(.*?)\}", code, flags=re.DOTALL):
        yield from ((f"NUMBER({name}, %lld)", name) for name in re.findall(r"(\w+) =", body))


def evaluate(facts: list[Fact]) -> str:
    """Has the C compiler complete the facts."""
    includes = "".join(f'#include "{header}"\n' for header in HEADERS.glob("*.h"))
    prints = "".join(f'printf("{line}\\n", (long long){value});\n' for line, value in facts)
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "facts"
        source = f"{includes}int main(void) {{\n{prints}}}\n"
        subprocess.run(["cc", "-w", "-xc", "-", "-o", program], input=source, text=True, check=True)
        return subprocess.check_output([program], text=True)


def main() -> None:
    version = ".".join(re.findall(r"#define FEINT_ABI_M\w+ (\d+)", code_of(HEADERS / "abi.h")))
    code = "".join(code_of(header) for header in sorted(HEADERS.glob("*.h")))
    layout = evaluate(list(facts_of(code)))
    texts = re.findall(r'#define (FEINT_\w+) +(".*")', code)
    title = f"/* ABI {version} on 64-bit Linux. Written by freeze.py. */\n"
    release = HERE / "releases" / version
    if release.exists():
        raise SystemExit(f"ABI {version} is frozen already")
    shutil.copytree(HEADERS, release / "feint")
    (release / "layout.def").write_text(title + layout)
    (release / "texts.def").write_text(title + "".join(f"TEXT({a}, {b})\n" for a, b in texts))


if __name__ == "__main__":
    main()
