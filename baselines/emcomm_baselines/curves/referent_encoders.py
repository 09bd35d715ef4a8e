"""How an agent embeds a referent.

Each encoder has two ways in: ``embed`` for what an observation shows, and ``of_perspectives``
for training, which takes the world's indices and so can skip what is known to be blank.
``distortions`` are changes to the identity's affine map for each digit; only cells use them.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from emcomm_baselines.curves.picture_encoder import (
    BLOCK,
    EMBEDDING,
    PictureEncoder,
    map_side,
    to_blocks,
)
from emcomm_baselines.networks import Linear
from emcomm_envs import World
from emcomm_envs.datasets.mnist import DIGIT_SIDE
from emcomm_envs.worlds.compositions import GRID, DigitGrids

GRID_SIDE = GRID * DIGIT_SIDE
# A digit can change only 5×5 of the 13×13 last features. A window of 6×6 around them starts at
# these features, by the cell's row or column, and spans 13 blocks of pixels.
WINDOW_STARTS = np.array([0, 2, 5, 7])
WINDOW_BLOCKS = 13
CELL_WIDTHS = (16, 32, 64)

Maps = NDArray[np.float64] | None


class VectorEncoder(Linear):
    """One linear layer, as in the authors' code, so a pair embeds as the sum of its parts."""

    def __init__(self, size: int) -> None:
        super().__init__(1, size, EMBEDDING)

    def embed(self, referents: Tensor) -> Tensor:
        return self.forward(referents[None])[0]

    def of_perspectives(
        self,
        world: World,
        perspectives: NDArray[np.int64],
        dtype: torch.dtype,
        distortions: Maps = None,
    ) -> Tensor:
        seen = world.look(perspectives, np.arange(world.frames)).reshape(len(perspectives), -1)
        return self.embed(torch.from_numpy(seen).to(self.weight.device))


class GridEncoder(nn.Module):
    """The paper's encoder over the whole grid."""

    def __init__(self, pixel_scale: float) -> None:
        super().__init__()
        self.encoder, self.pixel_scale = PictureEncoder(GRID_SIDE), pixel_scale

    def embed(self, referents: Tensor) -> Tensor:
        grids = self.pixel_scale * referents.view(-1, GRID_SIDE, GRID_SIDE)
        return self.encoder.prepared(torch.float32)(grids)

    def of_perspectives(
        self,
        world: World,
        perspectives: NDArray[np.int64],
        dtype: torch.dtype,
        distortions: Maps = None,
    ) -> Tensor:
        """For single digits: a blank grid's features, plus the change in a window around each."""
        assert isinstance(world, DigitGrids)
        encoder = self.encoder.prepared(dtype)
        device = encoder.biases[0].device
        owners, cells, pictures = world.tiles(perspectives)
        places = np.stack(np.divmod(cells, GRID))
        starts = WINDOW_STARTS[places]
        corners = places * (DIGIT_SIDE // BLOCK) - 2 * starts

        # One more window stays blank, and one more block takes what no feature depends on.
        windows = torch.zeros(
            len(cells) + 1, WINDOW_BLOCKS + 1, WINDOW_BLOCKS + 1, BLOCK**2, dtype=dtype
        )
        digits = to_blocks((self.pixel_scale * torch.from_numpy(pictures)).to(dtype))
        _paste(windows, owners, corners, digits)
        features = encoder.convolve(windows[:, :-1, :-1].contiguous().to(device))
        inked, blank_window = features.split([len(cells), 1])

        side, blocks = map_side(GRID_SIDE), GRID_SIDE // BLOCK
        blank = encoder.convolve(features.new_zeros(1, blocks, blocks, BLOCK**2))
        changes = features.new_zeros(len(cells), side, side, features.shape[-1])
        _paste(changes, owners, starts, inked - blank_window)
        return encoder.embed((changes + blank).flatten(1))


class CellEncoder(nn.Module):
    """The sum of one unit vector for each occupied cell, wherever in the grid it is."""

    def __init__(self, pixel_scale: float) -> None:
        super().__init__()
        self.encoder = PictureEncoder(DIGIT_SIDE, CELL_WIDTHS)
        self.pixel_scale = pixel_scale

    def embed(self, referents: Tensor) -> Tensor:
        cut = referents.reshape(-1, GRID, DIGIT_SIDE, GRID, DIGIT_SIDE).transpose(2, 3)
        occupied = cut.amax((3, 4)) > 0
        parts = self.encoder.prepared(torch.float32)(self.pixel_scale * cut[occupied])
        total = parts.new_zeros(len(cut), EMBEDDING)
        return total.index_add(0, occupied.nonzero()[:, 0], functional.normalize(parts))

    def of_perspectives(
        self,
        world: World,
        perspectives: NDArray[np.int64],
        dtype: torch.dtype,
        distortions: Maps = None,
    ) -> Tensor:
        """For single digits."""
        assert isinstance(world, DigitGrids)
        encoder = self.encoder.prepared(dtype)
        digits = torch.from_numpy(world.tiles(perspectives)[2]).to(encoder.biases[0].device)
        if distortions is not None and distortions.any():
            digits = _transformed(digits, np.eye(2, 3) + distortions)
        return encoder(self.pixel_scale * digits)


def _paste(
    canvas: Tensor, owners: NDArray[np.int64], corners: NDArray[np.int64], patches: Tensor
) -> None:
    """Write square ``patches`` into ``canvas`` at their (row, column) corners, channels last."""
    side, steps = canvas.shape[1], np.arange(patches.shape[1])
    first = (owners * side + corners[0]) * side + corners[1]
    index = torch.from_numpy(np.add.outer(first, steps[:, None] * side + steps).ravel())
    canvas.flatten(0, 2).index_copy_(0, index.to(canvas.device), patches.flatten(0, 2))


def _transformed(digits: Tensor, maps: NDArray[np.float64]) -> Tensor:
    grid = functional.affine_grid(
        digits.new_tensor(maps), [len(digits), 1, *digits.shape[1:]], False
    )
    return functional.grid_sample(digits[:, None], grid, align_corners=False)[:, 0]
