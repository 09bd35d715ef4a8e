"""Many rounds in lockstep, with the calls of a ``ParallelEnv``."""

from typing import Any

import numpy as np

from emcomm_envs.adapters.episode import BySeat, Episode
from emcomm_envs.checks import check_count
from emcomm_envs.game import Game
from emcomm_envs.memory import keep_freed_memory


class BatchedGameEnv(Episode):
    """Observations, actions, rewards, flags and infos all gain a leading axis of ``num_envs``.

    The spaces are those of a single environment. All episodes end together; then call ``reset``.
    """

    def __init__(self, game: Game, num_envs: int, **options: Any) -> None:
        check_count("num_envs", num_envs)
        super().__init__(game, (num_envs,), **options)
        self.num_envs = num_envs
        keep_freed_memory()

    def _for_each_seat(self, value: Any) -> BySeat:
        dtype = bool if np.result_type(value) == np.bool_ else np.float32
        table = np.full((len(self.possible_agents), self.num_envs), value, dtype)
        return dict(zip(self.possible_agents, table, strict=True))
