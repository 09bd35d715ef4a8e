"""Experiments as data: what to train, and what the paper found."""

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
    source: str = ""
    paper: dict[str, PaperValue] = field(default_factory=dict)
    """By the name of our score with the same definition."""


EXPERIMENTS = {
    experiment.name: experiment
    for experiment in (
        Experiment(
            "ramp-four-senders",
            "emcomm/ramp-v0",
            "gumbel-il",
            seeds=80,
            source="physics paper, Table 2: 4 agents",
            paper={
                "test_accuracy": PaperValue(0.983, 0.016),
                "posdis": PaperValue(0.93, recomputed=True),
                "posdis_eq2": PaperValue(0.749, recomputed=True),
                "best_sender_posdis_eq2": PaperValue(0.999, 0.001),
                "topsim_manhattan": PaperValue(0.792),
            },
        ),
        Experiment(
            "ramp-one-sender",
            "emcomm/ramp-v0",
            "gumbel-il",
            {"senders_per_scene": 1},
            seeds=80,
            source="physics paper, Table 1: 2 agents",
            paper={
                "test_accuracy": PaperValue(0.777, 0.059, recomputed=True),
                "posdis": PaperValue(0.28, recomputed=True),
                "posdis_eq2": PaperValue(0.444),
            },
        ),
        Experiment(
            "ramp-no-iterated-learning",
            "emcomm/ramp-v0",
            "gumbel",
            {"senders_per_scene": 1},
            seeds=20,
            source="physics paper, Table 2: no iterated learning",
            paper={
                "test_accuracy": PaperValue(0.777, 0.072),
                "train_accuracy": PaperValue(0.936),
                "posdis_eq2": PaperValue(0.311),
            },
        ),
    )
}
