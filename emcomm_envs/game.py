"""The rules, written once for a batch of rounds: deal, observe, transmit, score."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box
from numpy.typing import NDArray

from emcomm_envs.channels.channel import Channel
from emcomm_envs.checks import check_choice
from emcomm_envs.tasks.task import Rounds, Task
from emcomm_envs.views import assign_views
from emcomm_envs.worlds.world import World

RECEIVER = "receiver_0"

Observation = NDArray[np.float32]


@dataclass(eq=False)
class Game:
    """A world, a task and a channel, on one split. It holds no state of play.

    A *speaker* is one view of a referent. It sits in one sender seat for each of the task's
    scenes: ``sender_a_1`` and ``sender_b_1`` are speaker 1 looking at A and at B.

    Arrays may have any leading batch axes, or none.
    """

    world: World
    task: Task
    channel: Channel
    _: KW_ONLY
    senders_per_scene: int = 1
    views: str | Sequence[Sequence[int]] = "consecutive"
    """``"consecutive"``, ``"random"`` or ``"whole"``; or each speaker's frames, as lists."""
    view_seed: int = 0
    split: str = "train"
    fold: int = 0

    def __post_init__(self) -> None:
        labels = self.world.labels
        self.referents = labels.split(self.split, self.fold)
        self.dealer = self.task.dealer(labels, self.referents)
        self.speaker_views = assign_views(
            self.views, self.senders_per_scene, self.world.frames, self.view_seed
        )
        self.senders_per_scene = speakers = len(self.speaker_views)
        self.senders = [f"{scene}_{i}" for scene in self.task.scenes for i in range(speakers)]
        self.seats = [*self.senders, RECEIVER]

        # Short views are padded with blank frames, so that all senders share one space.
        lengths = np.array([len(view) for view in self.speaker_views])
        self._blank = np.arange(lengths.max()) >= lengths[:, None]
        self._frames = np.zeros(self._blank.shape, np.int64)
        self._frames[~self._blank] = np.concatenate(self.speaker_views)
        self._padded = bool(self._blank.any())
        self.observation_sizes = {
            seat: sum(map(math.prod, self.layout(seat).values())) for seat in self.seats
        }

    def on(self, split: str) -> "Game":
        """The same game on another split."""
        return replace(self, split=split)

    # Spaces

    def layout(self, seat: str) -> dict[str, tuple[int, ...]]:
        """The parts of a seat's flat observation, in order, with their shapes."""
        check_choice("seat", seat, self.seats)
        if seat != RECEIVER:
            return {"turn": (1,), "view": (self._frames.shape[1], *self.world.frame_shape)}
        return {
            "turn": (1,),
            "messages": (len(self.senders), *self.channel.percept_shape),
            "candidates": (self.task.candidates, *self.world.features.shape[1:]),
        }

    def unflatten(self, seat: str, observation: Observation) -> dict[str, Observation]:
        """An observation's parts by name."""
        parts, start = {}, 0
        for name, shape in self.layout(seat).items():
            stop = start + math.prod(shape)
            parts[name] = observation[..., start:stop].reshape(*observation.shape[:-1], *shape)
            start = stop
        return parts

    def observation_space(self, seat: str) -> Box:
        sees_world = seat != RECEIVER or self.task.candidates > 0
        low, high = self.world.bounds if sees_world else (0, 1)
        return Box(min(low, 0), max(high, 1), (self.observation_sizes[seat],), np.float32)

    def action_space(self, seat: str) -> Space[Any]:
        return self.dealer.answer_space() if seat == RECEIVER else self.channel.action_space()

    # Play

    def deal(self, rng: np.random.Generator, count: int) -> Rounds:
        return self.dealer.deal(rng, count)

    def speaker_inputs(self, referents: NDArray[np.int64]) -> NDArray[np.float32]:
        """Every speaker's view of ``referents``: ``(..., speakers, frames, *frame_shape)``."""
        seen = self.world.look(referents[..., None, None], self._frames)
        if self._padded:
            seen[(*(slice(None),) * referents.ndim, self._blank)] = 0
        return seen

    def observe_speakers(self, referents: NDArray[np.int64]) -> Observation:
        """What each speaker observes of ``referents`` on its turn: ``(..., speakers, size)``."""
        shape = (*referents.shape, self.senders_per_scene)
        return _on_turn(shape, self.speaker_inputs(referents))

    def observe_senders(self, rounds: Rounds) -> Observation:
        """What each sender seat observes on its turn: ``(..., senders, size)``."""
        observed = self.observe_speakers(rounds.referents[..., : len(self.task.scenes)])
        return observed.reshape(*observed.shape[:-3], len(self.senders), -1)

    def observe_receiver(self, rounds: Rounds, messages: NDArray[Any]) -> Observation:
        """What the receiver observes after the senders' actions ``(..., senders, length)``."""
        parts = [self.channel.transmit(messages)]
        if self.task.candidates:
            candidates = rounds.referents[..., len(self.task.scenes) :, None]
            parts.append(self.world.look(candidates, np.arange(self.world.frames)))
        return _on_turn(rounds.referents.shape[:-1], *parts)

    def mistakes(self, rounds: Rounds, answers: NDArray[Any]) -> NDArray[np.bool_]:
        """Which decided questions were answered wrongly."""
        return np.asarray(
            rounds.decided & (answers.reshape(rounds.answers.shape) != rounds.answers)
        )

    def score(
        self, rounds: Rounds, answers: NDArray[Any]
    ) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """The share of the decided questions that is right, and whether all of them are."""
        wrong = self.mistakes(rounds, answers).sum(axis=-1)
        return 1 - wrong / np.maximum(rounds.decided.sum(axis=-1), 1), wrong == 0


def _on_turn(batch_shape: tuple[int, ...], *parts: NDArray[np.float32]) -> Observation:
    flat = [part.reshape(*batch_shape, -1) for part in parts]
    return np.concatenate([np.ones((*batch_shape, 1), np.float32), *flat], axis=-1)
