"""A GRU, an LSTM and a Transformer that read one input at a time, behind one interface.

The first two are torch's own cells, with a faster form of the same formula for the CPU.
"""

import math
from typing import Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional

from emcomm_baselines.agents.arithmetic import Linear
from emcomm_baselines.agents.gates import CellStep, Gates, gru_gates, lstm_gates

State = tuple[Tensor, ...]
"""Each part has a row for each sequence. The first is the output, ``(rows, hidden)``."""

ATTENTION_HEADS = 4


class Cell(Protocol):
    def start(self, first: Tensor) -> State:
        """The state before any input, from ``(rows, hidden)`` numbers."""

    def step(self, inputs: Tensor, state: State, parents: Tensor | None = None) -> State:
        """The next state. ``parents`` gives each input's row of ``state``; by default its own."""


def rows_of(table: Tensor, rows: Tensor | None) -> Tensor:
    return table if rows is None else table.index_select(0, rows)


class GRU(nn.GRUCell):
    """Torch's ``GRUCell``, with ``start(vector)`` and ``step(inputs, state)``.

    Args:
        input_size: The width of each input.
        hidden_size: The width of the output, which is ``state[0]``.
        bias: Leave it on, as the step for the CPU needs the biases.
        device: Where the weights are made.
        dtype: Their type.

    >>> cell = GRU(4, 16)
    >>> cell.step(torch.zeros(8, 4), cell.start(torch.zeros(8, 16)))[0].shape
    torch.Size([8, 16])
    """

    def start(self, first: Tensor) -> State:
        return (first,)

    def step(self, inputs: Tensor, state: State, parents: Tensor | None = None) -> State:
        if inputs.is_cpu and inputs.dtype == torch.float32:
            return _cpu_step(self, gru_gates, inputs, state, parents)
        return (self(inputs, rows_of(state[0], parents)),)


class LSTM(nn.LSTMCell):
    """Torch's ``LSTMCell``, with ``start(vector)`` and ``step(inputs, state)``.

    Args:
        input_size: The width of each input.
        hidden_size: The width of the output, which is ``state[0]``.
        bias: Leave it on, as the step for the CPU needs the biases.
        device: Where the weights are made.
        dtype: Their type.

    >>> cell = LSTM(4, 16)
    >>> output, memory = cell.step(torch.zeros(8, 4), cell.start(torch.zeros(8, 16)))
    """

    def start(self, first: Tensor) -> State:
        return first, torch.zeros_like(first)

    def step(self, inputs: Tensor, state: State, parents: Tensor | None = None) -> State:
        if inputs.is_cpu and inputs.dtype == torch.float32:
            return _cpu_step(self, lstm_gates, inputs, state, parents)
        return tuple(self(inputs, tuple(rows_of(part, parents) for part in state)))


class Transformer(nn.Module):
    """One causal Transformer layer that reads an input at a time, as :class:`GRU` does.

    It normalises first. Its state keeps the keys and values of all inputs.

    Args:
        input_size: The width of each input.
        hidden_size: The width of the output, which is ``state[0]``.

    >>> cell = Transformer(4, 16)
    >>> cell.step(torch.zeros(8, 4), cell.start(torch.zeros(8, 16)))[0].shape
    torch.Size([8, 16])
    """

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.heads = math.gcd(hidden_size, ATTENTION_HEADS)
        self.token = Linear(input_size, hidden_size)
        self.query_key_value = nn.Sequential(
            nn.LayerNorm(hidden_size), Linear(hidden_size, 3 * hidden_size)
        )
        self.attended = Linear(hidden_size, hidden_size)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(hidden_size),
            Linear(hidden_size, 2 * hidden_size),
            nn.ReLU(),
            Linear(2 * hidden_size, hidden_size),
        )
        self.norm = nn.LayerNorm(hidden_size)

    def start(self, first: Tensor) -> State:
        return first, *self._by_head(first)[1:]

    def step(self, inputs: Tensor, state: State, parents: Tensor | None = None) -> State:
        token = self.token(inputs)
        token = token + _position_code(state[1].shape[2], token)
        query, *latest = self._by_head(token)
        keys, values = (
            torch.cat([rows_of(earlier, parents), new], 2)
            for earlier, new in zip(state[1:], latest, strict=True)
        )
        attended = functional.scaled_dot_product_attention(query, keys, values)
        token = token + self.attended(attended.flatten(1))
        return self.norm(token + self.feed_forward(token)), keys, values

    def _by_head(self, token: Tensor) -> State:
        """Its query, key and value, each ``(rows, heads, 1, width)``."""
        return tuple(self.query_key_value(token).view(len(token), 3, self.heads, 1, -1).unbind(1))


CELLS: dict[str, type[GRU | LSTM | Transformer]] = {
    "gru": GRU,
    "lstm": LSTM,
    "transformer": Transformer,
}


def _position_code(position: int, like: Tensor) -> Tensor:
    """Sines and cosines of geometrically spaced wavelengths (Vaswani et al., 2017)."""
    index = torch.arange(like.shape[-1], device=like.device)
    angles = position * 10_000 ** (-(index - index % 2) / len(index))
    return (angles + index % 2 * math.pi / 2).sin()


def _cpu_step(
    cell: GRU | LSTM, gates: Gates, inputs: Tensor, state: State, parents: Tensor | None
) -> State:
    weights = cell.weight_ih, cell.bias_ih, cell.weight_hh, cell.bias_hh
    following: State = CellStep.apply(gates, parents, inputs, *weights, *state)  # type: ignore[no-untyped-call]
    return following
