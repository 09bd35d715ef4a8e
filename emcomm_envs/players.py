"""Players with a fixed language, for any task and channel. They see only their observations."""

from functools import partial
from itertools import count
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from emcomm_envs.channels.codebook import MAX_WORDS, Codebook, room_in
from emcomm_envs.checks import check_choice
from emcomm_envs.game import Game
from emcomm_envs.parts import Parts, PartsPolicy
from emcomm_envs.tasks.task import Dealer, Policy
from emcomm_envs.turns import RECEIVER, Observation

GO_ON, AGAIN = 0, 1
"""What the receiver says between two exchanges."""


def scripted_players(game: Game, listen_to: str | None = None) -> dict[str, Policy]:
    """The task's own, if it has any.

    Args:
        listen_to: A sender seat whose message alone the receiver reads about that seat's scene.
            A learner in that seat would otherwise be outvoted, and its reward would not vary.
    """
    check_choice("sender to listen to", listen_to, [None, *game.senders])
    if own := game.dealer.players(game):
        return dict(own)
    players = NamingPlayers(game, listen_to)
    acts = {seat: partial(players.send, seat) for seat in game.senders} | {RECEIVER: players.answer}
    return {seat: PartsPolicy(game.layout(seat), act) for seat, act in acts.items()}


class NamingPlayers:
    """A sender names its referent, and the receiver assumes the referent that fits best.

    They score 1 if the channel has a word for every meaning. Otherwise neighbours share one.
    In a dialogue, a word that is too long for one message is sent a piece at a time, and the
    receiver asks for a piece again if it was erased and matters.
    """

    def __init__(self, game: Game, listen_to: str | None) -> None:
        dealer = game.dealer
        if (type(dealer).roles, type(dealer).schedule) != (Dealer.roles, Dealer.schedule):
            Dealer.answers_about(dealer, game.referents.own)  # raises, and says what to do
        if not dealer.candidates:
            dealer.answers_about(np.zeros((1, len(dealer.scenes)), np.int64))
        self._game, room = game, room_in(game.channel)
        self._word_of = _words(game, min(MAX_WORDS, room**game.exchanges))
        words = int(self._word_of.max()) + 1
        pieces = next(n for n in count(1) if room**n >= words)
        base = next(n for n in count(1) if n**pieces >= words)
        self._pieces = np.stack(np.unravel_index(np.arange(words), (base,) * pieces))
        self._codebook = Codebook(game.channel, base)
        back = game.role_of[RECEIVER].channel
        self._requests = Codebook(back, 2) if back else None

        self._speakers = [game.world.recogniser(view, game.fold) for view in game.speaker_views]
        if dealer.candidates:
            self._candidate = game.world.recogniser(range(game.world.frames), game.fold)
        # A sentence is every speaker's word about a referent. They differ where views mislead.
        said = np.column_stack([self._word_of[speaker.guesses] for speaker in self._speakers])
        self._sentences, self._referent_of, self._sentence_of, sharing = np.unique(
            said, axis=0, return_index=True, return_inverse=True, return_counts=True
        )
        self._answers = dealer.answer_space()
        if isinstance(self._answers, Box):  # a near miss counts, so the middle one is the safest
            in_order = np.argsort(self._sentence_of, kind="stable")
            self._referent_of = in_order[sharing.cumsum() - (sharing + 1) // 2]
        self._heeded = np.ones((len(dealer.scenes), game.senders_per_scene), np.float32)
        if listen_to is not None:
            scene, speaker = divmod(game.senders.index(listen_to), game.senders_per_scene)
            self._heeded[scene] = np.arange(game.senders_per_scene) == speaker

    def send(self, seat: str, parts: Parts) -> NDArray[Any]:
        game = self._game
        speaker = game.senders.index(seat) % len(self._speakers)
        unpadded = parts["view"][:, : len(game.speaker_views[speaker])]
        words, piece = self._word_of[self._speakers[speaker].find(unpadded)], np.array(0)
        if len(self._pieces) > 1:
            due = self._due(parts.get("messages"), len(words))
            piece = due[np.arange(len(words)), parts["step"].argmax(axis=1)]
        return self._codebook.say(self._pieces[piece, words])

    def answer(self, parts: Parts) -> NDArray[Any]:
        game = self._game
        fit, candidates = self._fit(parts), None
        if game.dealer.candidates:
            shown = parts["candidates"]
            candidates = self._candidate.find(shown.reshape(-1, *shown.shape[2:]))
            each = len(fit) // len(shown)  # rounds of a pool
            candidates = candidates.reshape(shown.shape[:2]).repeat(each, axis=0)
            parts = parts | {"mask": parts["mask"].repeat(each, axis=0)}
            fits = np.take_along_axis(fit[:, 0], self._sentence_of[candidates], axis=1)
            answers = np.asarray(np.where(parts["mask"] > 0, fits, -np.inf).argmax(axis=1))
        else:
            answers = game.dealer.answers_about(self._referent_of[fit.argmax(axis=-1)])
            answers = answers.reshape(-1, *(self._answers.shape or ()))
        if self._requests is None:
            return answers
        requests = np.where(self._wanted_again(parts, candidates), AGAIN, GO_ON)
        return game.role_of[RECEIVER].actions.join({0: self._requests.say(requests), 1: answers})

    def _wanted_again(
        self, parts: dict[str, Observation], candidates: NDArray[np.int64] | None
    ) -> NDArray[np.bool_]:
        """Whether the latest piece was lost, and would have told any candidates apart."""
        latest = np.arange(batch := len(parts["step"])), parts["step"].argmax(axis=1)
        lost = ~parts["messages"].reshape(batch, self._game.exchanges, -1)[latest].any(axis=1)
        if candidates is not None:
            due = self._due(parts["said"], batch)[latest]
            pieces = self._pieces[due[:, None], self._word_of[candidates]]
            lost &= ((pieces != pieces[:, :1]) & (parts["mask"] > 0)).any(axis=1)
        return np.asarray(lost)

    def _fit(self, parts: dict[str, Observation]) -> NDArray[np.float32]:
        """How near each sentence is to what was heard: ``(batch, scenes, sentences)``."""
        heard, exchanges = parts["messages"], self._game.exchanges
        nearness = self._codebook.nearness(heard)
        if self._game.channel.erasure:  # silence is nearer to some drawings than to others
            nearness *= heard.reshape(*heard.shape[:2], -1).any(axis=2, keepdims=True)
        nearness = nearness.reshape(len(heard), exchanges, *self._heeded.shape, -1)
        if len(self._pieces) == 1:
            by_word = nearness.sum(axis=1) if exchanges > 1 else nearness[:, 0]
        else:
            due = self._due(parts.get("said"), len(heard))[..., None, None, None]
            by_piece = ((nearness * (due == n)).sum(axis=1) for n in range(len(self._pieces)))
            by_word = np.asarray(
                sum(x[..., words] for x, words in zip(by_piece, self._pieces, strict=True))
            )
        by_speaker = by_word[:, :, np.arange(len(self._speakers)), self._sentences]
        return np.asarray((by_speaker * self._heeded[:, None]).sum(axis=-1))

    def _due(self, requests: Observation | None, batch: int) -> NDArray[np.int64]:
        """Which piece each exchange carries, ``(batch, exchanges)``."""
        advances = np.ones((batch, self._game.exchanges), np.int64)
        if self._requests and requests is not None:
            advances[:, 1:] = self._requests.read(requests) == GO_ON
        return np.asarray((advances.cumsum(axis=1) - 1) % len(self._pieces))


def _words(game: Game, room: int) -> NDArray[np.int64]:
    """The word for each referent: the rank of what the task needs to know about it."""
    meanings = game.dealer.meanings()
    # Merging neighbours keeps only the first attribute, so several are coarsened to bins first.
    if meanings.shape[1] > 1 and len(np.unique(meanings, axis=0)) > room:
        meanings = game.world.labels.bins
    distinct, ranks = np.unique(meanings, axis=0, return_inverse=True)
    return np.asarray(ranks.ravel() * min(room, len(distinct)) // len(distinct))
