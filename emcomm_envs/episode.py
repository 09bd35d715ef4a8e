"""The state of play behind every adapter: round after round, turn by turn."""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box

from emcomm_envs.checks import check_choice, check_count, check_flag
from emcomm_envs.game import Game
from emcomm_envs.rendering import RENDER_MODES, Rendered, render_round, window
from emcomm_envs.state import global_state
from emcomm_envs.turns import Observation, Outcome, Rounds, Transcript

MAX_STEP_BYTES = 8 * 2**30
# Dealing costs about the same for one round as for hundreds.
ROUNDS_DEALT_AHEAD = 512
CANDIDATES_DEALT_AHEAD = 2**17

FLOAT32 = np.dtype(np.float32)

BySeat = dict[str, Any]
Seed = int | Sequence[int] | None
"""Several numbers seed one generator together."""


class Episode(ABC):
    """PettingZoo's parallel calls on arrays with leading axes ``batch_shape``. A step is a turn.

    A seat observes zeros when it is not its turn, and its action is then ignored.
    """

    def __init__(
        self,
        game: Game,
        batch_shape: tuple[int, ...] = (),
        *,
        rounds: int = 1,
        reveal_answer: bool = True,
        max_cycles: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        check_count("rounds", rounds)
        check_flag("reveal_answer", reveal_answer)
        if max_cycles is not None:
            check_count("max_cycles", max_cycles)
        check_choice("render_mode", render_mode, [None, *RENDER_MODES])
        _check_memory(game, math.prod(batch_shape))
        self.game = game
        self.rounds = rounds
        self.reveal_answer = reveal_answer
        self.max_cycles = max_cycles
        self.render_mode = render_mode
        self.batch_shape = batch_shape
        self.possible_agents = list(game.seats)
        self.agents = list(game.seats)
        self.observation_spaces = {seat: game.observation_space(seat) for seat in game.seats}
        self.action_spaces = {seat: game.action_space(seat) for seat in game.seats}
        self._shapes = {x: (*batch_shape, size) for x, size in game.observation_sizes.items()}
        spaces = [x.role.answers for x in game.roles.values() if x.role.answers is not None]
        self._answer_shape = (*batch_shape, *((-1,) if spaces[1:] else spaces[0].shape or ()))
        # Made in the first reset, so that copies of a new environment do not all play alike.
        self._rng: np.random.Generator | None = None
        self._undealt = 0
        self._transcript: Transcript | None = None

        state = global_state(game, Transcript(game.deal(np.random.default_rng(0), 1)), ())
        lowest = min(
            (x.channel.lowest_percept for x in game.roles.values() if x.channel), default=0
        )
        self.state_space = Box(lowest, 1, state.shape[1:], np.float32)

    @abstractmethod
    def _for_each_seat(self, value: Any) -> BySeat:
        """One reward or flag, as this adapter hands it to every seat."""

    @abstractmethod
    def _as_rewards(self, rewards: Mapping[str, Any]) -> BySeat:
        """Each seat's own reward, as this adapter hands it over."""

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    @property
    def transcript(self) -> Transcript:
        """The round so far, with all that the seats are not shown."""
        if self._transcript is None:
            raise RuntimeError("Call reset() first.")
        return self._transcript

    @property
    def active_agents(self) -> list[str]:
        """The seats whose actions the next step reads."""
        active = self.game.active_seats(self.transcript)
        return active if self.agents else []

    @property
    def np_random(self) -> np.random.Generator:
        """Deals the rounds and draws the noise."""
        if self._rng is None:
            self._rng = np.random.default_rng()
        return self._rng

    @np_random.setter
    def np_random(self, rng: np.random.Generator) -> None:
        self._rng, self._undealt = rng, 0

    def reset(
        self, seed: Seed = None, options: dict[str, Any] | None = None
    ) -> tuple[BySeat, BySeat]:
        if seed is not None:
            self.np_random = np.random.default_rng(seed)
        self.agents = list(self.possible_agents)
        self._steps = 0
        self._open_round()
        return self._observations(), {seat: {} for seat in self.agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[BySeat, BySeat, BySeat, BySeat, BySeat]:
        game, transcript = self.game, self.transcript
        if not self.agents:
            raise RuntimeError("The episode is over. Call reset() to start another.")
        self._transcript = transcript = game.advance(transcript, actions, self._rng)
        self._steps += 1
        if round_is_over := transcript.turns == len(game.turns):
            outcome = game.outcome(transcript)
            rewards, infos = self._as_rewards(outcome.rewards), self._final_infos(outcome)
        else:
            rewards, infos = self._for_each_seat(0.0), {seat: {} for seat in self.agents}
        if self.render_mode == "human":
            self.render()
        terminated = round_is_over and self._steps >= len(game.turns) * self.rounds
        truncated = not terminated and self._steps >= (self.max_cycles or math.inf)
        if terminated or truncated:
            self.agents = []
        elif round_is_over:
            self._open_round()
        terminations, truncations = self._for_each_seat(terminated), self._for_each_seat(truncated)
        return self._observations(), rewards, terminations, truncations, infos

    def check_action(self, agent: str, action: Any) -> None:
        """Raise the error that ``step`` would raise for this action."""
        role, transcript = self.game.role_of.get(agent), self.transcript
        if self.agents and role and transcript.turns in role.turns:
            role.checker(self.batch_shape).stack({agent: action}, (agent,))

    def state(self) -> Observation:
        """For a central critic: whose turn it is, what was dealt, and the messages."""
        transcript = self.transcript
        active = self.game.active_roles(transcript) if self.agents else ()
        return global_state(self.game, transcript, active)

    def render(self, mode: str | None = None, index: int = 0) -> Rendered:
        """The round so far (of a batch, that at ``index``): an RGB frame, text, or in a window."""
        mode = mode or self.render_mode
        if mode is None:
            warnings.warn("render() needs a render_mode, and none was given.", stacklevel=2)
            return None
        return render_round(mode, self.game, self.transcript.rows((index,) * len(self.batch_shape)))

    def close(self) -> None:
        window.close()

    def _open_round(self) -> None:
        if not self._undealt:
            self._deck = deal_ahead(self.game, self.np_random, self.batch_shape)
            self._undealt = len(self._deck.referents)
        self._undealt -= 1
        self._transcript = Transcript(self._deck.rows(self._undealt))
        self._kept: dict[str, Observation] = {}
        if self.render_mode == "human":
            self.render()

    def _observations(self) -> BySeat:
        assert self._transcript is not None
        seen = self.game.observe(self._transcript, self._kept)
        return {
            seat: seen[seat] if seat in seen else np.zeros(shape, FLOAT32)
            for seat, shape in self._shapes.items()
        }

    def _final_infos(self, outcome: Outcome) -> BySeat:
        if outcome.success is None:
            infos: BySeat = {seat: {} for seat in self.agents}
        else:
            infos = {x: {"success": won} for x, won in self._for_each_seat(outcome.success).items()}
        if self.reveal_answer:
            dealt, shape = self.transcript.rounds, self._answer_shape
            answer, decided = dealt.answers.reshape(shape), dealt.decided.reshape(shape)
            for info in infos.values():
                info["answer"], info["decided"] = answer.copy(), decided.copy()
        return infos


def deal_ahead(game: Game, rng: np.random.Generator, batch_shape: tuple[int, ...]) -> Rounds:
    """Batches of rounds, along a new first axis. They are played from the last to the first."""
    batch = math.prod(batch_shape)
    ahead = min(ROUNDS_DEALT_AHEAD, CANDIDATES_DEALT_AHEAD // max(1, game.dealer.candidates))
    batches = max(1, ahead // batch)
    deck = game.deal(rng, batches * batch)
    return deck.map(lambda array: array.reshape(batches, *batch_shape, *array.shape[1:]))


def _check_memory(game: Game, batch: int) -> None:
    size = 4 * batch * sum(game.observation_sizes.values())
    if size > MAX_STEP_BYTES:
        raise ValueError(
            f"One step of {batch:,} environment(s) would hold {size / 2**30:,.0f} GiB of "
            f"observations; the limit is {MAX_STEP_BYTES >> 30} GiB. Lower num_envs, "
            "or a method's batch_size."
        )
