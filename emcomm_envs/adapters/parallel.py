"""A game as a PettingZoo ``ParallelEnv``."""

from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from emcomm_envs.adapters.episode import RENDER_MODES, BySeat, Episode
from emcomm_envs.game import Game


class ParallelGameEnv(Episode, ParallelEnv):  # type: ignore[misc]
    """One round at a time. The options are those of :class:`Episode`."""

    metadata = {"name": "emcomm", "render_modes": RENDER_MODES, "is_parallelizable": True}  # noqa: RUF012

    def __init__(self, game: Game, **options: Any) -> None:
        super().__init__(game, (), **options)

    def _for_each_seat(self, value: Any) -> BySeat:
        plain = value.item() if isinstance(value, np.generic) else value
        return dict.fromkeys(self.possible_agents, plain)
