"""Messages of real numbers."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from emcomm_envs.channels.channel import Channel
from emcomm_envs.checks import check_count

MAX_SIZE = 100_000


@dataclass(frozen=True)
class Continuous(Channel):
    """A channel of vectors in [-1, 1], which the listener perceives as they are.

    >>> Continuous(message_size=4).action_space()
    Box(-1.0, 1.0, (4,), float32)
    """

    message_size: int = 10
    """The length of a vector."""

    lowest_percept: ClassVar[int] = -1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("message_size", self.message_size, most=MAX_SIZE)

    @property
    def percept_shape(self) -> tuple[int, ...]:
        return (self.message_size,)

    def action_space(self) -> Box:
        return Box(-1, 1, self.percept_shape, np.float32)

    def transmit(self, actions: NDArray[Any]) -> NDArray[np.float32]:
        return np.asarray(actions, np.float32)
