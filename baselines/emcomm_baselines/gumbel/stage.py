"""The loop that pretraining and communication share: epochs, checks, and the best snapshot."""

import copy
from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from emcomm_baselines.gumbel.config import GumbelConfig
from emcomm_baselines.networks import compute_dtype
from emcomm_baselines.optimiser import ClippedAdam, descend
from emcomm_baselines.trial import Trial
from emcomm_envs import Comparison, Game

CHECK_EVERY = 10
CHECK_ROUNDS = 2_000
REFERENTS_PER_PASS = 256


class Lessons:
    """A game's training split as tensors. Rounds and scores all come from the game."""

    def __init__(self, game: Game, config: GumbelConfig, trial: Trial) -> None:
        assert isinstance(game.task, Comparison)
        self.game, self.device = game, torch.device(trial.device)
        self.teaching = game
        if config.train_on_ties:
            self.teaching = replace(game, task=replace(game.task, ties=True))
        self.batch_size = config.batch_size
        self.batches = max(1, len(game.referents.own) // config.batch_size)
        self.dtype = compute_dtype(config.precision, self.device)
        everything = game.perspectives(trial.rng("views"), np.arange(len(game.world.labels)))
        inputs = torch.from_numpy(game.speaker_views_of(everything))
        self._views = inputs.flatten(3).permute(1, 2, 0, 3).contiguous().to(self.device, self.dtype)
        self._check = game.deal(trial.rng("check"), CHECK_ROUNDS)
        referents, pairs = np.unique(self._check.referents, return_inverse=True)
        self._check_referents = torch.from_numpy(referents).to(self.device)
        self.check_pairs = torch.from_numpy(pairs.reshape(-1, 2).T).to(self.device)
        """``(A or B, rounds)``: indices into the referents of :meth:`check_views`."""

    def views(self, referents: Tensor) -> Tensor:
        """``(speakers, frames, referents, channels)``."""
        return self._views.index_select(2, referents)

    def check_views(self) -> list[Tensor]:
        return [self.views(part) for part in self._check_referents.split(REFERENTS_PER_PASS)]

    def epoch(self, rng: np.random.Generator) -> list[tuple[Tensor, Tensor]]:
        """Batches of referents ``(A or B, batch)`` with their targets ``(batch, questions)``."""
        rounds = self.teaching.deal(rng, self.batches * self.batch_size)
        pairs = torch.from_numpy(rounds.referents.T).to(self.device).split(self.batch_size, 1)
        targets = torch.from_numpy(rounds.answers).float().to(self.device).split(self.batch_size)
        return list(zip(pairs, targets, strict=True))

    def accuracies(self, logits: Tensor) -> list[float]:
        """Of each receiver's logits for the check pairs."""
        answers = (logits > 0).cpu().numpy()
        return [float(self.game.score(self._check, each)[1].mean()) for each in answers]

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, self.dtype == torch.bfloat16)


class Stage(nn.Module, ABC):
    """Its ``state_dict`` is all that a resumed run needs."""

    epochs_done: Tensor
    skipped_steps: Tensor
    accuracy: Tensor
    """On training pairs after each epoch, or NaN where it was not checked."""
    best_epoch: Tensor

    def __init__(self, model: nn.Module, lessons: Lessons, epochs: int, select_every: int) -> None:
        super().__init__()
        self.model, self.best = model, copy.deepcopy(model)
        self.lessons, self.epochs, self.select_every = lessons, epochs, select_every
        for counter in ("epochs_done", "skipped_steps", "best_epoch"):
            self.register_buffer(counter, torch.tensor(0))
        self.register_buffer("accuracy", torch.full((1 + epochs,), torch.nan))

    @abstractmethod
    def loss(self, pairs: Tensor, targets: Tensor, epoch: int, rng: np.random.Generator) -> Tensor:
        """The loss of one batch."""

    @abstractmethod
    def check_logits(self, model: nn.Module) -> Tensor:
        """``(receivers, rounds, questions)`` for the check pairs."""

    def begin_epoch(self, epoch: int, rng: np.random.Generator) -> None:
        """Called before each epoch's first batch."""

    @torch.no_grad()
    def accuracies(self, model: nn.Module) -> list[float]:
        return self.lessons.accuracies(self.check_logits(model))

    def fit(self, trial: Trial, epochs_before: int, epochs_in_all: int) -> None:
        optimisers = [each for each in self.children() if isinstance(each, ClippedAdam)]
        for epoch in range(int(self.epochs_done), self.epochs):
            rng = trial.rng(type(self).__name__, epoch)
            self.begin_epoch(epoch, rng)
            batches = self.lessons.epoch(rng)
            taken = sum(descend(self.loss(*batch, epoch, rng), optimisers) for batch in batches)
            if not taken:
                raise FloatingPointError(f"No step of epoch {epoch} had finite gradients.")
            self.skipped_steps += len(batches) - taken
            self.epochs_done += 1
            self._check(epoch + 1)
            trial.advance(self, (epochs_before + epoch + 1) / epochs_in_all)

    def _check(self, done: int) -> None:
        candidate = done % self.select_every == 0 or done == self.epochs
        if candidate or done % CHECK_EVERY == 0:
            self.accuracy[done] = max(self.accuracies(self.model))
        if candidate and not self.accuracy[done] <= self.accuracy[self.best_epoch]:
            self.best.load_state_dict(self.model.state_dict())
            self.best_epoch.fill_(done)


def comparison_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy, summed over the questions and averaged over rounds and receivers."""
    mean = functional.binary_cross_entropy_with_logits(logits, targets.expand_as(logits))
    return mean * targets.shape[-1]
