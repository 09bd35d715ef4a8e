"""All that an agent is built from. It is stored with the agent, so loading one needs no game."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Discrete, MultiDiscrete

from emcomm_baselines.training.config import RECEIVERS, SENDERS
from emcomm_envs import Channel, Game
from emcomm_envs.actions import choices_of
from emcomm_envs.seating import SeatedRole

FLAT_PARTS = ("step", "view", "private", "messages", "said")


@dataclass(frozen=True)
class SpaceSpec:
    """An action space in the types of JSON. A discrete one has ``choices``, a ``Box`` bounds."""

    shape: tuple[int, ...]
    choices: tuple[int, ...] = ()
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()

    @classmethod
    def of(cls, space: Space[Any]) -> Self:
        shape = tuple(map(int, space.shape or ()))
        if isinstance(space, Box):
            return cls(shape, (), *(tuple(x.ravel().tolist()) for x in (space.low, space.high)))
        return cls(shape, tuple(choices_of(space).ravel().tolist()))

    @cached_property
    def space(self) -> Space[Any]:
        if not self.choices:
            low, high = (np.array(x, np.float32).reshape(self.shape) for x in (self.low, self.high))
            return Box(low, high)
        if self.shape:
            return MultiDiscrete(np.reshape(self.choices, self.shape))
        return Discrete(self.choices[0])

    @cached_property
    def output_shape(self) -> tuple[int, ...]:
        return (*self.shape, max(self.choices)) if self.choices else self.shape

    @cached_property
    def is_ragged(self) -> bool:
        return len(set(self.choices)) > 1


@dataclass(frozen=True)
class AgentSpec:
    """The sizes that an agent is built from. The toolkit gives one to each agent's class.

    It describes one speaker of one role. Its shapes leave the batch axis out.

    >>> sender, receiver = AgentSpec.all_of(emcomm_envs.make_game("emcomm/attributes-v0"))
    >>> sender.size("view"), sender.message_shape, receiver.answer_shape
    (15, (3, 10), (3, 5))
    """

    role: str
    """The name of its role, such as ``"sender"``."""
    speaker: int
    """Its number among the speakers of that role."""
    seats: tuple[str, ...]
    """One for each referent that the role sees."""
    frames: tuple[int, ...]
    """Those that it sees of a referent."""
    layout: Mapping[str, tuple[int, ...]]
    """The shape of each part of its observation, as ``Game.layout`` gives it."""
    message: SpaceSpec | None
    """The space of what it says; ``None`` if it never speaks."""
    answer: SpaceSpec | None
    """The space of its answers; ``None`` if it never answers."""
    picks_candidate: bool
    """Whether its answer is the place of one of its candidates."""
    eos: int | None
    """The end symbol of what it says."""
    heard_eos: int | None
    """The end symbol of what it hears."""
    turns: tuple[tuple[bool, bool], ...]
    """For each step that it can tell apart, whether it speaks and whether it answers."""
    heard: tuple[int, ...]
    """For each of those steps, how many messages have reached it."""
    pictures: bool
    """Whether frames are 8-bit images, which it sees as numbers from 0 to 1."""
    arrivals: tuple[int, ...] = ()
    """For each turn in which it is spoken to, how many messages have then reached it. An agent
    that must forget has none."""
    hears_pictures: bool = False
    """Whether the messages that reach it are pictures, such as drawings."""

    @classmethod
    def of(cls, game: Game, role: SeatedRole, speaker: int) -> Self:
        observer, answers, world = game.observers[role.name], role.role.answers, game.world
        turns = [(turn in role.speaks_in, turn == role.answers_in) for turn in role.turns]
        heard = [sum(len(x.seats) for t, x in role.hears if t < turn) for turn in role.turns]
        arrivals = {sum(len(x.seats) for t, x in role.hears if t <= turn) for turn, _ in role.hears}
        if not role.role.remembers:
            arrivals = set()
            turns = [(role.channel is not None, answers is not None)]
            heard = [observer.layout.get("messages", [0])[0]]
        return cls(
            role=role.name,
            speaker=speaker,
            seats=tuple(role.seats[speaker :: len(role.views)]),
            frames=tuple(map(int, role.views[speaker])),
            layout={name: tuple(map(int, shape)) for name, shape in observer.layout.items()},
            message=SpaceSpec.of(role.channel.action_space()) if role.channel else None,
            answer=None if answers is None else SpaceSpec.of(answers),
            picks_candidate=isinstance(answers, Discrete)
            and int(answers.n) == len(role.role.context) == game.dealer.candidates,
            eos=_end_symbol(role.channel),
            heard_eos=_end_symbol(observer.heard_channel),
            turns=tuple(turns),
            heard=tuple(heard),
            arrivals=tuple(sorted(arrivals)),
            hears_pictures=getattr(observer.heard_channel, "shown_as", None) == "picture",
            pictures=world.pixels,
        )

    @classmethod
    def all_of(cls, game: Game) -> tuple[Self, ...]:
        """The spec of each agent that a game needs."""
        roles = game.roles.values()
        return tuple(cls.of(game, x, speaker) for x in roles for speaker in range(len(x.views)))

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> Self:
        fields = _with_tuples(stored)
        spaces = {
            name: fields[name] and SpaceSpec(**fields[name]) for name in ("message", "answer")
        }
        return cls(**fields | spaces)

    def fitted_to(self, layout: Mapping[str, tuple[int, ...]]) -> Self:
        """For a game that differs in its number of candidates, if at all."""
        if layout == self.layout:
            return self
        answer = SpaceSpec((), layout["mask"]) if self.picks_candidate else self.answer
        return replace(self, layout=layout, answer=answer)

    @cached_property
    def name(self) -> str:
        return f"{self.role}_{self.speaker}"

    @property
    def side(self) -> str:
        return RECEIVERS if self.answer else SENDERS

    def size(self, part: str) -> int:
        """How many numbers a part of its observation has; 0 if it has no such part."""
        return math.prod(self.layout.get(part, [0]))

    @property
    def flat_size(self) -> int:
        """The width of :meth:`Seen.flat`."""
        return sum(map(self.size, FLAT_PARTS))

    @property
    def message_shape(self) -> tuple[int, ...]:
        """Of what it returns as a message; ``(max_len, vocab_size)`` over symbols."""
        return self.message.output_shape if self.message else (0,)

    @property
    def answer_shape(self) -> tuple[int, ...]:
        """Of what it returns as an answer: a logit for each choice of each question."""
        return self.answer.output_shape if self.answer else (0,)


def _end_symbol(channel: Channel | None) -> int | None:
    return None if channel is None or channel.end_symbol is None else int(channel.end_symbol)


def _with_tuples(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _with_tuples(part) for name, part in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
