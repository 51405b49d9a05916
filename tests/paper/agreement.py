"""The published figures, and the rules of docs/results.md for when ours agree with them."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from runs import BASELINE, USUAL_EMBEDDING, WEAKER, Cell, Run

MEASURES = ("accuracy", "attention", "bleu")

Runs = dict[Cell, list[Run]]


@dataclass
class Published:
    """By measure. A span can be wider than its text: see `read_published`."""

    texts: dict[str, str] = field(default_factory=dict)
    spans: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))


def read_published(table: str) -> dict[Cell, Published]:
    """Spans also cover the report's second BERT. Table 6 has no figures of the authors', so its
    penalised cells take in Table 3's attention."""
    cells: dict[Cell, Published] = defaultdict(Published)
    for line in Path(__file__).with_name("published.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith(f"{table} "):
            _, data, model, condition, *texts = line.split()
            model = model.removesuffix("-replicated").removesuffix(f"/{USUAL_EMBEDDING}")
            published = cells[Cell(data, model, condition)]
            for measure, text in zip(MEASURES, texts, strict=True):
                if text != "-":
                    published.texts.setdefault(measure, text)
                    published.spans[measure] += [float(x.lstrip("<")) for x in text.split("/")]
    if table == "6":
        table_3 = read_published("3")
        for cell, published in cells.items():
            if cell.condition != BASELINE:
                usual = table_3[cell._replace(model=cell.model.split("/")[0])]
                published.spans["attention"] += usual.spans["attention"]
    return dict(cells)


def mean(runs: list[Run], measure: str) -> float:
    return fmean(getattr(run, measure) for run in runs)


def near(value: float, span: list[float], points: float) -> bool:
    return min(span) - points <= value <= max(span) + points


def allowed_points(cell: Cell) -> float:
    if cell.data in ("sst-wiki", "multi30k"):
        return 4
    if (cell.data, cell.condition) == ("gender", "without"):
        return 4
    return 10 if cell.condition in ("uniform", "none") else 2


def attention_agrees(cell: Cell, ours: Runs, span: list[float]) -> bool:
    value, baseline = mean(ours[cell], "attention"), ours.get(cell._replace(condition=BASELINE))
    if cell.condition == "uniform":
        return near(value, [{"bigram-flip": 4.71, "multi30k": 5.96}.get(cell.data, 4.74)], 0.1)
    if cell.condition == BASELINE:
        return near(value, span, 15) and value >= min(span) / 2
    hides = not baseline or value <= 0.9 * mean(baseline, "attention")
    return hides and value <= 1.5 * max(span) + 0.5


def scores_below(cell: Cell, condition: str, ours: Runs, measure: str) -> bool:
    other = ours.get(cell._replace(condition=condition))
    return not other or mean(ours[cell], measure) < mean(other, measure)


def faults(cell: Cell, ours: Runs, published: Published) -> list[str]:
    """The rules that a cell breaks. One that needs a cell which has not been run is left out."""
    spans, points = published.spans, allowed_points(cell)
    holds = {"accuracy": near(mean(ours[cell], "accuracy"), spans["accuracy"], points)}
    if spans["attention"]:
        holds["attention"] = attention_agrees(cell, ours, spans["attention"])
    if spans["bleu"]:
        holds["BLEU"] = near(mean(ours[cell], "bleu"), spans["bleu"], points)
    if cell.condition in WEAKER:
        holds["order"] = scores_below(cell, BASELINE, ours, "accuracy")
    if cell.condition in WEAKER and spans["bleu"]:
        better = "uniform" if cell.condition == "none" else BASELINE
        holds["order of BLEU"] = scores_below(cell, better, ours, "bleu")
    return [name for name, held in holds.items() if not held]
