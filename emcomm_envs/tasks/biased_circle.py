"""The biased circle (Noukhovitch et al., 2021): sender and receiver want different answers."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from emcomm_envs.checks import check_choice, check_number
from emcomm_envs.tasks.task import Dealer
from emcomm_envs.turns import RECEIVER_ROLE, SENDER_ROLE, Outcome, Rounds, Transcript
from emcomm_envs.worlds.labels import Split
from emcomm_envs.worlds.world import World

HALF_TURN = 180


@dataclass(frozen=True)
class BiasedCircle:
    """The sender sees its target on a circle, and the receiver names a point.

    Points and distances are in half turns: the answer 0.5 is 90°, and -1 and 1 are the same
    point. Each role loses the distance along the circle from that point to its own target.

    >>> make_game("emcomm/circle-v0", bias=90).task
    BiasedCircle(bias=90)
    """

    bias: float = 30.0
    """How many degrees the receiver's target lies beyond the sender's, from 0 to 180."""

    def dealer(self, world: World, split: Split) -> CircleDealer:
        return CircleDealer(self, world, split)


class CircleDealer(Dealer):
    questions = ("point",)

    def __init__(self, task: BiasedCircle, world: World, split: Split) -> None:
        super().__init__(world, split)
        check_number("bias", task.bias)
        if task.bias > HALF_TURN:
            raise ValueError(f"bias is in degrees, from 0 to {HALF_TURN}; got {task.bias}.")
        check_choice("attribute", "angle", world.labels.attributes)
        self._bias = task.bias / HALF_TURN
        self._angles = world.labels.values[:, [world.labels.attributes.index("angle")]]
        self._targets = ((self._angles / HALF_TURN + self._bias + 1) % 2 - 1).astype(np.float32)

    def answer_space(self) -> Box:
        return Box(-1, 1, (1,), np.float32)

    def deal(self, rng: np.random.Generator, count: int) -> Rounds:
        referents = self.split.own.take(rng.integers(len(self.split.own), size=(count, 1)))
        return self.rounds(rng, referents, self.answers_about(referents))

    def outcome(self, transcript: Transcript) -> Outcome:
        assert transcript.answers is not None
        miss = (transcript.answers - transcript.rounds.answers)[..., 0][()]  # a scalar is quicker
        return Outcome({SENDER_ROLE: -_arc(miss + self._bias), RECEIVER_ROLE: -_arc(miss)})

    def chance(self) -> float:
        return math.nan

    def silent_rewards(self) -> dict[str, float]:
        return dict(self._silent_rewards)

    @cached_property
    def _silent_rewards(self) -> dict[str, float]:
        """The receiver names the point that serves it best. On a whole circle, any does."""
        targets = np.sort(self._targets[self.split.own, 0].astype(float))
        points = targets[:: math.ceil(len(targets) / (2 * HALF_TURN))]
        best = min(points, key=lambda point: _arc(point - targets).mean())
        losses = {SENDER_ROLE: best - targets + self._bias, RECEIVER_ROLE: best - targets}
        return {role: round(-float(_arc(miss).mean()), 6) for role, miss in losses.items()}

    def meanings(self) -> NDArray[Any]:
        return self._angles

    def answers_about(self, referents: NDArray[np.int64]) -> NDArray[Any]:
        return np.asarray(self._targets.take(referents))

    def choice_name(self, question: int, choice: float) -> str:
        return f"{round(HALF_TURN * choice) % (2 * HALF_TURN)}°"


def _arc(difference: Any) -> Any:
    """The shorter way round, for a difference of up to three half turns either way."""
    size = abs(difference)
    return (np.minimum if isinstance(size, np.ndarray) else min)(size, abs(2 - size))
