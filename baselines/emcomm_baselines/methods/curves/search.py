"""A speaker finds an utterance by gradient ascent through the channel, in its own head."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from emcomm_baselines.agents.channels import transmit
from emcomm_baselines.methods.curves.config import Search
from emcomm_baselines.methods.curves.picture_encoder import Embed
from emcomm_baselines.methods.fused_adam import Adam
from emcomm_envs import Drawing, Pixels
from emcomm_envs.drawing import SIDE

# Larger batches fall out of the processor's cache.
COMMANDS_PER_PASS = 80
POOL_PER_PASS = 320


@dataclass(frozen=True)
class DifferentiableChannel:
    """From a speaker's commands, which move a pen or set the pixels, to pictures."""

    size: int

    @property
    def sets_pixels(self) -> bool:
        return self.size == SIDE**2

    @property
    def lowest(self) -> int:
        return 0 if self.sets_pixels else -1

    def pictures(self, commands: Tensor) -> Tensor:
        return transmit(commands, Pixels() if self.sets_pixels else Drawing(self.size // 2))

    def random(self, rng: np.random.Generator, *shape: int) -> Tensor:
        return torch.from_numpy(rng.uniform(self.lowest, 1, (*shape, self.size))).float()


@dataclass(frozen=True)
class Goal:
    """What utterances should mean, as unit vectors: each row's target, and any distractors."""

    meanings: Tensor
    """``(targets, 1 + distractors, embedding)``."""
    real: Tensor | None = None
    """Which meanings are not padding; ``None`` when there are no distractors."""
    scale: float = 1.0

    @classmethod
    def in_contexts(cls, meanings: Tensor, size: int, scale: float) -> Goal:
        """To tell each of ``meanings`` from the others in its run of ``size``."""
        contexts = meanings.unflatten(0, (-1, size))
        rolled = torch.stack([contexts.roll(-target, 1) for target in range(size)], 1).flatten(0, 1)
        return cls(rolled, rolled.new_ones(rolled.shape[:2], dtype=torch.bool), scale)

    def rows(self, rows: slice | NDArray[np.intp]) -> Goal:
        return Goal(self.meanings[rows], None if self.real is None else self.real[rows], self.scale)

    def distinct(self) -> tuple[Goal, NDArray[np.intp]]:
        """Without repeats, whatever the order of the distractors; and where each row went."""
        meanings = self.meanings if self.real is None else self.meanings * self.real[..., None]
        rounded = meanings.cpu().numpy().round(5)
        order = rounded[:, 1:, :1].argsort(1)
        rounded[:, 1:] = np.take_along_axis(rounded[:, 1:], order, 1)
        _, first, places = np.unique(rounded, return_index=True, return_inverse=True, axis=0)
        return self.rows(first), places

    def value(self, utterances: Tensor) -> Tensor:
        """For ``(targets, tries, embedding)``: the paper's Eq. 5, or with distractors Eq. 6."""
        energy = functional.normalize(utterances, dim=-1) @ self.meanings.mT
        if self.real is not None:
            energy = (self.scale * energy).masked_fill(~self.real[:, None], -torch.inf)
            energy = energy.log_softmax(-1)
        return energy[..., 0]


def find_commands(
    goal: Goal,
    embed: Embed,
    channel: DifferentiableChannel,
    search: Search,
    memory: Tensor,
    rng: np.random.Generator,
) -> Tensor:
    """The best command found for each target."""
    device = goal.meanings.device
    places: slice | NDArray[np.intp] = slice(None)
    if search.keep == search.remembered + search.random:
        starts = channel.random(rng, len(goal.meanings), search.keep).to(device)
    else:
        if len(goal.meanings) * search.keep > COMMANDS_PER_PASS:
            goal, places = goal.distinct()  # from one pool, equal goals find the same command
        pool = torch.cat(
            [memory[: search.remembered], channel.random(rng, search.random).to(device)]
        )
        with torch.no_grad():
            read = torch.cat([embed(channel.pictures(x)) for x in pool.split(POOL_PER_PASS)])
            starts = pool[goal.value(read).topk(search.keep).indices]
    step = max(1, COMMANDS_PER_PASS // search.keep) if device.type == "cpu" else len(starts)
    parts = [slice(first, first + step) for first in range(0, len(starts), step)]
    return torch.cat(
        [refine(starts[rows], goal.rows(rows), embed, channel, search) for rows in parts]
    )[places]


@torch.enable_grad()
def refine(
    starts: Tensor, goal: Goal, embed: Embed, channel: DifferentiableChannel, search: Search
) -> Tensor:
    """For each target, the best of its ``(targets, tries, command)`` starts after the steps."""

    def value(commands: Tensor) -> Tensor:
        utterances = embed(channel.pictures(commands.flatten(0, 1)))
        return goal.value(utterances.view(*starts.shape[:2], -1))

    commands = starts.clone().requires_grad_()
    # The rate is relative to the commands' range, which for pixels is half as wide.
    optimiser = Adam([commands], search.rate * (1 - channel.lowest) / 2)
    for _ in range(search.steps):
        optimiser.step(torch.autograd.grad(-value(commands).sum(), commands))
        # A step along a NaN is dropped here; training stops on its own loss.
        commands.detach().nan_to_num_().clamp_(channel.lowest, 1)
    with torch.no_grad():
        return commands.detach()[torch.arange(len(starts)), value(commands).argmax(1)]
