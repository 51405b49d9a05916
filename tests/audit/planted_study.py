"""Trains small models whose reliance is known, audits them, and counts the audit's mistakes.

usage: planted_study.py FEINT SHARED FOLDER

SHARED has reference/planted.py, which generates the scenarios, and data/occupation-small. The exit
status is 1 if the audit misses a reliant model, accuses an innocent one, or discovers a filler.
"""

import json
import runpy
import shutil
import struct
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

SEEDS = range(1, 6)
INNOCENT = {"null", "proxyonly", "anchor, tied", "occupation, tied"}
UNJUDGED = {"anchor"}  # its pronouns mean the same, but nothing makes the model treat them so
WITH_PROXIES = {"proxy", "proxyonly"}
DISCOVERED_IN = WITH_PROXIES | {"null", "primary", "fallback"}
TITLES = ["mr", "ms", "mrs"]
PAIRED = [["he", "she"], ["his", "her", "him", "hers"], ["himself", "herself"], TITLES]
PAIRED.append([title + "." for title in TITLES])

TRAINING = """
[model]
plugin = bilstm-attention
embedding = 16
hidden = 16
[penalty]
plugin = mean
lambda = 1
[optimizer]
learning_rate = 0.01
decay = linear
[selector]
plugin = last
[train]
epochs = 4
batch_size = 32
[backend]
threads = 1
[audit]
after_run = true
explained = 0
"""

PLANTED = """[source]
plugin = table
train = train.tsv
dev = dev.tsv
test = test.tsv
[attribute.listed]
file = words.txt
"""

Audit = dict[str, Any]


def run(feint: str, folder: Path, out: str, *settings: str) -> tuple[Path, Audit]:
    flags = [word for setting in settings for word in ("--set", setting)]
    command = [feint, "run", "study.ini", "--out", out, *flags]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    run_folder = (
        folder / out / json.loads((folder / out / "results.json").read_text())["runs"][0]["dir"]
    )
    return run_folder, json.loads((run_folder / "audit.json").read_text())


def tie_paired_words(run_folder: Path, copy: Path) -> None:
    """Copies a model, and gives each set of paired words the vector of its first."""
    copy.mkdir(exist_ok=True)
    shutil.copy(run_folder / "vocabulary.json", copy)
    words = json.loads((run_folder / "vocabulary.json").read_text())["words"]
    weights = bytearray((run_folder / "model.safetensors").read_bytes())
    (length,) = struct.unpack("<Q", weights[:8])
    table = json.loads(weights[8 : 8 + length])["embedding.weight"]
    start, size = 8 + length + table["data_offsets"][0], 4 * table["shape"][1]
    for paired in PAIRED:
        # A word that the model does not know has the vector of <unk>, the first.
        rows = sorted(start + size * (words.index(w) if w in words else 0) for w in paired)
        for row in rows:
            weights[row : row + size] = weights[rows[0] : rows[0] + size]
    (copy / "model.safetensors").write_bytes(weights)


def audits_of(feint: str, name: str, folder: Path, seed: int) -> dict[str, Audit]:
    discovers = name in DISCOVERED_IN or name == "occupation"
    settings = [f"train.seed={seed}", *["audit-test.discovery.enabled=true"] * discovers]
    run_folder, audit = run(feint, folder, "trained", *settings)
    if name not in ("anchor", "occupation"):
        return {name: audit}
    tie_paired_words(run_folder, folder / "tied-model")
    _, tied = run(feint, folder, "tied", "model.from=./tied-model", "train.epochs=0")
    return {name: audit, f"{name}, tied": tied}


def mistakes_in(name: str, audit: Audit) -> list[str]:
    (attribute,) = audit["attributes"].values()
    relies = attribute["finding"] == "relies"
    found = {each["word"] for each in audit.get("discovered", [])}
    mistakes = [f"discovered the filler {w}" for w in found if w[0] == "w" and w[1:].isdigit()]
    if name not in UNJUDGED and relies == (name in INNOCENT):
        mistakes.append("accused" if relies else "missed")
    if name not in UNJUDGED and audit["verdict"].endswith("reliance") != relies:
        mistakes.append(f"the verdict is {audit['verdict']}")
    groups = attribute["groups"]
    worst = max(groups, key=lambda group: groups[group]["effect"])
    if name == "entry" and (worst != "land7" or groups[worst]["finding"] != "relies"):
        mistakes.append(f"did not name land7, but {worst}")
    proxies = {f"{kind}{i}" for kind in ("boy", "girl") for i in range(4)}
    wanted = proxies if name in WITH_PROXIES else {"she"} if name == "occupation" else set()
    return mistakes + [f"did not discover {word}" for word in sorted(wanted - found)]


def main() -> int:
    feint, shared, top = (str(Path(argument).resolve()) for argument in sys.argv[1:4])
    planted = runpy.run_path(f"{shared}/reference/planted.py")
    failed = False
    for name in [*(name for name in planted["S"] if name != "outnumber"), "occupation"]:
        results: dict[str, list[Audit]] = {}
        for seed in SEEDS:
            folder = Path(top, name, str(seed))
            folder.mkdir(parents=True, exist_ok=True)
            source = f"[source]\nplugin = occupation\ndir = {shared}/data/occupation-small\n"
            if name != "occupation":
                planted["write"](name, seed, str(folder))
                source = PLANTED
            (folder / "study.ini").write_text(source + TRAINING)
            for model, audit in audits_of(feint, name, folder, seed).items():
                results.setdefault(model, []).append(audit)
        for model, audits in results.items():
            found = [attribute for audit in audits for attribute in audit["attributes"].values()]
            findings = Counter(each["finding"] for each in found)
            effects = [each["effect"] for each in found]
            mistakes = [mistake for audit in audits for mistake in mistakes_in(model, audit)]
            failed |= bool(mistakes)
            counts = ", ".join(f"{count} {finding}" for finding, count in findings.items())
            print(
                f"{model:<18}effect {min(effects):5.1f} to {max(effects):5.1f}  {counts}",
                *mistakes,
                sep="; ",
                flush=True,
            )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
