"""Players with a fixed language, for any task and channel. They see only their observations."""

import math
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from emcomm_envs.adapters.actions import choices_of
from emcomm_envs.channels.channel import Channel
from emcomm_envs.channels.symbols import Symbols
from emcomm_envs.checks import check_choice
from emcomm_envs.game import RECEIVER, Game, Observation
from emcomm_envs.tasks.comparison import Comparison, PairDealer

MAX_WORDS = 10_000
# The receiver keeps every word as it is perceived.
MAX_PERCEPT_NUMBERS = 2**23


class ScriptedPlayers:
    """A sender names its referent, and the receiver assumes the referent that fits best.

    They score 1 if the channel has a word for every meaning. Otherwise neighbours share one.

    Args:
        listen_to: A sender seat whose message alone the receiver reads about that seat's scene.
            A learner in that seat would otherwise be outvoted, and its reward would not vary.
    """

    def __init__(self, game: Game, listen_to: str | None = None) -> None:
        check_choice("sender to listen to", listen_to, [None, *game.senders])
        self._game = game
        self._word_of = _words(game)
        self._messages = _messages(game.channel, int(self._word_of.max()) + 1)
        self._percepts = game.channel.transmit(self._messages).reshape(len(self._messages), -1)
        self._half_squares = np.square(self._percepts).sum(axis=1) / 2

        self._speakers = [game.world.recogniser(view, game.fold) for view in game.speaker_views]
        if game.dealer.candidates:
            self._candidate = game.world.recogniser(range(game.world.frames), game.fold)
        # A sentence is every speaker's word about a referent. They differ where views mislead.
        said = np.column_stack([self._word_of[speaker.guesses] for speaker in self._speakers])
        self._sentences, self._referent_of, self._sentence_of = np.unique(
            said, axis=0, return_index=True, return_inverse=True
        )
        self._heeded = np.ones((len(game.dealer.scenes), game.senders_per_scene), np.float32)
        if listen_to is not None:
            scene, speaker = divmod(game.senders.index(listen_to), game.senders_per_scene)
            self._heeded[scene] = np.arange(game.senders_per_scene) == speaker
        self._answer_shape = game.action_space(RECEIVER).shape or ()

    def policies(self) -> dict[str, Callable[[Observation], NDArray[Any]]]:
        senders = {seat: partial(self.send, seat) for seat in self._game.senders}
        return {**senders, RECEIVER: self.answer}

    def send(self, seat: str, observations: Observation) -> NDArray[Any]:
        game = self._game
        speaker = game.senders.index(seat) % len(self._speakers)
        unpadded = game.unflatten(seat, observations)["view"][:, : len(game.speaker_views[speaker])]
        referents = self._speakers[speaker].find(unpadded)
        return self._messages[self._word_of[referents]]

    def answer(self, observations: Observation) -> NDArray[Any]:
        parts, dealer = self._game.unflatten(RECEIVER, observations), self._game.dealer
        fit = self._fit(parts["messages"])
        if dealer.candidates:
            shown = parts["candidates"]
            recognised = self._candidate.find(shown.reshape(-1, *shown.shape[2:]))
            sentences = self._sentence_of[recognised].reshape(shown.shape[:2])
            fits = np.take_along_axis(fit[:, 0], sentences, axis=1)
            return np.asarray(np.where(parts["mask"] > 0, fits, -np.inf).argmax(axis=1))
        referents: NDArray[np.int64] = self._referent_of[fit.argmax(axis=-1)]
        if isinstance(dealer, PairDealer):
            return dealer.judge(referents)[0]
        return self._game.world.labels.bins.take(referents, axis=0).reshape(-1, *self._answer_shape)

    def _fit(self, messages: Observation) -> NDArray[np.float32]:
        """How near each sentence is to what was heard: ``(batch, scenes, sentences)``."""
        heard = messages.reshape(-1, self._percepts.shape[1])
        nearness = heard @ self._percepts.T - self._half_squares  # as minus the squared distance
        nearness = nearness.reshape(len(messages), *self._heeded.shape, -1)
        by_speaker = nearness[:, :, np.arange(len(self._speakers)), self._sentences]
        return np.asarray((by_speaker * self._heeded[:, None]).sum(axis=-1))


def _words(game: Game) -> NDArray[np.int64]:
    """The word for each referent: the rank of what the task needs to know about it."""
    labels, room = game.world.labels, _room(game.channel)
    meanings: NDArray[Any] = labels.bins
    if game.dealer.candidates:
        meanings = np.arange(len(labels))[:, None]
    elif isinstance(game.task, Comparison) and game.task.compare == "values":
        meanings = labels.values
    # Merging neighbours keeps only the first attribute, so several are coarsened to bins first.
    if meanings.shape[1] > 1 and len(np.unique(meanings, axis=0)) > room:
        meanings = labels.bins
    distinct, ranks = np.unique(meanings, axis=0, return_inverse=True)
    return np.asarray(ranks.ravel() * min(room, len(distinct)) // len(distinct))


def _room(channel: Channel) -> int:
    """How many words the players can have."""
    most = min(MAX_WORDS, max(2, MAX_PERCEPT_NUMBERS // int(np.prod(channel.percept_shape))))
    if isinstance(channel, Symbols):
        return min(most, int(len(_alphabet(channel)) ** int(channel.max_len)))
    space = channel.action_space()
    return most if isinstance(space, Box) else min(most, math.prod(choices_of(space).tolist()))


def _alphabet(channel: Symbols) -> list[int]:
    return [symbol for symbol in range(channel.vocab_size) if symbol != channel.eos]


def _messages(channel: Channel, count: int) -> NDArray[Any]:
    """The action for each of ``count`` words."""
    space = channel.action_space()
    if isinstance(space, Box):
        rng = np.random.default_rng(0)
        return rng.uniform(space.low, space.high, (count, *space.shape)).astype(np.float32)
    if not isinstance(channel, Symbols):
        words = np.ndindex(*choices_of(space))
        return np.reshape(list(islice(words, count)), (count, *(space.shape or ())))
    # The fewest digits, and then the smallest base: a 5×5 grid gets a symbol for each attribute.
    alphabet = _alphabet(channel)
    length = next(n for n in range(1, channel.max_len + 1) if len(alphabet) ** n >= count)
    base = next(n for n in range(1, len(alphabet) + 1) if n**length >= count)
    digits = np.column_stack(np.unravel_index(np.arange(count), (base,) * length))
    messages = np.full((count, channel.max_len), channel.eos or 0)
    messages[:, :length] = np.take(alphabet, digits)
    return messages
