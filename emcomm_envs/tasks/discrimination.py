"""The senders see a target, and the receiver picks it from among candidates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from emcomm_envs.checks import check_count, check_flag
from emcomm_envs.tasks.contexts import Contexts
from emcomm_envs.tasks.task import Dealer
from emcomm_envs.turns import PADDING, Pools, Rounds
from emcomm_envs.worlds.labels import Split
from emcomm_envs.worlds.world import World

MAX_CANDIDATES = 16_384

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Discrimination:
    """The task in which the receiver picks the sender's target from among candidates.

    The answer is the target's place among them. Picking padding is wrong.

    >>> Game(World.from_arrays(np.eye(50)), Discrimination(4), Symbols()).dealer.chance()
    0.25
    """

    candidates: int | None = 5
    """``None`` for every referent of the split. A split with fewer is padded."""
    shared_views: bool | None = None
    """Whether senders and receiver see a referent from the same perspective. By default they do
    only in a world that has no other."""
    sender_sees_context: bool = False
    """Also show the senders the distractors, in an order of their own."""
    similar_in: str | None = None
    """An attribute whose bin the distractors share with the target, which makes them hard."""
    match: str | None = field(default=None, repr=False)
    """An attribute, such as a class. The right candidate is then another referent with the
    target's bin of it, and no two candidates share a bin."""

    def __repr__(self) -> str:
        # Checkpoints know their game by this text, and those of 0.1.0 had no `match`.
        shown = (x.name for x in fields(self) if x.repr or getattr(self, x.name) is not None)
        return f"{type(self).__qualname__}({', '.join(f'{x}={getattr(self, x)!r}' for x in shown)})"

    def dealer(self, world: World, split: Split) -> ContextDealer:
        return ContextDealer(self, world, split)


