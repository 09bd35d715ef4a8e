"""The paper's encoder: three 3×3 convolutions of stride 2, then two linear layers.

Its first two convolutions have so few channels that a processor idles in them, above all on the
way back. So the picture is cut into blocks of 4×4 pixels, each a position with 16 channels, and
the same two convolutions run as wide 2×2 ones of stride 1. The result is the same.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from emcomm_baselines.methods.stacked import Linear

EMBEDDING = 32
HIDDEN = 128
CHANNELS = (8, 16, 32)
BLOCK = 4


def map_side(pixels: int) -> int:
    """The side of the last feature map: 6 for a drawing, 13 for a grid of digits."""
    return (pixels // BLOCK - 3) // 2 + 1


class PictureEncoder(nn.Module):
    """A convolution's weights run (row, column, input channel) along their middle axis."""

    def __init__(self, side: int, widths: tuple[int, ...] = CHANNELS) -> None:
        super().__init__()
        inputs = [9, 9 * widths[0], 9 * widths[1], map_side(side) ** 2 * widths[2], HIDDEN]
        outputs = [*widths, HIDDEN, EMBEDDING]
        self.layers = nn.ModuleList(Linear(1, *size) for size in zip(inputs, outputs, strict=True))
        for index, layout in enumerate(_block_layouts(widths)):
            self.register_buffer(f"layout_{index}", layout, persistent=False)

    def prepared(self, dtype: torch.dtype) -> PreparedEncoder:
        """The encoder as a function, with its weights laid out and cast once for many calls."""
        parameters = list(self.parameters())
        weights = [weight.squeeze(0).to(dtype) for weight in parameters[0::2]]
        biases = [bias.flatten().to(dtype) for bias in parameters[1::2]]
        for index, layout in enumerate(self.buffers()):
            with_zero = functional.pad(weights[index].flatten(), (0, 1))
            weights[index] = with_zero[layout].permute(0, 3, 1, 2)
        biases[0] = biases[0].repeat(4)
        return PreparedEncoder(weights, biases)


@dataclass(frozen=True)
class PreparedEncoder:
    weights: list[Tensor]
    biases: list[Tensor]

    def __call__(self, pictures: Tensor) -> Tensor:
        """``(batch, side, side)`` to ``(batch, EMBEDDING)``."""
        features = self.third(self.second(self.first(to_blocks(pictures.to(self.dtype)))))
        # Only the top and the left need padding; what it adds at the far edges is dropped here.
        side = map_side(pictures.shape[-1])
        flat = features[:, :side, :side].flatten(1)
        return self.embed(torch.addmm(self.biases[3], flat, self.weights[3]))

    @property
    def dtype(self) -> torch.dtype:
        return self.weights[0].dtype

    def first(self, blocks: Tensor) -> Tensor:
        return _convolve(blocks, self.weights[0], self.biases[0], padding=1).relu_()

    def second(self, first: Tensor, biased: bool = True) -> Tensor:
        """Before its ReLU, which ``third`` applies in place."""
        return _convolve(first, self.weights[1], self.biases[1] if biased else None, padding=1)

    def third(self, second: Tensor) -> Tensor:
        return _convolve(second.relu_(), self.weights[2], self.biases[2], stride=2).relu_()

    def embed(self, hidden: Tensor) -> Tensor:
        """From the first linear layer, before its ReLU."""
        return torch.addmm(self.biases[4], hidden.relu_(), self.weights[4]).float()


Embed = Callable[[Tensor], Tensor]


def _convolve(maps: Tensor, weight: Tensor, bias: Tensor | None, **steps: int) -> Tensor:
    """From and to ``(batch, rows, columns, channels)``."""
    return functional.conv2d(maps.permute(0, 3, 1, 2), weight, bias, **steps).permute(0, 2, 3, 1)


def to_blocks(pictures: Tensor) -> Tensor:
    """``(batch, side, side)`` to ``(batch, side / 4, side / 4, 16)``."""
    count = pictures.shape[-1] // BLOCK
    cut = pictures.reshape(-1, count, BLOCK, count, BLOCK)
    return cut.transpose(2, 3).reshape(-1, count, count, BLOCK**2)


def _block_layouts(widths: tuple[int, ...]) -> list[Tensor]:
    """For each convolution, which weight goes where in its kernel; -1 stands for a zero."""
    first, second, third = (
        np.arange(9 * inputs * outputs).reshape(3, 3, inputs, outputs)
        for inputs, outputs in zip((1, *widths), widths, strict=False)
    )
    # A block has 2×2 first outputs. They read 8×8 pixels: this block and the ones before it.
    spread = np.full((2, 2, 8, 8, widths[0]), -1)
    for row, column in np.ndindex(2, 2):
        top, left = 3 + 2 * row, 3 + 2 * column
        spread[row, column, top : top + 3, left : left + 3] = first[:, :, 0]
    first = np.einsum("abipjqc->abcijpq", spread.reshape(2, 2, 2, 4, 2, 4, -1))
    # A block has one second output, which reads the last 3×3 of their 4×4 first outputs.
    second = np.pad(second, ((1, 0), (1, 0), (0, 0), (0, 0)), constant_values=-1)
    second = np.einsum("iajbco->oijabc", second.reshape(2, 2, 2, 2, *widths[:2]))
    layouts = (
        first.reshape(-1, 2, 2, BLOCK**2),
        second.reshape(widths[1], 2, 2, -1),
        third.transpose(3, 0, 1, 2),
    )
    return [torch.tensor(layout).contiguous() for layout in layouts]
