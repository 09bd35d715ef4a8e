"""Pretraining: an oracle learns the task with no channel, then lends the senders its encoders."""

import numpy as np
import torch
from torch import Tensor, nn

from emcomm_baselines.gumbel.agents import ENCODER_WIDTHS, Shape
from emcomm_baselines.gumbel.config import GumbelConfig
from emcomm_baselines.gumbel.stage import CHECK_EVERY, Lessons, Stage, comparison_loss
from emcomm_baselines.networks import TemporalEncoder, initialise, members_of, mlp
from emcomm_baselines.optimiser import ClippedAdam
from emcomm_baselines.trial import Trial

ORACLE_RATE = 1e-3


class Oracle(nn.Module):
    """One encoder for each sender seat, first A's and then B's, under a shared head."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.encoder = TemporalEncoder(shape.view_lengths * 2, shape.channels, ENCODER_WIDTHS)
        hidden = (128,) if shape.speakers == 1 else (256, 128)
        self.head = mlp(1, 2 * shape.speakers * ENCODER_WIDTHS[-1], *hidden, shape.questions)

    def compare(self, codes: Tensor) -> Tensor:
        """Logits ``(1, batch, questions)`` from the encoders' outputs ``(seats, batch, width)``."""
        logits: Tensor = self.head(codes.transpose(0, 1).flatten(1)[None])
        return logits.float()


class Pretraining(Stage):
    model: Oracle
    best: Oracle

    def __init__(self, lessons: Lessons, config: GumbelConfig, trial: Trial) -> None:
        self.shape = Shape.of(lessons.game)
        oracle = Oracle(self.shape).to(lessons.device)
        initialise(oracle, trial.rng("oracle"))
        super().__init__(oracle, lessons, config.oracle_epochs, select_every=CHECK_EVERY)
        self.optimiser = ClippedAdam(oracle, ORACLE_RATE, config.max_gradient_norm)

    def loss(self, pairs: Tensor, targets: Tensor, epoch: int, rng: np.random.Generator) -> Tensor:
        views = torch.cat([self.lessons.views(side) for side in pairs])
        with self.lessons.autocast():
            logits = self.model.compare(self.model.encoder(views))
        return comparison_loss(logits, targets)

    def check_logits(self, model: Oracle) -> Tensor:  # type: ignore[override]
        with self.lessons.autocast():
            parts = [model.encoder(torch.cat([views] * 2)) for views in self.lessons.check_views()]
            sides = zip(torch.cat(parts, 1).chunk(2), self.lessons.check_pairs, strict=True)
            return model.compare(torch.cat([codes[:, rows] for codes, rows in sides]))

    def encoders_for_senders(self) -> dict[str, Tensor]:
        return members_of(self.best.encoder, slice(self.shape.speakers)).state_dict()
