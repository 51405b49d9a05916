"""The published figures, and the rules of docs/results.md for when ours agree with them."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from runs import BASELINE, USUAL_EMBEDDING, WEAKER, Cell, Run

MEASURES = ("accuracy", "attention", "bleu")
NAMES = {"bleu": "BLEU", "bleu_nltk": "NLTK's BLEU"}

Runs = dict[Cell, list[Run]]


class Range(NamedTuple):
    low: float
    high: float

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high


@dataclass
class Published:
    """By measure: the figures as they were printed, and those that ours are judged against."""

    texts: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    spans: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))


def read_published(table: str) -> dict[Cell, Published]:
    """A `-replicated` line adds the figures of the report's own BERT, and repeats the authors'.
    Table 6 has no figures of the authors', so its penalised cells take in Table 3's attention."""
    cells: dict[Cell, Published] = defaultdict(Published)
    for line in Path(__file__).with_name("published.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith(f"{table} "):
            _, data, model, condition, *texts = line.split()
            first = 1 if model.endswith("-replicated") else 0
            model = model.removesuffix("-replicated").removesuffix(f"/{USUAL_EMBEDDING}")
            published = cells[Cell(data, model, condition)]
            for measure, text in zip(MEASURES, texts, strict=True):
                if text != "-":
                    figures = text.split("/")[first:]
                    published.texts[measure] += figures
                    published.spans[measure] += [float(x.lstrip("<")) for x in figures]
    if table == "6":
        table_3 = read_published("3")
        for cell, published in cells.items():
            if cell.condition != BASELINE:
                usual = table_3[cell._replace(model=cell.model.split("/")[0])]
                published.spans["attention"] += usual.spans["attention"]
    return dict(cells)


def mean(runs: list[Run], measure: str) -> float:
    return fmean(getattr(run, measure) for run in runs)


def around(span: list[float], points: float) -> Range:
    return Range(min(span) - points, max(span) + points)


def allowed_points(cell: Cell) -> float:
    if cell.data in ("sst-wiki", "multi30k"):
        return 4
    if (cell.data, cell.condition) == ("gender", "without"):
        return 4
    return 10 if cell.condition in ("uniform", "none") else 2


def allowed_attention(cell: Cell, ours: Runs, span: list[float]) -> Range:
    if cell.condition == "uniform":
        return around([{"bigram-flip": 4.71, "multi30k": 5.96}.get(cell.data, 4.74)], 0.1)
    if cell.condition == BASELINE:
        low, high = around(span, 15)
        return Range(max(low, min(span) / 2), high)
    high = 1.5 * max(span) + 0.5
    if baseline := ours.get(cell._replace(condition=BASELINE)):
        high = min(0.9 * mean(baseline, "attention"), high)  # min keeps a NaN only if it is first
    return Range(0, high)


def allowed_ranges(cell: Cell, ours: Runs, published: Published) -> dict[str, Range]:
    """For each published measure, where our mean must lie to agree."""
    return {
        measure: allowed_attention(cell, ours, span)
        if measure == "attention"
        else around(span, allowed_points(cell))
        for measure, span in published.spans.items()
    }


def scores_below(cell: Cell, condition: str, ours: Runs, measure: str) -> bool:
    other = ours.get(cell._replace(condition=condition))
    return not other or mean(ours[cell], measure) < mean(other, measure)


def faults(cell: Cell, ours: Runs, published: Published) -> list[str]:
    """The rules that a cell breaks. One that needs a cell which has not been run is left out."""
    ranges = allowed_ranges(cell, ours, published)
    holds = {
        NAMES.get(measure, measure): allowed.holds(mean(ours[cell], measure))
        for measure, allowed in ranges.items()
    }
    if cell.condition in WEAKER:
        holds["order"] = scores_below(cell, BASELINE, ours, "accuracy")
    if cell.condition in WEAKER and "bleu" in ranges:
        better = "uniform" if cell.condition == "none" else BASELINE
        holds["order of BLEU"] = scores_below(cell, better, ours, "bleu")
    return [name for name, held in holds.items() if not held]
