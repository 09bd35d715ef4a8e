"""Rounds of play. Each agent learns from what it saw itself, and no gradient passes between two."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from emcomm_baselines.agents.units import Standardiser
from emcomm_baselines.methods.curves.agents import Agent, Agents, AgentSpec
from emcomm_baselines.methods.curves.config import CurvesConfig
from emcomm_baselines.methods.curves.losses import association_losses, simplex_loss
from emcomm_baselines.methods.curves.referent_encoders import VectorEncoder
from emcomm_baselines.methods.curves.search import Goal
from emcomm_baselines.methods.fused_adam import Adam, optimiser_step
from emcomm_baselines.methods.notes import training_notes
from emcomm_baselines.methods.stacked import Precision, initialise
from emcomm_baselines.training.stage import Stage
from emcomm_baselines.training.trained import Curve, Trained
from emcomm_baselines.training.trial import Trial
from emcomm_envs import Discrimination, Drawing, Game, Pixels, drawing, metrics
from emcomm_envs.tasks.discrimination import ContextDealer
from emcomm_envs.worlds.world import FeatureTable

__all__ = ["Agents", "check", "train"]

CURVE_POINTS = 20
COHERENCE_PERSPECTIVES = 4
COHERENCES = ("agent_coherence", "perspective_coherence", "referent_coherence")


def check(game: Game, config: CurvesConfig) -> None:
    if not (isinstance(game.task, Discrimination) and isinstance(game.channel, Drawing | Pixels)):
        raise ValueError("This method plays discrimination games over drawings or pixels.")
    if game.dealer.distractors:
        raise ValueError(
            "This method trains without sender_sees_context, as in its paper. "
            "The trained agents are then scored both with and without it."
        )
    if game.channel.noise or game.channel.erasure:
        raise ValueError("This method does not model a noisy channel.")
    if game.speaker_views != (tuple(range(game.world.frames)),):
        raise ValueError("This method needs a single sender that sees the whole referent.")


def train(game: Game, config: CurvesConfig, trial: Trial) -> Trained:
    trainer = CurvesTrainer(game, config.settled_for(game.world), trial)
    trial.run(trainer)
    first = trainer.agents.cpu().members[0]
    units = first.referents.units if isinstance(first.referents, VectorEncoder) else Standardiser()
    notes = training_notes(trainer.precision, units)
    notes["bfloat16_in_scoring"] = first.search_dtype == torch.bfloat16  # always on the CPU
    return Trained(trainer.agents, trainer.rounds_played(), trainer.curve(), notes)


class CurvesTrainer(Stage):
    """A step is what the paper calls a round: every target of one context."""

    rounds_done: Tensor
    success: Tensor
    """Of each round."""
    as_speaker: Tensor
    """For each agent, its summed success and its number of rounds."""
    coherence: Tensor

    def __init__(self, game: Game, config: CurvesConfig, trial: Trial) -> None:
        assert config.rounds and isinstance(game.dealer, ContextDealer)
        super().__init__("School", config.rounds, "round", counter="rounds_done")  # as released
        self.game, self.dealer, self.config, self.trial = game, game.dealer, config, trial
        self.interval = math.ceil(self.steps / CURVE_POINTS)
        self.perspectives = 1 if isinstance(game.world, FeatureTable) else config.perspectives
        self.precision = Precision(config.precision, torch.device(trial.device))
        self.agents = Agents(AgentSpec.of(game, config)).to(trial.device)
        rng = trial.rng("agents")
        initialise(self.agents, rng)
        units = Standardiser.of_referents(game).state_dict()
        for agent in self.agents.members:
            agent.memory.copy_(agent.channel.random(rng, len(agent.memory)))
            if isinstance(agent.referents, VectorEncoder):
                agent.referents.units.load_state_dict(units)
        self.optimisers = [_optimisers(agent, config.rate) for agent in self.agents.members]
        self.optimiser_states = nn.ModuleList(each for pair in self.optimisers for each in pair)
        self.register_buffer("success", torch.zeros(self.steps))
        self.register_buffer("as_speaker", torch.zeros(config.population, 2))
        self.register_buffer("coherence", torch.zeros(self.steps // self.interval, len(COHERENCES)))

    @property
    def dtype(self) -> torch.dtype:
        return self.precision.dtype

    def step(self, number: int, rng: np.random.Generator) -> None:
        self.play(number, rng)
        if (number + 1) % self.interval == 0 and isinstance(self.game.channel, Drawing):
            self.measure_coherence(number // self.interval, self.trial.rng("coherence", number))

    def play(self, number: int, rng: np.random.Generator) -> None:
        """A random speaker names every referent of one context to a random listener."""
        roles = rng.choice(self.config.population, 2, replace=False).tolist()
        speaker, listener = (self.agents.members[role] for role in roles)
        context = self.dealer.contexts(rng, 1)[0]
        speaker_view, listener_view = self.dealer.views_of(rng, context)

        meant, speaker_examples = self._look(speaker, context, speaker_view, rng)
        commands = speaker.find(Goal(meant[:, None]), self.config.training_search, rng, self.dtype)
        speaker.memory.copy_(torch.cat([commands, speaker.memory])[: len(speaker.memory)])
        pictures = speaker.channel.pictures(commands)

        candidates, listener_examples = self._look(listener, context, listener_view, rng)
        heard = self._read(listener, pictures)
        choices = (heard.detach() @ candidates.T).argmax(1)
        outcomes = (choices == torch.arange(len(context), device=choices.device)).float()

        # The speaker reinforces what went better than usual. The listener is shown each target.
        successes, played = self.as_speaker[roles[0]].tolist()
        advantages = outcomes - successes / max(played, 1)
        self._learn(roles[0], speaker_examples, self._read(speaker, pictures), advantages)
        self._learn(roles[1], listener_examples, heard, torch.ones_like(outcomes))
        self.success[number] = outcomes.mean().item()
        self.as_speaker[roles[0]] += torch.tensor([self.success[number], 1])

    @torch.no_grad()
    def measure_coherence(self, point: int, rng: np.random.Generator) -> None:
        context = np.sort(self.dealer.contexts(rng, 1)[0])
        views = self.game.perspectives(rng, np.repeat(context, COHERENCE_PERSPECTIVES))
        commands = []
        for agent in self.agents.members:
            meant = agent.referents.of_perspectives(self.game.world, views, self.dtype)
            goal = Goal(functional.normalize(meant)[:, None])
            commands.append(agent.find(goal, "quick", rng, self.dtype).cpu().numpy())
        shape = (len(commands), len(context), COHERENCE_PERSPECTIVES, -1)
        distances = metrics.coherence(drawing.trajectory(np.reshape(commands, shape)))
        self.coherence[point] = torch.tensor(distances)

    def rounds_played(self) -> int:
        return int(self.rounds_done) * self.dealer.context_size

    def current_agents(self) -> Agents:
        return self.agents

    def curve(self) -> Curve:
        points = int(self.rounds_done) // self.interval
        success = self.success[: points * self.interval].view(points, self.interval).mean(1)
        curve = {
            "round": [float(self.interval * (point + 1)) for point in range(points)],
            "train_accuracy": success.tolist(),
        }
        if isinstance(self.game.channel, Drawing):
            curve |= dict(zip(COHERENCES, self.coherence[:points].T.tolist(), strict=True))
        return curve

    def _look(
        self,
        agent: Agent,
        context: NDArray[np.int64],
        view: NDArray[np.int64],
        rng: np.random.Generator,
    ) -> tuple[Tensor, Tensor]:
        """In one pass: the context as played, and the agent's own fresh looks to learn from."""
        fresh = self.game.perspectives(rng, np.tile(context, self.perspectives))
        distortions = rng.uniform(-1, 1, (len(context) + len(fresh), 2, 3)) * self.config.distortion
        distortions[: len(context)] = 0
        embedded = agent.referents.of_perspectives(
            self.game.world, np.concatenate([view, fresh]), self.dtype, distortions
        )
        units = functional.normalize(embedded).view(1 + self.perspectives, len(context), -1)
        return units[0].detach(), units[1:]

    def _read(self, agent: Agent, pictures: Tensor) -> Tensor:
        return functional.normalize(agent.utterances.prepared(self.dtype)(pictures))

    def _learn(self, index: int, referents: Tensor, utterances: Tensor, weights: Tensor) -> None:
        perception, language = self.optimisers[index]
        loss = referents.new_zeros(())
        if self.config.perception_rate:
            remaining = 1 - int(self.rounds_done) / self.steps
            perception.rate = self.config.perception_rate * remaining
            loss, referents = simplex_loss(referents), referents.detach()
        logits = self.agents.members[index].scale() * referents @ utterances.T
        loss = loss + (weights * association_losses(logits)).mean()
        if not loss.isfinite():
            raise FloatingPointError(f"The loss of round {int(self.rounds_done)} is not finite.")
        optimiser_step(loss, [perception, language])


def _optimisers(agent: Agent, rate: float) -> tuple[Adam, Adam]:
    """For perception, and for language."""
    language = [*agent.utterances.parameters(), agent.log_scale]
    return Adam(agent.referents.parameters(), rate), Adam(language, rate)
