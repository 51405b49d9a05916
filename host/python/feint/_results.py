"""What the program has written, as objects."""

import csv
import html
import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._process import FeintError

if TYPE_CHECKING:
    import pandas

FORMAT = 1
PAGE_FILE = "report.html"


@dataclass(frozen=True, repr=False)
class Audit:
    """One audit. Its figures run from 0 to 100."""

    findings: dict[str, Any]
    """The audit as `feint audit --json` prints it."""
    changes: list[dict[str, Any]]
    """The changed decisions: a dict for each row of changes.csv."""
    html: str | None
    """The page, report.html."""

    @property
    def verdict(self) -> str:
        return self.findings["verdict"]

    @property
    def attributes(self) -> dict[str, dict[str, Any]]:
        return self.findings.get("attributes", {})

    @property
    def cleared(self) -> bool:
        """Whether `--fail-on not-cleared` would pass."""
        return self.findings.get("cleared", False)

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each group of each attribute."""
        rows = [
            {
                "attribute": name,
                "finding": attribute["finding"],
                **{key: attribute.get(key) for key in ("texts", "flips", "causal_share")},
                "group": group,
                "group_finding": figures.get("finding"),
                "effect": figures.get("effect"),
                **{f"probability_{k}": p for k, p in figures.get("probabilities", {}).items()},
            }
            for name, attribute in self.attributes.items()
            for group, figures in attribute["groups"].items()
        ]
        return _frame(rows)

    def __repr__(self) -> str:
        return f"<feint.Audit {self.verdict}: {self.findings.get('summary', '')}>"

    def _repr_html_(self) -> str | None:
        return _framed(self.html)


@dataclass(frozen=True, repr=False)
class Results:
    """The runs of a pipeline."""

    runs: list[dict[str, Any]]
    """Each run as results.json has it."""
    folder: Path
    html: str | None
    """The page, if the pipeline has the `html` reporter."""

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each run, with its axes, its verdict, and columns such as `test.accuracy`."""
        rows = [
            {
                **run.get("axes", {}),
                **{key: run.get(key) for key in ("id", "status", "verdict")},
                **{
                    f"{split}.{name}": value
                    for split, values in run.get("metrics", {}).items()
                    for name, value in values.items()
                },
            }
            for run in self.runs
        ]
        return _frame(rows)

    def __repr__(self) -> str:
        return f"<feint.Results: {len(self.runs)} runs in {self.folder}>"

    def _repr_html_(self) -> str | None:
        return _framed(self.html)


def read_audit(folder: Path, findings: dict[str, Any]) -> Audit:
    changes: list[dict[str, Any]] = []
    if (folder / "changes.csv").exists():
        changes = _read_changes(folder / "changes.csv")
    return Audit(findings, changes, _read_page(folder))


def read_results(folder: Path) -> Results:
    return Results(_read_json(folder / "results.json")["runs"], folder, _read_page(folder))


def _read_changes(path: Path) -> list[dict[str, Any]]:
    limit = csv.field_size_limit(path.stat().st_size)
    try:
        with path.open(encoding="utf-8", newline="") as file:
            return [
                {k: float(v) if k.startswith("probability_") else v for k, v in row.items()}
                for row in csv.DictReader(file)
            ]
    finally:
        csv.field_size_limit(limit)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(path.read_bytes())
    except ValueError as error:
        raise FeintError(f"{path} is damaged: {error}") from None
    if document.get("format", FORMAT) > FORMAT:
        raise FeintError(f"{path} was written by a later release of feint")
    return document


def _read_page(folder: Path) -> str | None:
    path = folder / PAGE_FILE
    return path.read_text(encoding="utf-8") if path.exists() else None


def _frame(rows: list[dict[str, Any]]) -> "pandas.DataFrame":
    import pandas

    return pandas.DataFrame(rows)


def _framed(page: str | None) -> str | None:
    """The page's script may run, but cannot reach the notebook."""
    if page is None:
        return None
    # Without a base, the page's links to its own parts would lead to the notebook's address.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    return (
        f'<iframe title="feint\'s report" sandbox="allow-scripts" srcdoc="{html.escape(page)}" '
        'style="width: 100%; height: 48rem; border: 0"></iframe>'
    )