class ContextDealer(Dealer):
    questions = ("target",)

    def __init__(self, task: Discrimination, world: World, split: Split) -> None:
        super().__init__(world, split)
        _check_views(task, world)
        check_flag("sender_sees_context", task.sender_sees_context)
        kinds, self._classes = (
            None if x is None else world.labels.bins_of(x) for x in (task.similar_in, task.match)
        )
        self.candidates = (
            _most(world, self._classes) if task.candidates is None else task.candidates
        )
        check_count("candidates", self.candidates, least=2, most=MAX_CANDIDATES)
        self.distractors = self.candidates - 1 if task.sender_sees_context else 0
        self.can_pool = not self.distractors
        self.task = self._task = replace(task, shared_views=bool(task.shared_views))

        self._contexts = Contexts(split.own, world.copies, kinds, self._classes)
        self.context_size = min(self.candidates, self._contexts.largest)
        """How many of the candidates are real."""
        if self.context_size < 2:
            need = "two different referents"
            need += f" of each of two bins of {task.match!r}" * (task.match is not None)
            need += f" within every bin of {task.similar_in!r}" * (task.similar_in is not None)
            hint = ""
            if kinds is not None:
                counts = np.unique(kinds[split.own], return_counts=True)[1]
                if lone := int((counts == 1).sum()):
                    hint = f" Bins with only one there: {lone:,} of {len(counts):,}."
                    hint += " Add referents to the rarest bins, or leave those out."
            raise ValueError(
                f"A target of the {split.name} split would have no distractor. It takes {need}, "
                f"and the split has {len(split.own):,} referent(s) in all.{hint}"
            )

    def answer_space(self) -> Discrete[np.int64]:
        return Discrete(self.candidates)

    def chance(self) -> float:
        return 1 / self.context_size

    def ceiling(self, messages: int) -> float:
        """Each message then stands for equally many answers, and a tie is a guess."""
        answers, size = len(self._contexts), self.context_size
        if messages >= answers:
            return 1.0
        if self.distractors or self._task.similar_in:  # fewer messages can then be enough
            return math.nan
        smaller, larger_groups = divmod(answers, messages)
        groups = {smaller: messages - larger_groups, smaller + 1: larger_groups}
        absent = sum(n * math.comb(answers - each, size) for each, n in groups.items())
        return (messages - absent / math.comb(answers, size)) / size

    def meanings(self) -> Indices:
        return (self.world.copies if self._classes is None else self._classes)[:, None]

    def choice_order(self, count: int) -> Sequence[int]:
        return range(self.context_size)  # the others are padding

    def contexts(self, rng: np.random.Generator, count: int) -> Indices:
        """Candidates in a random order, no two of them equally right: ``(count, context_size)``."""
        return self._contexts.draw(rng, count, self.context_size)

    def views_of(self, rng: np.random.Generator, referents: Indices) -> tuple[Indices, Indices]:
        """The senders' perspectives when ``referents`` are the answers, and the receiver's."""
        return self._shown(rng, referents)[1:]

    def deal(self, rng: np.random.Generator, count: int) -> Rounds:
        size, rows = self.context_size, np.arange(count)[:, None]
        context = self.contexts(rng, count)
        targets, for_senders, for_receiver = self._shown(rng, context)
        # The senders' own order of the context, which begins with the target.
        order = rng.permuted(np.tile(np.arange(size), (count, 1)), axis=1)
        order = order[:, : 1 + min(self.distractors, size - 1)]
        sender_slots = [0, *range(1 + self.candidates, self.candidates + order.shape[1])]

        shape = (count, 1 + self.candidates + self.distractors)
        referents = np.full(shape, PADDING)
        perspectives = np.zeros((*shape, for_senders.shape[-1]), np.int64)
        referents[:, 1 : 1 + size], perspectives[:, 1 : 1 + size] = context, for_receiver
        referents[:, sender_slots] = targets[rows, order]
        perspectives[:, sender_slots] = for_senders[rows, order]
        return Rounds(referents, perspectives, order[:, :1], np.ones((count, 1), bool))

    def deal_pools(self, rng: np.random.Generator, pools: int, each: int) -> Rounds:
        context = self.contexts(rng, pools)
        targets, for_senders, for_receiver = self._shown(rng, context)
        # Targets may repeat. If they could not, one round's message would rule a candidate out
        # in the others, and shuffled messages would score below chance.
        answers = rng.integers(self.context_size, size=(pools * each, 1))
        chosen = np.arange(pools).repeat(each)[:, None], answers
        shown = Pools(
            np.full((pools, self.candidates), PADDING),
            np.zeros((pools, self.candidates, for_receiver.shape[-1]), np.int64),
        )
        shown.referents[:, : self.context_size] = context
        shown.perspectives[:, : self.context_size] = for_receiver
        decided = np.ones(answers.shape, bool)
        return Rounds(targets[chosen], for_senders[chosen], answers, decided, pools=shown)

    def _shown(
        self, rng: np.random.Generator, context: Indices
    ) -> tuple[Indices, Indices, Indices]:
        """The target that makes each candidate right, its perspective, and the candidate's."""
        world, split = self.world, self.split
        if self._classes is not None:
            targets = self._contexts.classmates(rng, context)
            senders, receiver = (world.perspectives(rng, x, split) for x in (targets, context))
            return targets, senders, receiver
        senders = world.perspectives(rng, context, split)
        if self._task.shared_views:
            return context, senders, senders
        return context, senders, world.other_perspectives(rng, context, split, senders)


def _check_views(task: Discrimination, world: World) -> None:
    if task.shared_views is None:
        return
    check_flag("shared_views", task.shared_views)
    if task.match is not None:
        if task.shared_views:
            raise ValueError(
                f"With match={task.match!r} the two sides see different referents, so "
                "shared_views=True cannot hold. Leave one of them out."
            )
    elif world.looks_the_same and not task.shared_views:
        raise ValueError(
            "shared_views=False needs a second view of each referent, and this world has "
            "only one. Leave it out, and both sides see that one."
        )


def _most(world: World, classes: Indices | None) -> int:
    """The referents, or else the classes, of the largest split of any fold."""
    sides = (side for mask in world.labels.held_out for side in (mask, ~mask))
    return max(int(x.sum()) if classes is None else len(np.unique(classes[x])) for x in sides)
