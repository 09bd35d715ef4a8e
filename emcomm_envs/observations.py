"""What the seats of a role observe. One layout serves them all, without its empty parts."""

import math
from bisect import bisect_right
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from emcomm_envs.seating import SeatedRole
from emcomm_envs.turns import PADDING, Observation, Pools, Rounds, Transcript
from emcomm_envs.worlds.world import World

MAX_TABLE_BYTES = 256 * 2**20


class Entry(NamedTuple):
    """Where a speech goes in an observation."""

    speech: int
    columns: slice
    own: bool


class Observer:
    """Its observations have the shape ``(..., seats, size)``."""

    def __init__(self, world: World, seated: SeatedRole) -> None:
        self.world, self.seated = world, seated
        role, turns = seated.role, seated.turns
        self._sees, self._context = _columns(role.sees), _columns(role.context)

        # Short views are padded with blank frames, so that all seats share one space.
        lengths = np.array([len(view) for view in seated.views])
        self._blank = np.arange(lengths.max()) >= lengths[:, None]
        self._frames = np.zeros(self._blank.shape, np.int64)
        self._frames[~self._blank] = np.concatenate(seated.views)
        self._padded = bool(self._blank.any())

        # What is said in a turn shows from the role's next turn on.
        news: list[list[tuple[int, int]]] = [[] for _ in turns]
        self.heard_channel = None
        for turn, speaker in seated.hears:
            if turn < turns[-1]:
                news[bisect_right(turns, turn)].append(
                    (speaker.speaks_in[turn], len(speaker.seats))
                )
                self.heard_channel = speaker.channel
        counts = [sum(seats for _, seats in each) for each in news]
        said = [turn for turn in seated.speaks_in if turn < turns[-1]] * role.remembers

        look = (int(lengths.max()), *world.frame_shape)
        heard_shape = self.heard_channel.percept_shape if self.heard_channel else ()
        said_shape = seated.channel.percept_shape if seated.channel else ()
        layout = {
            "turn": (1,),
            "step": (len(turns) if turns[1:] and role.remembers else 0,),
            "view": look if role.sees else (0,),
            "private": (role.private,),
            "messages": (sum(counts) if role.remembers else max(counts), *heard_shape),
            "said": (len(said), *said_shape),
            "mask": (len(role.context),),
            "distractors" if role.answers is None else "candidates": (len(role.context), *look),
        }
        self.layout = {name: shape for name, shape in layout.items() if math.prod(shape)}
        self.columns, self.size = {}, 0
        for name, shape in self.layout.items():
            self.columns[name] = slice(self.size, self.size + math.prod(shape))
            self.size += math.prod(shape)

        self._step_of = {turn: step for step, turn in enumerate(turns)}
        self.entries: list[list[Entry]] = [[] for _ in turns]
        """What each of its turns adds."""
        place = 0
        for entries, speeches in zip(self.entries, news, strict=True):
            place *= role.remembers
            for speech, seats in speeches:
                entries.append(Entry(speech, self._slots("messages", place, seats), own=False))
                place += seats
        for place, turn in enumerate(said):
            entry = Entry(seated.speaks_in[turn], self._slots("said", place, 1), own=True)
            self.entries[self._step_of[turn] + 1].append(entry)

    def space(self) -> Box:
        role = self.seated.role
        low, high = self.world.bounds if role.sees or role.context else (0, 1)
        channels = [self.heard_channel, self.seated.channel if "said" in self.layout else None]
        low = min(low, 0, *(channel.lowest_percept for channel in channels if channel))
        return Box(low, max(high, 1), (self.size,), np.float32)

    def parts(self, observation: Observation) -> dict[str, Observation]:
        return {
            name: observation[..., columns].reshape(*observation.shape[:-1], *self.layout[name])
            for name, columns in self.columns.items()
        }

    def observe(self, transcript: Transcript, kept: dict[str, Observation] | None) -> Observation:
        """New observations for the turn that comes next, which must be one of this role's.

        ``kept`` holds each role's observations from its last turn in this very transcript. With
        them, a turn costs one copy, however long the dialogue has been.
        """
        step, seated = self._step_of[transcript.turns], self.seated
        if not (seated.role.remembers and seated.turns[1:]):
            observed = self.dealt(transcript.rounds)
            return (
                self._with_speeches(observed, transcript, step) if self.entries[step] else observed
            )
        resumed = kept is not None and step > 0
        observed = kept[seated.name] if kept and resumed else self.dealt(transcript.rounds)
        for earlier in range(step if resumed else 0, step + 1):
            self._with_speeches(observed, transcript, earlier)
        if resumed:
            observed[..., step] = 0
        observed[..., 1 + step] = 1
        if kept is None or step + 1 == len(seated.turns):
            return observed
        kept[seated.name] = observed
        return observed.copy()

    def dealt(self, rounds: Rounds) -> Observation:
        """The observations of a turn before any message."""
        role, columns = self.seated.role, self.columns
        batch_shape = rounds.referents.shape[:-1]
        shape = (*batch_shape, len(self.seated.seats), self.size)
        if self._table is not None:
            observed = self._table.take(rounds.referents[..., self._sees], axis=0).reshape(shape)
        else:
            # A role that acts once has every number written, and its pictures can be large.
            observed = (np.zeros if self.seated.turns[1:] else np.empty)(shape, np.float32)
            observed[..., 0] = 1
            if role.sees:
                seen = self.look(rounds.perspectives[..., self._sees, :])
                observed[..., columns["view"]] = seen.reshape(*shape[:-1], -1)
        if role.private:
            assert rounds.private is not None
            observed[..., columns["private"]] = rounds.private[..., None, self.seated.private]
        if role.context and len(self.seated.seats) == 1 and self._looks is None:
            self._draw_context(rounds, observed[..., 0, :])
        elif role.context:
            real, seen = self.context(rounds)
            observed[..., columns["mask"]] = real[..., None, :]
            shown = observed[..., columns["mask"].stop :]
            if len(self.seated.seats) > 1:  # each speaker has its own frames, in all its seats
                speakers, axis = len(self.seated.views), len(batch_shape)
                seen = seen.swapaxes(axis, axis + 1).reshape(*batch_shape, speakers, -1)
                seen = np.tile(seen, (len(self.seated.seats) // speakers, 1))
            shown[...] = seen.reshape(shown.shape)
        return observed

    def look(self, perspectives: NDArray[np.int64]) -> NDArray[np.float32]:
        """What each of its speakers sees of them: ``(..., speakers, frames, *frame_shape)``."""
        seen = self.world.look(perspectives, self._frames)
        if self._padded:
            seen.reshape(-1, *self._blank.shape, *self.world.frame_shape)[:, self._blank] = 0
        return seen

    def context(self, rounds: Rounds) -> tuple[NDArray[np.bool_], NDArray[np.float32]]:
        """Which of its candidates or distractors are not padding, and how each of them looks."""
        if rounds.pools is not None:
            rounds = rounds.unpooled()
        columns = self._context
        return self.pooled(
            Pools(rounds.referents[..., columns], rounds.perspectives[..., columns, :])
        )

    def pooled(self, pools: Pools) -> tuple[NDArray[np.bool_], NDArray[np.float32]]:
        """The same for each pool."""
        referents = pools.referents
        real = referents != PADDING
        if self._looks is not None:
            return real, self._looks.take(referents, axis=0)
        seen = self.look(pools.perspectives)
        seen[~real] = 0
        return real, seen

    @cached_property
    def without_context(self) -> Observer:
        """Its observations are the start of this one's."""
        role = replace(self.seated.role, context=())
        return Observer(self.world, replace(self.seated, role=role))

    @cached_property
    def _looks(self) -> NDArray[np.float32] | None:
        """How each referent looks to each speaker. The last row, where padding points, is blank."""
        count = len(self.world.labels)
        size = 4 * count * self._frames.size * math.prod(self.world.frame_shape)
        if not self.world.looks_the_same or size > MAX_TABLE_BYTES:
            return None
        looks = self.look(np.arange(count + 1)[:, None] % count)
        looks[PADDING] = 0
        return looks

    @cached_property
    def views_fit_a_table(self) -> bool:
        """Whether each referent always looks the same, and all their views are of modest size."""
        size = 4 * len(self.world.labels) * len(self.seated.views) * self.size
        return self.world.looks_the_same and size <= MAX_TABLE_BYTES

    @cached_property
    def _table(self) -> Observation | None:
        """Each speaker's first observation of each referent."""
        if self.seated.role.context or not (self.seated.role.sees and self.views_fit_a_table):
            return None
        table = np.zeros((len(self.world.labels), len(self.seated.views), self.size), np.float32)
        table[..., 0] = 1
        seen = self.look(np.arange(len(table))[:, None])
        table[..., self.columns["view"]] = seen.reshape(*table.shape[:-1], -1)
        return table

    def _draw_context(self, rounds: Rounds, observed: Observation) -> None:
        """Straight into one seat's observations, as pictures that vary can be large."""
        rounds, parts = rounds if rounds.pools is None else rounds.unpooled(), self.columns
        real = rounds.referents[..., self._context] != PADDING
        observed[..., parts["mask"]] = real
        shape = (*real.shape, *self._frames.shape, *self.world.frame_shape)
        shown = observed[..., parts["mask"].stop :].reshape(shape, copy=False)
        self.world.look_into(rounds.perspectives[..., self._context, :], self._frames, shown)
        shown[~real] = 0

    def _with_speeches(
        self, observed: Observation, transcript: Transcript, step: int
    ) -> Observation:
        for index, columns, own in self.entries[step]:
            speech = transcript.speeches[index]
            percepts = speech.sent if own else speech.heard  # all seats hear the same
            seats = observed.shape[-2] if own else 1
            observed[..., columns] = percepts.reshape(*observed.shape[:-2], seats, -1)
        return observed

    def _slots(self, part: str, first: int, count: int) -> slice:
        start, size = self.columns[part].start, math.prod(self.layout[part][1:])
        return slice(start + first * size, start + (first + count) * size)


def _columns(chosen: Any) -> slice | list[int]:
    """A slice where they are consecutive, as that is faster."""
    listed = list(chosen)
    consecutive = listed and listed == list(range(listed[0], listed[0] + len(listed)))
    return slice(listed[0], listed[-1] + 1) if consecutive and listed[0] >= 0 else listed
