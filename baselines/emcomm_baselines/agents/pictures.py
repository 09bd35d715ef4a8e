"""A small convolutional encoder, for agents that learn from pixels."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from emcomm_baselines.agents.arithmetic import Linear, bfloat16_is_on
from emcomm_envs.worlds.own_arrays import is_picture

WIDTHS = (16, 32, 64)
KERNELS = (4, 3, 3)
LONGEST_SIDE = 64
"""Larger pictures are first averaged down, to this or less."""
DIMMEST = 0.1
"""A colour channel is not brightened further than from this to 1."""


class PictureEncoder(nn.Module):
    """A small CNN from ``(..., frames, height, width[, colours])`` to ``(..., hidden)``.

    Each frame is white-balanced: a colour channel is divided by its largest value, which becomes a
    feature. Otherwise colour drowns out form, and agents are slow to speak of anything else.
    Three strided convolutions follow. Each of their features keeps its largest value over the
    frame, so it says what is there and not where. Last comes batch normalisation, without which
    all pictures would start with nearly one message.

    Args:
        shape: That of one view, with its frames first.
        hidden: ``None`` leaves out the last linear layer; there are then ``features`` outputs.

    >>> PictureEncoder((1, 32, 32, 3), 64)(torch.rand(8, 1, 32, 32, 3)).shape
    torch.Size([8, 64])
    """

    mean: Tensor
    variance: Tensor

    def __init__(self, shape: Sequence[int], hidden: int | None = None) -> None:
        super().__init__()
        if not is_picture(shape[1:]):
            raise ValueError(f"shape must be (frames, height, width[, colours]); got {shape}.")
        frames, height, width, colours = (*shape, 1)[:4]
        self._axes, self._frame = len(shape), (height, width, colours)
        self._shrinking = [math.ceil(side / LONGEST_SIDE) for side in (height, width)]
        self.features = frames * (WIDTHS[-1] + colours)
        sizes = zip((colours, *WIDTHS), WIDTHS, KERNELS, strict=False)
        self.convolutions = nn.ModuleList(nn.Conv2d(*each) for each in sizes)
        self.register_buffer("mean", torch.zeros(self.features))
        self.register_buffer("variance", torch.ones(self.features))
        self.output = nn.Identity() if hidden is None else Linear(self.features, hidden)

    def forward(self, pictures: Tensor) -> Tensor:
        # The colours stay last in memory, which is the order that a CPU convolves fastest.
        maps = pictures.reshape(-1, *self._frame).permute(0, 3, 1, 2)
        if self._shrinking != [1, 1]:
            maps = functional.avg_pool2d(maps, self._shrinking)
        light = _largest(maps)
        maps = maps / light.clamp(min=DIMMEST)
        dtype = torch.bfloat16 if bfloat16_is_on() else maps.dtype
        for depth, layer in enumerate(self.convolutions):
            weight, bias = (each.to(dtype) for each in layer.parameters())
            maps = maps.relu_() if depth else maps.to(dtype)
            maps = functional.conv2d(maps, weight, bias, stride=2, padding=1)
        found = torch.cat([light, _largest(maps.float())], 1).reshape(-1, self.features)
        # One picture alone has no spread of its own.
        own = self.training and len(found) > 1
        found = functional.batch_norm(found, self.mean, self.variance, training=own)
        encoded: Tensor = self.output(found)
        return encoded.view(*pictures.shape[: -self._axes], -1)


def _largest(maps: Tensor) -> Tensor:
    return functional.max_pool2d(maps, maps.shape[2:])
