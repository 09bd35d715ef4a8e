"""The senders and receivers, and the policies that they play by."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from emcomm_baselines.gumbel.answering import Answerers, AnswerShape, Candidates, answers_of
from emcomm_baselines.networks import Linear, TemporalEncoder, members_of
from emcomm_baselines.observations import content
from emcomm_envs import Comparison, Game, Symbols
from emcomm_envs.adapters.actions import choices_of
from emcomm_envs.evaluation import Policy
from emcomm_envs.game import RECEIVER, Observation

ENCODER_WIDTHS = (256, 128)
RECEIVER_WIDTHS = (128, 64)


@dataclass(frozen=True)
class Shape:
    """All that the networks need to know of a game."""

    view_lengths: list[int]
    channels: int
    max_len: int
    vocab_size: int
    scenes: list[str]
    answers: AnswerShape

    @classmethod
    def of(cls, game: Game) -> "Shape":
        assert isinstance(game.channel, Symbols)
        channels = int(np.prod(game.world.frame_shape))
        return cls(
            view_lengths=[len(view) for view in game.speaker_views],
            channels=channels,
            max_len=int(game.channel.max_len),
            vocab_size=int(game.channel.vocab_size),
            scenes=list(game.dealer.scenes),
            answers=AnswerShape(
                choices=choices_of(game.action_space(RECEIVER)).tolist(),
                yes_or_no=isinstance(game.task, Comparison),
                candidate_size=game.world.frames * channels if game.dealer.candidates else 0,
            ),
        )

    @property
    def speakers(self) -> int:
        return len(self.view_lengths)

    @property
    def heard(self) -> int:
        """The size of all one-hot messages of a round."""
        return len(self.scenes) * self.speakers * self.max_len * self.vocab_size


class Senders(nn.Module):
    """``(speakers, frames, batch, channels)`` to logits ``(speakers, batch, length, symbols)``."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.message_shape = (shape.max_len, shape.vocab_size)
        self.encoder = TemporalEncoder(shape.view_lengths, shape.channels, ENCODER_WIDTHS)
        self.heads = Linear(shape.speakers, ENCODER_WIDTHS[-1], shape.max_len * shape.vocab_size)

    def forward(self, views: Tensor) -> Tensor:
        logits: Tensor = self.heads(self.encoder(views))
        return torch.unflatten(logits, -1, self.message_shape)


class Agents(nn.Module):
    def __init__(self, shape: Shape, receivers: int = 1) -> None:
        super().__init__()
        self.shape = shape
        self.senders = Senders(shape)
        self.receivers = Answerers(receivers, (shape.heard, *RECEIVER_WIDTHS), shape.answers)

    @classmethod
    def restore(cls, shape: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> "Agents":
        agents = cls(Shape(**{**shape, "answers": AnswerShape(**shape["answers"])}))
        agents.load_state_dict(tensors)
        return agents

    def speak(self, views: Tensor) -> Tensor:
        """Each speaker's likeliest message, one-hot."""
        return functional.one_hot(self.senders(views).argmax(-1), self.shape.vocab_size).float()

    def listen(self, messages: Tensor, candidates: Candidates | None) -> Tensor:
        """Every receiver's logits, for messages ``(speakers, scenes, batch, length, symbols)``."""
        heard = messages.permute(2, 1, 0, 3, 4).reshape(-1, self.shape.heard)
        logits: Tensor = self.receivers(heard, candidates)
        return logits

    def policies(self) -> dict[str, Policy]:
        """Greedy play by seat, with the first receiver."""
        policies: dict[str, Policy] = {}
        for speaker in range(self.shape.speakers):
            sender = members_of(self.senders, slice(speaker, speaker + 1)).cpu()
            for scene in self.shape.scenes:
                policies[f"{scene}_{speaker}"] = partial(_send, sender, self.shape)
        receiver = members_of(self.receivers, slice(1)).cpu()
        return policies | {RECEIVER: partial(_answer, receiver, self.shape)}


@torch.inference_mode()
def _send(sender: Senders, shape: Shape, observations: Observation) -> NDArray[np.int64]:
    frames = max(shape.view_lengths)
    views = content(observations, frames * shape.channels).unflatten(1, (frames, -1))
    symbols = sender(views.transpose(0, 1)[None])[0].argmax(-1)
    return np.reshape(symbols.numpy(), (*np.shape(observations)[:-1], -1))


@torch.inference_mode()
def _answer(receiver: Answerers, shape: Shape, observations: Observation) -> NDArray[np.int64]:
    count, size = shape.answers.choices[0], shape.answers.candidate_size
    if size:
        sizes = [shape.heard, count, count * size]
        heard, real, looks = content(observations, sum(sizes)).split(sizes, 1)
        logits = receiver(heard, Candidates(real > 0, looks.unflatten(1, (count, size))))
    else:
        logits = receiver(content(observations, shape.heard), None)
    one_number = len(shape.answers.choices) == 1 and not shape.answers.yes_or_no
    answer_shape = () if one_number else (-1,)
    return np.reshape(answers_of(logits).numpy(), (*np.shape(observations)[:-1], *answer_shape))
