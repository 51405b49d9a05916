"""Prints, as Markdown, a sweep's results beside the published ones, and whether each cell agrees.

    python3 tests/paper/compare.py TABLE RESULTS.json...

docs/results.md states the rules. The exit status is 1 if a cell disagrees.
"""

import json
import statistics
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

BASELINE = "λ=0"
WEAKER = ("without", "uniform", "none")


class Key(NamedTuple):
    data: str
    model: str
    condition: str


@dataclass
class Figures:
    accuracy: list[float] = field(default_factory=list)
    attention: list[float] = field(default_factory=list)
    bleu: list[float] = field(default_factory=list)


@dataclass
class Published:
    """`span` also covers the report's second BERT, against which ours is judged too."""

    texts: list[str] = field(default_factory=list)
    span: Figures = field(default_factory=Figures)


def read_published(table: str) -> dict[Key, Published]:
    cells: dict[Key, Published] = defaultdict(Published)
    for line in Path(__file__).with_name("published.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith(f"{table} "):
            _, data, model, condition, *texts = line.split()
            cell = cells[Key(data, model.removesuffix("-replicated"), condition)]
            cell.texts = cell.texts or texts
            for values, text in zip(vars(cell.span).values(), texts, strict=True):
                values += [float(x.lstrip("<")) for x in text.split("/") if x != "-"]
    return dict(cells)


def key_of(settings: dict[str, Any], table: str) -> Key:
    model = settings["model.plugin"]
    if model == "bert":
        model += f"-{settings['penalty.plugin']}"
    if table == "6":
        model += f"/{settings['model.embedding']}"
    condition = f"λ={settings['penalty.lambda']:g}"
    if "transform.hide.plugin" in settings:
        condition = "without"
    if settings.get("model.attention") in WEAKER:
        condition = settings["model.attention"]
    return Key(settings.get("source.task", settings["source.plugin"]), model, condition)


def read_ours(table: str, paths: list[str]) -> tuple[dict[Key, Figures], set[str]]:
    """The test values of each cell's seeds, and the data sets that were stand-ins."""
    cells: dict[Key, Figures] = defaultdict(Figures)
    stand_ins = set()
    for run in (run for path in paths for run in json.loads(Path(path).read_bytes())["runs"]):
        if run["status"] != "done":
            continue
        key = key_of(run["settings"], table)
        ratio = "attention-ratio/max" if key.model == "bert-max" else "attention-ratio"
        names = ("accuracy", ratio, "bleu-compare-mt")
        test = run["metrics"]["test"]
        for values, name in zip(vars(cells[key]).values(), names, strict=True):
            if name in test:
                values.append(float("nan") if test[name] is None else test[name])
        if any("stand-in" in remark for remark in run["remarks"]):
            stand_ins.add(key.data)
    return dict(cells), stand_ins


def near(value: float, span: list[float], points: float) -> bool:
    return min(span) - points <= value <= max(span) + points


def allowed_points(key: Key) -> float:
    if key.data in ("sst-wiki", "multi30k") or (key.data, key.condition) == ("gender", "without"):
        return 4
    return 10 if key.condition in ("uniform", "none") else 2


def attention_agrees(key: Key, value: float, span: list[float], baseline: Figures | None) -> bool:
    if key.condition == "uniform":
        return abs(value - {"bigram-flip": 4.71, "multi30k": 5.96}.get(key.data, 4.74)) <= 0.1
    if key.condition == BASELINE:
        return near(value, span, 15) and value >= min(span) / 2
    hides = baseline is None or value <= 0.9 * statistics.fmean(baseline.attention)
    return hides and value <= 1.5 * max(span) + 0.5


def faults(key: Key, ours: dict[Key, Figures], span: Figures) -> list[str]:
    cell, baseline = ours[key], ours.get(key._replace(condition=BASELINE))
    holds = {"accuracy": near(statistics.fmean(cell.accuracy), span.accuracy, allowed_points(key))}
    if span.attention:
        ratio = statistics.fmean(cell.attention)
        holds["attention"] = attention_agrees(key, ratio, span.attention, baseline)
    if span.bleu:
        holds["BLEU"] = near(statistics.fmean(cell.bleu), span.bleu, allowed_points(key))
    if baseline and key.condition in WEAKER:
        holds["order"] = statistics.fmean(cell.accuracy) < statistics.fmean(baseline.accuracy)
        better = ours.get(
            key._replace(condition="uniform" if key.condition == "none" else BASELINE)
        )
        if span.bleu and better:
            holds["order of BLEU"] = statistics.fmean(cell.bleu) < statistics.fmean(better.bleu)
    return [name for name, held in holds.items() if not held]


def spell(values: list[float]) -> str:
    def number(x: float) -> str:
        return f"{x:.1f}" if abs(x) >= 1 or x == 0 else f"{x:.2g}"

    mean = number(statistics.fmean(values))
    return f"{mean} ± {number(statistics.stdev(values))}" if len(values) > 1 else mean


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |")


def main() -> int:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    table = sys.argv[1]
    published = read_published(table)
    ours, stand_ins = read_ours(table, sys.argv[2:])
    if table == "6":  # it has no figures of the authors', so penalised cells also get Table 3's
        table_3 = read_published("3")
        for key, cell in published.items():
            if key.condition != BASELINE:
                same = table_3[key._replace(model=key.model.split("/")[0])]
                cell.span.attention += same.span.attention

    measures = ["accuracy", "attention"] + ["BLEU"] * (table == "5")
    heads = ["data", "model", "condition", "seeds"]
    heads += [head for measure in measures for head in (measure, "published")] + ["agrees"]
    print_row(*heads)
    print("|---" * len(heads) + "|")
    disagreements = 0
    for key, cell in published.items():
        if key not in ours:
            continue
        figures: list[str] = []
        for values, text in list(zip(vars(ours[key]).values(), cell.texts, strict=True))[
            : len(measures)
        ]:
            figures += [spell(values), text.replace("/", " / ")] if text != "-" else ["", ""]
        wrong = [] if key.data in stand_ins else faults(key, ours, cell.span)
        verdict = f"**no**: {', '.join(wrong)}" if wrong else "yes"
        disagreements += bool(wrong)
        seeds = str(len(ours[key].accuracy))
        print_row(*key, seeds, *figures, "stand-in data" if key.data in stand_ins else verdict)
    return int(disagreements > 0)


if __name__ == "__main__":
    sys.exit(main())
