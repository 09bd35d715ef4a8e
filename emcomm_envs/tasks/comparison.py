"""Two referents, each seen by its own senders. The receiver says which has more of what."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import MultiDiscrete
from numpy.typing import NDArray

from emcomm_envs.checks import check_choice, check_count, check_flag, check_number
from emcomm_envs.tasks.task import Dealer
from emcomm_envs.turns import Rounds
from emcomm_envs.worlds.labels import Labels, Split
from emcomm_envs.worlds.world import World

MAX_QUESTIONS = 12
# Chance is exact up to this many distinct referents a split, and from dealt rounds beyond.
CENSUS_SIZE = 1_000
CHANCE_ROUNDS = 500_000
# Sums of equal worth may differ in their last bits, as 0.1 + 0.7 and 0.3 + 0.5 do.
RELATIVE_TOLERANCE = 4 * np.finfo(np.float64).eps


@dataclass(frozen=True)
class Question:
    """A question of a :class:`Comparison`: is A's attribute ``a`` greater than B's ``b``?

    >>> Question("elasticity", "friction", gap=0.1).name
    'elasticity>friction'
    """

    a: str | Sequence[str]
    """The name of an attribute, or of several that are summed."""
    b: str | Sequence[str] | None = None
    """The same as ``a`` by default."""
    gap: float = 0.0
    """A difference up to this is a tie."""

    def __post_init__(self) -> None:
        check_number("gap", self.gap)

    @property
    def sides(self) -> list[list[str]]:
        sides = (self.a, self.b or self.a)
        return [[side] if isinstance(side, str) else list(side) for side in sides]

    @property
    def name(self) -> str:
        a, b = ("+".join(side) for side in self.sides)
        return a if a == b else f"{a}>{b}"


@dataclass(frozen=True)
class Comparison:
    """The task in which the receiver compares two referents, A and B, that senders see.

    Each question is answered with 1 if A is the greater, and with 0 if B is.

    >>> world = make_game("emcomm/ramp-v0").world
    >>> Game(world, Comparison(["friction"]), Symbols()).seats
    ['sender_a_0', 'sender_b_0', 'receiver_0']
    """

    questions: Sequence[Question | str] | None = None
    """By default, one for each attribute. A question may be given by its name, such as
    ``"mass"``, ``"elasticity>friction"`` or ``"elasticity+friction"``."""
    ties: bool = False
    """Deal any two referents, not only pairs that decide the questions."""
    min_decided: int | None = None
    """Without ``ties``, how many questions a pair must decide; by default all."""
    compare: str = "values"
    """``"values"``, or ``"bins"`` to count referents in the same bin as tied."""

    def dealer(self, world: World, split: Split) -> PairDealer:
        return PairDealer(self, world, split)


class PairDealer(Dealer):
    """Draws ordered pairs of different referents, uniformly among those that the task allows."""

    scenes = ("sender_a", "sender_b")
    splits = ("test", "mixed", "train")

    def __init__(self, task: Comparison, world: World, split: Split) -> None:
        super().__init__(world, split)
        labels = world.labels
        labels.check_labelled("A comparison")
        check_choice("compare", task.compare, ("values", "bins"))
        check_flag("ties", task.ties)
        questions = _questions(task, labels)
        check_count("the number of questions", len(questions), most=MAX_QUESTIONS)
        needed = len(questions) if task.min_decided is None else task.min_decided
        check_count("min_decided", needed, most=len(questions))

        self.questions = tuple(question.name for question in questions)
        self._table = labels.values if task.compare == "values" else labels.bins
        self._needed = 0 if task.ties else needed
        self._amounts, sizes = (
            _amounts(questions, labels, x) for x in (self._table, abs(self._table))
        )
        # A side leads where its lowest reading, less the gap, is above the other's highest.
        (low_a, low_b), (high_a, high_b) = (
            self._amounts + x * RELATIVE_TOLERANCE * sizes for x in (-1, 1)
        )
        gaps = np.array([question.gap for question in questions])
        self._bounds = np.hstack([low_a - gaps, -high_a]), np.hstack([high_b, gaps - low_b])
        self._census_is_whole = True
        self._outcomes, self._dealt_share = self._census()

    def answer_space(self) -> MultiDiscrete:
        return MultiDiscrete([2] * len(self.questions))

    def deal(self, rng: np.random.Generator, count: int) -> Rounds:
        pairs = self._pairs(rng, count)
        return Rounds(pairs, self.world.perspectives(rng, pairs, self.split), *self.judge(pairs))

    def _pairs(self, rng: np.random.Generator, count: int) -> NDArray[np.int64]:
        own, others = self.split.own, self.split.others
        kept = []
        while count > 0:
            tries = min(int(1.1 * count / self._dealt_share) + 16, 2**20)
            pairs = np.column_stack([rng.choice(own, tries), rng.choice(others, tries)])
            if self.split.name == "mixed":
                pairs = rng.permuted(pairs, axis=1)
            _, decided = self.judge(pairs)
            allowed = (pairs[:, 0] != pairs[:, 1]) & (decided.sum(axis=1) >= self._needed)
            kept.append(pairs[allowed][:count])
            count -= len(kept[-1])
        return np.concatenate(kept)

    def chance(self) -> float:
        if not self._census_is_whole:  # a sample of distinct rows says nothing of common ones
            self._outcomes = self._count(self._pairs(np.random.default_rng(0), CHANCE_ROUNDS))
            self._census_is_whole = True
        # Along each question's axis, a constant answer is right on its own outcome and on ties.
        right = self._outcomes
        for axis in range(right.ndim):
            right = right.take([0, 1], axis) + right.take([2], axis)
        return float(right.max() / self._outcomes.sum())

    def judge(self, pairs: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """The answers, and which questions are decided."""
        leads = self._bounds[0].take(pairs[:, 0], 0) > self._bounds[1].take(pairs[:, 1], 0)
        a_leads, b_leads = leads[:, : len(self.questions)], leads[:, len(self.questions) :]
        return a_leads.astype(np.int64), a_leads | b_leads

    def meanings(self) -> NDArray[Any]:
        return self._table

    def answers_about(self, referents: NDArray[np.int64]) -> NDArray[np.int64]:
        return self.judge(referents)[0]

    def question_title(self, question: int) -> str:
        return f"Which has more {self.questions[question]}?"

    def choice_order(self, count: int) -> Sequence[int]:
        return 1, 0

    def choice_name(self, question: int, choice: float) -> str:
        return "A" if choice else "B"

    def _count(
        self, pairs: NDArray[np.int64], weights: NDArray[np.int64] | None = None
    ) -> NDArray[np.float64]:
        answers, decided = self.judge(pairs)
        shape = (3,) * len(self.questions)
        outcomes = np.ravel_multi_index(tuple(np.where(decided, answers, 2).T), shape)
        return np.bincount(outcomes, weights, 3 ** len(shape)).reshape(shape).astype(np.float64)

    def _census(self) -> tuple[NDArray[np.float64], float]:
        """How many pairs have each outcome (B, A or a tie, by question), and the share dealt."""
        (own, own_counts), (others, other_counts) = map(
            self._distinct, (self.split.own, self.split.others)
        )
        pairs = np.column_stack([np.repeat(own, len(others)), np.tile(others, len(own))])
        weights = np.outer(own_counts, other_counts).ravel()
        # Referents with equal amounts share a stand-in, so only its own pairs are taken out.
        weights -= (pairs[:, 0] == pairs[:, 1]) * np.repeat(own_counts, len(others))
        if self.split.name == "mixed":
            pairs, weights = np.vstack([pairs, pairs[:, ::-1]]), np.tile(weights, 2)
        dealt = weights * (self.judge(pairs)[1].sum(axis=1) >= self._needed)
        if not dealt.any():
            raise ValueError(
                f"The {self.split.name} split has {len(self.split.own)} referent(s), and no two "
                f"of them differ in {self._needed} of {', '.join(self.questions)}. "
                "Use more data or another fold, or lower min_decided."
            )
        return self._count(pairs, dealt), float(dealt.sum() / weights.sum())

    def _distinct(self, pool: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """A stand-in for each distinct row of amounts in ``pool``, and how many it stands for."""
        rows = np.hstack(list(self._amounts[:, pool]))
        _, first, counts = np.unique(rows, axis=0, return_index=True, return_counts=True)
        self._census_is_whole &= len(first) <= CENSUS_SIZE
        sample = np.random.default_rng(0).permutation(len(first))[:CENSUS_SIZE]
        return pool[first[sample]], counts[sample]


def _questions(task: Comparison, labels: Labels) -> list[Question]:
    asked: Any = labels.attributes if task.questions is None else task.questions
    gaps = dict(
        zip(labels.attributes, labels.gaps if task.compare == "values" else (), strict=False)
    )

    def named(name: str) -> Question:
        if name in labels.attributes:
            return Question(name, gap=gaps.get(name, 0.0))
        a, _, b = name.partition(">")
        return Question(a.split("+"), (b or a).split("+"))

    return [
        each if isinstance(each, Question) else named(str(each))
        for each in (asked if isinstance(asked, list | tuple) else [asked])
    ]


def _amounts(questions: list[Question], labels: Labels, table: NDArray[Any]) -> NDArray[np.float64]:
    """What each question weighs in each referent: ``(A or B, referents, questions)``."""
    amounts = np.zeros((2, len(labels), len(questions)))
    for column, question in enumerate(questions):
        for side, names in enumerate(question.sides):
            for name in names:
                check_choice("attribute", name, labels.attributes)
                if name in labels.classes:
                    raise ValueError(
                        f"{name} names classes, of which none is more than another. Compare other "
                        'questions, or play task="reconstruction" or "discrimination".'
                    )
                amounts[side, :, column] += table[:, labels.attributes.index(name)]
    return amounts
