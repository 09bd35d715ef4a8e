"""From what a seat is dealt to a vector."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from emcomm_baselines.agents.arithmetic import Linear, tanh
from emcomm_baselines.agents.cells import rows_of
from emcomm_baselines.agents.histories import Groups, equal_rows, one_group
from emcomm_baselines.agents.pictures import PictureEncoder
from emcomm_baselines.training.seen import Seen
from emcomm_baselines.training.spec import AgentSpec
from emcomm_envs.worlds.own_arrays import is_picture


def view_encoder(shape: Sequence[int], hidden: int) -> nn.Module:
    """Make a module that encodes a view or a candidate, from ``(..., *shape)`` to a vector.

    It is convolutional for pictures, and else linear.

    Args:
        shape: That of one view, with its frames first.
        hidden: The width of the output.

    >>> view_encoder((2, 384), 64)(torch.zeros(8, 2, 384)).shape
    torch.Size([8, 64])
    """
    if is_picture(shape[1:]):
        return PictureEncoder(shape, hidden)
    return nn.Sequential(nn.Flatten(-len(shape)), Linear(math.prod(shape), hidden))


class Encoder(nn.Module):
    """Adds up a seat's view, its private numbers and its context, as ``(batch, hidden)``.

    The context is its distractors or candidates. An agent that only listens and then picks a
    candidate leaves them to its head.

    Args:
        spec: That of the agent.
        hidden: The width of the output.

    >>> sender, _ = emcomm_baselines.AgentSpec.all_of(emcomm_envs.make_game("emcomm/signal-v0"))
    >>> seen = emcomm_baselines.Seen(sender, 5, torch.device("cpu"), view=torch.eye(5)[:, None])
    >>> Encoder(sender, 32)(seen).shape
    torch.Size([5, 32])
    """

    def __init__(self, spec: AgentSpec, hidden: int) -> None:
        super().__init__()
        layout, self.hidden = spec.layout, hidden
        self.view = view_encoder(layout["view"], hidden) if "view" in layout else None
        self.private = Linear(spec.size("private"), hidden) if "private" in layout else None
        self.context = None
        if "distractors" in layout:
            self.context = _Context(layout["distractors"], hidden, ordered=False)
        elif "candidates" in layout and (spec.message or not spec.picks_candidate):
            self.context = _Context(layout["candidates"], hidden, not spec.picks_candidate)

    def forward(self, seen: Seen) -> Tensor:
        return rows_of(*self.distinct(seen))

    def distinct(self, seen: Seen) -> tuple[Tensor, Tensor | None]:
        """Vectors for the rounds that differ, and each round's row; ``None`` for its own."""
        parts = [(self.view, seen.view), (self.private, seen.private)]
        given = [(layer, part) for layer, part in parts if layer and part is not None]
        if self.context:
            examples, rows = Groups()
        elif given:
            examples, rows = equal_rows(torch.cat([part.flatten(1) for _, part in given], 1))
        else:
            examples, rows = one_group(seen.batch_size, seen.device)
        codes = [layer(rows_of(part, examples)) for layer, part in given]
        if self.context:
            codes.append(self.context(seen))
        if not codes:
            count = seen.batch_size if examples is None else len(examples)
            return torch.zeros(count, self.hidden, device=seen.device), rows
        return sum(codes[1:], codes[0]), rows


class _Context(nn.Module):
    """Unless their order matters, it reads the mean over any number of referents."""

    def __init__(self, shape: Sequence[int], hidden: int, ordered: bool) -> None:
        super().__init__()
        self.ordered, self.each = ordered, view_encoder(shape[1:], hidden)
        self.together = Linear(shape[0] * hidden if ordered else hidden, hidden)

    def forward(self, seen: Seen) -> Tensor:
        assert seen.mask is not None
        real = seen.mask[..., None]
        codes = tanh(self.each(seen.distractors if seen.candidates is None else seen.candidates))
        codes = codes * real
        joined = codes.flatten(1) if self.ordered else codes.sum(1) / real.sum(1).clamp(min=1)
        by_pool: Tensor = self.together(joined)
        return by_pool[:, None].expand(-1, seen.batch_size // len(by_pool), -1).flatten(0, 1)
