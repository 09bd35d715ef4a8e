"""Every registered game, as a line of configuration."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

from emcomm_envs.tasks.comparison import Comparison
from emcomm_envs.tasks.discrimination import Discrimination
from emcomm_envs.tasks.reconstruction import Reconstruction
from emcomm_envs.tasks.task import Task
from emcomm_envs.worlds.world import World

CHANNELS = {
    "symbols": "symbols:Symbols",
    "continuous": "continuous:Continuous",
    "drawing": "pictures:Drawing",
    "pixels": "pictures:Pixels",
}
"""``module:class`` in :mod:`emcomm_envs.channels`."""
TASKS: dict[str, Callable[..., Task]] = {
    "comparison": Comparison,
    "discrimination": Discrimination,
    "reconstruction": Reconstruction,
}


@dataclass(frozen=True)
class Recipe:
    """How to build a game. Each option goes to the part that has a parameter of its name."""

    summary: str
    world: str
    """``module:function`` in :mod:`emcomm_envs.worlds`, imported when the game is made."""
    defaults: dict[str, Any] = field(default_factory=dict)
    task: str = "comparison"
    channel: str = "symbols"

    def world_factory(self) -> Callable[..., World]:
        factory: Callable[..., World] = resolve_name(f"emcomm_envs.worlds.{self.world}")
        return factory


_RECIPES = {
    "signal": Recipe(
        "Lewis's game: name one of five objects",
        "classic:signal",
        {"max_len": 1, "vocab_size": 10},
        "reconstruction",
    ),
    "attributes": Recipe(
        "Name every attribute, also of unseen combinations",
        "classic:attributes",
        {"max_len": 3, "vocab_size": 10},
        "reconstruction",
    ),
    "zipf": Recipe(
        "Name common and rare inputs in messages of any length",
        "classic:zipf",
        {"max_len": 30, "vocab_size": 40, "eos": 0},
        "reconstruction",
    ),
    "ramp": Recipe(
        "Compare the elasticity and friction of two balls on a ramp",
        "simulated:ramp",
        {"senders_per_scene": 4},
    ),
    "ramp_damping": Recipe(
        "The ramp, with air damping as a third property", "simulated:ramp_damping", {"max_len": 3}
    ),
    "flat_drop": Recipe("The ramp's properties, in a drop onto flat ground", "simulated:flat_drop"),
    "collision": Recipe(
        "Compare the mass ratio and restitution of two collisions",
        "simulated:collision",
        {"senders_per_scene": 4},
    ),
    "spring_mass": Recipe(
        "Compare the stiffness and damping of two springs",
        "spring_mass:spring_mass",
        {"senders_per_scene": 4, "compare": "bins"},
    ),
    "abstract_scenes": Recipe(
        "Compare the number and size of the shapes in two scenes",
        "abstract_scenes:abstract_scenes",
        {"senders_per_scene": 4, "compare": "bins"},
    ),
    "cifar_attributes": Recipe(
        "Compare the brightness, saturation and more of two photographs",
        "cifar:cifar_attributes",
        {"senders_per_scene": 2, "views": "whole", "compare": "bins"},
    ),
    "cifar_categories": Recipe(
        "Pick another photograph of the sender's class",
        "cifar:cifar_categories",
        {"similar_in": "superclass", "max_len": 4, "vocab_size": 10},
        "discrimination",
    ),
    "physics101": Recipe(
        "Compare the masses of two real objects on film",
        "physics101:physics101",
        {"senders_per_scene": 2},
    ),
    "greg_onehot": Recipe(
        "Draw a feature; be understood about pairs of features",
        "compositions:one_hot",
        {"candidates": None},
        "discrimination",
        "drawing",
    ),
    "greg_shared": Recipe(
        "The same with MNIST digits, which both agents see alike",
        "compositions:digits",
        {"candidates": None, "shared_views": True},
        "discrimination",
        "drawing",
    ),
    "greg_unshared": Recipe(
        "The same with other digit images, in other places, for each agent",
        "compositions:digits",
        {"candidates": None},
        "discrimination",
        "drawing",
    ),
}
CATALOGUE = {f"emcomm/{name}-v0": recipe for name, recipe in _RECIPES.items()}
