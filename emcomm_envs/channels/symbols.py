"""Messages of discrete symbols."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
from gymnasium.spaces import MultiDiscrete
from numpy.typing import NDArray

from emcomm_envs.channels.channel import Channel
from emcomm_envs.checks import check_count, check_number

MAX_LENGTH = 1_000
MAX_VOCABULARY = 10_000
MAX_TABLED_VOCABULARY = 256
"""Up to here, looking one-hot rows up is faster than setting them."""


@dataclass(frozen=True)
class Symbols(Channel):
    """A channel of discrete symbols, which the listener perceives one-hot.

    ``noise`` is the chance that a symbol is replaced by a uniformly random one.

    >>> Symbols(max_len=2, vocab_size=3).transmit(np.array([2, 0])).tolist()
    [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]
    """

    max_len: int = 2
    """The number of positions in a message."""
    vocab_size: int = 5
    """The number of different symbols."""
    eos: int | None = None
    """The symbol that ends a message. It is heard, and counts in ``max_len`` and ``vocab_size``;
    what follows it is not heard. By default no symbol does."""
    length_cost: float = 0.0
    """Taken off the reward for each symbol sent, the end symbol included."""

    shown_as = "symbols"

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
        return np.asarray(np.add.accumulate(ends, axis=-1, dtype=np.intp) == ends)

    def transmit(self, actions: NDArray[Any]) -> NDArray[np.float32]:
        if self.vocab_size <= MAX_TABLED_VOCABULARY:
            blank = self.vocab_size
            heard = actions if self.eos is None else np.where(self.sent(actions), actions, blank)
            return _one_hot_rows(self.vocab_size).take(heard, axis=0)
        one_hot = np.zeros(actions.size * self.vocab_size, np.float32)
        places = np.arange(0, one_hot.size, self.vocab_size) + actions.ravel()
        one_hot[places] = 1 if self.eos is None else self.sent(actions).ravel()
        return one_hot.reshape(*actions.shape, self.vocab_size)

    def add_noise(
        self, actions: NDArray[Any], percepts: NDArray[np.float32], rng: np.random.Generator
    ) -> NDArray[np.float32]:
        # What was never sent cannot be heard, even when noise replaces the end symbol.
        others = rng.integers(self.vocab_size, size=actions.shape)
        replaced = rng.random(actions.shape) < self.noise
        return self.transmit(np.where(replaced, others, self.canonical(actions)))

    def erased_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return *shape[:-1], 1

    @property
    def capacity(self) -> int:
        whole = self.word_room
        if self.eos is None:
            return whole
        return whole + sum(len(self._alphabet) ** length for length in range(int(self.max_len)))

    def fitted(self, levels: NDArray[np.int64], speakers: int) -> Self:
        """If it is too small, it gets a position for each attribute and a symbol for each level."""
        if self.capacity ** min(speakers, 64) >= len(np.unique(levels, axis=0)):
            return self
        symbols = int(levels.max()) + 1 + (self.eos is not None)
        return replace(
            self,
            max_len=max(self.max_len, levels.shape[1]),
            vocab_size=max(self.vocab_size, symbols),
        )

    @property
    def has_cost(self) -> bool:
        return bool(self.length_cost)

    def cost(self, actions: NDArray[Any]) -> NDArray[np.float64]:
        return np.asarray(self.length_cost * self.sent(actions).sum(axis=-1))

    @property
    def end_symbol(self) -> int | None:
        return self.eos

    def canonical(self, actions: NDArray[Any]) -> NDArray[Any]:
        """What follows an end symbol becomes more end symbols."""
        return actions if self.eos is None else np.where(self.sent(actions), actions, self.eos)

    @property
    def word_room(self) -> int:
        return int(len(self._alphabet) ** int(self.max_len))

    def words(self, count: int) -> NDArray[Any]:
        """The fewest digits, then the smallest base: a 5×5 grid gets a symbol for an attribute."""
        alphabet = self._alphabet
        length = next(n for n in range(1, self.max_len + 1) if len(alphabet) ** n >= count)
        base = next(n for n in range(1, len(alphabet) + 1) if n**length >= count)
        digits = np.column_stack(np.unravel_index(np.arange(count), (base,) * length))
        messages = np.full((count, self.max_len), self.eos or 0)
        messages[:, :length] = np.take(alphabet, digits)
        return messages

    def describe(self, percept: NDArray[np.float32]) -> str:
        words = []
        for one_hot in percept:
            words.append(str(one_hot.argmax()) if one_hot.any() else "?")
            if words[-1] == str(self.eos):
                break
        return f"says {' '.join(words)}"

    @property
    def _alphabet(self) -> list[int]:
        return [symbol for symbol in range(self.vocab_size) if symbol != self.eos]


@cache
def _one_hot_rows(vocab_size: int) -> NDArray[np.float32]:
    """A row for each symbol, and a blank one."""
    return np.eye(vocab_size + 1, vocab_size, dtype=np.float32)
