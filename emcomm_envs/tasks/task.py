"""What every task provides, and the defaults that make it a referential game."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from gymnasium import Space
from numpy.typing import ArrayLike, NDArray

from emcomm_envs.turns import (
    RECEIVER_ROLE,
    SENDER_ROLE,
    Observation,
    Outcome,
    Role,
    Rounds,
    Transcript,
    Turn,
)
from emcomm_envs.worlds.labels import Split
from emcomm_envs.worlds.world import World

if TYPE_CHECKING:
    from emcomm_envs.game import Game

Policy = Callable[[Observation], ArrayLike]
"""Maps a batch of one seat's observations to a batch of its actions."""


_ones = cache(np.ones)


class Task(Protocol):
    """The options of a task. Any class with a ``dealer`` method is one.

    >>> class Pairs:
    ...     def dealer(self, world, split):
    ...         return Discrimination(candidates=2).dealer(world, split)
    >>> Game(World.from_arrays(np.eye(20)), Pairs(), Symbols()).dealer.chance()
    0.5
    """

    def dealer(self, world: World, split: Split) -> "Dealer":
        """The rules of this task on one split of one world."""


class Dealer(ABC):
    """A task, set on one split of one world: who is shown what, who acts when, who earns what.

    By default senders tell a receiver about a referent, and all share the reward. A subclass then
    needs only ``questions``, ``answer_space``, ``deal`` and ``chance``. For any other game it
    overrides ``roles`` and ``schedule``, and perhaps ``outcome``.

    Args:
        world: The one that it deals from.
        split: The referents that it may deal.

    >>> from gymnasium.spaces import Discrete
    >>> class ParityDealer(Dealer):
    ...     questions = ("parity",)
    ...
    ...     def answer_space(self):
    ...         return Discrete(2)
    ...
    ...     def deal(self, rng, count):
    ...         referents = rng.choice(self.split.own, (count, 1))
    ...         return self.rounds(rng, referents, answers=referents % 2)
    ...
    ...     def chance(self):
    ...         return np.bincount(self.split.own % 2).max() / len(self.split.own)
    >>> class Parity:
    ...     dealer = ParityDealer
    >>> make("emcomm/signal-v0", task=Parity).action_space("receiver_0")
    Discrete(2)
    """

    questions: tuple[str, ...]
    """The name of each column of ``Rounds.answers``."""
    scenes: tuple[str, ...] = (SENDER_ROLE,)
    """The prefix of the sender seats that look at each referent under discussion."""
    candidates = 0
    """How many referents the receiver is shown, padding included. They follow the scenes."""
    distractors = 0
    """How many further referents the senders are shown, padding included. They come last."""
    can_pool = False
    """Whether it has :meth:`deal_pools`."""
    splits: tuple[str, ...] = ("test", "train")
    """Those on which it can be played."""
    task: Task | None = None
    """If set, this stands for the task in a game's identity, as with its defaults filled in."""

    def __init__(self, world: World, split: Split) -> None:
        self.splits += ("ood",) * (world.labels.ood is not None)
        if split.name not in self.splits:
            raise ValueError(
                f"This task has no {split.name} split. Choose from: {', '.join(self.splits)}."
            )
        self.world, self.split = world, split

    # The rules

    def roles(self) -> dict[str, Role]:
        """Each :class:`Role` by name. By default there are senders and a receiver."""
        scenes = len(self.scenes)
        shown = scenes + self.candidates
        return {
            SENDER_ROLE: Role(sees=range(scenes), context=range(shown, shown + self.distractors)),
            RECEIVER_ROLE: Role(
                context=range(scenes, shown), answers=self.answer_space(), back_channel=True
            ),
        }

    def answer_space(self) -> Space[Any]:
        """The space of the receiver's answers, in a game that has the default roles."""
        raise NotImplementedError(f"{type(self).__name__} needs answer_space() or roles().")

    def schedule(self, exchanges: int) -> list[Turn]:
        """The senders speak first. In each further exchange the receiver asks, and they reply."""
        tell = Turn(speaks={SENDER_ROLE: RECEIVER_ROLE})
        ask = Turn(speaks={RECEIVER_ROLE: SENDER_ROLE})
        return [tell, *[ask, tell] * (exchanges - 1), Turn(answers=RECEIVER_ROLE)]

    @abstractmethod
    def deal(self, rng: np.random.Generator, count: int) -> Rounds:
        """Draw ``count`` rounds from ``self.split``, usually by way of :meth:`rounds`."""

    def deal_pools(self, rng: np.random.Generator, pools: int, each: int) -> Rounds:
        """``pools * each`` rounds that share their candidates. Any one is like one of a deal."""
        raise ValueError(f"The rounds of a {type(self).__name__} cannot share their candidates.")

    def rounds(
        self,
        rng: np.random.Generator,
        referents: NDArray[np.int64],
        answers: NDArray[Any],
        private: NDArray[np.float32] | None = None,
    ) -> Rounds:
        """Rounds without ties, with a fresh perspective of each of ``referents``."""
        perspectives = self.world.perspectives(rng, referents, self.split)
        return Rounds(referents, perspectives, answers, np.ones(answers.shape, bool), private)

    def outcome(self, transcript: Transcript) -> Outcome:
        """All share one reward: the share of the decided questions that is right."""
        rounds = transcript.rounds
        right: NDArray[np.bool_] = rounds.answers == transcript.answers
        wrong = rounds.decided > right
        if wrong.shape[-1] == 1:
            success = ~wrong[..., 0]
            return Outcome(success.astype(np.float64), success, right)
        # A product adds up a few columns several times faster than `sum` does.
        ones = _ones(wrong.shape[-1])
        mistakes = wrong.dot(ones)
        return Outcome(1 - mistakes / np.maximum(rounds.decided.dot(ones), 1), mistakes == 0, right)

    # What scores are set against

    @abstractmethod
    def chance(self) -> float:
        """The best accuracy without messages; NaN in a game that has no accuracy."""

    def silent_rewards(self) -> dict[str, float]:
        """In a game that has no accuracy, what each role can expect without messages."""
        return {}

    def ceiling(self, messages: int) -> float:
        """The best accuracy that so many different messages allow; NaN where that is not known."""
        return math.nan

    def levels_to_name(self) -> NDArray[np.int64] | None:
        """The table of bins whose every row needs a message of its own, if the task has one."""
        return None

    # For the scripted players

    def players(self, game: "Game") -> Mapping[str, Policy] | None:
        """The task's own scripted players. By default, senders name what they see."""
        return None

    def meanings(self) -> NDArray[Any]:
        """What the receiver needs to know of each referent, as a row."""
        return self.world.labels.bins

    def answers_about(self, referents: NDArray[np.int64]) -> NDArray[Any]:
        """The receiver's best answers, if it knew the referent of each scene."""
        raise ValueError(
            f"Scripted players cannot play a {type(self).__name__}. Give it a players() method, or "
            "give a policy for every other seat, as partner={seat: policy}."
        )

    # For people

    def question_title(self, question: int) -> str:
        return f"Which {self.questions[question]}?"

    def choice_order(self, count: int) -> Sequence[int]:
        """Those of a question's ``count`` choices that a person is offered, from left to right."""
        return range(count)

    def choice_name(self, question: int, choice: float) -> str:
        return f"{choice:.10g}" if float(choice).is_integer() else f"{choice:.2f}"

    def private_text(self, role: str, numbers: NDArray[np.float32]) -> str:
        return "knows " + " ".join(f"{number:.3g}" for number in numbers)
