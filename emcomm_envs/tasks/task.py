"""What every task provides."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

from emcomm_envs.worlds.labels import Labels, Split


class Rounds(NamedTuple):
    """Dealt rounds, as indices. The arrays share their leading batch axes, if any."""

    referents: NDArray[np.int64]
    """One referent for each of the task's ``scenes``, then its ``candidates``."""
    answers: NDArray[np.int64]
    """The right answer to each question."""
    decided: NDArray[np.bool_]
    """Which questions have a right answer. The others are ties, and are not scored."""

    def rows(self, index: Any) -> "Rounds":
        return Rounds(self.referents[index], self.answers[index], self.decided[index])


class Dealer(Protocol):
    """A task, set on one split of one world."""

    @property
    def questions(self) -> tuple[str, ...]:
        """The name of each part of an answer."""

    def answer_space(self) -> Space[Any]: ...

    def deal(self, rng: np.random.Generator, count: int) -> Rounds: ...

    def chance(self) -> float:
        """The accuracy of the best receiver that ignores the messages."""


class Task(Protocol):
    @property
    def scenes(self) -> tuple[str, ...]:
        """The prefix of the sender seats that look at each referent under discussion."""

    @property
    def candidates(self) -> int:
        """How many referents the receiver looks at."""

    def dealer(self, labels: Labels, split: Split) -> Dealer: ...
