"""Every registered game, as a line of configuration."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from emcomm_envs.channels.channel import Channel
from emcomm_envs.channels.symbols import Symbols
from emcomm_envs.tasks.comparison import Comparison
from emcomm_envs.tasks.task import Task
from emcomm_envs.worlds.simulated import simulated_world
from emcomm_envs.worlds.world import World


@dataclass(frozen=True)
class Recipe:
    """How to build a game. Each option goes to the part that has a parameter of its name."""

    summary: str
    world: Callable[..., World]
    defaults: dict[str, Any] = field(default_factory=dict)
    task: Callable[..., Task] = Comparison
    channel: Callable[..., Channel] = Symbols


CATALOGUE = {
    "emcomm/ramp-v0": Recipe(
        "Which of two balls is bouncier, and which has more friction?",
        partial(simulated_world, "ramp"),
        {"senders_per_scene": 4},
    ),
}
