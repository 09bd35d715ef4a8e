"""What every channel provides."""

import math
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass, field
from itertools import islice
from typing import Any, ClassVar, Literal, Self

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box
from numpy.typing import NDArray

from emcomm_envs.actions import choices_of
from emcomm_envs.checks import check_number


@dataclass(frozen=True)
class Channel(ABC):
    """The base of all channels, which turn a speaker's action into what a listener perceives.

    A subclass is a frozen dataclass with ``percept_shape``, ``action_space`` and ``transmit``.

    Its methods take valid actions, with any leading axes.

    >>> from dataclasses import dataclass
    >>> from gymnasium.spaces import MultiDiscrete
    >>> @dataclass(frozen=True)
    ... class Lamps(Channel):
    ...     percept_shape = (3,)
    ...
    ...     def action_space(self):
    ...         return MultiDiscrete([2, 2, 2])
    ...
    ...     def transmit(self, actions):
    ...         return np.float32(actions)
    >>> make_game("emcomm/signal-v0", channel=Lamps).layout("receiver_0")["messages"]
    (1, 3)
    """

    _: KW_ONLY
    noise: float = 0.0
    """The deviation of Gaussian noise on what is perceived, unless the channel says otherwise."""
    # Checkpoints of version 1 know their channel by a repr that lacks this field.
    erasure: float = field(default=0.0, repr=False)
    """The chance that a message, or each of its symbols, is lost. It then arrives as zeros."""

    lowest_percept: ClassVar[int] = 0
    """Percepts run from this to 1."""
    shown_as: ClassVar[Literal["numbers", "symbols", "picture"]] = "numbers"
    """What a percept is to a person: any numbers, one-hot symbols, or a grey picture."""

    def __post_init__(self) -> None:
        check_number("noise", self.noise)
        check_number("erasure", self.erasure)
        if self.erasure > 1:
            raise ValueError(f"erasure is a probability; got {self.erasure}.")

    @property
    @abstractmethod
    def percept_shape(self) -> tuple[int, ...]:
        """The shape of one message as a listener perceives it."""

    @abstractmethod
    def action_space(self) -> Space[Any]:
        """The space of one message as a speaker plays it."""

    @abstractmethod
    def transmit(self, actions: NDArray[Any]) -> NDArray[np.float32]:
        """The percepts, without noise."""

    # Noise

    def disturb(
        self, actions: NDArray[Any], percepts: NDArray[np.float32], rng: np.random.Generator | None
    ) -> NDArray[np.float32]:
        """The ``percepts`` of these ``actions`` after noise and erasure."""
        if not (self.noise or self.erasure):
            return percepts
        if rng is None:
            raise ValueError("A noisy channel needs a random generator.")
        if self.noise:
            percepts = self.add_noise(actions, percepts, rng)
        if self.erasure:
            percepts = percepts * (rng.random(self.erased_shape(percepts.shape)) >= self.erasure)
        return percepts

    def add_noise(
        self, actions: NDArray[Any], percepts: NDArray[np.float32], rng: np.random.Generator
    ) -> NDArray[np.float32]:
        noisy = percepts + np.float32(self.noise) * rng.standard_normal(percepts.shape, np.float32)
        return noisy.clip(self.lowest_percept, 1)

    def erased_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """The ``shape`` of percepts, with 1 along the axes that are erased together."""
        axes = len(self.percept_shape)
        return *shape[: len(shape) - axes], *(1,) * axes

    # Size and cost

    @property
    def capacity(self) -> int | None:
        """How many different messages there are; ``None`` if they are continuous."""
        space = self.action_space()
        return None if isinstance(space, Box) else math.prod(choices_of(space).tolist())

    def fitted(self, levels: NDArray[np.int64], speakers: int) -> Self:
        """A channel like this one, in which the speakers can name each row of ``levels``."""
        return self

    @property
    def has_cost(self) -> bool:
        return False

    def cost(self, actions: NDArray[Any]) -> NDArray[np.float64]:
        """What each message takes off the reward, if ``has_cost``."""
        raise NotImplementedError

    # Messages

    @property
    def end_symbol(self) -> int | None:
        return None

    def canonical(self, actions: NDArray[Any]) -> NDArray[Any]:
        """The same messages, written so that those which arrive alike are equal."""
        return actions

    @property
    def word_room(self) -> int | None:
        """How many different ``words`` it has; ``None`` for as many as are asked for."""
        return self.capacity

    def words(self, count: int) -> NDArray[Any]:
        """Some different messages, for the scripted players."""
        space = self.action_space()
        if isinstance(space, Box):
            rng = np.random.default_rng(0)
            return rng.uniform(space.low, space.high, (count, *space.shape)).astype(np.float32)
        words = np.ndindex(*choices_of(space))
        return np.reshape(list(islice(words, count)), (count, *(space.shape or ())))

    def describe(self, percept: NDArray[np.float32]) -> str:
        """One message as text."""
        return f"says {np.array2string(percept, precision=2, threshold=40)}"
