"""What an experiment consists of."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class PaperValue:
    mean: float
    std: float | None = None
    recomputed: bool = False
    """Not printed in the paper, but computed from its authors' stored results."""


@dataclass(frozen=True)
class Experiment:
    name: str
    env_id: str
    method: str
    options: dict[str, Any] = field(default_factory=dict)
    """For the game."""
    settings: dict[str, Any] = field(default_factory=dict)
    """For the method, where they differ from its defaults."""
    seeds: int = 1
    """How many the paper ran."""
    source: str = "ours"
    paper: dict[str, PaperValue] = field(default_factory=dict)
    """By the name of our score with the same definition."""
    paper_search_seeds: tuple[int, ...] = ()
    """Seeds of ``curves`` that are scored a second time, with the paper's slow search."""
