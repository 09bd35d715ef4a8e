"""What there is to show of a round, and the words for it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from emcomm_envs.game import Game
from emcomm_envs.tasks.comparison import PairDealer
from emcomm_envs.tasks.task import Rounds

SCENE_NAMES = "AB"
UNANSWERED = -1


@dataclass(frozen=True)
class Moment:
    """One round, as far as it has been played."""

    game: Game
    dealt: Rounds
    percepts: NDArray[np.float32] | None = None
    """Each sender's message, as the channel delivers it."""
    answer: NDArray[np.int64] | None = None
    """A choice for each question, or ``UNANSWERED``."""
    reward: float | None = None
    """Set once the answer is final."""

    @property
    def success(self) -> bool:
        return not (self.dealt.decided & (self.answer != self.dealt.answers)).any()

    @property
    def verdict(self) -> str:
        return f"{'Right' if self.success else 'Wrong'}, reward {self.reward:.2f}"


def is_comparison(game: Game) -> bool:
    return isinstance(game.dealer, PairDealer)


def choice_name(game: Game, choice: int) -> str:
    return SCENE_NAMES[1 - choice] if is_comparison(game) else str(choice)


def attribute_values(game: Game, referent: int) -> list[str]:
    labels = game.world.labels
    values = zip(labels.attributes, labels.values[referent], strict=True)
    return [f"{plain(name)} {value:.4g}" for name, value in values]


def plain(text: str) -> str:
    """Users name their attributes, and a name must not break a line or steer a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
