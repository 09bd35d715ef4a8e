"""A record as a figure: how the agents learned, and what their symbols mean."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from emcomm_benchmarks.experiments import PaperValue
from emcomm_benchmarks.records import Record, finished_runs, values_of
from emcomm_envs.files import atomic_write

BLUE, ORANGE, GREY = "#2a6fb0", "#d9722a", "#666666"
MAX_LABELLED_POSITIONS = 16
STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}


def save_figure(record: Record, paper: Mapping[str, PaperValue], path: Path) -> None:
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(10, 4), layout="constrained")
        curves, matrix = figure.subplots(1, 2, width_ratios=(3, 2))
        figure.suptitle(f"{record['method']} on {record['env_id']}")
        _draw_learning(curves, record, paper)
        _draw_information(matrix, finished_runs(record)[0])
        with atomic_write(path) as file:
            figure.savefig(file, format="png", dpi=120)


def _draw_learning(axes: Axes, record: Record, paper: Mapping[str, PaperValue]) -> None:
    runs = finished_runs(record)
    epochs = runs[0]["curve"]["epoch"]
    curves = np.array([run["curve"]["train_accuracy"] for run in runs])
    axes.plot(epochs, curves.T, color=BLUE, alpha=0.2, linewidth=0.8)
    axes.plot(epochs, curves.mean(0), color=BLUE, label=f"training pairs, {len(runs)} seed(s)")
    held_out = values_of(record, "test_accuracy")
    at_the_end = [1.04 * epochs[-1]] * len(held_out)
    axes.scatter(at_the_end, held_out, s=18, color=ORANGE, alpha=0.7, label="held out, each seed")
    if "test_accuracy" in paper:
        axes.axhline(paper["test_accuracy"].mean, color=GREY, ls="--", label="held out, the paper")
    axes.axhline(runs[0]["nulls"]["test_accuracy"], color=GREY, ls=":", label="held out, chance")
    axes.set(xlabel="epoch", ylabel="rounds wholly right", ylim=(0, 1.03), title="Learning")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right", frameon=False, ncols=2, fontsize="small")


def _draw_information(axes: Axes, run: Record) -> None:
    language = run["language"]
    bits = np.array(language["mutual_information"])
    top = max(bits.max(), 1.0)
    image = axes.imshow(bits, cmap="Blues", vmin=0, vmax=top, aspect="auto")
    axes.figure.colorbar(image, ax=axes, label="bits")
    axes.set_title(f"Mutual information, seed {run['seed']}")
    axes.set_xticks(range(bits.shape[1]), language["attributes"], rotation=30 * (bits.shape[1] > 3))
    if len(bits) > MAX_LABELLED_POSITIONS:
        axes.set_ylabel("position in the whole message")
        return
    places = [divmod(row, len(bits) // language["senders"]) for row in range(len(bits))]
    axes.set_yticks(range(len(bits)), [f"sender {who}, symbol {at}" for who, at in places])
    for (row, column), value in np.ndenumerate(bits):
        colour = "white" if value > 0.6 * top else "black"
        axes.text(column, row, f"{value:.2f}", ha="center", va="center", color=colour)
