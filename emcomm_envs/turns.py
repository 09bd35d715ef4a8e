"""What a game in turns is made of: roles, turns, dealt rounds, transcripts and outcomes.

Arrays share their leading batch axes, if they have any.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

PADDING = -1
SENDER_ROLE, RECEIVER_ROLE = "sender", "receiver"
RECEIVER = f"{RECEIVER_ROLE}_0"

Observation = NDArray[np.float32]


@dataclass(frozen=True, kw_only=True)
class Role:
    """What the seats of one role are shown, and what they may answer.

    A role that answers has one seat, ``NAME_0``, and so has one that sees no referent. Any other
    has ``senders_per_scene`` seats for each referent that it sees, which share out its frames.

    >>> from gymnasium.spaces import Discrete
    >>> roles = {"sender": Role(sees=[0]), "receiver": Role(answers=Discrete(5))}
    """

    sees: Sequence[int] = ()
    """The columns of ``Rounds.referents`` that it has in view."""
    context: Sequence[int] = ()
    """Further columns: the ``candidates`` of a role that answers, or else its ``distractors``."""
    private: int = 0
    """How many of the numbers in ``Rounds.private`` are its own."""
    answers: Space[Any] | None = None
    """A ``Discrete``, or a flat ``MultiDiscrete`` or ``Box``."""
    remembers: bool = True
    """If not, it is shown only the messages that arrived since its last turn."""
    back_channel: bool = False
    """Whether it speaks through the game's back channel, and not through its main one."""


@dataclass(frozen=True, kw_only=True)
class Turn:
    """Who speaks to whom, and who answers. It all happens at once.

    >>> schedule = [Turn(speaks={"sender": "receiver"}), Turn(answers="receiver")]
    """

    speaks: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    """For each role that speaks, the role or roles that hear it."""
    answers: str | Sequence[str] = ()
    """The role or roles that answer."""

    @property
    def answerers(self) -> tuple[str, ...]:
        return _names(self.answers)

    def listeners(self, speaker: str) -> tuple[str, ...]:
        return _names(self.speaks[speaker])


class Pools(NamedTuple):
    """Candidates that rounds share, a row for each pool. Consecutive rounds have one pool."""

    referents: NDArray[np.int64]
    perspectives: NDArray[np.int64]


class Rounds(NamedTuple):
    """Dealt rounds, as arrays with a row for each round.

    >>> rounds = make_game("emcomm/ramp-v0").deal(np.random.default_rng(0), 100)
    >>> rounds.referents.shape, rounds.answers.shape
    ((100, 2), (100, 2))
    """

    referents: NDArray[np.int64]
    """A column for each referent that a role is shown, or ``PADDING``."""
    perspectives: NDArray[np.int64]
    """How each of them looks."""
    answers: NDArray[Any]
    """The right answer to each question, in the order in which they are answered."""
    decided: NDArray[np.bool_]
    """Which questions have a right answer. The others are ties, and are not scored."""
    private: NDArray[np.float32] | None = None
    """Numbers from 0 to 1 that only one role is shown, role after role."""
    pools: Pools | None = None
    """If set, these are the candidates, and ``referents`` has no columns for them."""

    def unpooled(self, index: Any = slice(None)) -> Rounds:
        """These of the rounds, each with its own copy of its pool."""
        own = self._replace(pools=None).rows(index)
        if self.pools is None:
            return own
        count = len(self.referents)
        pool = np.arange(count)[index] * len(self.pools.referents) // count
        return own._replace(
            referents=np.concatenate([own.referents, self.pools.referents[pool]], axis=-1),
            perspectives=np.concatenate([own.perspectives, self.pools.perspectives[pool]], axis=-2),
        )

    def map(self, function: Callable[[NDArray[Any]], NDArray[Any]]) -> Rounds:
        own = self if self.pools is None else self.unpooled()
        private = None if own.private is None else function(own.private)
        return Rounds._make((*map(function, own[:4]), private, None))

    def rows(self, index: Any) -> Rounds:
        if self.pools is not None:
            return self.unpooled(index)
        private = None if self.private is None else self.private[index]
        return Rounds(self[0][index], self[1][index], self[2][index], self[3][index], private)


class Speech(NamedTuple):
    """What the seats of one role said in one turn. The seat is the axis after the batch axes."""

    role: str
    actions: NDArray[Any]
    sent: NDArray[np.float32]
    """As a listener would perceive it without noise."""
    heard: NDArray[np.float32]


class Transcript(NamedTuple):
    """Rounds as far as they have been played. A turn makes a new one, and changes no old one.

    >>> game = make_game("emcomm/signal-v0")
    >>> transcript = Transcript(game.deal(np.random.default_rng(0), 2))
    >>> transcript = game.advance(transcript, {"sender_0": [[3], [7]]})
    >>> transcript.turns, transcript.speeches[0].actions.ravel().tolist()
    (1, [3, 7])
    """

    rounds: Rounds
    """What was dealt."""
    turns: int = 0
    """How many have been played."""
    speeches: tuple[Speech, ...] = ()
    """For each time that a role spoke: its ``role``, its ``actions``, and the percepts as ``sent``
    and as ``heard``."""
    answers: NDArray[Any] | None = None
    """Those given so far, in the columns of ``rounds.answers``."""

    def rows(self, index: Any) -> Transcript:
        speeches = (Speech(role, *(x[index] for x in arrays)) for role, *arrays in self.speeches)
        answers = None if self.answers is None else self.answers[index]
        return Transcript(self.rounds.rows(index), self.turns, tuple(speeches), answers)


class Outcome(NamedTuple):
    """How rounds ended.

    >>> right = np.array([[True, True], [True, False]])
    >>> Outcome(rewards=right.mean(-1), success=right.all(-1), right=right).rewards
    array([1. , 0.5])
    """

    rewards: Any
    """A task gives one array that all share, or a dict by role. A game gives a dict by seat."""
    success: NDArray[np.bool_] | None = None
    """Whether a round was wholly right; ``None`` in a game that has no accuracy."""
    right: NDArray[np.bool_] | None = None
    """Which questions were answered rightly."""


def _names(roles: str | Sequence[str]) -> tuple[str, ...]:
    return (roles,) if isinstance(roles, str) else tuple(roles)
