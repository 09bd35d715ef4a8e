"""Round after round with a partner: the score, and what the partner has said."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from emcomm_envs.evaluation import Policy
from emcomm_envs.game import RECEIVER, Game, Observation
from emcomm_envs.rendering.board import Role
from emcomm_envs.rendering.moment import Moment

PHRASEBOOK_SIZE = 10


class Phrase(NamedTuple):
    perspective: NDArray[np.int64]
    percepts: NDArray[np.float32]
    """What each of the partner's speakers said about it."""


class Match:
    """A sending person speaks for all senders of the first scene."""

    def __init__(
        self, game: Game, partner: Mapping[str, Policy], role: Role, seed: int | None = None
    ) -> None:
        self.game, self.role = game, role
        self.wins: list[bool] = []
        self.phrasebook: dict[int, Phrase] = {}
        """The latest referents of finished rounds, oldest first."""
        self._partner, self._rng = partner, np.random.default_rng(seed)
        self.deal()

    @property
    def round_is_over(self) -> bool:
        return self.moment.reward is not None

    def deal(self) -> None:
        dealt = self.game.deal(self._rng, 1).rows(0)
        # The partner also speaks in the person's seats, unheard, to fill the phrasebook.
        observed = zip(self.game.senders, self.game.observe_senders(dealt), strict=True)
        self._spoken = np.array([self._ask(seat, seen) for seat, seen in observed])
        self.moment = Moment(self.game, dealt)
        if self.role == "receiver":
            self._deliver(self._spoken)

    def finish(self, action: NDArray[Any]) -> None:
        """End the round with the person's answer, or with a message for each of their seats."""
        game, dealt = self.game, self.moment.dealt
        messages, answer = self._spoken, action
        if self.role == "sender":
            messages = np.concatenate([action, self._spoken[len(action) :]])
            answer = self._ask(RECEIVER, self._deliver(messages)).ravel()
        reward, success = game.score(dealt, answer, messages)
        self.moment = replace(self.moment, answer=answer.astype(np.int64), reward=float(reward))
        self.wins.append(bool(success))

        by_scene = np.split(game.channel.transmit(self._spoken), len(game.dealer.scenes))
        for scene, percepts in enumerate(by_scene):
            referent = int(dealt.referents[scene])
            self.phrasebook.pop(referent, None)
            self.phrasebook[referent] = Phrase(dealt.perspectives[scene], percepts)
        self.phrasebook = dict(list(self.phrasebook.items())[-PHRASEBOOK_SIZE:])

    def _ask(self, seat: str, observation: Observation) -> NDArray[Any]:
        action = np.asarray(self._partner[seat](observation[None]))[0]
        return np.asarray(action, self.game.action_space(seat).dtype)

    def _deliver(self, messages: NDArray[Any]) -> Observation:
        heard = self.game.observe_receiver(self.moment.dealt, messages, self._rng)
        percepts = self.game.unflatten(RECEIVER, heard)["messages"]
        self.moment = replace(self.moment, percepts=percepts)
        return heard
