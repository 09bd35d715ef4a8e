"""The figures of both papers."""

from collections.abc import Iterator
from pathlib import Path

from emcomm_benchmarks.papers.graphical.figures import save_paper_figures as save_graphical
from emcomm_benchmarks.papers.physics.figures import save_paper_figures as save_physics


def save_paper_figures(folder: Path) -> Iterator[Path]:
    yield from save_physics(folder)
    yield from save_graphical(folder)
