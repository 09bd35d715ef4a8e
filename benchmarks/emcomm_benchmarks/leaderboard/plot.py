"""Where the plot of score against cost puts things, in the units of its SVG."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from emcomm_benchmarks.leaderboard.summary import Overall

LEFT, RIGHT, TOP, BOTTOM = 40, 345, 16, 200
LINE_HEIGHT = 13
LEAST_COST = 0.01
"""A logarithmic axis has no place for an entry that cost nothing."""
MOST_TICKS = 5


class Point(NamedTuple):
    overall: Overall
    x: float
    y: float
    interval: list[float]
    label_y: float | None
    """Methods near 0 lie too close together for labels."""


class Plot(NamedTuple):
    points: list[Point]
    x_ticks: list[tuple[float, float]]
    """Each one's place and value."""
    y_ticks: list[tuple[float, float]]


def cost_plot(summary: Sequence[Overall], cost: str) -> Plot:
    """``cost`` is an attribute of the summary's rows, which come best first."""
    powers = [math.log10(max(getattr(overall, cost), LEAST_COST)) for overall in summary]
    first, last = math.floor(min(powers)), math.floor(max(powers)) + 1

    def across(power: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (power - first) / (last - first), 1)

    points, free_from = [], 0.0
    for overall, power in zip(summary, powers, strict=True):
        y = _height(overall.score)
        place = max(y, free_from)
        free_from = place + LINE_HEIGHT
        label_y = place if free_from < BOTTOM else None
        interval = [_height(end) for end in overall.interval]
        points.append(Point(overall, across(power), y, interval, label_y))
    ticks = range(first, last + 1, math.ceil((last + 1 - first) / MOST_TICKS))
    return Plot(
        points,
        [(across(power), 10**power) for power in ticks],
        [(_height(quarter / 4), quarter / 4) for quarter in range(5)],
    )


def _height(score: float) -> float:
    return round(BOTTOM - (BOTTOM - TOP) * score, 1)
