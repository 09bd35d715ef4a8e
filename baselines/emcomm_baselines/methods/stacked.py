"""Many small networks as one: every tensor has a first axis with one entry for each member.

A population of separate modules spends most of its time in Python. Stacked, a layer is one
batched product however many members there are, and the members still share nothing.
"""

import copy
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from emcomm_envs.devices import bfloat16_is_fast


class Linear(nn.Module):
    """``(members, batch, inputs)`` to ``(members, batch, outputs)``."""

    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.fan_in = inputs
        self.weight = nn.Parameter(torch.empty(members, inputs, outputs))
        self.bias = nn.Parameter(torch.empty(members, 1, outputs))

    def forward(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, x, self.weight)


class TemporalConv(Linear):
    """A zero-padded convolution of width 3 over ``(members, frames, batch, inputs)``.

    Each tap is one product over just the frames that it reaches, so padding costs nothing.
    """

    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__(members, inputs, outputs)
        self.fan_in = 3 * inputs
        self.before = nn.Parameter(torch.empty(members, inputs, outputs))
        self.after = nn.Parameter(torch.empty(members, inputs, outputs))

    def forward(self, x: Tensor) -> Tensor:
        _, frames, batch, _ = x.shape
        rows = x.flatten(1, 2)
        y = super().forward(rows)
        # Left to itself, the backward pass would copy each slice transposed, which is far slower.
        y[:, batch:].add_(rows[:, :-batch].contiguous() @ self.before)
        y[:, :-batch].add_(rows[:, batch:].contiguous() @ self.after)
        return torch.unflatten(y, 1, (frames, batch))


class FrameLinear(Linear):
    """What is left of a :class:`TemporalConv` when there is a single frame."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x[:, 0])[:, None]


class TemporalEncoder(nn.Module):
    """Convolutions over time, their mean, and a linear layer, each followed by a ReLU.

    Maps ``(members, frames, batch, channels)`` to ``(members, batch, widths[-1])``. Member ``i``
    has ``lengths[i]`` frames, and then zeros up to the longest view.
    """

    present: Tensor

    def __init__(self, lengths: Sequence[int], channels: int, widths: Sequence[int]) -> None:
        super().__init__()
        members, layer = len(lengths), TemporalConv if max(lengths) > 1 else FrameLinear
        sizes = pairwise([channels, *widths])
        self.convolutions = nn.ModuleList(layer(members, *size) for size in sizes)
        self.output = Linear(members, widths[-1], widths[-1])
        self.padded = min(lengths) < max(lengths)
        present = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        self.register_buffer("present", present[..., None, None])

    def forward(self, x: Tensor) -> Tensor:
        for convolution in self.convolutions:
            x = functional.relu(convolution(x))
            if self.padded:
                x = x * self.present
        return functional.relu(self.output(x.sum(1) / self.present.sum(1)))


def is_halved(precision: str, device: torch.device) -> bool:
    """Whether that setting means bfloat16 here."""
    return precision == "bfloat16" or (precision == "auto" and bfloat16_is_fast(device))


def compute_dtype(precision: str, device: torch.device) -> torch.dtype:
    """The type of a network's large products. Weights and optimisers always keep float32."""
    return torch.bfloat16 if is_halved(precision, device) else torch.float32


class Precision(nn.Module):
    """The type that a training multiplies in. Being in its checkpoint, it holds on any machine."""

    halved: Tensor

    def __init__(self, precision: str, device: torch.device) -> None:
        super().__init__()
        self.register_buffer("halved", torch.tensor(is_halved(precision, device)))

    @property
    def dtype(self) -> torch.dtype:
        return torch.bfloat16 if self.halved else torch.float32

    def _load_from_state_dict(self, state: dict[str, Tensor], prefix: str, *rest: Any) -> None:
        state.setdefault(f"{prefix}halved", self.halved)  # release 0.1.0 stored none
        super()._load_from_state_dict(state, prefix, *rest)


def mlp(members: int, *sizes: int) -> nn.Sequential:
    """Linear layers with a ReLU between each two."""
    layers = [part for size in pairwise(sizes) for part in (Linear(members, *size), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


@torch.no_grad()
def initialise(network: nn.Module, rng: np.random.Generator) -> None:
    """Torch's default initialisation, from a generator that is the same on every device."""
    for layer in network.modules():
        if isinstance(layer, Linear | nn.Conv2d) and layer.weight.requires_grad:
            fan_in = layer.fan_in if isinstance(layer, Linear) else layer.weight[0].numel()
            for parameter in layer.parameters():
                uniform = torch.from_numpy(rng.random(parameter.shape, np.float32))
                parameter.copy_((2 * uniform - 1) / max(fan_in, 1) ** 0.5)


def members_of[Stacked: nn.Module](network: Stacked, chosen: slice) -> Stacked:
    """A copy of a stacked network with only some of its members."""
    part = copy.deepcopy(network)
    for tensor in [*part.parameters(), *part.buffers()]:
        tensor.data = tensor.data[chosen].clone()
    return part
