"""A population of agents that each speak and listen, and the policies that they play by."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from emcomm_baselines.agents.observations import with_candidates
from emcomm_baselines.methods.curves.config import MEMORY, PIXEL_SEARCHES, SEARCHES, CurvesConfig
from emcomm_baselines.methods.curves.picture_encoder import PictureEncoder
from emcomm_baselines.methods.curves.referent_encoders import (
    CellEncoder,
    GridEncoder,
    VectorEncoder,
)
from emcomm_baselines.methods.curves.search import DifferentiableChannel, Goal, find_commands
from emcomm_baselines.methods.stacked import compute_dtype
from emcomm_baselines.training.trained import TrainedAgents
from emcomm_envs import Game, Policy
from emcomm_envs.drawing import SIDE
from emcomm_envs.turns import RECEIVER, Observation
from emcomm_envs.worlds.compositions import DigitGrids

INITIAL_LOG_SCALE = 0.07
MAX_LOG_SCALE = math.log(100)


@dataclass(frozen=True)
class AgentSpec:
    """All that the networks need to know of a game and of the settings."""

    population: int
    command_size: int
    referent_size: int
    referent_encoder: str
    pixel_scale: float
    search: str
    precision: str

    @classmethod
    def of(cls, game: Game, config: CurvesConfig) -> AgentSpec:
        return cls(
            population=config.population,
            command_size=math.prod(game.channel.action_space().shape or ()),
            referent_size=game.world.frames * math.prod(game.world.frame_shape),
            referent_encoder=config.digit_encoder
            if isinstance(game.world, DigitGrids)
            else "vector",
            pixel_scale=config.pixel_scale,
            search=config.scoring_search,
            precision=config.precision,
        )


class Agent(nn.Module):
    """Two encoders into one space, where a cosine is the energy of a referent and an utterance."""

    memory: Tensor
    """Its latest commands, the newest first."""

    def __init__(self, spec: AgentSpec) -> None:
        super().__init__()
        self.spec, self.channel = spec, DifferentiableChannel(spec.command_size)
        self.utterances = PictureEncoder(SIDE)
        self.referents: VectorEncoder | GridEncoder | CellEncoder
        if spec.referent_encoder == "vector":
            self.referents = VectorEncoder(spec.referent_size)
        else:
            encoder = GridEncoder if spec.referent_encoder == "grid" else CellEncoder
            self.referents = encoder(spec.pixel_scale)
        self.log_scale = nn.Parameter(torch.tensor(INITIAL_LOG_SCALE))
        self.register_buffer("memory", torch.zeros(MEMORY, spec.command_size))

    @property
    def search_dtype(self) -> torch.dtype:
        """What it searches in when it plays."""
        return compute_dtype(self.spec.precision, self.memory.device)

    def scale(self) -> Tensor:
        """What energies are multiplied by to become logits."""
        return self.log_scale.clamp(-MAX_LOG_SCALE, MAX_LOG_SCALE).exp()

    @torch.no_grad()
    def find(
        self, goal: Goal, search: str, rng: np.random.Generator, dtype: torch.dtype | None = None
    ) -> Tensor:
        embed = self.utterances.prepared(dtype or self.search_dtype)
        searches = PIXEL_SEARCHES if self.channel.sets_pixels else SEARCHES
        return find_commands(goal, embed, self.channel, searches[search], self.memory, rng)

    @torch.no_grad()
    def meanings(self, referents: NDArray[np.float32] | Tensor) -> Tensor:
        """Unit embeddings of flat referents, which may have any leading axes."""
        flat = torch.asarray(referents, dtype=torch.float32, copy=True).flatten(0, -2)
        return functional.normalize(self.referents.embed(flat)).view(*referents.shape[:-1], -1)

    @torch.no_grad()
    def readings(self, pictures: NDArray[np.float32] | Tensor) -> Tensor:
        """Unit embeddings of pictures."""
        square = torch.asarray(pictures, dtype=torch.float32, copy=True).view(-1, SIDE, SIDE)
        return functional.normalize(self.utterances.prepared(torch.float32)(square))

    def speak(self, observations: Observation, search: str | None = None) -> NDArray[np.float32]:
        """Describe the target or, if the observation shows distractors, tell it from them."""
        target, real, distractors = self._parts(observations, self.spec.referent_size)
        meanings = self.meanings(torch.cat([target[:, None], distractors], 1))
        mask = functional.pad(real, (1, 0), value=True) if real.numel() else None
        goal = Goal(meanings, mask, self.scale().item())
        commands = self.find(goal, search or self.spec.search, np.random.default_rng(0))
        return np.reshape(commands.numpy(), (*np.shape(observations)[:-1], -1))

    def listen(self, observations: Observation) -> NDArray[np.int64]:
        """Pick the candidate of the highest energy."""
        picture, real, candidates = self._parts(observations, SIDE**2)
        energy = (self.meanings(candidates) @ self.readings(picture)[..., None])[..., 0]
        choices = energy.masked_fill(~real, -torch.inf).argmax(1)
        return np.reshape(choices.numpy(), np.shape(observations)[:-1])

    def _parts(self, observations: Observation, size: int) -> tuple[Tensor, Tensor, Tensor]:
        """It plays with any number of distractors or candidates."""
        each = self.spec.referent_size
        count = max(np.shape(observations)[-1] - 1 - size, 0) // (1 + each)
        return with_candidates(observations, size, count, each)


class Agents(TrainedAgents):
    def __init__(self, spec: AgentSpec) -> None:
        super().__init__()
        self.spec = spec
        self.members = [Agent(spec) for _ in range(spec.population)]
        self.population = nn.ModuleList(self.members)

    @classmethod
    def restore(cls, spec: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> Agents:
        agents = cls(AgentSpec(**spec))
        agents.load_state_dict(tensors)
        return agents

    def policies(
        self, speaker: int = 0, listener: int = 1, search: str | None = None
    ) -> dict[str, Policy]:
        speak = partial(self.members[speaker].speak, search=search)
        return {"sender_0": speak, RECEIVER: self.members[listener].listen}

    def pairings(self, search: str | None = None) -> list[dict[str, Policy]]:
        """Each agent as the speaker, with the next one listening."""
        size = len(self.members)
        return [self.policies(speaker, (speaker + 1) % size, search) for speaker in range(size)]
