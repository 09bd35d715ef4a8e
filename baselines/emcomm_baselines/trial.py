"""What a method is given and what it returns: one seed's randomness, checkpoint and clock."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from emcomm_baselines.tensor_files import DamagedFileError, load_tensors, save_tensors
from emcomm_envs import Game
from emcomm_envs.checks import check_count
from emcomm_envs.devices import check_device
from emcomm_envs.digests import digest
from emcomm_envs.evaluation import Policy, TrainedPolicies
from emcomm_envs.memory import keep_freed_memory

Curve = dict[str, list[float]]
"""Columns of equal length; the first counts epochs or rounds."""


@dataclass(frozen=True)
class Trained:
    agents: Any
    """A torch module with a ``shape``, from which it can be rebuilt, and ``policies()``."""
    rounds: int
    curve: Curve
    notes: dict[str, float] = field(default_factory=dict)
    """Facts about the training that belong in its record."""
    trained_on: tuple[str, int] = ("", 0)
    """The data's checksum and the fold, which ``train`` fills in."""

    @property
    def policies(self) -> dict[str, Policy]:
        return TrainedPolicies(self.agents.policies(), *self.trained_on)


@dataclass
class Trial:
    """One seed of one method.

    Random streams are named, such as by stage and epoch, and are never carried forward. So a
    checkpoint needs no generator state, and when it is written cannot change the result.
    """

    seed: int = 0
    device: str = "cpu"
    checkpoint: Path | None = None
    checkpoint_seconds: float = 30.0
    on_progress: Callable[[float], None] = lambda _share: None
    on_curve: Callable[[str, Curve], None] | None = None
    """Given the stage's name and its curve so far, about a hundred times in a training."""
    cpu_seconds: float = field(default=0.0, init=False)
    """The cost of the finished training, including the part before a resume."""

    def __post_init__(self) -> None:
        check_count("seed", self.seed, least=0)
        check_device(self.device)
        self._percent = 0

    def rng(self, *name: str | int) -> np.random.Generator:
        return np.random.default_rng([self.seed, int(digest(*name), 16)])

    @contextmanager
    def running(self, method: str, config: Any, game: Game) -> Iterator[None]:
        """Train on one thread, as sums depend on the thread count in their last bits."""
        self._identity = digest(method, config, self.seed, *game.rules)
        self._cpu_start, self._saved_at = time.process_time(), time.monotonic()
        keep_freed_memory()
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)  # Adam's averages for dead units decay into slow denormals
        try:
            yield
        finally:
            torch.set_flush_denormal(False)
            torch.set_num_threads(threads)
            self.cpu_seconds = time.process_time() - self._cpu_start

    def restore(self, stage: nn.Module) -> bool:
        """Load the checkpoint into ``stage`` if it was taken from a stage of that class."""
        if self.checkpoint is None or not self.checkpoint.exists():
            return False
        try:
            tensors, header = load_tensors(self.checkpoint)
        except DamagedFileError as error:
            raise ValueError(f"{error} Delete it, and this seed starts again.") from error
        if header.get("identity") != self._identity:
            raise ValueError(f"{self.checkpoint} belongs to another method, game, setting or seed.")
        if header["stage"] != type(stage).__name__:
            return False
        stage.load_state_dict(tensors)
        self._cpu_start -= header["cpu_seconds"]
        return True

    def advance(self, stage: Any, share_done: float) -> None:
        """Report progress, and write a checkpoint if one is due."""
        if self.checkpoint and time.monotonic() - self._saved_at >= self.checkpoint_seconds:
            header = {
                "identity": self._identity,
                "stage": type(stage).__name__,
                "cpu_seconds": time.process_time() - self._cpu_start,
            }
            save_tensors(self.checkpoint, stage.state_dict(), header)
            self._saved_at = time.monotonic()
        if self.on_curve and int(100 * share_done) > self._percent:
            self._percent = int(100 * share_done)
            self.on_curve(type(stage).__name__, stage.curve())
        self.on_progress(share_done)
