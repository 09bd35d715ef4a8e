"""The action that a person is putting together: an answer, symbols or drawings."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from emcomm_benchmarks.playing.strokes import fit_command
from emcomm_envs import Drawing, Game, Symbols
from emcomm_envs.channels.pictures import Picture
from emcomm_envs.checks import check_count
from emcomm_envs.rendering.answers import MAX_CHOICES, choice_counts
from emcomm_envs.rendering.board import Role
from emcomm_envs.rendering.messages import MAX_PARTS, MAX_SPEAKERS
from emcomm_envs.rendering.moment import UNANSWERED, Moment, is_comparison
from emcomm_envs.tasks.discrimination import ContextDealer


class Draft(ABC):
    """``action`` is filled a part at a time, in any order."""

    hint: str

    def __init__(self, action: NDArray[Any], parts: tuple[int, ...]) -> None:
        self.action = action
        self._filled = np.zeros(parts, bool)
        self._earlier: list[NDArray[np.bool_]] = []

    @property
    def ready(self) -> bool:
        return bool(self._filled.all())

    @property
    def choices(self) -> int:
        """How many numbers the next part may take."""
        return 0

    def pick(self, number: int) -> None:
        """Fill the next part, or change the last."""
        self.fill(self._next, number)

    def fill(self, part: Any, value: ArrayLike) -> None:
        if not self._filled[part].all():
            self._earlier.append(self._filled.copy())
        self.action[part], self._filled[part] = value, True

    def undo(self) -> None:
        if self._earlier:
            self._filled = self._earlier.pop()

    @abstractmethod
    def shown_in(self, moment: Moment) -> Moment:
        """The round with the draft in it."""

    @property
    def _next(self) -> tuple[int, ...]:
        place = self._filled.size - 1 if self.ready else self._filled.argmin()
        return tuple(map(int, np.unravel_index(place, self._filled.shape)))


class AnswerDraft(Draft):
    def __init__(self, game: Game) -> None:
        self._counts = choice_counts(game)
        if isinstance(game.dealer, ContextDealer):
            self._counts = [game.dealer.context_size]  # the other candidates are padding
        check_count("the number of answers on screen", sum(self._counts), most=MAX_CHOICES)
        super().__init__(np.zeros(len(self._counts), np.int64), (len(self._counts),))
        keys = "A or B" if is_comparison(game) else "its number"
        self.hint = f"Click your answer, or type {keys}."

    @property
    def choices(self) -> int:
        return self._counts[self._next[0]]

    def shown_in(self, moment: Moment) -> Moment:
        return replace(moment, answer=np.where(self._filled, self.action, UNANSWERED))


class MessageDraft(Draft):
    def shown_in(self, moment: Moment) -> Moment:
        percepts = moment.game.channel.transmit(self.action)
        percepts[~self._filled] = 0
        return replace(moment, percepts=percepts)


class SymbolDraft(MessageDraft):
    def __init__(self, channel: Symbols, speakers: int) -> None:
        check_count("vocab_size on screen", channel.vocab_size, most=MAX_CHOICES)
        self.channel, shape = channel, (speakers, channel.max_len)
        super().__init__(np.zeros(shape, np.int64), shape)
        ending = "" if channel.eos is None else f" Finish with 'end', which is {channel.eos}."
        self.hint = f"Click symbols, or type their numbers.{ending}"

    @property
    def choices(self) -> int:
        return self.channel.vocab_size

    def pick(self, number: int) -> None:
        speaker, position = self._next
        ends = number == self.channel.eos
        self.fill((speaker, slice(position, None) if ends else position), number)


class DrawingDraft(MessageDraft):
    hint = "Drag one stroke from the dot. The pen follows it as well as it can."

    def __init__(self, channel: Drawing, speakers: int) -> None:
        self._weights = channel.weights
        super().__init__(np.zeros((speakers, 2 * channel.weights), np.float32), (speakers,))

    def draw(self, speaker: int, stroke: ArrayLike) -> None:
        self.fill(speaker, fit_command(stroke, self._weights))


def new_draft(game: Game, role: Role) -> Draft:
    """An empty draft, or a ``ValueError`` if the window has no room or no controls for it."""
    channel, speakers = game.channel, game.senders_per_scene
    check_count("senders_per_scene on screen", speakers, most=MAX_SPEAKERS)
    if not isinstance(channel, Picture):
        check_count("the length of a message on screen", channel.percept_shape[0], most=MAX_PARTS)
    if role == "receiver":
        return AnswerDraft(game)
    if isinstance(channel, Symbols):
        return SymbolDraft(channel, speakers)
    if isinstance(channel, Drawing):
        return DrawingDraft(channel, speakers)
    raise ValueError("A person can send only symbols or drawings. Use --seat receiver.")
