"""The rules, written once for a batch of rounds: deal, observe, transmit, score."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box
from numpy.typing import NDArray

from emcomm_envs.channels.channel import Channel
from emcomm_envs.checks import check_choice
from emcomm_envs.tasks.task import PADDING, Rounds, Task
from emcomm_envs.views import assign_views
from emcomm_envs.worlds.world import FeatureTable, World

RECEIVER = "receiver_0"
MAX_TABLE_BYTES = 256 * 2**20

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
        self.referents = self.world.labels.split(self.split, self.fold)
        self.dealer = self.task.dealer(self.world, self.referents)
        self.speaker_views = assign_views(
            self.views, self.senders_per_scene, self.world.frames, self.view_seed
        )
        self.senders_per_scene = speakers = len(self.speaker_views)
        self.senders = [f"{scene}_{i}" for scene in self.dealer.scenes for i in range(speakers)]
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

    @property
    def rules(self) -> tuple[object, ...]:
        """Equal for two games that are the same but for their split."""
        return self.task, self.channel, self.speaker_views, self.fold, self.world.checksum

    # Spaces

    def layout(self, seat: str) -> dict[str, tuple[int, ...]]:
        """The parts of a seat's flat observation, in order, with their shapes."""
        check_choice("seat", seat, self.seats)
        if seat == RECEIVER:
            layout = {"turn": (1,), "messages": (len(self.senders), *self.channel.percept_shape)}
            name, count, frames = "candidates", self.dealer.candidates, self.world.frames
        else:
            frames = max(map(len, self.speaker_views))
            layout = {"turn": (1,), "view": (frames, *self.world.frame_shape)}
            name, count = "distractors", self.dealer.distractors
        if count:
            layout |= {"mask": (count,), name: (count, frames, *self.world.frame_shape)}
        return layout

    def unflatten(self, seat: str, observation: Observation) -> dict[str, Observation]:
        """An observation's parts by name."""
        parts, start = {}, 0
        for name, shape in self.layout(seat).items():
            stop = start + math.prod(shape)
            parts[name] = observation[..., start:stop].reshape(*observation.shape[:-1], *shape)
            start = stop
        return parts

    def observation_space(self, seat: str) -> Box:
        sees_world = seat != RECEIVER or self.dealer.candidates > 0
        low, high = self.world.bounds if sees_world else (0, 1)
        if seat == RECEIVER:
            low = min(low, self.channel.lowest_percept)
        return Box(min(low, 0), max(high, 1), (self.observation_sizes[seat],), np.float32)

    def action_space(self, seat: str) -> Space[Any]:
        return self.dealer.answer_space() if seat == RECEIVER else self.channel.action_space()

    # Play

    def deal(self, rng: np.random.Generator, count: int) -> Rounds:
        return self.dealer.deal(rng, count)

    def perspectives(
        self, rng: np.random.Generator, referents: NDArray[np.int64]
    ) -> NDArray[np.int64]:
        """Fresh perspectives of ``referents``, as this split draws them."""
        return self.world.perspectives(rng, referents, self.referents)

    def speaker_views_of(self, perspectives: NDArray[np.int64]) -> NDArray[np.float32]:
        """What every speaker sees of them: ``(..., speakers, frames, *frame_shape)``."""
        seen = self.world.look(perspectives, self._frames)
        if self._padded:
            seen.reshape(-1, *self._blank.shape, *self.world.frame_shape)[:, self._blank] = 0
        return seen

    @cached_property
    def views_fit_a_table(self) -> bool:
        """Whether each referent always looks the same, and all their views are of modest size."""
        views = len(self.world.labels) * self.senders_per_scene
        size = 4 * views * self.observation_sizes[self.senders[0]]
        return isinstance(self.world, FeatureTable) and size <= MAX_TABLE_BYTES

    @cached_property
    def _observed(self) -> Observation | None:
        """Each speaker's observation of each referent, where that is a table of modest size."""
        if self.dealer.distractors or not self.views_fit_a_table:
            return None
        shape = (len(self.world.labels), self.senders_per_scene)
        return _on_turn(shape, [self.speaker_views_of(np.arange(shape[0])[:, None])])

    def observe_senders(self, rounds: Rounds) -> Observation:
        """What each sender seat observes on its turn: ``(..., senders, size)``."""
        batch_shape = rounds.referents.shape[:-1]
        if self._observed is not None:
            rows = self._observed.take(rounds.referents[..., : len(self.dealer.scenes)], axis=0)
            return rows.reshape(*batch_shape, len(self.senders), -1)
        parts = [self.speaker_views_of(rounds.perspectives[..., : len(self.dealer.scenes), :])]
        if count := self.dealer.distractors:
            real = rounds.referents[..., -count:] != PADDING
            seen = self.speaker_views_of(rounds.perspectives[..., -count:, :])
            seen[~real] = 0
            masks = np.repeat(real[..., None, :], len(self.senders), axis=-2)
            parts += [masks, seen.swapaxes(len(batch_shape), len(batch_shape) + 1)]
        return _on_turn((*batch_shape, len(self.senders)), parts)

    def observe_receiver(
        self, rounds: Rounds, messages: NDArray[Any], rng: np.random.Generator | None = None
    ) -> Observation:
        """What the receiver observes after the senders' actions ``(..., senders, length)``.

        Only a noisy channel needs ``rng``.
        """
        parts: list[NDArray[Any]]
        if not self.channel.noise:
            parts = [self.channel.transmit(messages)]
        elif rng is None:
            raise ValueError("A noisy channel needs a random generator.")
        else:
            parts = [self.channel.transmit_noisily(messages, rng)]
        if self.dealer.candidates:
            parts += self.candidates_of(rounds)
        return _on_turn(rounds.referents.shape[:-1], parts)

    def candidates_of(self, rounds: Rounds) -> tuple[NDArray[np.bool_], NDArray[np.float32]]:
        """Which candidates are not padding, and how each looks to the receiver."""
        slots = slice(len(self.dealer.scenes), len(self.dealer.scenes) + self.dealer.candidates)
        real = rounds.referents[..., slots] != PADDING
        seen = self.world.look(rounds.perspectives[..., slots, :], np.arange(self.world.frames))
        seen[~real] = 0
        return real, seen

    def score(
        self, rounds: Rounds, answers: NDArray[Any], messages: NDArray[Any] | None = None
    ) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """The reward, and whether every decided question is right.

        The reward is the share of them that is right, less the cost of any ``messages`` given.
        """
        wrong = rounds.decided & (answers.reshape(rounds.answers.shape) != rounds.answers)
        if wrong.shape[-1] == 1:  # sums over one number are slow, and a common case
            success = ~wrong[..., 0]
            reward = success.astype(np.float64)
        else:
            mistakes = wrong.sum(axis=-1)
            reward, success = (
                1 - mistakes / np.maximum(rounds.decided.sum(axis=-1), 1),
                mistakes == 0,
            )
        if messages is not None and (costs := self.channel.cost(messages)) is not None:
            reward = reward - costs.sum(axis=-1)
        return reward, success


def _on_turn(batch_shape: tuple[int, ...], parts: list[NDArray[Any]]) -> Observation:
    flat = [part.reshape(*batch_shape, -1) for part in parts]
    observation = np.empty((*batch_shape, 1 + sum(part.shape[-1] for part in flat)), np.float32)
    observation[..., 0] = 1
    np.concatenate(flat, axis=-1, out=observation[..., 1:])
    return observation
