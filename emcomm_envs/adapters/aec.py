"""A game as a PettingZoo ``AECEnv``."""

from copy import copy, deepcopy
from typing import Any

import numpy as np
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from emcomm_envs.adapters.parallel import ParallelGameEnv
from emcomm_envs.episode import BySeat, Seed
from emcomm_envs.rendering import Rendered


class AECGameEnv(parallel_to_aec_wrapper):  # type: ignore[misc]
    """Each turn is a cycle: the active agents act, and then the idle ones, which may play ``None``.

    An agent's reward is in ``rewards`` after a step of its own, as Tianshou credits an agent with
    nothing else. So where several agents act in a turn that is scored, all but the last are
    selected once more, idle.
    """

    env: ParallelGameEnv
    agent_selection: str
    terminations: dict[str, bool]
    truncations: dict[str, bool]

    def __init__(self, env: ParallelGameEnv) -> None:
        if hasattr(env, "num_envs"):
            raise ValueError("The AEC form plays one environment: give it make, not make_batched.")
        super().__init__(env)
        self.game = env.game
        self.agents = list(env.agents)
        self._active: list[str] | None = None

    @property
    def active_agents(self) -> list[str]:
        """The agents whose actions this cycle reads."""
        return self.env.active_agents if self._active is None else list(self._active)

    @property
    def max_cycles(self) -> int | None:
        return self.env.max_cycles

    @max_cycles.setter
    def max_cycles(self, cycles: int | None) -> None:
        self.env.max_cycles = cycles

    @property
    def np_random(self) -> np.random.Generator:
        return self.env.np_random

    @np_random.setter
    def np_random(self, rng: np.random.Generator) -> None:
        self.env.np_random = rng

    def reset(self, seed: Seed = None, options: dict[str, Any] | None = None) -> None:
        super().reset(seed, options)
        self._open_cycle()

    def observe(self, agent: str) -> Any:
        seen = self._observations[agent]
        return seen.copy() if isinstance(seen, np.ndarray) else deepcopy(seen)

    def step(self, action: Any) -> None:
        active = self.env.active_agents if self._active is None else self._active
        if not active and not self.agents:
            raise RuntimeError("The episode is over. Call reset() to start another.")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        if agent in active:
            # Actions are held back until all are in, which is too late to retry a bad one.
            self.env.check_action(agent, action)
            self._actions[agent] = action.copy() if isinstance(action, np.ndarray) else copy(action)
            if agent == active[-1]:
                self._play_turn()
        self.rewards = rewards = self._no_rewards.copy()
        rewards[agent] = self._cumulative_rewards[agent] = self._owed.pop(agent, 0.0)
        del self._waiting[0]
        if self._waiting:
            self.agent_selection = self._waiting[0]
        else:
            self._observations, self.terminations, self.truncations, self.infos = self._next
            self._open_cycle()

    def render(self, mode: str | None = None) -> Rendered:
        return self.env.render(mode)

    def _open_cycle(self) -> None:
        self._active = active = self.env.active_agents
        # PettingZoo's aec_to_parallel expects agents to be selected in the order of this list.
        self.agents = active + [agent for agent in self.possible_agents if agent not in active]
        self._waiting, self.agent_selection = list(self.agents), self.agents[0]
        self._actions: BySeat = {}
        self._owed: BySeat = {}
        self._no_rewards = dict.fromkeys(self.agents, 0.0)

    def _play_turn(self) -> None:
        """What follows from the turn shows when the cycle ends, but for the rewards."""
        observations, rewards, terminations, truncations, infos = self.env.step(self._actions)
        self._next = observations, dict(terminations), dict(truncations), dict(infos)
        self._owed = dict(rewards)
        again = [agent for agent in self.active_agents[:-1] if rewards[agent] or infos[agent]]
        self._active = [agent for agent in self.active_agents if agent not in again]
        self._waiting += again
        for agent in again:
            self._observations[agent] = _blank(self._observations[agent])


def _blank(observation: Any) -> Any:
    if isinstance(observation, dict):
        return {name: np.zeros_like(part) for name, part in observation.items()}
    return np.zeros_like(observation)
