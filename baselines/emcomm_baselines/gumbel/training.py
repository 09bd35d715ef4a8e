"""Communication: the senders learn against a population of receivers that is often replaced."""

import numpy as np
import torch
from torch import Tensor

from emcomm_baselines.gumbel.agents import ENCODER_WIDTHS, Agents, Shape
from emcomm_baselines.gumbel.answering import answer_loss
from emcomm_baselines.gumbel.config import GumbelConfig
from emcomm_baselines.gumbel.lessons import Batch, Lessons
from emcomm_baselines.gumbel.oracle import Pretraining
from emcomm_baselines.gumbel.sampling import gumbel_softmax, low_entropy, sent, transmit
from emcomm_baselines.gumbel.stage import Stage
from emcomm_baselines.networks import initialise, members_of
from emcomm_baselines.optimiser import ClippedAdam
from emcomm_baselines.trial import Trained, Trial
from emcomm_envs import Game, Symbols

__all__ = ["Agents", "check", "train"]

MAX_INPUT_WEIGHTS = 10**8


def check(game: Game, config: GumbelConfig) -> None:
    if not isinstance(game.channel, Symbols):
        raise ValueError("This method needs a channel of symbols.")
    if game.dealer.distractors:
        raise ValueError("This method's senders see only their target; drop sender_sees_context.")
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


class Communication(Stage[Agents]):
    def __init__(self, lessons: Lessons, config: GumbelConfig, trial: Trial) -> None:
        agents = Agents(Shape.of(lessons.game), config.receivers).to(lessons.device)
        initialise(agents, trial.rng("agents"))
        super().__init__(agents, lessons, config.epochs, config.select_every)
        assert isinstance(lessons.game.channel, Symbols)
        self.config, self.channel = config, lessons.game.channel
        max_norm = config.max_gradient_norm
        self.sender_optimiser = ClippedAdam(agents.senders, config.sender_rate, max_norm)
        self.receiver_optimiser = ClippedAdam(
            agents.receivers, config.receiver_rate, max_norm, per_member=True
        )

    def begin_epoch(self, epoch: int, rng: np.random.Generator) -> None:
        if self.config.reset_every and epoch and epoch % self.config.reset_every == 0:
            initialise(self.model.receivers, rng)
            self.receiver_optimiser.reset()

    def loss(self, batch: Batch, epoch: int, rng: np.random.Generator) -> Tensor:
        config, channel = self.config, self.channel
        with self.lessons.autocast():
            logits = self.model.senders(batch.views)
        logits = logits.float().unflatten(1, (self.lessons.scenes, -1))
        hard = epoch >= config.soft_epochs
        messages = gumbel_softmax(logits, config.temperature(epoch), hard, rng)
        bonus = config.entropy_weight * low_entropy(logits, config.entropy_floor)
        guesses = self.model.listen(transmit(messages, channel, rng), batch.candidates)
        loss = answer_loss(guesses, batch.answers) - bonus
        if channel.length_cost:
            loss = loss + channel.length_cost * sent(messages, channel).sum() / len(batch.answers)
        return loss

    def accuracies(self, model: Agents) -> list[float]:
        return self.lessons.accuracies(
            lambda views: transmit(model.speak(views), self.channel), model.listen
        )

    def chosen_agents(self) -> Agents:
        """The best snapshot's senders, with its receiver that is best on training rounds."""
        receiver = int(np.argmax(self.accuracies(self.best)))
        agents = Agents(self.best.shape)
        agents.senders = self.best.senders
        agents.receivers = members_of(self.best.receivers, slice(receiver, receiver + 1))
        return agents.cpu()
