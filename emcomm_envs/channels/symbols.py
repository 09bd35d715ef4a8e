"""Messages of discrete symbols."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import MultiDiscrete
from numpy.typing import NDArray

from emcomm_envs.channels.channel import Channel
from emcomm_envs.checks import check_count, check_number

MAX_LENGTH = 1_000
MAX_VOCABULARY = 10_000


@dataclass(frozen=True)
class Symbols(Channel):
    """``max_len`` symbols from ``vocab_size``, perceived one-hot.

    ``noise`` is the chance that a symbol is replaced by a uniformly random one.
    """

    max_len: int = 2
    vocab_size: int = 5
    eos: int | None = None
    """The symbol that ends a message. It is heard, and counts in ``max_len`` and ``vocab_size``;
    what follows it is not heard. By default no symbol does."""
    length_cost: float = 0.0
    """Taken off the reward for each symbol sent, the end symbol included."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("max_len", self.max_len, most=MAX_LENGTH)
        check_count("vocab_size", self.vocab_size, least=2, most=MAX_VOCABULARY)
        check_number("length_cost", self.length_cost)
        if self.noise > 1:
            raise ValueError(f"noise is a probability for symbols; got {self.noise}.")
        if self.eos is not None:
            check_count("eos", self.eos, least=0, most=self.vocab_size - 1)
        elif self.length_cost:
            raise ValueError("length_cost needs an end symbol, such as eos=0.")

    @property
    def percept_shape(self) -> tuple[int, ...]:
        return self.max_len, self.vocab_size

    def action_space(self) -> MultiDiscrete:
        return MultiDiscrete([self.vocab_size] * self.max_len)

    def sent(self, actions: NDArray[Any]) -> NDArray[np.bool_]:
        """Which positions belong to the message: those up to the first end symbol."""
        ends = np.equal(actions, -1 if self.eos is None else self.eos)
        return np.asarray(ends.cumsum(axis=-1) == ends)

    def transmit(self, actions: NDArray[Any]) -> NDArray[np.float32]:
        one_hot = np.zeros(actions.size * self.vocab_size, np.float32)
        places = np.arange(0, one_hot.size, self.vocab_size) + actions.ravel()
        one_hot[places] = 1 if self.eos is None else self.sent(actions).ravel()
        return one_hot.reshape(*actions.shape, self.vocab_size)

    def transmit_noisily(
        self, actions: NDArray[Any], rng: np.random.Generator
    ) -> NDArray[np.float32]:
        # What was never sent cannot be heard, even when noise replaces the end symbol.
        sent = actions if self.eos is None else np.where(self.sent(actions), actions, self.eos)
        others = rng.integers(self.vocab_size, size=actions.shape)
        return self.transmit(np.where(rng.random(actions.shape) < self.noise, others, sent))

    def cost(self, actions: NDArray[Any]) -> NDArray[np.float64] | None:
        return self.length_cost * self.sent(actions).sum(axis=-1) if self.length_cost else None
