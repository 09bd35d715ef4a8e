"""One seat as a Gymnasium ``Env`` or ``VectorEnv``."""

from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, iterate
from numpy.typing import NDArray

from emcomm_envs.adapters.batched import BatchedGameEnv
from emcomm_envs.adapters.seat import Seat
from emcomm_envs.checks import check_choice
from emcomm_envs.rendering import RENDER_FPS, RENDER_MODES

METADATA = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}
AUTORESET_MODES = {name: mode for mode in AutoresetMode for name in (mode.name, mode.value)}

Info = dict[str, Any]


class SeatEnv(Env[Any, Any]):
    metadata = METADATA

    def __init__(self, seat: Seat) -> None:
        self.seat, self.game, self.render_mode = seat, seat.env.game, seat.env.render_mode
        self.observation_space, self.action_space = seat.observation_space, seat.action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=_plain(seed))
        return self.seat.reset(seed), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        observation, reward, over, info = self.seat.step(action)
        return observation, reward, over, False, info

    def render(self) -> Any:
        return self.seat.env.render()

    def close(self) -> None:
        self.seat.env.close()


class SeatVectorEnv(VectorEnv[Any, Any, Any]):
    """All episodes end together.

    ``SAME_STEP`` is the default, as ``NEXT_STEP`` makes every other step of a one-round game a
    filler with no reward.
    """

    def __init__(
        self, seat: Seat, autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP
    ) -> None:
        assert isinstance(seat.env, BatchedGameEnv)
        if not isinstance(autoreset_mode, AutoresetMode):
            check_choice("autoreset_mode", autoreset_mode, AUTORESET_MODES)
            autoreset_mode = AUTORESET_MODES[autoreset_mode]
        self.seat, self.game, self.render_mode = seat, seat.env.game, seat.env.render_mode
        self.num_envs = seat.env.num_envs
        self.autoreset_mode = autoreset_mode  # where TorchRL looks
        self.metadata = METADATA | {"autoreset_mode": autoreset_mode}
        self.single_observation_space = seat.observation_space
        self.single_action_space = seat.action_space
        self.observation_space = batch_space(seat.observation_space, self.num_envs)
        self.action_space = batch_space(seat.action_space, self.num_envs)

    def reset(
        self, *, seed: int | list[int] | None = None, options: Info | None = None
    ) -> tuple[Any, Info]:
        if not np.all((options or {}).get("reset_mask", True)):
            raise ValueError("The rounds run in lockstep, so reset_mask must be all True.")
        if isinstance(seed, list):  # one for each environment, but they share a generator
            seed = seed[0]
        super().reset(seed=_plain(seed))
        return self.seat.reset(seed), {}

    def step(self, actions: Any) -> tuple[Any, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        if self.autoreset_mode is AutoresetMode.NEXT_STEP and not self.seat.env.agents:
            rewards = np.zeros(self.num_envs, np.float32)
            return self.seat.reset(), rewards, self._all(False), self._all(False), {}
        observations, rewards, over, info = self.seat.step(actions)
        info = self._with_masks(info)
        if over and self.autoreset_mode is AutoresetMode.SAME_STEP:
            last = np.fromiter(iterate(self.observation_space, observations), object, self.num_envs)
            info = self._with_masks({"final_obs": last, "final_info": info})
            observations = self.seat.reset()
        return observations, rewards, self._all(over), self._all(False), info

    def render(self) -> Any:
        """The first environment's round, alone in a tuple."""
        shown = self.seat.env.render()
        return None if shown is None else (shown,)

    def close_extras(self, **options: Any) -> None:
        self.seat.env.close()

    def _all(self, flag: bool) -> NDArray[np.bool_]:
        return np.full(self.num_envs, flag)

    def _with_masks(self, info: Info) -> Info:
        """Gymnasium's ``_key`` says which environments have ``key``."""
        return info | {f"_{key}": self._all(True) for key in info}


def _plain(seed: int | None) -> int | None:
    """Gymnasium refuses NumPy's integers."""
    return int(seed) if isinstance(seed, np.integer) else seed
