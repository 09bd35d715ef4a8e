"""What every channel provides."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

from emcomm_envs.checks import check_number


@dataclass(frozen=True)
class Channel(ABC):
    """Its methods take valid actions, with any leading axes."""

    _: KW_ONLY
    noise: float = 0.0
    """The deviation of Gaussian noise on what is perceived, unless the channel says otherwise."""

    lowest_percept: ClassVar[int] = 0
    """Percepts run from this to 1."""

    def __post_init__(self) -> None:
        check_number("noise", self.noise)

    @property
    @abstractmethod
    def percept_shape(self) -> tuple[int, ...]:
        """The shape of one message as the receiver perceives it."""

    @abstractmethod
    def action_space(self) -> Space[Any]: ...

    @abstractmethod
    def transmit(self, actions: NDArray[Any]) -> NDArray[np.float32]:
        """The percepts, without noise."""

    def transmit_noisily(
        self, actions: NDArray[Any], rng: np.random.Generator
    ) -> NDArray[np.float32]:
        percepts = self.transmit(actions)
        noisy = percepts + np.float32(self.noise) * rng.standard_normal(percepts.shape, np.float32)
        return noisy.clip(self.lowest_percept, 1)

    def cost(self, actions: NDArray[Any]) -> NDArray[np.float64] | None:
        """What each message takes off the reward; ``None`` if messages are free."""
        return None
