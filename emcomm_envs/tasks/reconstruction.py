"""The senders see a referent, and the receiver names its attributes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Discrete, MultiDiscrete
from numpy.typing import NDArray

from emcomm_envs.tasks.task import Dealer
from emcomm_envs.turns import Rounds
from emcomm_envs.worlds.labels import Split
from emcomm_envs.worlds.world import World


@dataclass(frozen=True)
class Reconstruction:
    """The task in which the receiver names the bin of each attribute of the sender's referent.

    Referents are dealt as often as the world's ``frequencies`` say.

    >>> world = make_game("emcomm/attributes-v0").world
    >>> Game(world, Reconstruction(), Symbols(3, 5)).action_space("receiver_0")
    MultiDiscrete([5 5 5])
    """

    def dealer(self, world: World, split: Split) -> ReferentDealer:
        return ReferentDealer(world, split)


class ReferentDealer(Dealer):
    def __init__(self, world: World, split: Split) -> None:
        super().__init__(world, split)
        world.labels.check_labelled("A reconstruction")
        if not len(split.own):
            raise ValueError(f"The {split.name} split of fold {split.fold} has no referent.")
        self.questions = world.labels.attributes
        self._shares = None
        if world.frequencies is not None:
            self._shares = world.frequencies[split.own] / world.frequencies[split.own].sum()

    def answer_space(self) -> Space[Any]:
        levels = self.world.labels.bins.max(axis=0) + 1
        return Discrete(levels[0]) if len(levels) == 1 else MultiDiscrete(levels)

    def deal(self, rng: np.random.Generator, count: int) -> Rounds:
        referents = rng.choice(self.split.own, (count, 1), p=self._shares)
        answers = self.world.labels.bins.take(referents[:, 0], axis=0)
        return self.rounds(rng, referents, answers)

    def chance(self) -> float:
        return _share_of_commonest(self.world.labels.bins[self.split.own], self._shares, 1)

    def ceiling(self, messages: int) -> float:
        """Over both splits, as one language has to serve them."""
        return _share_of_commonest(self.world.labels.bins, self.world.frequencies, messages)

    def levels_to_name(self) -> NDArray[np.int64]:
        return self.world.labels.bins

    def answers_about(self, referents: NDArray[np.int64]) -> NDArray[Any]:
        return self.world.labels.bins.take(referents[:, 0], axis=0)

    def choice_name(self, question: int, choice: float) -> str:
        names = self.world.labels.classes.get(self.questions[question])
        return names[int(choice)] if names else super().choice_name(question, choice)


def _share_of_commonest(
    rows: NDArray[np.int64], weights: NDArray[np.float64] | None, count: int
) -> float:
    totals = np.bincount(np.unique(rows, axis=0, return_inverse=True)[1].ravel(), weights)
    return float(np.sort(totals)[-count:].sum() / totals.sum()) if count < len(totals) else 1.0
