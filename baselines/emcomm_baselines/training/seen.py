"""What an agent is given in one of its turns, and what it returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.distributions import Normal

from emcomm_baselines.training.spec import AgentSpec


@dataclass(slots=True)
class Seen:
    """What an agent's ``forward`` is given: a batch of one seat's observations, by part.

    A part that the seat lacks is ``None``.

    Referents come standardised, unless they are pictures or a paper's own features.

    >>> sender, _ = AgentSpec.all_of(emcomm_envs.make_game("emcomm/signal-v0"))
    >>> seen = Seen(sender, 5, torch.device("cpu"), view=torch.eye(5)[:, None])
    >>> seen.speaks, seen.answers, seen.flat().shape
    (True, False, torch.Size([5, 5]))
    """

    spec: AgentSpec
    """That of the agent."""
    batch_size: int
    """The number of rounds."""
    device: torch.device
    """Where the tensors are."""
    step: int = 0
    """Which of its turns this is; always 0 for an agent that must forget."""
    view: Tensor | None = None
    """The referent, as ``(batch, frames, *frame_shape)``."""
    private: Tensor | None = None
    """``(batch, numbers)``: what only this role is shown."""
    messages: Tensor | None = None
    """``(batch, slots, *percept_shape)``, with zeros in the slots that are still to come."""
    said: Tensor | None = None
    """Its own earlier messages, likewise."""
    mask: Tensor | None = None
    """``(pools, count)``: which of the candidates or distractors are not padding."""
    candidates: Tensor | None = None
    """``(pools, count, frames, *frame_shape)``. Consecutive rounds may share a pool."""
    distractors: Tensor | None = None
    """Like ``candidates``, for a role that does not answer."""
    noise: Tensor | None = None
    """What is added to the logits of a discrete message to draw it; ``None`` for the likeliest."""
    temperature: float | None = None
    """That of a relaxed message; ``None`` for a discrete one."""
    hard: bool = False
    """Whether a relaxed message is one-hot all the same, with the relaxed one's gradient."""
    memory: dict[str, Any] = field(default_factory=dict)
    """The same in all of a seat's turns in a training round, to save work. It is empty in
    evaluation, so it must hold only what the agent can work out again from its observation."""

    @property
    def speaks(self) -> bool:
        """Whether this turn wants a message."""
        return self.spec.turns[self.step][0]

    @property
    def answers(self) -> bool:
        """Whether this turn wants an answer."""
        return self.spec.turns[self.step][1]

    @property
    def heard(self) -> int:
        """How many slots of ``messages`` are filled."""
        return self.spec.heard[self.step]

    def flat(self) -> Tensor:
        """All but the candidates and distractors, as ``(batch, spec.flat_size)``."""
        parts = (self.view, self.private, self.messages, self.said)
        rows = [part.flatten(1) for part in parts if part is not None]
        if len(self.spec.turns) > 1:
            steps = torch.eye(len(self.spec.turns), device=self.device)
            rows.insert(0, steps[self.step].expand(self.batch_size, -1))
        if not rows:
            return torch.zeros(self.batch_size, 0, device=self.device)
        return torch.cat(rows, 1) if rows[1:] else rows[0]

    def choose(self, logits: Tensor, position: int | None = None) -> Tensor:
        """The one-hot or relaxed symbols that will be sent if the agent returns these logits.

        A sender that reads its own symbols back calls this for each ``position`` in turn.
        """
        if self.noise is not None:
            noise = self.noise if position is None else self.noise[:, position]
            if logits.ndim != noise.ndim:
                raise ValueError(
                    "seen.choose takes logits of shape (batch, symbols) with their position, or "
                    f"those of all positions without one; got shape {tuple(logits.shape)} and "
                    f"position={position}."
                )
            logits = logits + noise
        if self.temperature is None:
            return one_hot_of_largest(logits)
        soft = (logits if self.temperature == 1 else logits / self.temperature).softmax(-1)
        return one_hot_of_largest(logits) + (soft - soft.detach()) if self.hard else soft


@dataclass(frozen=True)
class Action:
    """An agent's outputs. One that only speaks or only answers may return the bare tensor.

    For a discrete space they are logits. For a ``Box`` they are any numbers, which are squeezed
    into it; an agent that explores there returns a ``Normal`` over those numbers.

    >>> action = Action(message=torch.zeros(8, 3, 10), extras={"value": torch.zeros(8)})
    """

    message: Tensor | Normal | None = None
    """A row of ``spec.message_shape`` for each round."""
    answer: Tensor | Normal | None = None
    """A row of ``spec.answer_shape`` for each round."""
    extras: Mapping[str, Tensor] = field(default_factory=dict)
    """Any further outputs, such as a learned baseline. The update finds them in
    ``played.moves``."""


def one_hot_of_largest(scores: Tensor) -> Tensor:
    return torch.zeros_like(scores).scatter_(-1, scores.argmax(-1, keepdim=True), 1)
