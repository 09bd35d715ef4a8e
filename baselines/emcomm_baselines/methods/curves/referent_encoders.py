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

from emcomm_baselines.agents.units import Standardiser
from emcomm_baselines.methods.curves.bands import band_product
from emcomm_baselines.methods.curves.picture_encoder import (
    BLOCK,
    EMBEDDING,
    PictureEncoder,
    map_side,
    to_blocks,
)
from emcomm_baselines.methods.stacked import Linear
from emcomm_envs import World
from emcomm_envs.datasets.published.mnist import DIGIT_SIDE
from emcomm_envs.worlds.compositions import GRID, DigitGrids

GRID_SIDE = GRID * DIGIT_SIDE
# A digit changes only 8×8 of the second features, and so at most 5×5 of the 13×13 last ones.
# By the cell's row or column, those start here, and read 11×11 second features.
REACH_STARTS = np.array([0, 3, 6, 8])
READ = 11
CELL_WIDTHS = (16, 32, 64)

Maps = NDArray[np.float64] | None


class VectorEncoder(Linear):
    """One linear layer, as in the authors' code, so a pair embeds as the sum of its parts."""

    def __init__(self, size: int) -> None:
        super().__init__(1, size, EMBEDDING)
        self.units = Standardiser()

    def embed(self, referents: Tensor) -> Tensor:
        return self.forward(self.units(referents)[None])[0]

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
        """For single digits: a blank grid's features, changed only as far as each digit reaches."""
        assert isinstance(world, DigitGrids)
        encoder = self.encoder.prepared(dtype)
        device = encoder.biases[0].device
        _, cells, pictures = world.tiles(perspectives)
        order = np.argsort(cells, kind="stable")  # so the digits of a row lie together
        cells, pictures = cells[order], pictures[order]
        places = np.stack(np.divmod(cells, GRID))
        starts = REACH_STARTS[places]
        blocks, cell_blocks = GRID_SIDE // BLOCK, DIGIT_SIDE // BLOCK

        # Before its ReLU the second layer is linear, so a digit's share adds to the blank's.
        paper = encoder.biases[0].relu()
        blank = encoder.second(paper.expand(1, blocks, blocks, -1))
        digits = to_blocks((self.pixel_scale * torch.from_numpy(pictures)).to(device, dtype))
        share = encoder.second(encoder.first(digits) - paper, biased=False)[:, :-1, :-1]
        # The last row and column of cells reach two features past what is read.
        shares = _pasted(share, READ + 2, READ + 2, places * cell_blocks - 2 * starts)
        blanks = _windows(blank[0], 2 * REACH_STARTS, READ, cells)
        with_digit = encoder.third(blanks + shares[:, :READ, :READ])

        side = map_side(GRID_SIDE)
        features = encoder.third(blank)[0, :side, :side]
        reach = with_digit.shape[1]
        changes = with_digit - _windows(features, REACH_STARTS, reach, cells)
        hidden = band_product(
            features.flatten(),
            _pasted(changes, reach, side, starts * [[0], [1]]).flatten(1),
            encoder.weights[3],
            starts=(REACH_STARTS * features[0].numel()).tolist(),
            counts=np.bincount(places[0], minlength=GRID).tolist(),
        )
        return encoder.embed(hidden + encoder.biases[3])[np.argsort(order)]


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


def _windows(
    features: Tensor, starts: NDArray[np.int64], side: int, cells: NDArray[np.int64]
) -> Tensor:
    """For each of ``cells``, the square of one map that its row and its column start."""
    lines = starts[:, None] + np.arange(side)
    index = (lines[:, None, :, None] * len(features) + lines[None, :, None, :]).ravel()
    every = features.flatten(0, 1).index_select(0, torch.from_numpy(index).to(features.device))
    # As a product, the way back is several times faster than that of an index.
    chosen = features.new_tensor(np.eye(GRID**2)[cells]) @ every.view(GRID**2, -1)
    return chosen.view(len(cells), side, side, -1)


def _pasted(patches: Tensor, height: int, width: int, corners: NDArray[np.int64]) -> Tensor:
    """Each square patch in a map of zeros, at its (row, column) corner. Channels are last."""
    count, size, _, channels = patches.shape
    first, steps = (np.arange(count) * height + corners[0]) * width + corners[1], np.arange(size)
    index = torch.from_numpy(np.add.outer(first, steps[:, None] * width + steps).ravel())
    maps = patches.new_zeros(count * height * width, channels)
    maps.index_copy_(0, index.to(maps.device), patches.flatten(0, 2))
    return maps.view(count, height, width, channels)


def _transformed(digits: Tensor, maps: NDArray[np.float64]) -> Tensor:
    grid = functional.affine_grid(
        digits.new_tensor(maps), [len(digits), 1, *digits.shape[1:]], False
    )
    return functional.grid_sample(digits[:, None], grid, align_corners=False)[:, 0]
