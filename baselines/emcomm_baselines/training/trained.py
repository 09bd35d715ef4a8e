"""What a training returns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import nan
from typing import TYPE_CHECKING

from torch import nn

from emcomm_envs import Game, Policy
from emcomm_envs.trained import TrainedPolicies, Training

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Curve = dict[str, list[float]]
"""Columns of equal length; the first counts epochs or rounds."""


def curve_of(rows: Sequence[Mapping[str, float]]) -> Curve:
    """With NaN where a row lacks a column."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name, nan) for row in rows] for name in names}


class TrainedAgents(nn.Module, ABC):
    """All of a method's agents. Its method rebuilds them from ``spec`` and the ``state_dict``."""

    spec: "DataclassInstance"

    @abstractmethod
    def policies(self) -> dict[str, Policy]:
        """By seat; of a population, those of its first pairing."""

    def pairings(self) -> list[dict[str, Policy]]:
        """Policies by seat, once for each way in which the agents can be seated."""
        return [self.policies()]


@dataclass(frozen=True)
class Trained:
    """What :func:`emcomm_baselines.train` returns.

    >>> trained = emcomm_baselines.train("reinforce-plus", "emcomm/signal-v0", rounds=512)
    >>> trained.rounds, sorted(trained.policies)
    (512, ['receiver_0', 'sender_0'])
    """

    agents: TrainedAgents
    """All of them, as one torch module."""
    rounds: int
    """How many were played in training."""
    curve: Curve
    """The learning curve by column, such as ``round`` and ``train_accuracy``."""
    notes: dict[str, float] = field(default_factory=dict)
    """Facts about the training that belong in its record."""
    game: Game | None = None
    """The one that they trained in, which ``train`` fills in."""
    measured: Curve = field(default_factory=dict)
    """The scores that ``measure_every`` asked for, by round."""

    @property
    def policies(self) -> TrainedPolicies:
        """The agents as a policy for each seat, as :func:`emcomm_envs.evaluate` takes them."""
        assert self.game
        return TrainedPolicies(self.agents.policies(), Training.on(self.game), self.game)
