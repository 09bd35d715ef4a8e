"""Policies that read an observation's parts by name, and so take any number of candidates."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from emcomm_envs.turns import Observation

Parts = dict[str, Observation]
"""A batch of one seat's observations, as ``Game.observe_parts`` gives it."""
POOLED = ("mask", "candidates")
"""The parts that have a row for each pool. All others have one for each round."""
CONTEXT = ("mask", "candidates", "distractors")


@dataclass(frozen=True)
class PartsPolicy:
    """A policy that reads the parts of an observation by name.

    It takes any number of candidates. Where rounds share their candidates, it gets them once.

    >>> game = make_game("emcomm/signal-v0")
    >>> send = PartsPolicy(game.layout("sender_0"), lambda parts: parts["view"].argmax(-1))
    >>> evaluate(game, {**scripted(game), "sender_0": send}, rounds=100).accuracy
    1.0
    """

    layout: Mapping[str, tuple[int, ...]]
    """The seat's, from :meth:`Game.layout`. That game may have had another number of candidates."""
    act: Callable[[Parts], ArrayLike]
    """Maps a dict of a batch's parts to a batch of actions."""

    def __call__(self, observations: Observation) -> ArrayLike:
        batch = np.atleast_2d(np.asarray(observations, np.float32))
        parts, start = {}, 0
        for name, shape in self._layout_of(batch.shape[1]).items():
            columns = slice(start, start := start + math.prod(shape))
            parts[name] = batch[:, columns].reshape(len(batch), *shape)
        actions = self.act(parts)
        return actions if np.ndim(observations) > 1 else np.asarray(actions)[0, ...]

    def act_on(self, parts: Parts) -> ArrayLike:
        """The same from parts, which must be those of its layout."""
        given = {name: part.shape[1:] for name, part in parts.items()}
        size = sum(map(math.prod, given.values()))
        if given != self._layout_of(size):
            raise self._misfit(size)
        return self.act(parts)

    def _layout_of(self, size: int) -> Mapping[str, tuple[int, ...]]:
        surplus = size - sum(map(math.prod, self.layout.values()))
        if not surplus:
            return self.layout
        context = {name: shape for name, shape in self.layout.items() if name in CONTEXT}
        each = sum(math.prod(shape[1:]) for shape in context.values())
        if not each or surplus % each or (count := context["mask"][0] + surplus // each) < 1:
            raise self._misfit(size)
        return {**self.layout, **{name: (count, *shape[1:]) for name, shape in context.items()}}

    def _misfit(self, size: int) -> ValueError:
        return ValueError(
            f"This agent takes observations of size {sum(map(math.prod, self.layout.values()))}, "
            f"not {size}. Make the game with the options that it was trained with."
        )


def flattened(parts: Parts, rows: slice) -> Observation:
    """These rounds' flat observations, each with its own copy of its pool."""
    rounds = np.arange(count := len(parts["turn"]))[rows]
    own = (part[rounds * len(part) // count].reshape(len(rounds), -1) for part in parts.values())
    return np.concatenate(list(own), axis=1)
