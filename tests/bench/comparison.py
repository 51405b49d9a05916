"""What every row does: it starts its peers, gives the sides their turns, and checks that they
computed the same thing."""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from figures import FAILED, FEINT, OTHER, Figures, Line, Report
from processes import CORES, Failure, Peer, Sample, Unavailable, run, wake_memory
from supplies import python_with, say

Side = Callable[[int], Sample]  # takes the number of the round
Samples = dict[str, list[Sample]]


@dataclass(frozen=True)
class Settings:
    build: Path
    beside: Path | None
    device: str
    rounds: int
    scale: float
    with_peers: bool


class Comparison(ExitStack):
    """One row in progress. Its peers end when it does."""

    def __init__(self, settings: Settings, folder: Path):
        super().__init__()
        self.settings = settings
        self.build = settings.build
        self.folder = folder  # for scratch files
        self.report = Report()
        self.peers: dict[str, Peer] = {}

    def add(self, *lines: Line) -> None:
        self.report.lines += lines

    def note(self, sentence: str) -> None:
        self.report.notes.append(sentence)

    def count(self, usual: int, least: int = 1) -> int:
        return max(least, round(usual * self.settings.scale))

    def peak(self, precision: str = "f32", threads: int = CORES) -> float | None:
        """In FLOP/s, if it can be measured on this architecture."""
        peaks = json.loads(run(self.build / "fma-peak", OMP_NUM_THREADS=str(threads)).output)
        if precision == "bf16" and not peaks[precision]:
            raise Unavailable("this processor has no bf16")
        return peaks[precision] and float(1e9 * peaks[precision])

    def builds(self, side: Callable[[Path, int], Sample]) -> dict[str, Side]:
        def take_turn(build: Path, turn: int) -> Sample:
            wake_memory()
            return side(build, turn)

        builds = {FEINT: self.build, OTHER: self.settings.beside}
        return {name: partial(take_turn, build) for name, build in builds.items() if build}

    def start(
        self, name: str, entry: str, packages: str, options: Callable[[], Sample] = dict
    ) -> None:
        """Adds a peer, loaded and warmed up. The row goes on without one that does not start."""
        if not self.settings.with_peers:
            return
        try:
            arguments = options()
            self.peers[name] = peer = Peer(name, python_with(packages.split()), entry, arguments)
        except Unavailable as reason:
            self.note(f"{name} was left out: {reason}.")
        except Failure as reason:
            self.drop(name, reason)
        else:
            self.callback(peer.close)
            self.note(f"{name}: {peer.about}.")

    def drop(self, side: str, reason: Failure) -> None:
        say(str(reason))
        self.peers.pop(side, None)
        self.add(Line(f"{side} did not finish", result=FAILED))

    def asking(self, request: Callable[[int], Sample]) -> dict[str, Side]:
        """The peers as sides, which all get the same request in a round."""

        def ask(peer: Peer, turn: int) -> Sample:
            return peer(**request(turn))

        return {name: partial(ask, peer) for name, peer in self.peers.items()}

    def take_turns(self, sides: dict[str, Side], rounds: int | None = None) -> Samples:
        """Each round starts one side later, so that a drift in the machine's speed favours none.
        The row goes on without a side that fails, unless that is feint."""
        names = list(sides)
        samples: Samples = {name: [] for name in names}
        for turn in range(rounds or self.settings.rounds):
            first = turn % len(names)
            for name in names[first:] + names[:first]:
                try:
                    if name in samples:
                        samples[name].append(sides[name](turn))
                except Failure as reason:
                    if name == FEINT:
                        raise
                    self.drop(name, reason)
                    del samples[name]
        return samples


def figures_of(samples: Samples, value: Callable[[Sample], float]) -> Figures:
    return {side: [value(sample) for sample in each] for side, each in samples.items()}


def of_builds(samples: Samples) -> Samples:
    return {side: each for side, each in samples.items() if side in (FEINT, OTHER)}


def beside_ours(samples: Samples) -> Iterable[tuple[str, Sample, Sample]]:
    """Each other side's name and samples, after feint's of the same round."""
    for side, each in samples.items():
        if side != FEINT:
            yield from ((side, *pair) for pair in zip(samples[FEINT], each, strict=True))


def check_equal(what: str, side: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        raise Failure(f"feint and {side} differ in {what}\n{ours}\n{theirs}")


def check_close(
    what: str, side: str, ours: Sequence[float], theirs: Sequence[float], tolerance: float
) -> None:
    check_equal(f"the number of {what}", side, len(ours), len(theirs))
    if not ours or not all(abs(a - b) <= tolerance for a, b in zip(ours, theirs, strict=True)):
        raise Failure(f"feint and {side} differ by over {tolerance:g} in {what}\n{ours}\n{theirs}")


def write_texts(path: Path, texts: Iterable[str], labels: Sequence[str] = ()) -> Path:
    """A table for feint, as JSON Lines. The labels, if there are any, take turns."""
    rows = (
        {"text": text} | ({"label": labels[place % len(labels)]} if labels else {})
        for place, text in enumerate(texts)
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
