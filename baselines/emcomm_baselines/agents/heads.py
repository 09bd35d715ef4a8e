"""From an agent's state to its answer, for any task."""

import math

import torch
from torch import Tensor, nn
from torch.distributions import Normal

from emcomm_baselines.agents.arithmetic import Linear, tanh
from emcomm_baselines.agents.encoders import view_encoder
from emcomm_baselines.training.seen import Seen
from emcomm_baselines.training.spec import AgentSpec

FIRST_SPREAD = 0.5


def answer_head(spec: AgentSpec, hidden: int, explores: bool = False) -> nn.Module:
    """Make a module that maps a state, ``(batch, hidden)``, and ``seen`` to an answer.

    One that ``explores`` gives a ``Normal`` over numbers, as learning them from rewards needs.

    Args:
        spec: That of the agent, whose task decides the kind of head.
        hidden: The width of the state.
        explores: Whether an answer that is a number is drawn.

    >>> _, receiver = emcomm_baselines.AgentSpec.all_of(emcomm_envs.make_game("emcomm/signal-v0"))
    >>> seen = emcomm_baselines.Seen(receiver, 8, torch.device("cpu"))
    >>> answer_head(receiver, 32)(torch.zeros(8, 32), seen).shape
    torch.Size([8, 5])
    """
    if spec.answer is None:
        raise ValueError(f"{spec.name} gives no answer in this game, so it needs no head.")
    if spec.picks_candidate:
        return CandidateHead(spec, hidden)
    return (NormalHead if explores and not spec.answer.choices else LinearHead)(spec, hidden)


class LinearHead(nn.Module):
    """A logit for each choice of each question, or the numbers of a ``Box``."""

    def __init__(self, spec: AgentSpec, hidden: int) -> None:
        super().__init__()
        self.shape = spec.answer_shape
        self.layer = Linear(hidden, math.prod(self.shape))

    def forward(self, state: Tensor, seen: Seen) -> Tensor:
        outputs: Tensor = self.layer(state)
        return outputs.view(-1, *self.shape)


class NormalHead(nn.Module):
    def __init__(self, spec: AgentSpec, hidden: int) -> None:
        super().__init__()
        self.mean = LinearHead(spec, hidden)
        self.log_spread = nn.Parameter(torch.full(spec.answer_shape, math.log(FIRST_SPREAD)))

    def forward(self, state: Tensor, seen: Seen) -> Normal:
        return Normal(self.mean(state, seen), self.log_spread.exp(), validate_args=False)


class CandidateHead(nn.Module):
    """Scores any number of candidates by their dot products with the state.

    A pool of candidates that consecutive rounds share is encoded once.
    """

    def __init__(self, spec: AgentSpec, hidden: int) -> None:
        super().__init__()
        self.encoder = view_encoder(spec.layout["candidates"][1:], hidden)

    def forward(self, state: Tensor, seen: Seen) -> Tensor:
        keys = tanh(self.encoder(seen.candidates))
        return (state.reshape(len(keys), -1, state.shape[1]) @ keys.mT).flatten(0, 1)
