"""The general agents' encoder of pictures. Unlike that of features, it learns."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from emcomm_baselines.agents import PictureEncoder, bfloat16_products
from emcomm_baselines.agents.pictures import WIDTHS
from emcomm_baselines.methods.general.components import LENGTH
from emcomm_baselines.methods.stacked import is_halved

RATE_SHARE = 0.03
"""Of the rate of the linear layers, at which convolutions would not settle."""
COLOUR_PACE, FORM_PACE = 0.5, 0.25
"""The many features of form rise and fall together. At a view's full length, their steps would be
so large that a speaker learned to ignore them, and spoke of colour alone."""


class Vision(nn.Module):
    measured = True
    """So similar pictures get neighbouring symbols, which also gives its layers a smooth signal."""
    halved: bool | None = None
    """Whether it trains in bfloat16. Until a training says, it does where that is fast."""
    scales: Tensor

    def __init__(self, shape: Sequence[int]) -> None:
        super().__init__()
        self.encoder = PictureEncoder(shape)
        self.width = self.encoder.features
        paces = torch.full((self.width,), COLOUR_PACE)
        paces.view(shape[0], -1)[:, -WIDTHS[-1] :] = FORM_PACE
        self.register_buffer("scales", paces * LENGTH / self.width**0.5)

    def forward(self, pictures: Tensor) -> Tensor:
        halved = is_halved("auto", pictures.device) if self.halved is None else self.halved
        with bfloat16_products(self.training and halved):
            features: Tensor = self.encoder(pictures)
        return features * self.scales

    def jittered(self, pictures: Tensor) -> Tensor:
        return self.forward(pictures)
