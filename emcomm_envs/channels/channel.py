"""What every channel provides."""

from typing import Any, Protocol

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray


class Channel(Protocol):
    @property
    def percept_shape(self) -> tuple[int, ...]:
        """The shape of one message as the receiver perceives it, with values from 0 to 1."""

    def action_space(self) -> Space[Any]: ...

    def transmit(self, actions: NDArray[Any]) -> NDArray[np.float32]:
        """The percepts of valid ``actions``, which may have any leading axes."""
