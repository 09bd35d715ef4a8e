"""Messages of discrete symbols."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import MultiDiscrete
from numpy.typing import NDArray

from emcomm_envs.checks import check_count

MAX_LENGTH = 1_000
MAX_VOCABULARY = 10_000


@dataclass(frozen=True)
class Symbols:
    """Exactly ``max_len`` symbols from ``vocab_size``, perceived one-hot. None ends a message."""

    max_len: int = 2
    vocab_size: int = 5

    def __post_init__(self) -> None:
        check_count("max_len", self.max_len, most=MAX_LENGTH)
        check_count("vocab_size", self.vocab_size, least=2, most=MAX_VOCABULARY)

    @property
    def percept_shape(self) -> tuple[int, ...]:
        return self.max_len, self.vocab_size

    def action_space(self) -> MultiDiscrete:
        return MultiDiscrete([self.vocab_size] * self.max_len)

    def transmit(self, actions: NDArray[Any]) -> NDArray[np.float32]:
        return np.asarray(actions[..., None] == np.arange(self.vocab_size), np.float32)
