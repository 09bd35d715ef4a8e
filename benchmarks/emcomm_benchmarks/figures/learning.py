"""The learning curve, which every figure has."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from emcomm_benchmarks.experiments import PaperValue
from emcomm_benchmarks.records import Record, finished_runs, values_of

BLUE, ORANGE, GREEN, GREY = "#2a6fb0", "#d9722a", "#3a9a5c", "#666666"


def draw_learning(axes: Axes, record: Record, paper: Mapping[str, PaperValue]) -> None:
    runs = finished_runs(record)
    unit, times = next(iter(runs[0]["curve"].items()))
    curves = np.array([run["curve"]["train_accuracy"] for run in runs])
    axes.plot(times, curves.T, color=BLUE, alpha=0.2, linewidth=0.8)
    axes.plot(times, curves.mean(0), color=BLUE, label=f"training, {len(runs)} seed(s)")
    held_out = values_of(record, "test_accuracy")
    at_the_end = [1.04 * times[-1]] * len(held_out)
    axes.scatter(at_the_end, held_out, s=18, color=ORANGE, alpha=0.7, label="held out, each seed")
    if "test_accuracy" in paper:
        axes.axhline(paper["test_accuracy"].mean, color=GREY, ls="--", label="held out, the paper")
    axes.axhline(runs[0]["nulls"]["test_accuracy"], color=GREY, ls=":", label="held out, chance")
    axes.set(xlabel=unit, ylabel="rounds wholly right", ylim=(0, 1.03), title="Learning")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False, fontsize="small")
