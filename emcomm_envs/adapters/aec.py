"""A game as a PettingZoo ``AECEnv``."""

from copy import copy, deepcopy
from typing import Any

from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from emcomm_envs.adapters.parallel import ParallelGameEnv
from emcomm_envs.rendering import Rendered


class AECGameEnv(parallel_to_aec_wrapper):  # type: ignore[misc]
    """Every seat is selected once in each of a round's two steps; an idle one may play ``None``."""

    env: ParallelGameEnv

    def __init__(self, env: ParallelGameEnv) -> None:
        super().__init__(env)
        self.game = env.game
        self.agents = list(env.agents)

    @property
    def active_agents(self) -> list[str]:
        return self.env.active_agents

    @property
    def max_cycles(self) -> int | None:
        return self.env.max_cycles

    @max_cycles.setter
    def max_cycles(self, cycles: int | None) -> None:
        self.env.max_cycles = cycles

    def observe(self, agent: str) -> Any:
        return deepcopy(super().observe(agent))

    def step(self, action: Any) -> None:
        if not self.active_agents and not self.agents:
            raise RuntimeError("The episode is over. Call reset() to start another.")
        # The wrapper holds actions back until all are in, too late to retry a bad one.
        self.env.check_action(self.agent_selection, action)
        super().step(copy(action))

    def render(self, mode: str | None = None) -> Rendered:
        return self.env.render(mode)
