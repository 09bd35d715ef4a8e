"""A game as its agents' networks see it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gymnasium.spaces import Box

from emcomm_envs import Game
from emcomm_envs.adapters.actions import choices_of
from emcomm_envs.channels.pictures import Picture
from emcomm_envs.game import RECEIVER


@dataclass(frozen=True)
class RoleShape:
    """What a speaker or the receiver observes, and what it may do."""

    seats: list[str]
    observed: int
    """The numbers between the turn flag and any candidates."""
    sees_pictures: bool
    candidates: int
    candidate_size: int
    action_shape: list[int]
    choices: list[int]
    """How many values each part of a discrete action has; empty for a command."""
    command_bounds: list[float]

    @classmethod
    def of(cls, game: Game, seats: list[str]) -> "RoleShape":
        is_receiver, space = seats == [RECEIVER], game.action_space(seats[0])
        candidates, *look = game.layout(seats[0]).get("candidates", (0, 0))
        candidate_size = math.prod(look)
        choices, bounds = [], []
        if isinstance(space, Box):
            bounds = [float(space.low.min()), float(space.high.max())]
        else:
            choices = choices_of(space).tolist()
        return cls(
            seats=seats,
            observed=int(game.observation_sizes[seats[0]] - 1 - candidates * (1 + candidate_size)),
            sees_pictures=is_receiver and isinstance(game.channel, Picture),
            candidates=int(candidates),
            candidate_size=int(candidate_size),
            action_shape=[int(size) for size in space.shape or ()],
            choices=choices,
            command_bounds=bounds,
        )

    @property
    def observation_size(self) -> int:
        return 1 + self.observed + self.candidates * (1 + self.candidate_size)

    @property
    def outputs(self) -> int:
        """A logit for each value of each choice, or the numbers of a command."""
        return sum(self.choices) or math.prod(self.action_shape)


@dataclass(frozen=True)
class Shape:
    """All that the networks need to know of a game and of the settings."""

    roles: list[RoleShape]
    """Each speaker, and then the receiver."""
    hidden: int

    @classmethod
    def of(cls, game: Game, hidden: int) -> "Shape":
        speakers = game.senders_per_scene
        seatings = [game.senders[speaker::speakers] for speaker in range(speakers)]
        return cls([RoleShape.of(game, seats) for seats in [*seatings, [RECEIVER]]], int(hidden))

    @classmethod
    def restore(cls, fields: Mapping[str, Any]) -> "Shape":
        return cls([RoleShape(**role) for role in fields["roles"]], fields["hidden"])
