"""What every task provides."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

from emcomm_envs.worlds.labels import Split
from emcomm_envs.worlds.world import World

PADDING = -1


class Rounds(NamedTuple):
    """Dealt rounds, as indices. The arrays share their leading batch axes, if any."""

    referents: NDArray[np.int64]
    """The dealer's ``scenes``, then ``candidates``, then ``distractors``; or ``PADDING``."""
    perspectives: NDArray[np.int64]
    """How each of them looks."""
    answers: NDArray[np.int64]
    """The right answer to each question."""
    decided: NDArray[np.bool_]
    """Which questions have a right answer. The others are ties, and are not scored."""

    def map(self, function: Callable[[NDArray[Any]], NDArray[Any]]) -> "Rounds":
        return Rounds(*map(function, self))

    def rows(self, index: Any) -> "Rounds":
        return Rounds(self[0][index], self[1][index], self[2][index], self[3][index])


class Dealer(Protocol):
    """A task, set on one split of one world."""

    scenes: tuple[str, ...]
    """The prefix of the sender seats that look at each referent under discussion."""
    candidates: int
    """How many referents the receiver is shown, padding included."""
    distractors: int
    """How many further referents the senders are shown, padding included."""
    questions: tuple[str, ...]
    """The name of each part of an answer."""

    def answer_space(self) -> Space[Any]: ...

    def deal(self, rng: np.random.Generator, count: int) -> Rounds: ...

    def chance(self) -> float:
        """The accuracy of the best receiver that ignores the messages."""


class Task(Protocol):
    def dealer(self, world: World, split: Split) -> Dealer: ...
