"""Agents play a batch of rounds through all of a game's turns, in tensors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from emcomm_baselines.agents.channels import length_cost, transmit
from emcomm_baselines.training.moves import Choice, Move, make_move
from emcomm_baselines.training.population import Population
from emcomm_baselines.training.seen import Seen
from emcomm_envs import Channel, Game, Outcome, Rounds, Symbols, Transcript
from emcomm_envs.checks import check_choice
from emcomm_envs.seating import SeatedRole
from emcomm_envs.turns import Speech


class Sampling(NamedTuple):
    """How agents' outputs become actions."""

    draw_messages: bool = True
    draw_answers: bool = False
    temperature: float | None = None
    """With one, gradients pass through the channel."""
    hard: bool = False
    frozen: str | None = None
    """A side that has no reason to explore, and so plays as it does in evaluation."""


class Percepts(NamedTuple):
    """Those of one speech, each ``(batch, seats, *percept_shape)``."""

    sent: Tensor
    heard: Tensor


@dataclass(frozen=True)
class Played:
    """The finished rounds that :meth:`Step.play` returns. A tensor has a number for each.

    >>> from dataclasses import replace
    >>> def reinforce(step):
    ...     played = step.play()
    ...     losses = [-reward * played.log_prob(seat) for seat, reward in played.rewards.items()]
    ...     step.learn(sum(losses).mean())
    >>> method = replace(METHODS["rnn-reinforce"], name="mine", update=reinforce)
    >>> trained = train(method, "emcomm/signal-v0", rounds=512)
    """

    game: Game
    """The one that was played."""
    moves: Sequence[Move]
    """Each turn of each seat, in order, with its ``seat``, ``seen``, ``message``, ``answer`` and
    ``extras``."""
    transcript: Transcript
    """What was dealt, said and answered, in NumPy."""
    outcome: Outcome
    """The rewards and the success, in NumPy."""
    device: torch.device
    """Where the tensors are."""
    answer_revealed: bool
    """Whether the method's track allows :meth:`answer_loss`."""

    @cached_property
    def rewards(self) -> dict[str, Tensor]:
        """By seat, less the cost of the messages."""
        return {seat: self._tensor(x, np.float32) for seat, x in self.outcome.rewards.items()}

    @property
    def success(self) -> Tensor | None:
        """1 where a round was wholly right; ``None`` in a game that has no accuracy."""
        success = self.outcome.success
        return None if success is None else self._tensor(success, np.float32)

    @property
    def is_cooperative(self) -> bool:
        """Whether there are right answers, and the task gives all seats one reward."""
        first, *others = self.outcome.rewards.values()
        return self.outcome.success is not None and all(each is first for each in others)

    def log_prob(self, seat: str) -> Tensor:
        """The log-probability of all that a seat drew at random."""
        return self._sum([choice.log_prob for choice in self._drawn(seat)])

    def entropy(self, seat: str) -> Tensor:
        """The entropy of all that a seat drew at random."""
        return self._sum([choice.entropy for choice in self._drawn(seat)])

    def answer_loss(self) -> Tensor:
        """The cross-entropy, or the squared error, summed over the questions that are no ties."""
        if not self.answer_revealed:
            raise ValueError(
                'On the track "reward", agents are not told the right answer. Learn from '
                'played.rewards, or give the method the track "answer".'
            )
        rounds, losses = self.transcript.rounds, []
        for move in self.moves:
            if move.answer:
                questions = self.game.role_of[move.seat].questions
                columns = np.s_[:, questions.start : questions.stop]
                decided, answers = rounds.decided[columns], rounds.answers[columns]
                kind = np.int64 if move.answer.actions.dtype == np.int64 else np.float32
                errors = move.answer.errors(self._tensor(np.where(decided, answers, 0), kind))
                losses.append((errors if decided.all() else errors * self._tensor(decided)).sum(1))
        return self._sum(losses)

    def length_cost(self) -> Tensor:
        """What the messages take off the reward, with its gradient if they are relaxed."""
        costs = []
        for move in self.moves:
            channel = self.game.role_of[move.seat].channel
            if move.message and isinstance(channel, Symbols) and channel.has_cost:
                costs.append(length_cost(move.message.value, channel))
        return self._sum(costs)

    def _drawn(self, seat: str) -> list[Choice]:
        check_choice("seat", seat, self.game.seats)
        return [choice for move in self.moves if move.seat == seat for choice in move.drawn]

    def _sum(self, terms: list[Tensor]) -> Tensor:
        if not terms:
            return torch.zeros(len(self.transcript.rounds.answers), device=self.device)
        return sum(terms[1:], terms[0])

    def _tensor(self, array: NDArray[Any], kind: Any = None) -> Tensor:
        return torch.from_numpy(np.array(array, kind)).to(self.device)


