"""The graphical paper's kinds of figure, on one sheet. The language is the first seed's."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from emcomm_benchmarks.runs.experiment import PaperValue
from emcomm_benchmarks.runs.figures.learning import BLUE, GREEN, GREY, ORANGE, draw_learning
from emcomm_benchmarks.runs.records import Record, finished_runs, values_of
from emcomm_envs import drawing, metrics

SUCCESSES = {
    "test_accuracy": "social",
    "auto_accuracy": "auto",
    "discriminative_accuracy": "social,\ndiscr.",
    "discriminative_auto_accuracy": "auto,\ndiscr.",
    "one_feature_accuracy": "one\nfeature",
}

Language = dict[str, NDArray[Any]]


def language_of(record: Record) -> Language:
    return {name: np.array(table) for name, table in finished_runs(record)[0]["language"].items()}


def size(record: Record) -> tuple[float, float]:
    """In inches."""
    if not values_of(record, "test_accuracy"):
        return 6.4, 4.8
    return 15, 7.5 if "distances" in finished_runs(record)[0]["language"] else 3.8


def draw(figure: SubFigure, record: Record, paper: Mapping[str, PaperValue]) -> None:
    runs, language = finished_runs(record), language_of(record)
    composed = "distances" in language
    if not values_of(record, "test_accuracy"):
        draw_learning(figure.subplots(), record, paper)
        return
    panels = figure.subplots(2 if composed else 1, 4 if composed else 2 + bool(language)).ravel()
    draw_learning(panels[0], record, paper)
    _draw_successes(panels[1], record, paper)
    if language:
        _draw_sheet(panels[2], _pictures(language["lexicons"]), "Lexicon", "agent")
    if composed:
        _draw_coherence(panels[3], runs)
        _draw_compositions(panels[4], language)
        _draw_extreme_maps(panels[5:7], language)
        draw_embeddings(panels[7], language, "t-SNE of embeddings, by composition")


def _pictures(commands: NDArray[Any]) -> NDArray[Any]:
    if commands.shape[-1] == drawing.SIDE**2:
        return commands.reshape(*commands.shape[:-1], drawing.SIDE, drawing.SIDE)
    return drawing.draw(commands)


def _draw_sheet(axes: Axes, pictures: NDArray[Any], title: str, rows: str) -> None:
    framed = np.pad(pictures, ((0, 0), (0, 0), (1, 1), (1, 1)), constant_values=0.2)
    height, width = pictures.shape[:2]
    sheet = np.block([list(row) for row in framed])
    axes.imshow(
        sheet, cmap="gray_r", vmin=0, vmax=1, extent=(-0.5, width - 0.5, height - 0.5, -0.5)
    )
    axes.set(title=title, xlabel="feature", ylabel=rows, xticks=range(width), yticks=range(height))


def _draw_successes(axes: Axes, record: Record, paper: Mapping[str, PaperValue]) -> None:
    shown = [name for name in SUCCESSES if values_of(record, name)]
    for place, name in enumerate(shown):
        ours = values_of(record, name)
        axes.bar(place, np.mean(ours), color=BLUE, alpha=0.35)
        axes.scatter([place] * len(ours), ours, s=10, color=BLUE)
    quoted = [(place, paper[name].mean) for place, name in enumerate(shown) if name in paper]
    if quoted:
        places, means = np.transpose(quoted)
        axes.scatter(places, means, marker="_", s=500, color="black", label="the paper")
    axes.axhline(values_of(record, shown[0], "nulls")[0], color=GREY, ls=":", label="random")
    axes.set_xticks(range(len(shown)), [SUCCESSES[name] for name in shown])
    axes.set(title="Held-out success", ylim=(0, 1.03))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False, fontsize="small", markerscale=0.6)


def _draw_coherence(axes: Axes, runs: list[Record]) -> None:
    for kind, colour in (("agent", BLUE), ("perspective", GREEN), ("referent", ORANGE)):
        mean = np.mean([run["curve"][f"{kind}_coherence"] for run in runs], axis=0)
        axes.plot(runs[0]["curve"]["round"], mean, color=colour, label=f"between {kind}s")
    axes.set(title="Coherence", xlabel="round", ylabel="Hausdorff distance", ylim=0)
    axes.legend(frameon=False, fontsize="small")


def _draw_compositions(axes: Axes, language: Language) -> None:
    singles = drawing.draw(language["lexicons"][0])
    matrix = np.eye(len(singles))[..., None, None] * singles
    # Of larger compositions, the cell of two features shows one that has both.
    for features, picture in zip(
        language["features"], drawing.draw(language["commands"]), strict=True
    ):
        matrix[np.triu(np.outer(features, features), 1) > 0] = picture
    _draw_sheet(axes, matrix, "Compositions", "feature")


def _draw_extreme_maps(panels: NDArray[Any], language: Language) -> None:
    scores = _topographic_scores(language)[1]
    if np.isnan(scores).all():
        return
    for axes, word, pick in zip(
        panels, ("Worst", "Best"), (np.nanargmin, np.nanargmax), strict=True
    ):
        first, second = divmod(int(pick(scores)), len(scores))
        draw_topographic_map(axes, language, first, second, f"{word} topographic map: score")


def draw_topographic_map(axes: Axes, language: Language, i: int, j: int, title: str) -> None:
    distances, (has, scores) = language["distances"], _topographic_scores(language)
    for code, (name, colour) in enumerate(
        (("neither", "black"), (f"has {i}", BLUE), (f"has {j}", ORANGE), ("both", GREEN))
    ):
        group = has[:, i] + 2 * has[:, j] == code
        axes.scatter(distances[group, i], distances[group, j], s=14, color=colour, label=name)
    axes.set_title(f"{title} {scores[i, j]:.2f}")
    axes.set(xlabel=f"distance to feature {i}'s sign", ylabel=f"distance to feature {j}'s sign")
    axes.legend(fontsize="small")


def _topographic_scores(language: Language) -> tuple[NDArray[np.bool_], NDArray[Any]]:
    """The features that each utterance is about, and the score of each pair of features."""
    has = np.resize(language["features"], language["distances"].shape).astype(bool)
    return has, metrics.topographic_scores(language["distances"], has)


def draw_embeddings(axes: Axes, language: Language, title: str, prefix: str = "") -> None:
    for name, marker in (("referent", "o"), ("utterance", "x")):
        x, y = language[f"{prefix}{name}_map"].T
        compositions = np.arange(len(x)) % len(language["features"])
        axes.scatter(x, y, c=compositions, cmap="tab10", marker=marker, s=16, label=name)
    axes.set(title=title, xticks=[], yticks=[])
    axes.legend(frameon=False, fontsize="small")
