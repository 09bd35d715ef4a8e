"""The rules, written once for a batch of rounds: who acts, what each observes, who earns what."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box
from numpy.typing import NDArray

from emcomm_envs.channels.channel import Channel
from emcomm_envs.channels.symbols import Symbols
from emcomm_envs.checks import check_choice, check_count
from emcomm_envs.observations import Observer
from emcomm_envs.parts import Parts
from emcomm_envs.seating import MESSAGE, SeatedRole, seat_roles
from emcomm_envs.task_checks import TaskChecker
from emcomm_envs.tasks.task import Task
from emcomm_envs.turns import (
    RECEIVER,
    RECEIVER_ROLE,
    SENDER_ROLE,
    Observation,
    Outcome,
    Rounds,
    Speech,
    Transcript,
)
from emcomm_envs.views import assign_views
from emcomm_envs.worlds.world import World

MAX_EXCHANGES = 1_000
LEAST_POOLED_NUMBERS = 2_048
"""Of a round's candidates. Fewer cost so little that each round of a batch gets its own."""
BACK_CHANNEL = Symbols(max_len=1, vocab_size=5)


@dataclass(eq=False)
class Game:
    """A world, a task and a channel, on one split. It holds no state of play.

    A round is a :class:`Transcript`, which :meth:`advance` takes from one turn to the next::

        transcript = Transcript(game.deal(rng, 100))
        while game.active_seats(transcript):
            actions = {seat: policies[seat](x) for seat, x in game.observe(transcript).items()}
            transcript = game.advance(transcript, actions, rng)
        rewards = game.outcome(transcript).rewards

    A *speaker* is one view of a referent. It sits in one sender seat for each of the task's
    scenes: ``sender_a_1`` and ``sender_b_1`` are speaker 1 looking at A and at B.

    Arrays may have any leading batch axes, or none.

    >>> game = Game(World.from_arrays(np.eye(20)), Discrimination(3), Symbols(2, 5))
    >>> game.seats
    ['sender_0', 'receiver_0']
    """

    world: World
    """What there is to talk about."""
    task: Task
    """Who sees what, who acts when, and who earns what."""
    channel: Channel
    """What a sender may do, and what the receiver then perceives."""
    _: KW_ONLY
    exchanges: int = 1
    """How often the senders speak in a round."""
    back_channel: Channel | None = BACK_CHANNEL
    """The one that the receiver asks through. With ``None``, it only listens."""
    senders_per_scene: int = 1
    """How many speakers share out the frames of a referent."""
    views: str | Sequence[Sequence[int]] = "consecutive"
    """``"consecutive"``, ``"random"`` or ``"whole"``; or each speaker's frames, as lists."""
    view_seed: int = 0
    """Fixes ``views="random"``."""
    split: str = "train"
    """Whose referents are dealt: ``"train"``, ``"test"``, ``"mixed"`` or ``"ood"``."""
    fold: int = 0
    """Which referents are held out. Fold 0 is for results, and the others are for tuning."""

    def __post_init__(self) -> None:
        check_count("exchanges", self.exchanges, most=MAX_EXCHANGES)
        for name, channel in ("channel", self.channel), ("back_channel", self.back_channel):
            if not isinstance(channel, Channel) and (channel is not None or name == "channel"):
                raise ValueError(f"{name} must be a Channel such as Symbols(); got {channel!r}.")
        if not isinstance(self.world, World):
            raise ValueError(
                f"A game is a World, a task and a channel, in that order; got a "
                f"{type(self.world).__name__} for the world."
            )
        self.referents = self.world.labels.split(self.split, self.fold)
        self.dealer = self.task.dealer(self.world, self.referents)
        self.speaker_views = assign_views(
            self.views, self.senders_per_scene, self.world.frames, self.view_seed
        )
        self.senders_per_scene = len(self.speaker_views)
        self.roles, self.turns = seat_roles(
            self.dealer.roles(),
            self.dealer.schedule(self.exchanges),
            (self.channel, self.back_channel),
            self.speaker_views,
            self.world.frames,
        )
        self.role_of = {seat: role for role in self.roles.values() for seat in role.seats}
        self.seats = list(self.role_of)
        self.senders = [
            seat for seat, x in self.role_of.items() if x.channel and not x.role.back_channel
        ]
        """The seats that speak through the main channel."""
        self.observers = {name: Observer(self.world, role) for name, role in self.roles.items()}
        self.observation_sizes = {seat: self._observer(seat).size for seat in self.seats}
        self._costly = [
            (role, role.channel, place)
            for role in self.roles.values()
            if role.channel and role.channel.has_cost
            for place in role.speaks_in.values()
        ]
        answered = sum(len(role.questions) for role in self.roles.values())
        if answered != len(self.dealer.questions):
            raise ValueError(
                f"The roles give {answered} answer(s), but the task's questions are "
                f"{self.dealer.questions}."
            )
        self._checked = TaskChecker((x.role for x in self.roles.values()), answered)

    def on(self, split: str) -> Game:
        """The same game on another split."""
        return replace(self, split=split)

    @property
    def rules(self) -> tuple[object, ...]:
        """Equal for two games that are the same but for their split."""
        task, back = (
            self.dealer.task or self.task,
            self.back_channel if self.has_back_channel else None,
        )
        rules = (task, self.channel, self.speaker_views, self.fold, self.world.checksum)
        plain = self.exchanges == 1 and back is None and not self.channel.erasure
        return rules if plain else (*rules, self.exchanges, back)

    @property
    def has_back_channel(self) -> bool:
        return any(x.channel and x.role.back_channel for x in self.roles.values())

    @property
    def is_one_shot(self) -> bool:
        """Whether senders speak once of what they see, and then a receiver answers."""
        if [[x.name for x in turn] for turn in self.turns] != [[SENDER_ROLE], [RECEIVER_ROLE]]:
            return False
        sender, receiver = self.roles[SENDER_ROLE].role, self.roles[RECEIVER_ROLE].role
        plain = sender.sees and sender.answers is None and not sender.private
        return bool(plain and not (receiver.sees or receiver.private or self.has_back_channel))

    @property
    def has_accuracy(self) -> bool:
        """If not, there are only rewards."""
        return not self.dealer.silent_rewards()

    def ceiling(self) -> float:
        """The best accuracy that the size of the channel allows; NaN where that is not known."""
        if (messages := self.channel.capacity) is None:
            return math.nan
        speeches = self.senders_per_scene * self.exchanges
        ceiling = self.dealer.ceiling(messages ** min(speeches, 64))  # 2**64 are room enough
        # A receiver that can describe its candidates needs to be told less.
        return (
            math.nan
            if ceiling < 1 and self.has_back_channel and self.dealer.candidates
            else ceiling
        )

    # Spaces

    def layout(self, seat: str) -> dict[str, tuple[int, ...]]:
        """The parts of a seat's flat observation, in order, with their shapes."""
        return dict(self._observer(seat).layout)

    def unflatten(self, seat: str, observation: Observation) -> dict[str, Observation]:
        """An observation's parts by name."""
        observer, shape = self._observer(seat), getattr(observation, "shape", ())
        size = observer.size
        # Zeros may follow, as UniformSpaces pads with them.
        if not shape or shape[-1] < size or (shape[-1] > size and observation[..., size:].any()):
            given = f"shape {shape}" if shape else f"a {type(observation).__name__}"
            raise ValueError(
                f"{seat} observes an array of {size} numbers, as in observations[{seat!r}]; "
                f"got {given}."
            )
        return observer.parts(observation)

    def observation_space(self, seat: str) -> Box:
        """The flat box that a seat observes."""
        return self._observer(seat).space()

    def action_space(self, seat: str) -> Space[Any]:
        """A seat that both speaks and answers plays a message and then an answer in each turn."""
        return self._observer(seat).seated.actions.space()

    def action(self, seat: str, message: Any = None, answer: Any = None) -> NDArray[Any]:
        """A seat's action from its message, its answer or both, for one round or for a batch."""
        role = self._observer(seat).seated
        parts, checked = {}, role.actions.checked
        if role.channel and message is not None:
            parts[MESSAGE] = checked(MESSAGE, message, f"As its message, {seat}")
        if role.role.answers is not None and answer is not None:
            parts[role.answer_part] = checked(role.answer_part, answer, f"As its answer, {seat}")
        if not parts:
            needed = ["a message"] * bool(role.channel) + ["an answer"] * bool(role.questions)
            raise ValueError(f"{seat} plays {' or '.join(needed)}, and was given none.")
        return role.actions.join(parts)

    # Play

    def deal(self, rng: np.random.Generator, count: int) -> Rounds:
        """Deal ``count`` rounds of this split."""
        return self._checked.deal(self.dealer.deal(rng, count), count)

    def deal_batch(self, rng: np.random.Generator, count: int) -> Rounds:
        """A deal for training. Where candidates are costly, its rounds share pools of them.

        A pool serves about as many rounds as it has candidates, so that the batch holds about
        as many candidates as rounds, or else one pool. :meth:`observe_parts` shows each once.
        """
        size, world = self.dealer.candidates, self.world
        numbers = size * world.frames * math.prod(world.frame_shape)
        if not self.dealer.can_pool or numbers < LEAST_POOLED_NUMBERS or count < 2:
            return self.deal(rng, count)
        shares = np.arange(1, count + 1)
        shares = shares[count % shares == 0]
        each = int(shares[np.abs(np.log(shares / size)).argmin()])
        return self.dealer.deal_pools(rng, count // each, each)

    def active_roles(self, transcript: Transcript) -> Sequence[SeatedRole]:
        return self.turns[transcript.turns] if transcript.turns < len(self.turns) else ()

    def active_seats(self, transcript: Transcript) -> list[str]:
        """The seats that act next; none once the round is over."""
        return [seat for role in self.active_roles(transcript) for seat in role.seats]

    def observe(
        self, transcript: Transcript, kept: dict[str, Observation] | None = None
    ) -> dict[str, Observation]:
        """What each active seat observes.

        ``kept`` saves work in a long dialogue: pass the same dict in every turn of a round.
        """
        seen: dict[str, Observation] = {}
        for role in self.active_roles(transcript):
            observed = self.observers[role.name].observe(transcript, kept)
            for index, seat in enumerate(role.seats):
                seen[seat] = observed[..., index, :]
        return seen

    def observe_parts(
        self, transcript: Transcript, kept: dict[str, Observation] | None = None
    ) -> dict[str, Parts]:
        """What each active seat observes, by part.

        Where rounds share pools, ``mask`` and ``candidates`` have a row for each pool.
        """
        seen, pools = {}, transcript.rounds.pools
        for role in self.active_roles(transcript):
            observer, shared = self.observers[role.name], {}
            if pools is not None and role.role.context:
                real, looks = observer.pooled(pools)
                shared = {"mask": real.astype(np.float32), "candidates": looks[:, :, 0]}
                observer = observer.without_context
            observed = observer.observe(transcript, kept)
            for index, seat in enumerate(role.seats):
                seen[seat] = observer.parts(observed[..., index, :]) | shared
        return seen

    def advance(
        self,
        transcript: Transcript,
        actions: Mapping[str, Any],
        rng: np.random.Generator | None = None,
        heard: Mapping[str, NDArray[np.float32]] | None = None,
    ) -> Transcript:
        """The transcript after the active seats' ``actions``. Only a noisy channel needs ``rng``.

        ``heard`` intervenes: for a role that speaks now, it gives what its listeners perceive
        in place of what it says.
        """
        rounds, turn, speeches, answers = transcript
        if turn == len(self.turns):
            raise ValueError("The round is over.")
        batch_shape, roles = rounds.referents.shape[:-1], self.turns[turn]
        # All actions are checked before any noise is drawn.
        played = [(role, role.checker(batch_shape).stack(actions, role.seats)) for role in roles]
        for role, action in played:
            if role.channel and turn in role.speaks_in:
                said = role.actions.part(MESSAGE, action)
                sent = role.channel.transmit(said)
                delivered = role.channel.disturb(said, sent, rng)
                if heard and role.name in heard:
                    delivered = heard[role.name]
                speeches += (Speech(role.name, said, sent, delivered),)
            if turn == role.answers_in:
                given = role.actions.part(role.answer_part, action).reshape(*batch_shape, -1)
                answers = given if answers is None else np.concatenate([answers, given], axis=-1)
        return Transcript(rounds, turn + 1, speeches, answers)

    def outcome(self, transcript: Transcript) -> Outcome:
        """The task's outcome, with a reward for each seat, less the cost of the messages.

        Where all share the reward they share that cost too. Otherwise each seat pays for its own.
        """
        if transcript.turns < len(self.turns):
            raise ValueError("The round is not over.")
        outcome = self.dealer.outcome(transcript)
        earned, success, right = self._checked.outcome(outcome, transcript.rounds)
        speeches = transcript.speeches
        costs = [(role, channel.cost(speeches[x].actions)) for role, channel, x in self._costly]
        if not isinstance(earned, dict):
            for _, cost in costs:
                earned = earned - cost.sum(axis=-1)
            return Outcome(dict.fromkeys(self.seats, earned), success, right)
        if earned.keys() != self.roles.keys():
            raise ValueError(f"The task rewards {list(earned)}; its roles are {list(self.roles)}.")
        rewards = {seat: earned[role.name] for seat, role in self.role_of.items()}
        for role, cost in costs:
            for index, seat in enumerate(role.seats):
                rewards[seat] = rewards[seat] - cost[..., index]
        return Outcome(rewards, success, right)

    # Short cuts, for trainers of one-shot games

    def perspectives(
        self, rng: np.random.Generator, referents: NDArray[np.int64]
    ) -> NDArray[np.int64]:
        """Fresh perspectives of ``referents``, as this split draws them."""
        return self.world.perspectives(rng, referents, self.referents)

    def speaker_views_of(self, perspectives: NDArray[np.int64]) -> NDArray[np.float32]:
        """What every speaker sees of them: ``(..., speakers, frames, *frame_shape)``."""
        return self.observers[SENDER_ROLE].look(perspectives)

    @property
    def views_fit_a_table(self) -> bool:
        return self.observers[SENDER_ROLE].views_fit_a_table

    def candidates_of(self, rounds: Rounds) -> tuple[NDArray[np.bool_], NDArray[np.float32]]:
        """Which candidates are not padding, and how each looks to the receiver."""
        real, seen = self.observers[RECEIVER_ROLE].context(rounds)
        return real, seen.squeeze(real.ndim)

    def observe_senders(self, rounds: Rounds) -> Observation:
        """What the senders observe in the first turn: ``(..., senders, size)``."""
        return self.observers[SENDER_ROLE].observe(Transcript(rounds), None)

    def observe_receiver(
        self, rounds: Rounds, messages: NDArray[Any], rng: np.random.Generator | None = None
    ) -> Observation:
        """What the receiver observes after the senders' actions ``(..., senders, length)``."""
        said = np.moveaxis(messages, rounds.referents.ndim - 1, 0)
        actions = dict(zip(self.senders, said, strict=True))
        return self.observe(self.advance(Transcript(rounds), actions, rng))[RECEIVER]

    def success(self, rounds: Rounds, answers: NDArray[Any]) -> NDArray[np.bool_]:
        """Whether ``answers`` are wholly right."""
        ended = Transcript(rounds, len(self.turns), (), answers.reshape(rounds.answers.shape))
        success = self.dealer.outcome(ended).success
        assert success is not None
        return success

    def _observer(self, seat: str) -> Observer:
        if seat not in self.role_of:
            check_choice("seat", seat, self.seats)
        return self.observers[self.role_of[seat].name]
