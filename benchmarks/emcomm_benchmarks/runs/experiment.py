"""What an experiment consists of."""

from dataclasses import dataclass, field
from typing import Any

NEEDS_GPU = "a GPU"


@dataclass(frozen=True)
class PaperValue:
    mean: float
    std: float | None = None
    recomputed: bool = False
    """Not printed in the paper, but computed from its authors' stored results."""


def paper_values(
    recomputed: dict[str, float] | None = None, **printed: float | tuple[float, float]
) -> dict[str, PaperValue]:
    """By score, from a mean or from a mean and its deviation."""
    values = {name: x if isinstance(x, tuple) else (x, None) for name, x in printed.items()}
    return {name: PaperValue(*value) for name, value in values.items()} | {
        name: PaperValue(mean, recomputed=True) for name, mean in (recomputed or {}).items()
    }


def per_question(**accuracies: float) -> dict[str, Any]:
    return {f"test_accuracy/{question}": value for question, value in accuracies.items()}


@dataclass(frozen=True)
class Experiment:
    name: str
    env_id: str
    method: str | None
    """``None`` where no agents talk, and only ``analyses`` run."""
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
    analyses: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What else is measured for each seed: names in ``ANALYSES``, with their arguments."""
    seeded_options: tuple[str, ...] = ()
    """Options of the game that take the seed's number, such as ``fold``."""
    about: str = ""
    """The condition in words, and what to bear in mind beside the paper's numbers."""
    needs: str = ""
    """What keeps us from running it, such as ``NEEDS_GPU`` or data that we lack."""
    on_leaderboard: bool = False
    own_rounds: bool = True
    """Each seed is scored on rounds of its own. A folder that began without goes on without."""
