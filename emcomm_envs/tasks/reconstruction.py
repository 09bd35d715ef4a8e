"""The senders see a referent, and the receiver names its attributes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Discrete, MultiDiscrete

from emcomm_envs.checks import check_choice
from emcomm_envs.tasks.task import Rounds
from emcomm_envs.worlds.labels import Split
from emcomm_envs.worlds.world import World


@dataclass(frozen=True)
class Reconstruction:
    """The answer is the bin of each attribute. Referents come as often as the world says."""

    def dealer(self, world: World, split: Split) -> "ReferentDealer":
        return ReferentDealer(world, split)


class ReferentDealer:
    scenes: tuple[str, ...] = ("sender",)
    candidates = distractors = 0

    def __init__(self, world: World, split: Split) -> None:
        check_choice("split for a reconstruction game", split.name, ("train", "test"))
        if not len(split.own):
            raise ValueError(f"The {split.name} split of fold {split.fold} has no referent.")
        self.questions = world.labels.attributes
        self._world, self._split = world, split
        self._shares = None
        if world.frequencies is not None:
            self._shares = world.frequencies[split.own] / world.frequencies[split.own].sum()

    def answer_space(self) -> Space[Any]:
        levels = self._world.labels.bins.max(axis=0) + 1
        return Discrete(levels[0]) if len(levels) == 1 else MultiDiscrete(levels)

    def deal(self, rng: np.random.Generator, count: int) -> Rounds:
        referents = rng.choice(self._split.own, (count, 1), p=self._shares)
        answers = self._world.labels.bins.take(referents[:, 0], axis=0)
        perspectives = self._world.perspectives(rng, referents, self._split)
        return Rounds(referents, perspectives, answers, np.ones(answers.shape, bool))

    def chance(self) -> float:
        _, kinds = np.unique(self._world.labels.bins[self._split.own], axis=0, return_inverse=True)
        totals = np.bincount(kinds.ravel(), self._shares)
        return float(totals.max() / totals.sum())
