"""What an expert does for any peer: batches without padding, and a trial of its settings."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

CORES = len(os.sched_getaffinity(0))

T = TypeVar("T")


def timed(work: Callable[[], T]) -> tuple[float, T]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def fastest(settings: Iterable[T], seconds_with: Callable[[T], float]) -> T:
    """With only one to choose from, there is no trial."""
    choices = list(dict.fromkeys(settings))
    return min(choices, key=seconds_with) if len(choices) > 1 else choices[0]


def sorted_batches(rows: Sequence[Sequence[int]], most_pieces: int) -> list[list[int]]:
    """The places of the rows, longest first, in batches that are at most an eighth padding."""
    batches: list[list[int]] = []
    for place in sorted(range(len(rows)), key=lambda place: -len(rows[place])):
        longest = len(rows[batches[-1][0]]) if batches else 0
        is_similar = 8 * len(rows[place]) >= 7 * longest
        if batches and is_similar and (len(batches[-1]) + 1) * longest <= most_pieces:
            batches[-1].append(place)
        else:
            batches.append([place])
    return batches


def in_order(batches: Iterable[list[int]], outputs: Iterable[Iterable[T]]) -> list[T]:
    """Puts the outputs of sorted batches back into the order of the rows."""
    by_place: dict[int, T] = {}
    for places, rows in zip(batches, outputs, strict=True):
        by_place.update(zip(places, rows, strict=True))
    return [by_place[place] for place in range(len(by_place))]


def padded(rows: Sequence[Sequence[int]]) -> tuple[list[list[int]], list[list[int]]]:
    """The ids, padded on the right, and their mask."""
    longest = max(map(len, rows))
    ids = [[*row, *[0] * (longest - len(row))] for row in rows]
    return ids, [[int(place < len(row)) for place in range(longest)] for row in rows]
