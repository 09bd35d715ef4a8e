"""What pretraining and communication share: epochs of batches, checks, and the best snapshot."""

import copy
from abc import abstractmethod

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from emcomm_baselines.methods.fused_adam import ClippedAdam, clipped_optimiser_step
from emcomm_baselines.methods.gumbel.batches import Batch, BatchSampler
from emcomm_baselines.training.stage import Stage
from emcomm_baselines.training.trained import Curve

CHECK_EVERY = 10


class EpochTrainer[Model: nn.Module](Stage):
    """A step is one epoch."""

    epochs_done: Tensor
    skipped_steps: Tensor
    accuracy: Tensor
    """On training rounds after each epoch, or NaN where it was not checked."""
    best_epoch: Tensor

    def __init__(
        self, name: str, model: Model, sampler: BatchSampler, epochs: int, select_every: int
    ) -> None:
        super().__init__(name, epochs, counter="epochs_done")
        self.model, self.best = model, copy.deepcopy(model)
        self.sampler, self.select_every = sampler, select_every
        self.precision, self.units = sampler.precision, sampler.units
        for counter in ("skipped_steps", "best_epoch"):
            self.register_buffer(counter, torch.tensor(0))
        self.register_buffer("accuracy", torch.full((1 + epochs,), torch.nan))

    @abstractmethod
    def loss(self, batch: Batch, epoch: int, rng: np.random.Generator) -> Tensor:
        """The loss of one batch."""

    @abstractmethod
    def answers(self, model: Model, sampler: BatchSampler) -> NDArray[np.int64]:
        """Each receiver's, to the fixed rounds of ``sampler``."""

    def accuracies(self, model: Model) -> list[float]:
        """Each receiver's, on the training split."""
        answers = self.answers(model.eval(), self.sampler)
        model.train()
        return self.sampler.accuracies(answers)

    def rounds_played(self) -> int:
        return int(self.epochs_done) * self.sampler.epoch_rounds

    def curve(self) -> Curve:
        checked = self.accuracy.isfinite().nonzero()[:, 0]
        return {"epoch": checked.tolist(), "train_accuracy": self.accuracy[checked].tolist()}

    def begin_epoch(self, epoch: int, rng: np.random.Generator) -> None:
        """Called before each epoch's first batch."""

    def learn(self, loss: Tensor) -> bool:
        """Learn from a batch; or not, returning False, if its gradients are not finite."""
        return clipped_optimiser_step(
            loss, [each for each in self.children() if isinstance(each, ClippedAdam)]
        )

    def step(self, number: int, rng: np.random.Generator) -> None:
        self.begin_epoch(number, rng)
        taken = sum(self.learn(self.loss(batch, number, rng)) for batch in self.sampler.epoch(rng))
        if not taken:
            raise FloatingPointError(f"No step of epoch {number} had finite gradients.")
        self.skipped_steps += self.sampler.batches - taken
        self._check(number + 1)

    def is_candidate(self, done: int) -> bool:
        """Whether the model after so many epochs may be kept as the best."""
        return done % self.select_every == 0 or done == self.steps

    def _check(self, done: int) -> None:
        candidate = self.is_candidate(done)
        if candidate or done % CHECK_EVERY == 0:
            self.accuracy[done] = max(self.accuracies(self.model))
        if candidate and not self.accuracy[done] <= self.accuracy[self.best_epoch]:
            self.best.load_state_dict(self.model.state_dict())
            self.best_epoch.fill_(done)
