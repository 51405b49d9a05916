"""Turns the sides' samples into the lines of a table, and holds them against their targets."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, field
from statistics import median

FEINT, OTHER = "feint", "other build"  # the sides that are no peers
MET, MISSED, FAILED = "met", "**missed**", "**failed**"

Figures = dict[str, list[float]]  # by side, a value for each round


@dataclass
class Line:
    measure: str
    ours: str = ""
    other: str = ""
    peers: str = ""
    ratio: str = ""
    of_peak: str = ""
    target: str = ""
    result: str = ""

    def judge(self, target: str, met: bool) -> "Line":
        self.target, self.result = target, MET if met else MISSED
        return self

    def leave_open(self, target: str, absent: str) -> "Line":
        self.target, self.result = target, f"not judged without {absent}"
        return self


@dataclass
class Report:
    """What a row has found."""

    lines: list[Line] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # sentences
    appendix: str = ""  # Markdown
    seconds: float = 0


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def spell(values: Sequence[float]) -> str:
    """The median, and half of the distance from the least to the greatest."""
    middle = median(values)
    spread = (max(values) - min(values)) / 2 / middle
    return f"{number(middle)} ±{spread:.0%}" if len(values) > 1 else number(middle)


def peers_of(figures: Figures) -> list[str]:
    return [side for side in figures if side not in (FEINT, OTHER)]


def plain(measure: str, figures: Figures) -> Line:
    peers = "; ".join(f"{peer} {spell(figures[peer])}" for peer in peers_of(figures))
    other = spell(figures[OTHER]) if OTHER in figures else ""
    return Line(measure, spell(figures[FEINT]), other, peers)


def speedup(rates: Figures, sides: Iterable[str]) -> float:
    return median(rates[FEINT]) / max(median(rates[side]) for side in sides)


def speed(
    measure: str,
    rates: Figures,
    target: float | None = None,
    against: Sequence[str] = (),
    peak_rate: float | None = None,
    peak_target: float | None = None,
) -> Line:
    """feint should be `target` times as fast as the fastest of the peers that it is held `against`,
    or else reach the share `peak_target` of the rate that the processor's peak would give."""
    line = plain(measure, rates)
    present = [peer for peer in against or peers_of(rates) if peer in rates]
    if present:
        line.ratio = f"{number(speedup(rates, present))}×"
    share = median(rates[FEINT]) / peak_rate if peak_rate else None
    if share:
        line.of_peak = f"{share:.0%}"
    if not target:
        return line

    wanted = f"{target:g}×" + (f", or {peak_target:.0%} of peak" if peak_target else "")
    if share and peak_target and share >= peak_target:
        return line.judge(wanted, True)
    if absent := [peer for peer in against if peer not in rates]:
        return line.leave_open(wanted, ", ".join(absent))
    return line.judge(wanted, speedup(rates, against) >= target)


def no_slower(line: Line, rates: Figures) -> Line:
    """Two builds of equal speed trade places by chance, so all of the samples have to be slower."""
    wanted = "no slower than the other build"
    if OTHER not in rates:
        return line.leave_open(wanted, "`--beside`")
    line.judge(wanted, max(rates[FEINT]) >= min(rates[OTHER]))
    if line.result == MET and speedup(rates, [OTHER]) < 1:
        line.result += ", within the spread"
    return line


def memory(megabytes: Figures, limit: float | None) -> Line:
    line = plain("peak memory, MB", {side: [max(each)] for side, each in megabytes.items()})
    return line.judge(f"≤ {limit:,.0f}", max(megabytes[FEINT]) <= limit) if limit else line


def inference_limit(parameters: int, bytes_each: int = 4) -> float:
    """In MB: 1.3 times the weights, at the precision computed in, and 200 more."""
    return 1.3 * parameters * bytes_each / 1e6 + 200


def table(rows: dict[str, list[Line]], other: str = "") -> str:
    """Markdown, without the columns that are empty. `other` names the other build."""
    heads = ("row", "measure", "feint", other, "peers", "ratio", "of peak", "target", "result")
    body = [
        (f"`{name}`" if place == 0 else "", *astuple(line))
        for name, lines in rows.items()
        for place, line in enumerate(lines)
    ]
    used = [column for column in range(len(heads)) if any(cells[column] for cells in body)]
    return "".join(
        f"| {' | '.join(cells[column].replace('|', '&#124;') for column in used)} |\n"
        for cells in (heads, ("---",) * len(heads), *body)
    )
