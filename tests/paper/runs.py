"""Our runs of the paper's experiments: as `results.json` gives them, and as they are recorded."""

import csv
import json
import math
from pathlib import Path
from typing import Any, NamedTuple

RECORD = Path(__file__).with_name("measured.tsv")
BASELINE = "λ=0"
WEAKER = ("without", "uniform", "none")
USUAL_EMBEDDING = 128
AUTHORS = "/authors"  # ends the name of a BERT that has the authors' settings


class Cell(NamedTuple):
    data: str
    model: str
    condition: str


class Run(NamedTuple):
    """Test values. NaN stands for what was not measured, or was not finite."""

    cell: Cell
    seed: int
    accuracy: float
    attention: float
    bleu: float
    bleu_nltk: float
    seconds: float
    stand_in: bool
    setup: str


def condition_of(settings: dict[str, Any]) -> str:
    if "transform.hide.plugin" in settings:
        return "without"
    if settings.get("model.attention") in WEAKER:
        return str(settings["model.attention"])
    return f"λ={settings.get('penalty.lambda', 0):g}"


def cells_of(settings: dict[str, Any]) -> list[Cell]:
    """A BERT without a penalty serves the rows of both penalties. A run on other marked words
    than the paper's has no cell."""
    if "transform.mark-words.plugin" in settings:
        return []
    models = [settings["model.plugin"]]
    if models == ["bert"]:
        penalised = settings.get("penalty.lambda", 0) > 0
        penalties = [settings["penalty.plugin"]] if penalised else ["mean", "max"]
        suffix = AUTHORS if settings.get("model.mark_segments") else ""
        models = [f"bert-{penalty}{suffix}" for penalty in penalties]
    elif settings.get("model.embedding", USUAL_EMBEDDING) != USUAL_EMBEDDING:
        models = [f"{models[0]}/{settings['model.embedding']}"]
    data = settings.get("source.task", settings["source.plugin"])
    return [Cell(data, model, condition_of(settings)) for model in models]


def run_of(result: dict[str, Any], cell: Cell, setup: str) -> Run:
    def tested(name: str) -> float:
        value = result["metrics"]["test"].get(name)
        return math.nan if value is None else value

    return Run(
        cell,
        seed=result["settings"]["train.seed"],
        accuracy=tested("accuracy"),
        attention=tested("attention-ratio/max" if cell.model == "bert-max" else "attention-ratio"),
        bleu=tested("bleu-compare-mt"),
        bleu_nltk=tested("bleu-nltk"),
        seconds=result["train"]["seconds"],
        stand_in=any("stand-in" in remark for remark in result["remarks"]),
        setup=setup,
    )


def read_results(path: Path, setup: str) -> list[Run]:
    done = (run for run in json.loads(path.read_bytes())["runs"] if run["status"] == "done")
    return [run_of(run, cell, setup) for run in done for cell in cells_of(run["settings"])]


def latest(runs: list[Run]) -> list[Run]:
    """One run for each cell and seed, in order. A later one replaces an earlier one."""
    return sorted({(run.cell, run.seed): run for run in runs}.values())


def read_record() -> list[Run]:
    with RECORD.open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file, delimiter="\t")
    runs = []
    for data, model, condition, seed, *figures, stand_in, setup in rows:
        accuracy, attention, bleu, bleu_nltk, seconds = (float(text or "nan") for text in figures)
        values = (accuracy, attention, bleu, bleu_nltk, seconds, stand_in == "yes", setup)
        runs.append(Run(Cell(data, model, condition), int(seed), *values))
    return runs


def write_record(runs: list[Run]) -> None:
    with RECORD.open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file, delimiter="\t", lineterminator="\n")
        rows.writerow([*Cell._fields, *Run._fields[1:]])
        for run in runs:
            figures = (run.accuracy, run.attention, run.bleu, run.bleu_nltk, run.seconds)
            texts = ("" if math.isnan(figure) else f"{figure:.5g}" for figure in figures)
            rows.writerow([*run.cell, run.seed, *texts, "yes" if run.stand_in else "no", run.setup])
