"""Rank methods over all tasks.

A task without an entry counts as chance, and no seed counts as less. So leaving a task out never
helps, and the figure of an unfinished method is the least that it can reach once finished.
"""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from emcomm_benchmarks.leaderboard.bootstrap import (
    RESAMPLES,
    Values,
    interquartile_mean,
    middle_95,
    resample,
)
from emcomm_benchmarks.leaderboard.standings import Row, Standings


@dataclass(frozen=True)
class Overall:
    method: str
    track: str
    rows: dict[str, Row]
    """By task, the row that counts."""
    missing: list[str]
    """The tasks on which it has no entry yet."""
    unplayable: list[str]
    score: float
    """The interquartile mean of its scores, each from 0 at chance to 1."""
    interval: tuple[float, float]

    @property
    def has_enough_tasks(self) -> bool:
        """The interquartile mean drops the best quarter, so with fewer it is 0 in any case."""
        return 3 * len(self.rows) > len(self.missing) + len(self.unplayable)

    @property
    def rounds(self) -> float:
        """For one seed of one task, on average."""
        return statistics.mean(row.rounds for row in self.rows.values())

    @property
    def cpu_seconds(self) -> float:
        return statistics.mean(row.cpu_seconds for row in self.rows.values())


def summarise(board: Sequence[Standings]) -> list[Overall]:
    """The best first. An outsider's method is known by its name and its track."""
    counted: dict[tuple[str, str], dict[str, Row]] = {}
    for standings in board:
        for row in sorted((row for row in standings.rows if row.ranked), key=_precedence):
            counted.setdefault((row.method, row.track), {}).setdefault(standings.task.name, row)
    summary = [_overall(*name, rows, board) for name, rows in counted.items()]
    return sorted(summary, key=lambda x: (-round(x.score, 9), -len(x.rows), x.method, x.track))


def _precedence(row: Row) -> tuple[object, ...]:
    """Among a method's entries for one task. Their scores have no say, or many tries would pay."""
    return row.tuned, bool(row.shared_rounds), -len(row.seeds), row.entry.fingerprint


def _overall(method: str, track: str, rows: dict[str, Row], board: Sequence[Standings]) -> Overall:
    absent = [standings for standings in board if standings.task.name not in rows]
    rng = np.random.default_rng(0)
    found = [_normalised(np.array(row.seeds), row) for row in rows.values()]
    drawn = [_normalised(resample(x.seeds, x.shared_rounds, rng), x) for x in rows.values()]
    return Overall(
        method,
        track,
        rows,
        [x.task.name for x in absent if method not in x.unable],
        [x.task.name for x in absent if method in x.unable],
        float(interquartile_mean([*found, *[np.zeros(1)] * len(absent)])),
        middle_95(interquartile_mean([*drawn, *[np.zeros((RESAMPLES, 1))] * len(absent)])),
    )


def _normalised(scores: Values, row: Row) -> Values:
    chance = row.reference.chance
    return ((scores - chance) / (1 - chance)).clip(0, 1)
