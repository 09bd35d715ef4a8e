"""What papers measure besides a game's scores. Each gives scores for one seed.

One whose ``test_accuracy`` is not on the game's own questions also gives its ``chance``.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from emcomm_envs import Game, Policy
from emcomm_envs.extras import needs_extra


@dataclass(frozen=True)
class AnalysisInput:
    game: Game
    policies: Mapping[str, Policy]
    """Empty in an experiment without agents."""
    seed: int
    data_folder: Path = Path()
    device: str = "cpu"
    agents: Any = None
    """The torch module behind the policies."""
    agents_folder: Path | None = None
    """Where they are saved."""
    notes: dict[str, float] = field(default_factory=dict)
    """What analyses add to the record about how they ran."""


_PHYSICS = {
    "oracle": "without_channel:oracle",
    "pair_probe": "without_channel:pair_probe",
    "nearest_neighbour": "without_channel:nearest_neighbour",
    "one_attribute": "without_channel:one_attribute",
    "feature_r2": "ramp:feature_r2",
    "reuse": "ramp:reuse",
    "flat_drop_transfer": "ramp:flat_drop_transfer",
    "symbol_use": "ramp:symbol_use",
    "held_out_choice": "papers_rules:held_out_choice",
    "mass_of_seen_objects": "papers_rules:mass_of_seen_objects",
    "outcome_from_messages": "collision:outcome_from_messages",
    "outcome_from_features": "collision:outcome_from_features",
    "actions": "collision:actions",
    "selectivity": "collision:selectivity",
    "sender_zeroing": "real_videos:sender_zeroing",
    "mass_and_material": "real_videos:mass_and_material",
    "mass_topsim": "real_videos:mass_topsim",
    "zero_shot": "real_videos:zero_shot",
}
ANALYSES = {
    **{name: f"physics.measurements.{path}" for name, path in _PHYSICS.items()},
    "search_depth": "graphical.measurements:search_depth",
    "search_objectives": "graphical.measurements:search_objectives",
    "cut_messages": "lazimpa.measurements:cut_messages",
    "ease_of_teaching": "effects.measurements:ease_of_teaching",
}


def find_analysis(name: str) -> Callable[..., dict[str, float]]:
    with needs_extra("train"):
        analysis: Callable[..., dict[str, float]] = resolve_name(f"{__package__}.{ANALYSES[name]}")
    return analysis


def analyse(given: AnalysisInput, analyses: Mapping[str, Mapping[str, Any]]) -> dict[str, float]:
    scores: dict[str, float] = {}
    for name, arguments in analyses.items():
        scores |= find_analysis(name)(given, **arguments)
    return scores
