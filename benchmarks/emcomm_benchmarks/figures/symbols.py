"""The learning curve, and what each position of the first seed's messages says."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from emcomm_benchmarks.experiments import PaperValue
from emcomm_benchmarks.figures.learning import draw_learning
from emcomm_benchmarks.records import Record, finished_runs

MAX_LABELLED_POSITIONS = 16


def draw(figure: Figure, record: Record, paper: Mapping[str, PaperValue]) -> None:
    figure.set_size_inches(10, 4)
    curves, matrix = figure.subplots(1, 2, width_ratios=(3, 2))
    draw_learning(curves, record, paper)
    _draw_information(matrix, finished_runs(record)[0])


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
