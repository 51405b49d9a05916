"""Prints runs of the paper's experiments beside the published figures, as Markdown tables, and says
whether each cell agrees. The exit status is 1 if one of the printed cells does not.
"""

import argparse
import math
import re
import statistics
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from agreement import NAMES, Published, Range, Runs, allowed_ranges, faults, mean, read_published
from runs import AUTHORS, Cell, Run, latest, read_record, read_results, write_record

DOCS = Path(__file__).resolve().parents[2] / "docs"
TRANSLATION = ("accuracy", "attention", "bleu", "bleu_nltk")


class Table(NamedTuple):
    page: str  # the topic of docs/results-TOPIC.md
    number: str
    models: str  # a pattern
    measures: tuple[str, ...] = ("accuracy", "attention")
    suffix: str = ""  # of our models' names, which the published ones lack
    other_model: str = ""  # one that the paper lacks: it is shown beside the paper's, not judged


TABLES = {
    "table3-small-models": Table("classifiers", "3", ".*-attention"),
    "table3-bert": Table("bert", "3", "bert.*"),
    "table3-bert-authors": Table("bert", "3", "bert.*", suffix=AUTHORS),
    "table4": Table("translation", "4", ".*"),
    "table5": Table("translation", "5", ".*", TRANSLATION),
    "table5-transformer": Table("translation", "5", ".*", TRANSLATION, other_model="transformer"),
    "table6": Table("classifiers", "6", ".*"),
}


def number(x: float) -> str:
    if math.isnan(x):
        return "n/a"
    return f"{x:.1f}" if abs(x) >= 1 or x == 0 else f"{x:.2g}"


def spell(runs: list[Run], measure: str) -> str:
    values = [getattr(run, measure) for run in runs]
    text = number(mean(runs, measure))
    has_spread = len(values) > 1 and not any(map(math.isnan, values))
    return f"{text} ± {number(statistics.stdev(values))}" if has_spread else text


def spell_range(allowed: Range) -> str:
    """Leaves out an end that no percentage can pass."""
    if allowed.low <= 0:
        return f"≤ {allowed.high:.3g}"
    if allowed.high >= 100:
        return f"≥ {allowed.low:.3g}"
    return f"{allowed.low:.3g} to {allowed.high:.3g}"


def verdict(cell: Cell, ours: Runs, published: Published) -> str:
    wrong = faults(cell, ours, published)
    return f"**no**: {', '.join(wrong)}" if wrong else "yes"


def columns(table: Table, cell: Cell, ours: Runs, published: Published) -> list[tuple[str, str]]:
    """A row, as pairs of heading and text. Runs on stand-in data are not judged."""
    runs = ours[cell]
    is_judged = not any(run.stand_in for run in runs)
    ranges = allowed_ranges(cell, ours, published) if is_judged else {}
    row = [*cell._asdict().items(), ("seeds", str(len(runs)))]
    for measure in table.measures:
        theirs = " / ".join(published.texts[measure])
        is_shown = theirs or measure != "attention"
        row.append((NAMES.get(measure, measure), spell(runs, measure) if is_shown else ""))
        if measure != "bleu_nltk":
            row.append(("published", theirs))
            row.append(("allowed", spell_range(ranges[measure]) if measure in ranges else ""))
    return [*row, ("agrees", verdict(cell, ours, published) if is_judged else "stand-in data")]


def unjudged_columns(
    table: Table, cell: Cell, ours: Runs, published: Published
) -> list[tuple[str, str]]:
    """The same for a model that the paper lacks."""
    row = [*cell._asdict().items(), ("seeds", str(len(ours[cell])))]
    for measure in table.measures:
        row.append((NAMES.get(measure, measure), spell(ours[cell], measure)))
        if published.texts[measure]:
            row.append(("published for seq2seq", " / ".join(published.texts[measure])))
    return row


def published_cells(table: Table) -> dict[Cell, Published]:
    cells = read_published(table.number)
    return {
        cell._replace(model=table.other_model or cell.model + table.suffix): published
        for cell, published in cells.items()
        if re.fullmatch(table.models, cell.model)
    }


def markdown(table: Table, ours: Runs) -> str:
    """The cells that have been run. Empty if there are none."""
    cells = {cell: each for cell, each in published_cells(table).items() if cell in ours}
    row_of = unjudged_columns if table.other_model else columns
    rows = [row_of(table, cell, ours, published) for cell, published in cells.items()]
    if not rows:
        return ""
    heads = [head for head, _ in rows[0]]
    lines = [heads, ["---"] * len(heads), *([text for _, text in row] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def not_run(table: Table, ours: Runs) -> str:
    missing: dict[str, list[str]] = defaultdict(list)
    for cell in published_cells(table):
        if cell not in ours and not table.other_model:
            missing[f"{cell.data}, {cell.model}"].append(cell.condition)
    lines = "".join(f"- {name}: {', '.join(conditions)}\n" for name, conditions in missing.items())
    return lines and f"\nNot run:\n\n{lines}"


def by_cell(runs: list[Run]) -> Runs:
    cells: Runs = {}
    for run in latest(runs):
        cells.setdefault(run.cell, []).append(run)
    return cells


def pages_with(ours: Runs) -> dict[Path, str]:
    """The pages' texts, with each table between its two marks written anew."""
    pages: dict[Path, str] = {}
    for name, table in TABLES.items():
        path = DOCS / f"results-{table.page}.md"
        page = pages.get(path) or path.read_text(encoding="utf-8")
        before, start, rest = page.partition(f"<!-- {name} -->\n")
        _, end, after = rest.partition("<!-- end -->")
        if not end:
            sys.exit(f"{path} has no place for {name}")
        pages[path] = before + start + markdown(table, ours) + not_run(table, ours) + end + after
    return pages


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="*", type=Path, metavar="RESULTS.json")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument(
        "--record",
        metavar="SETUP",
        help="add the runs to measured.tsv and docs/results-*.md; SETUP says what they ran on",
    )
    instead.add_argument(
        "--check", action="store_true", help="fail unless docs/results-*.md show measured.tsv"
    )
    arguments = parser.parse_args()
    setup = arguments.record or ""
    runs = [run for path in arguments.results for run in read_results(path, setup)]

    if arguments.check:
        for path, page in pages_with(by_cell(read_record())).items():
            if page != path.read_text(encoding="utf-8"):
                sys.exit(f"{path} is out of date: run {sys.argv[0]} --record ''")
        return 0
    if arguments.record is not None:
        write_record(latest(read_record() + runs))
        for path, page in pages_with(by_cell(read_record())).items():
            path.write_text(page, encoding="utf-8")
        return 0

    ours = by_cell(runs if arguments.results else read_record())
    tables = {name: markdown(table, ours) for name, table in TABLES.items()}
    print("\n".join(f"## {name}\n\n{text}" for name, text in tables.items() if text), end="")
    return int(any("**no**" in text for text in tables.values()))


if __name__ == "__main__":
    sys.exit(main())
