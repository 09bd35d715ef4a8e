"""Communication: the senders learn against a population of receivers that is often replaced."""

import numpy as np
import torch
from torch import Tensor

from emcomm_baselines.gumbel.agents import ENCODER_WIDTHS, Agents, Shape
from emcomm_baselines.gumbel.config import GumbelConfig
from emcomm_baselines.gumbel.oracle import Pretraining
from emcomm_baselines.gumbel.sampling import gumbel_softmax, low_entropy
from emcomm_baselines.gumbel.stage import Lessons, Stage, comparison_loss
from emcomm_baselines.networks import initialise, members_of
from emcomm_baselines.optimiser import ClippedAdam
from emcomm_baselines.trial import Trained, Trial
from emcomm_envs import Comparison, Game, Symbols
from emcomm_envs.worlds.world import FeatureTable

__all__ = ["Agents", "check", "train"]

MAX_INPUT_WEIGHTS = 10**8


def check(game: Game, config: GumbelConfig) -> None:
    if not (isinstance(game.task, Comparison) and isinstance(game.channel, Symbols)):
        raise ValueError("This method plays comparison games over a channel of symbols.")
    if not isinstance(game.world, FeatureTable):
        raise ValueError("This method needs a world whose referents always look the same.")
    shape = Shape.of(game)
    if 3 * shape.speakers * shape.channels * ENCODER_WIDTHS[0] > MAX_INPUT_WEIGHTS:
        raise ValueError(
            f"{shape.speakers} sender(s) on frames of {shape.channels:,} numbers need more than "
            f"{MAX_INPUT_WEIGHTS:,} weights in their first layer. This method is for features."
        )


def train(game: Game, config: GumbelConfig, trial: Trial) -> Trained:
    lessons = Lessons(game, config, trial)
    epochs = config.oracle_epochs + config.epochs
    stage = Communication(lessons, config, trial)
    if not trial.restore(stage) and config.oracle_epochs:
        pretraining = Pretraining(lessons, config, trial)
        trial.restore(pretraining)
        pretraining.fit(trial, 0, epochs)
        stage.model.senders.encoder.load_state_dict(pretraining.encoders_for_senders())
    stage.fit(trial, config.oracle_epochs, epochs)

    checked = stage.accuracy.isfinite().nonzero()[:, 0]
    return Trained(
        agents=stage.chosen_agents(),
        rounds=epochs * lessons.batches * config.batch_size,
        curve={"epoch": checked.tolist(), "train_accuracy": stage.accuracy[checked].tolist()},
        notes={
            "selected_epoch": int(stage.best_epoch),
            "skipped_steps": int(stage.skipped_steps),
            "bfloat16": lessons.dtype == torch.bfloat16,
        },
    )


class Communication(Stage):
    model: Agents
    best: Agents

    def __init__(self, lessons: Lessons, config: GumbelConfig, trial: Trial) -> None:
        agents = Agents(Shape.of(lessons.game), config.receivers).to(lessons.device)
        initialise(agents, trial.rng("agents"))
        super().__init__(agents, lessons, config.epochs, config.select_every)
        self.config = config
        max_norm = config.max_gradient_norm
        self.sender_optimiser = ClippedAdam(agents.senders, config.sender_rate, max_norm)
        self.receiver_optimiser = ClippedAdam(
            agents.receivers, config.receiver_rate, max_norm, per_member=True
        )

    def begin_epoch(self, epoch: int, rng: np.random.Generator) -> None:
        if self.config.reset_every and epoch and epoch % self.config.reset_every == 0:
            initialise(self.model.receivers, rng)
            self.receiver_optimiser.reset()

    def loss(self, pairs: Tensor, targets: Tensor, epoch: int, rng: np.random.Generator) -> Tensor:
        config = self.config
        with self.lessons.autocast():
            logits = self.model.senders(self.lessons.views(pairs.flatten()))
        logits = logits.float().unflatten(1, pairs.shape)
        hard = epoch >= config.soft_epochs
        messages = gumbel_softmax(logits, config.temperature(epoch), hard, rng)
        bonus = config.entropy_weight * low_entropy(logits, config.entropy_floor)
        return comparison_loss(self.model.listen(messages), targets) - bonus

    def check_logits(self, model: Agents) -> Tensor:  # type: ignore[override]
        with self.lessons.autocast():
            messages = torch.cat([model.speak(views) for views in self.lessons.check_views()], 1)
        return model.listen(messages[:, self.lessons.check_pairs])

    def chosen_agents(self) -> Agents:
        """The best snapshot's senders, with its receiver that is best on training pairs."""
        receiver = int(np.argmax(self.accuracies(self.best)))
        agents = Agents(self.best.shape)
        agents.senders = self.best.senders
        agents.receivers = members_of(self.best.receivers, slice(receiver, receiver + 1))
        return agents.cpu()
