"""One small network for each speaker of each role. They share nothing."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from emcomm_baselines.agents.observations import as_batch
from emcomm_baselines.methods.policy_gradient.preprocessor import Preprocessor
from emcomm_baselines.methods.policy_gradient.spec import AgentSpec, RoleSpec
from emcomm_baselines.methods.stacked import mlp
from emcomm_baselines.training.moves import IMPOSSIBLE
from emcomm_baselines.training.trained import TrainedAgents
from emcomm_envs import Policy
from emcomm_envs.turns import Observation

PREPROCESSOR = "senses"
"""Its key in saved agents."""


class ActorCritic(nn.Module):
    """An actor and its critic, on one trunk."""

    read: Tensor
    """For each of its turns, the outputs that the game reads."""
    fixed: Tensor
    """What the others are set to, so that they neither explore nor learn."""

    def __init__(self, spec: RoleSpec, hidden: int, layers: int) -> None:
        super().__init__()
        self.spec = spec
        self.add_module(PREPROCESSOR, Preprocessor(spec))
        outputs = hidden if spec.candidates else spec.outputs
        self.trunk = mlp(1, self.preprocessor.sizes[0], *[hidden] * layers, outputs + 1)
        if spec.candidates:
            self.candidate_encoder = mlp(1, spec.candidate_size, hidden, hidden)
            if spec.message_outputs:
                self.asker = mlp(1, 3 * hidden, hidden, spec.message_outputs)
        if spec.steps:
            widths = torch.tensor([spec.message_outputs, spec.outputs - spec.message_outputs])
            read = torch.tensor(spec.steps).repeat_interleave(widths, 1)
            fixed = torch.zeros(spec.outputs)
            if spec.choices:
                fixed = torch.cat([IMPOSSIBLE * (torch.arange(n) > 0) for n in spec.choices])
            self.register_buffer("read", read, persistent=False)
            self.register_buffer("fixed", fixed, persistent=False)

    @property
    def preprocessor(self) -> Preprocessor:
        return cast(Preprocessor, self.get_submodule(PREPROCESSOR))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Logits or a mean command in [-1, 1], and the expected reward ``(batch, 1)``."""
        seen, mask, candidates = features.split(self.preprocessor.sizes, 1)
        result = self.trunk(seen[None])[0]
        if not result.isfinite().all():
            raise FloatingPointError(f"The outputs of {self.spec.seats[0]} are not finite.")
        outputs, values = result[:, :-1], result[:, -1:]
        if self.spec.candidates:
            # Scored alike in every place, as the test split may fill places that training pads.
            keys = self.candidate_encoder(candidates.reshape(1, -1, self.spec.candidate_size))
            outputs = self._on_candidates(outputs, keys.view(*mask.shape, -1), mask)
        if self.spec.steps:  # the step comes first, and its largest number is still the one
            outputs = torch.where(
                self.read[seen[:, : len(self.read)].argmax(1)], outputs, self.fixed
            )
        return (outputs if self.spec.choices else outputs.tanh()), values

    def _on_candidates(self, query: Tensor, keys: Tensor, mask: Tensor) -> Tensor:
        matches = (keys * query[:, None]).sum(-1).masked_fill(mask == 0, IMPOSSIBLE)
        if not self.spec.message_outputs:
            return matches
        # A good question depends on all the candidates, and on which of them still seem likely.
        weights = torch.stack([mask / mask.sum(1, keepdim=True), matches.softmax(1)], 1)
        question = self.asker(torch.cat([query, (weights @ keys).flatten(1)], 1)[None])[0]
        return torch.cat([question, matches], 1)

    def logits_by_choice(self, outputs: Tensor) -> Tensor:
        """``(batch, choices, values)``, where a choice with fewer values is padded."""
        parts = [part.T for part in outputs.split(self.spec.choices, 1)]
        return nn.utils.rnn.pad_sequence(parts, padding_value=IMPOSSIBLE).permute(2, 1, 0)

    def actions(self, decisions: Tensor) -> NDArray[Any]:
        """A batch of choices, or of commands around [-1, 1], as the game takes them."""
        if not self.spec.choices:
            low, high = (decisions.new_tensor(x) for x in self.spec.command_bounds)
            decisions = low + (high - low) * (decisions.clamp(-1, 1) + 1) / 2
        return decisions.cpu().numpy().reshape(len(decisions), *self.spec.action_shape)

    @torch.inference_mode()
    def play(self, observations: Observation) -> NDArray[Any]:
        """The likeliest action, for one observation or a batch."""
        batch = as_batch(observations, self.spec.observation_size)
        outputs, _ = self(self.preprocessor(batch))
        best = self.logits_by_choice(outputs).argmax(-1) if self.spec.choices else outputs
        return self.actions(best).reshape((*np.shape(observations)[:-1], *self.spec.action_shape))


class Agents(TrainedAgents):
    def __init__(self, spec: AgentSpec) -> None:
        super().__init__()
        self.spec = spec
        self.roles = [ActorCritic(role, spec.hidden, spec.layers) for role in spec.roles]
        self.networks = nn.ModuleList(self.roles)

    @classmethod
    def restore(cls, spec: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> Agents:
        agents = cls(AgentSpec.restore(spec))
        agents.load_state_dict(tensors)
        return agents

    def policies(self) -> dict[str, Policy]:
        return {seat: agent.play for agent in self.roles for seat in agent.spec.seats}