class Referee:
    """Shows each seat what the game's own observation would hold, and carries the messages."""

    def __init__(
        self, game: Game, population: Population, device: torch.device, answer_revealed: bool
    ) -> None:
        self.game, self.device, self.answer_revealed = game, device, answer_revealed
        self._population = population
        self._specs = {seat: spec for spec in population.specs.values() for seat in spec.seats}

    def play(
        self,
        agents: Mapping[str, nn.Module],
        rounds: Rounds,
        rng: np.random.Generator,
        sampling: Sampling,
    ) -> Played:
        game, count = self.game, len(rounds.answers)
        dealt = {name: self._dealt(role, rounds) for name, role in game.roles.items()}
        moves: list[Move] = []
        percepts: list[Percepts] = []
        memories: dict[str, dict[str, Any]] = {}
        speeches, answers = [], []
        for turn, roles in enumerate(game.turns):
            for role in roles:
                step, made = role.turns.index(turn), []
                for index, seat in enumerate(role.seats):
                    spec = self._specs[seat]
                    parts: dict[str, Any] = self._history(role, step, index, percepts, count)
                    parts |= dealt[role.name][index]
                    seen = Seen(spec, count, self.device, step * role.role.remembers, **parts)
                    draws = spec.side != sampling.frozen
                    seen.temperature, seen.hard = sampling.temperature, sampling.hard or not draws
                    if role.role.remembers:
                        seen.memory = memories.setdefault(seat, seen.memory)
                    drawing = draws and sampling.draw_messages, draws and sampling.draw_answers
                    move = make_move(agents[spec.name], seat, seen, *drawing)
                    made.append(move if role.role.remembers else _as_played(move, role, turn))
                if role.channel and turn in role.speaks_in:
                    messages = [move.message for move in made if move.message]
                    speech, perceived = self._speech(role, role.channel, messages, rng, sampling)
                    speeches.append(speech)
                    percepts.append(perceived)
                answers += [x.answer.actions.reshape(count, -1) for x in made if x.answer]
                moves += made
        ended = Transcript(rounds, len(game.turns), tuple(speeches), np.concatenate(answers, 1))
        return Played(game, moves, ended, game.outcome(ended), self.device, self.answer_revealed)

    def _dealt(self, role: SeatedRole, rounds: Rounds) -> list[dict[str, Tensor]]:
        """For each seat, the parts that no turn changes."""
        observer, speakers = self.game.observers[role.name], len(role.views)
        seats: list[dict[str, NDArray[Any]]] = [{} for _ in role.seats]
        if role.role.sees:
            views = observer.look(rounds.perspectives[:, role.role.sees])
            for index, parts in enumerate(seats):
                parts["view"] = views[:, index // speakers, index % speakers]
        if role.role.context:
            pools = rounds.pools
            real, looks = observer.context(rounds) if pools is None else observer.pooled(pools)
            name = "distractors" if role.role.answers is None else "candidates"
            for index, parts in enumerate(seats):
                parts["mask"], parts[name] = real, looks[:, :, index % speakers]
        if rounds.private is not None and role.role.private:
            for parts in seats:
                parts["private"] = rounds.private[:, role.private].astype(np.float32)
        return [
            self._population.standardised(
                self._specs[seat], {name: self._tensor(array) for name, array in parts.items()}
            )
            for seat, parts in zip(role.seats, seats, strict=True)
        ]

    def _history(
        self, role: SeatedRole, step: int, seat: int, percepts: Sequence[Percepts], count: int
    ) -> dict[str, Tensor]:
        observer = self.game.observers[role.name]
        shown = observer.entries[0 if role.role.remembers else step : step + 1]
        entries = [entry for each in shown for entry in each]
        filled = {
            "messages": [percepts[x.speech].heard for x in entries if not x.own],
            "said": [percepts[x.speech].sent[:, seat, None] for x in entries if x.own],
        }
        parts = {}
        for name, pieces in filled.items():
            if name in observer.layout:
                slots, *shape = observer.layout[name]
                if empty := slots - sum(piece.shape[1] for piece in pieces):
                    pieces.append(torch.zeros(count, empty, *shape, device=self.device))
                parts[name] = torch.cat(pieces, 1) if pieces[1:] else pieces[0]
        return parts

    def _speech(
        self,
        role: SeatedRole,
        channel: Channel,
        messages: Sequence[Choice],
        rng: np.random.Generator,
        sampling: Sampling,
    ) -> tuple[Speech, Percepts]:
        actions = np.stack([message.actions for message in messages], 1)
        if sampling.temperature is None:
            sent = channel.transmit(actions)
            speech = Speech(role.name, actions, sent, channel.disturb(actions, sent, rng))
            return speech, Percepts(self._tensor(speech.sent), self._tensor(speech.heard))
        values = [message.value for message in messages]
        said = torch.stack(values, 1) if values[1:] else values[0][:, None]
        clean = transmit(said, channel)
        noisy = transmit(said, channel, rng) if channel.noise or channel.erasure else clean
        arrays = (each.detach().cpu().numpy() for each in (clean, noisy))
        return Speech(role.name, actions, *arrays), Percepts(clean, noisy)

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self.device)


def _as_played(move: Move, role: SeatedRole, turn: int) -> Move:
    """An agent that forgets cannot tell its turns apart, so it offers more than the game takes."""
    message = move.message if turn in role.speaks_in else None
    return replace(move, message=message, answer=move.answer if turn == role.answers_in else None)
