"""The agents of a :class:`Method`: its senders and receivers, and their policies."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from emcomm_baselines.agents.units import Standardiser
from emcomm_baselines.training.config import RECEIVERS, SENDERS, SIDES, Config
from emcomm_baselines.training.method import Method
from emcomm_baselines.training.moves import Move, make_move
from emcomm_baselines.training.seeding import global_generators_kept
from emcomm_baselines.training.seen import Seen
from emcomm_baselines.training.spec import AgentSpec
from emcomm_baselines.training.trained import TrainedAgents
from emcomm_envs import PartsPolicy, Policy, World
from emcomm_envs.actions import JoinedActions
from emcomm_envs.checks import check_count
from emcomm_envs.parts import Parts
from emcomm_envs.seating import MESSAGE

CPU = torch.device("cpu")
REHEARSED_ROUNDS = 3
REFERENT_PARTS = ("view", "candidates", "distractors")


@dataclass(frozen=True)
class PopulationSpec:
    config: Config
    specs: tuple[AgentSpec, ...]


class Population(TrainedAgents):
    """Each member of a side has an agent for every speaker of that side's roles.

    So ``population.senders[2]["sender_0"]`` is the module of the third sender.
    """

    spec: PopulationSpec

    def __init__(self, method: Method, config: Config, specs: tuple[AgentSpec, ...]) -> None:
        super().__init__()
        self._method, self.spec = method, PopulationSpec(config, specs)
        self.specs = {spec.name: spec for spec in specs}
        self.units = Standardiser()
        """Of whole referents, with all their frames."""
        self.senders, self.receivers = (
            nn.ModuleList(
                nn.ModuleDict({x.name: self.untrained(x) for x in specs if x.side == side})
                for _ in range(config.members(side))
            )
            for side in SIDES
        )

    @classmethod
    def restore(cls, method: Method, shape: Mapping[str, Any], state: Mapping[str, Tensor]) -> Self:
        specs = tuple(map(AgentSpec.restore, shape["specs"]))
        with global_generators_kept(CPU):
            population = cls(method, method.configured(shape["config"]), specs)
        try:
            population.load_state_dict(state)
        except RuntimeError as error:
            raise ValueError(
                f"These agents do not fit {method.name} as its code is now. Load them with the "
                f"code that trained them. {' '.join(str(error).split()):.400}"
            ) from error
        return population.eval()

    def untrained(self, spec: AgentSpec) -> nn.Module:
        """A new agent on the CPU. It has rehearsed each kind of turn, which builds lazy layers."""
        agent = self._method.factory(spec.role)(spec, self.spec.config)
        if not isinstance(agent, nn.Module):
            raise ValueError(f"The {spec.role} must be a torch.nn.Module; got {agent!r:.100}.")
        for step in {turn: step for step, turn in enumerate(spec.turns)}.values():
            shapes = ((name, (REHEARSED_ROUNDS, *shape)) for name, shape in spec.layout.items())
            parts = _tensors({name: np.zeros(shape, np.float32) for name, shape in shapes})
            if "mask" in parts:
                parts["mask"] = ~parts["mask"]
            with torch.no_grad():
                make_move(agent.eval(), spec.seats[0], _seen(spec, REHEARSED_ROUNDS, step, parts))
        return agent.train()

    def member(self, side: str, index: int) -> nn.ModuleDict:
        member = (self.senders if side == SENDERS else self.receivers)[index]
        assert isinstance(member, nn.ModuleDict)
        return member

    def seated(self, sender: int, receiver: int) -> dict[str, nn.Module]:
        """The agents of one pairing, by name."""
        return dict(
            [*self.member(SENDERS, sender).items(), *self.member(RECEIVERS, receiver).items()]
        )

    def standardised(self, spec: AgentSpec, parts: dict[str, Tensor]) -> dict[str, Tensor]:
        """Blank frames and padding stay blank."""
        if not self.units.fitted:
            return parts
        for name in parts.keys() & REFERENT_PARTS:
            look = spec.layout[name][name != "view" :]
            parts[name] = self._in_units(parts[name], spec.frames, look)
            if name != "view":
                parts[name] *= parts["mask"].view(*parts["mask"].shape, *[1] * len(look))
        return parts

    def look(self, spec: AgentSpec, world: World, perspectives: NDArray[np.int64]) -> Tensor:
        """An agent's own frames of referents, standardised as in play, and on the CPU."""
        looks = torch.tensor(world.look(perspectives, np.array(spec.frames)))
        return self._in_units(looks, spec.frames, (len(spec.frames), *world.frame_shape))

    def policies(self, sender: int = 0, receiver: int = 0) -> dict[str, Policy]:
        check_count("sender", sender, least=0, most=len(self.senders) - 1)
        check_count("receiver", receiver, least=0, most=len(self.receivers) - 1)
        return {
            seat: PartsPolicy(self.specs[name].layout, partial(self._play, agent, self.specs[name]))
            for name, agent in self.seated(sender, receiver).items()
            for seat in self.specs[name].seats
        }

    def pairings(self) -> list[dict[str, Policy]]:
        """The first sender with each receiver, then the second, and so on."""
        pairs = product(range(len(self.senders)), range(len(self.receivers)))
        return [self.policies(*pair) for pair in pairs]

    def _in_units(self, looks: Tensor, frames: Sequence[int], shape: Sequence[int]) -> Tensor:
        """``shape`` is that of one look, which shows these ``frames`` and then blank ones."""
        if self.units.mean is None or self.units.deviation is None:
            return looks
        padded = [*frames, *[0] * (shape[0] - len(frames))]
        mean, deviation = (
            x.to(looks.device).view(-1, *shape[1:])[padded]
            for x in (self.units.mean, self.units.deviation)
        )
        deviation[len(frames) :] = torch.inf
        return (looks - mean) / deviation

    @torch.no_grad()
    def _play(self, agent: nn.Module, spec: AgentSpec, parts: Parts) -> NDArray[Any]:
        """The likeliest actions."""
        spec = spec.fitted_to({name: part.shape[1:] for name, part in parts.items()})
        count = len(parts["turn"])
        steps = parts["step"].argmax(1) if "step" in parts else np.zeros(count, np.int64)
        joined = JoinedActions([x.space for x in (spec.message, spec.answer) if x])
        space = joined.space()
        actions = np.zeros((count, *(space.shape or ())), space.dtype)
        for step in np.unique(steps).tolist():  # environments side by side need not be in step
            rows = steps == step
            chosen = parts if rows.all() else {name: part[rows] for name, part in parts.items()}
            seen = _seen(spec, int(rows.sum()), step, self.standardised(spec, _tensors(chosen)))
            actions[rows] = _joined(make_move(agent, spec.seats[0], seen), joined)
        return actions


def _tensors(parts: Parts) -> dict[str, Tensor]:
    return {
        name: torch.from_numpy(np.array(part, bool if name == "mask" else np.float32))
        for name, part in parts.items()
        if name not in ("turn", "step")
    }


def _seen(spec: AgentSpec, rounds: int, step: int, parts: Mapping[str, Any]) -> Seen:
    return dataclasses.replace(Seen(spec, rounds, CPU, step), **parts)


def _joined(move: Move, joined: JoinedActions) -> NDArray[Any]:
    choices = ((MESSAGE, move.message), (len(joined.parts) - 1, move.answer))
    for _, choice in choices:
        if choice and choice.logits.isnan().any():
            raise FloatingPointError(f"The outputs of {move.agent} are not numbers.")
    return joined.join({part: choice.actions for part, choice in choices if choice})
