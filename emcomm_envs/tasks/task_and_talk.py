"""Task & Talk (Kottur et al., 2017): the receiver asks about an object that it cannot see."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import MultiDiscrete
from numpy.typing import NDArray

from emcomm_envs.channels.codebook import Codebook
from emcomm_envs.checks import check_choice, check_count, check_flag
from emcomm_envs.parts import Parts, PartsPolicy
from emcomm_envs.tasks.task import Dealer, Policy
from emcomm_envs.turns import (
    RECEIVER,
    RECEIVER_ROLE,
    SENDER_ROLE,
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

KOTTUR_PENALTY = -10.0
MAX_ATTRIBUTES = 100


@dataclass(frozen=True)
class TaskAndTalk:
    """Only the receiver knows which two attributes are wanted, and it names their values in order.

    The values of all attributes are numbered in one run, so it must also name the right kind.

    >>> make_game("emcomm/task_and_talk-v0", payoff="kottur").task
    TaskAndTalk(sender_remembers=False, payoff='kottur')
    """

    sender_remembers: bool = False
    """If not, the sender is shown only the latest question, so it cannot tell the turns apart."""
    payoff: str = "share"
    """``"share"`` of the two values that is right, or ``"kottur"``: 1 for both, and else -10."""

    def dealer(self, world: World, split: Split) -> "TaskAndTalkDealer":
        return TaskAndTalkDealer(self, world, split)


class TaskAndTalkDealer(Dealer):
    questions = ("first", "second")

    def __init__(self, task: TaskAndTalk, world: World, split: Split) -> None:
        super().__init__(world, split)
        check_flag("sender_remembers", task.sender_remembers)
        check_choice("payoff", task.payoff, ("share", "kottur"))
        labels, self._task = world.labels, task
        counted = "In Task & Talk, the number of the world's attributes"
        check_count(counted, len(labels.attributes), 2, MAX_ATTRIBUTES)
        if not len(split.own):
            raise ValueError(f"The {split.name} split of fold {split.fold} has no referent.")
        unordered = combinations(range(len(labels.attributes)), 2)
        self.pairs = np.array([each for pair in unordered for each in (pair, pair[::-1])])
        """The attributes that each task asks for."""
        self.levels = labels.bins.max(axis=0) + 1
        self.first_values = self.levels.cumsum() - self.levels
        self._values = labels.bins + self.first_values
        self._one_hot = np.eye(len(self.pairs), dtype=np.float32)

    def roles(self) -> dict[str, Role]:
        answers = MultiDiscrete([int(self.levels.sum())] * 2)
        return {
            SENDER_ROLE: Role(sees=[0], remembers=self._task.sender_remembers),
            RECEIVER_ROLE: Role(private=len(self.pairs), answers=answers, back_channel=True),
        }

    def schedule(self, exchanges: int) -> list[Turn]:
        ask, tell = (
            Turn(speaks={RECEIVER_ROLE: SENDER_ROLE}),
            Turn(speaks={SENDER_ROLE: RECEIVER_ROLE}),
        )
        return [*[ask, tell] * exchanges, Turn(answers=RECEIVER_ROLE)]

    def deal(self, rng: np.random.Generator, count: int) -> Rounds:
        own = self.split.own
        places, tasks = np.divmod(
            rng.integers(len(own) * len(self.pairs), size=count), len(self.pairs)
        )
        referents = own.take(places)[:, None]
        answers = self._values.take(referents * len(self.levels) + self.pairs.take(tasks, axis=0))
        return self.rounds(rng, referents, answers, self._one_hot.take(tasks, axis=0))

    def outcome(self, transcript: Transcript) -> Outcome:
        outcome = super().outcome(transcript)
        if self._task.payoff == "share":
            return outcome
        return outcome._replace(rewards=np.where(outcome.success, 1.0, KOTTUR_PENALTY))  # type: ignore[arg-type]

    def chance(self) -> float:
        """For each task, the commonest pair of values."""
        values = self._values[self.split.own]
        counts = (np.unique(values[:, x], axis=0, return_counts=True)[1] for x in self.pairs[::2])
        return float(np.mean([each.max() for each in counts]) / len(values))

    def players(self, game: "Game") -> Mapping[str, Policy]:
        players = _Players(self, game)
        acts = {x: partial(players.reply, x) for x in game.senders} | {RECEIVER: players.ask}
        return {seat: PartsPolicy(game.layout(seat), act) for seat, act in acts.items()}

    def question_title(self, question: int) -> str:
        return f"Which is the {self.questions[question]} value?"

    def choice_name(self, question: int, choice: float) -> str:
        attribute = int(np.searchsorted(self.first_values, choice, side="right")) - 1
        labels, level = self.world.labels, int(choice - self.first_values[attribute])
        name = labels.attributes[attribute]
        return labels.classes[name][level] if name in labels.classes else f"{name} {level}"

    def private_text(self, role: str, numbers: NDArray[np.float32]) -> str:
        first, second = (self.world.labels.attributes[x] for x in self.pairs[numbers.argmax()])
        return f"wants the {first} and the {second}"


class _Players:
    """The receiver asks for each wanted attribute in turn, and the senders reply with its value."""

    def __init__(self, dealer: TaskAndTalkDealer, game: "Game") -> None:
        if game.back_channel is None:
            raise ValueError("The scripted players of Task & Talk need a back channel to ask by.")
        self._dealer, self._game = dealer, game
        self._questions = Codebook(game.back_channel, len(dealer.levels))
        self._replies = Codebook(game.channel, int(dealer.levels.max()))
        self._speakers = [game.world.recogniser(view, game.fold) for view in game.speaker_views]

    def reply(self, seat: str, parts: Parts) -> NDArray[Any]:
        game, speaker = self._game, self._game.senders.index(seat)
        seen = self._speakers[speaker].find(parts["view"][:, : len(game.speaker_views[speaker])])
        latest = parts["step"].argmax(axis=1) if "step" in parts else 0
        asked = self._questions.read(parts["messages"][np.arange(len(seen)), latest])
        return self._replies.say(game.world.labels.bins[seen, asked])

    def ask(self, parts: Parts) -> NDArray[Any]:
        dealer, game = self._dealer, self._game
        wanted = dealer.pairs[parts["private"].argmax(axis=1)]
        question = wanted[np.arange(len(wanted)), parts["step"].argmax(axis=1) % 2]
        nearness = self._replies.nearness(parts["messages"])
        by_exchange = nearness.reshape(len(wanted), game.exchanges, -1, nearness.shape[-1])
        levels = [by_exchange[:, first::2].sum(axis=(1, 2)).argmax(axis=1) for first in (0, 1)]
        values = dealer.first_values[wanted] + np.minimum(
            np.column_stack(levels), dealer.levels[wanted] - 1
        )
        return game.action(RECEIVER, self._questions.say(question), values)
