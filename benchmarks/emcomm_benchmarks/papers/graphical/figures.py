"""The graphical paper's figures, from the committed records. A language is the first seed's."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np

from emcomm_benchmarks.papers.comparisons import record_of
from emcomm_benchmarks.papers.graphical.experiments import EXPERIMENTS
from emcomm_benchmarks.papers.graphical.paper import (
    EMBEDDINGS,
    MAPS,
    OBJECTIVES,
    PERSPECTIVES,
    SHEETS,
    TITLES,
)
from emcomm_benchmarks.runs.figures import figure_at, save_figure
from emcomm_benchmarks.runs.figures.drawings import (
    Language,
    draw_embeddings,
    draw_topographic_map,
    language_of,
)
from emcomm_benchmarks.runs.figures.sheet import save_sheet
from emcomm_benchmarks.runs.records import Record
from emcomm_envs import drawing

PAPER_GREY = 0.93
"""So that each drawing has an edge."""


def save_paper_figures(folder: Path) -> Iterator[Path]:
    for experiment in EXPERIMENTS:
        if file := SHEETS.get(experiment.name):
            save_figure(_record(experiment.name), experiment.paper, folder / file)
            yield folder / file
    for name, file in MAPS.items():
        _save_maps(language_of(_record(name)), TITLES[name], folder / file)
        yield folder / file
    language = language_of(_record(OBJECTIVES))
    for file, save in ((PERSPECTIVES, _save_perspectives), (EMBEDDINGS, _save_embeddings)):
        save(language, folder / file)
        yield folder / file


def _record(name: str) -> Record:
    record = record_of(name)
    assert record
    return record


def _save_maps(language: Language, title: str, path: Path) -> None:
    pairs = combinations(range(language["features"].shape[1]), 2)
    with figure_at(path) as figure:
        figure.set_size_inches(15, 6)
        figure.suptitle(title)
        panels = figure.subplots(2, 5, sharex=True, sharey=True).ravel()
        for axes, (first, second) in zip(panels, pairs, strict=True):
            draw_topographic_map(axes, language, first, second, "Score")


def _save_perspectives(language: Language, path: Path) -> None:
    pictures = PAPER_GREY * (1 - drawing.draw(language["perspectives"]))
    rows = [
        (f"feature {feature}\nagent {agent}", pictures[agent, feature])
        for feature, agent in np.ndindex(pictures.shape[1], len(pictures))
    ]
    save_sheet(path, "What is drawn for ten perspectives of each feature", [("", rows)])


def _save_embeddings(language: Language, path: Path) -> None:
    with figure_at(path) as figure:
        figure.set_size_inches(9, 4)
        descriptive, discriminative = figure.subplots(1, 2)
        draw_embeddings(descriptive, language, "Descriptive utterances")
        draw_embeddings(discriminative, language, "Discriminative utterances", "discriminative_")
