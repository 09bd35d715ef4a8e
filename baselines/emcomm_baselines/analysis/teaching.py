"""Teach a new receiver to understand frozen senders, on their own task or on another."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from emcomm_baselines.agents.units import Standardiser
from emcomm_baselines.analysis.interventions import Policies
from emcomm_baselines.methods.fused_adam import ClippedAdam, clipped_optimiser_step
from emcomm_baselines.methods.gumbel.agents import (
    AgentSpec,
    new_receivers,
    receiver_answers,
    receiver_logits,
)
from emcomm_baselines.methods.gumbel.heads import answer_loss, answers_of
from emcomm_baselines.methods.stacked import initialise
from emcomm_baselines.training.stage import Stage
from emcomm_baselines.training.trained import Curve
from emcomm_baselines.training.trial import Trial
from emcomm_envs import Comparison, Game
from emcomm_envs.checks import check_count, check_flag
from emcomm_envs.languages import messages_in
from emcomm_envs.rollouts import chunk_size
from emcomm_envs.trained import TrainedPolicies, Training
from emcomm_envs.turns import RECEIVER, Rounds

BATCH_SIZE = 32
RATE = 3e-3
EARLY_STEPS = 100
MAX_STEPS = 10**6
BATCHES_PER_EPOCH = 100


@dataclass(frozen=True)
class Taught:
    policies: Policies
    """The frozen senders, with the new receiver."""
    accuracy: NDArray[np.float64]
    """On each step's training rounds, before learning from them."""

    @property
    def ease(self) -> float:
        """Ease of teaching (Li and Bowling, 2019): the mean accuracy over the first 100 steps."""
        return float(self.accuracy[:EARLY_STEPS].mean())


def teach(
    game: Game,
    senders: Policies,
    steps: int = 1_400,
    rounds: int = 8_000,
    seed: int = 0,
    ties: bool = False,
) -> Taught:
    """Train a receiver like ``gumbel-il``'s on what ``senders`` say in ``game``'s training rounds.

    The game may have other questions, or other referents, than the senders learned on. They speak
    in at most ``rounds`` rounds, which the receiver goes through again and again.

    Args:
        game: A one-shot game that has right answers.
        senders: Policies by seat, of which the receiver's is replaced.
        steps: How many batches of 32 rounds the receiver learns from.
        rounds: The most rounds in which the senders speak.
        seed: Decides the deal and the first weights.
        ties: In a comparison, also deal tied pairs, whose target is 0, as the physics paper does.
            A tied question counts as right in ``accuracy``.

    >>> agents = emcomm_baselines.load("signal")
    >>> taught = teach(agents.game, agents, steps=100)
    >>> print(taught.ease, emcomm_envs.evaluate(agents.game, taught.policies).accuracy)
    """
    check_count("steps", steps, most=MAX_STEPS)
    check_count("rounds", rounds, least=BATCH_SIZE, most=MAX_STEPS)
    check_flag("ties", ties)
    if not (game.is_one_shot and game.has_accuracy):
        raise ValueError("A new receiver is taught in a one-shot game that has right answers.")
    trial, game, rng = Trial(seed), game.on("train"), np.random.default_rng(seed)
    dealing = game
    if ties:
        if not isinstance(game.task, Comparison):
            raise ValueError("Only a comparison has ties.")
        dealing = replace(game, task=replace(game.task, ties=True))
    dealt, chunk = dealing.deal(rng, min(rounds, steps * BATCH_SIZE)), chunk_size(game)
    parts = (dealt.rows(slice(at, at + chunk)) for at in range(0, len(dealt.answers), chunk))
    said = np.concatenate([messages_in(part, game, senders, rng, game.senders) for part in parts])

    teaching = Teaching(game, dealt, said, steps, rng)
    trial.run(teaching)
    policies = {seat: senders[seat] for seat in game.senders}
    policies[RECEIVER] = partial(receiver_answers, teaching.receiver, teaching.spec, teaching.units)
    return Taught(TrainedPolicies(policies, Training.on(game), game), teaching.accuracy)


class Teaching(Stage):
    """It has no checkpoint, so the channel's noise comes from one generator throughout."""

    def __init__(
        self, game: Game, dealt: Rounds, said: NDArray[Any], batches: int, rng: np.random.Generator
    ) -> None:
        super().__init__("Teaching", math.ceil(batches / BATCHES_PER_EPOCH))
        self.game, self.dealt, self.said, self.rng = game, dealt, said, rng
        self.spec, self.accuracy = AgentSpec.of(game), np.zeros(batches)
        self.units = Standardiser.of_referents(game) if game.dealer.candidates else Standardiser()
        self.receiver = new_receivers(self.spec, 1)
        initialise(self.receiver, rng)
        self.optimiser = ClippedAdam(self.receiver, RATE, max_norm=1.0)

    def step(self, number: int, rng: np.random.Generator) -> None:
        first = number * BATCHES_PER_EPOCH
        for index in range(first, min(first + BATCHES_PER_EPOCH, len(self.accuracy))):
            rows = (index * BATCH_SIZE + np.arange(BATCH_SIZE)) % len(self.said)
            batch = self.dealt.rows(rows)
            heard = self.game.observe_receiver(batch, self.said[rows], self.rng)
            logits = receiver_logits(self.receiver, self.spec, self.units, heard)
            self.accuracy[index] = self.game.success(batch, answers_of(logits[0]).numpy()).mean()
            loss = answer_loss(logits, torch.from_numpy(batch.answers))
            clipped_optimiser_step(loss, [self.optimiser])

    def curve(self) -> Curve:
        accuracy = self.accuracy[: int(self.get_buffer(self.counter)) * BATCHES_PER_EPOCH]
        return {"step": list(range(len(accuracy))), "train_accuracy": accuracy.tolist()}
