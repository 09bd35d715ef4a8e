"""Score any agents by playing them through the public environment."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from emcomm_envs.checks import check_count
from emcomm_envs.game import Game
from emcomm_envs.rollouts import Rollout, checked_game, is_scored_in_pools, rollouts
from emcomm_envs.tasks.task import Policy
from emcomm_envs.trained import check_unseen
from emcomm_envs.turns import Outcome

DEFAULT_ROUNDS = 5_000
MAX_ROUNDS = 10**9
LEAK_STANDARD_ERRORS = 4


class Scores(NamedTuple):
    accuracy: float
    rewards: dict[str, float]


@dataclass(frozen=True)
class Evaluation:
    """The scores that :func:`evaluate` returns.

    In a game that has no accuracy, each accuracy and ``chance`` are NaN.

    >>> result = evaluate("emcomm/ramp-v0", scripted("emcomm/ramp-v0"), rounds=100)
    >>> result.question_accuracy, result.leaks
    ({'elasticity': 1.0, 'friction': 1.0}, False)
    """

    accuracy: float
    """The share of rounds that were wholly right."""
    reward: float
    """The mean of ``rewards``."""
    question_accuracy: dict[str, float]
    """For each question, over the rounds that decide it."""
    chance: float
    """The best accuracy without messages."""
    rounds: int
    """How many were played."""
    shuffled_accuracy: float
    """The control: the accuracy on the same rounds when each gets the messages of another."""
    rewards: dict[str, float] = field(default_factory=dict)
    """The mean reward of each seat."""
    shuffled_rewards: dict[str, float] = field(default_factory=dict)
    """The same in the control."""
    silent_rewards: dict[str, float] = field(default_factory=dict)
    """In a game that has no accuracy, what each seat can expect without messages."""
    shuffled_from: dict[str, Scores] = field(default_factory=dict)
    """The control for each direction: by role, the scores when only its messages are shuffled."""
    ceiling: float = math.nan
    """The best accuracy that the size of the channel allows, where that is known."""
    shuffled_errors: dict[str, float] = field(default_factory=dict, repr=False)
    """The standard error of each of ``shuffled_rewards``, for the seats that answer."""

    def __eq__(self, other: object) -> bool:
        """As text, so that a score that is undefined in both does not set them apart."""
        return isinstance(other, Evaluation) and repr(vars(self)) == repr(vars(other))

    @property
    def leaks(self) -> bool:
        """Whether agents beat silence without their messages, so know the answer otherwise."""
        if not math.isnan(self.chance):
            return beats_chance(self.shuffled_accuracy, self.chance, self.rounds)
        return any(
            self.shuffled_rewards[seat] > self.silent_rewards[seat] + LEAK_STANDARD_ERRORS * error
            for seat, error in self.shuffled_errors.items()
            if seat in self.silent_rewards
        )


def beats_chance(accuracy: float, chance: float, rounds: int) -> bool:
    standard_error = math.sqrt(chance * (1 - chance) / rounds)
    # The last term covers the long tail of a count whose expectation is small.
    return accuracy > chance + LEAK_STANDARD_ERRORS * standard_error + 2 / rounds


def evaluate(
    game: str | Game,
    policies: Mapping[str, Policy],
    *,
    split: str = "test",
    rounds: int = DEFAULT_ROUNDS,
    seed: int = 0,
    transfer: bool = False,
    **options: Any,
) -> Evaluation:
    """Score agents by playing a game, and return an :class:`Evaluation`.

    A policy gets its own seat's observations on its turn and nothing else. Every seat gets its
    rows in another order, so the position in a batch carries no message. As a control, every
    round is played again with the messages of another. With more than 256 candidates, or 16 of
    pixels, every hundred rounds share theirs, and a :class:`PartsPolicy` is shown them once.

    Args:
        game: A registered id, or a :class:`Game`.
        policies: A :data:`Policy` for each seat.
        split: Whose referents are dealt: ``"test"``, ``"train"``, or a further split of the game.
        rounds: How many are played.
        seed: Decides the deal and any noise.
        transfer: Score trained agents in another game than their own. Without it, their game may
            differ only in the ``options`` that are given here, and never in its data.
        options: Those of :func:`make_game`.

    >>> result = evaluate("emcomm/attributes-v0", scripted("emcomm/attributes-v0"), rounds=500)
    >>> result.accuracy, result.chance
    (1.0, 0.04)
    """
    check_count("rounds", rounds, most=MAX_ROUNDS)
    game = checked_game(game, policies, transfer, split=split, **options)
    check_unseen(game, policies)
    speakers = tuple(name for name, role in game.roles.items() if role.channel)
    # With one speaker, its direction is the whole control.
    tallies: dict[tuple[str, ...], _Tally] = defaultdict(_Tally)
    right, asked = np.zeros((2, len(game.dealer.questions)))
    played = _Tally()
    for rollout in rollouts(game, policies, rounds, seed, is_scored_in_pools(game)):
        played.add(outcome := game.outcome(rollout.transcript))
        for shuffled, replayed in _controls(rollout, speakers):
            tallies[shuffled].add(replayed)
        if outcome.right is not None:
            decided = rollout.transcript.rounds.decided
            right += (decided & outcome.right).sum(axis=0)
            asked += decided.sum(axis=0)
    shares = [
        float(x / count) if count else math.nan for x, count in zip(right, asked, strict=True)
    ]
    (accuracy, rewards), control = played.scores(), tallies[speakers]
    silent = game.dealer.silent_rewards()
    distinct = set(rewards.values())
    return Evaluation(
        accuracy=accuracy,
        reward=distinct.pop() if len(distinct) == 1 else sum(rewards.values()) / len(rewards),
        question_accuracy=dict(zip(game.dealer.questions, shares, strict=True)),
        chance=game.dealer.chance(),
        rounds=rounds,
        shuffled_accuracy=control.scores().accuracy,
        rewards=rewards,
        shuffled_rewards=control.scores().rewards,
        silent_rewards={
            x: silent[role.name] for x, role in game.role_of.items() if role.name in silent
        },
        shuffled_from={name: tallies[name,].scores() for name in speakers},
        ceiling=game.ceiling(),
        shuffled_errors={x: control.error(x) for x, role in game.role_of.items() if role.questions},
    )


def _controls(
    rollout: Rollout, speakers: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], Outcome]]:
    for shuffled in dict.fromkeys([speakers, *((name,) for name in speakers)]):
        yield shuffled, rollout.game.outcome(rollout.replay(shuffled))


class _Tally:
    def __init__(self) -> None:
        self._rounds = 0
        self._successes: int | None = None
        self._sums: dict[str, float] = defaultdict(float)
        self._squares: dict[str, float] = defaultdict(float)

    def add(self, outcome: Outcome) -> None:
        for seat, each in outcome.rewards.items():
            rewards = np.asarray(each, np.float32).astype(float)  # as an environment pays them
            self._sums[seat] += float(rewards.sum())
            self._squares[seat] += float(rewards @ rewards)
        self._rounds += len(rewards)
        if outcome.success is not None:
            self._successes = (self._successes or 0) + int(outcome.success.sum())

    def scores(self) -> Scores:
        accuracy = math.nan if self._successes is None else self._successes / self._rounds
        return Scores(accuracy, {seat: total / self._rounds for seat, total in self._sums.items()})

    def error(self, seat: str) -> float:
        """Of the mean reward. A few rounds say too little of the spread to rule anything out."""
        variance = self._squares[seat] / self._rounds - (self._sums[seat] / self._rounds) ** 2
        return math.sqrt(max(variance, 0) / self._rounds) if self._rounds >= 30 else math.inf
