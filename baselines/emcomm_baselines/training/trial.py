"""The loop of every method: one seed's randomness, measurements, checkpoint and clock."""

import json
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from emcomm_baselines.training.measuring import Metric, measure
from emcomm_baselines.training.method import BaseMethod
from emcomm_baselines.training.programs import UNRECORDED, Program, program_of
from emcomm_baselines.training.seeding import global_generators_kept, seed_global_generators
from emcomm_baselines.training.stage import Stage
from emcomm_baselines.training.tensor_files import load_tensors, save_tensors
from emcomm_baselines.training.trained import Curve, curve_of
from emcomm_envs import Game
from emcomm_envs.checks import check_count
from emcomm_envs.devices import check_device
from emcomm_envs.digests import description, digest
from emcomm_envs.files import DamagedFileError
from emcomm_envs.memory import keep_freed_memory


@dataclass
class Trial:
    """One seed's training, with a checkpoint and callbacks. Give it to :func:`train`.

    Random streams are named, such as by stage and epoch, and are never carried forward. So a
    checkpoint needs no generator state, and when it is written cannot change the result.

    >>> from pathlib import Path
    >>> trial = Trial(seed=3, checkpoint=Path("checkpoint.safetensors"))
    >>> trained = train("reinforce-plus", "emcomm/signal-v0", trial, rounds=512)
    """

    seed: int = 0
    """Decides all that is random."""
    device: str = "cpu"
    """Where torch computes."""
    checkpoint: Path | None = None
    """The file to save to and to resume from; ``None`` for no checkpoints."""
    checkpoint_seconds: float = 30.0
    """The time between two checkpoints."""
    on_progress: Callable[[float], None] = lambda _share: None
    """Given the share of the training that is done."""
    on_curve: Callable[[str, Curve], None] | None = None
    """Given the stage's name and its curve so far, about a hundred times in a training."""
    program: Program | None = None
    """The method's code as this process loaded it; by default as its files read now."""
    measure_every: int = 0
    """In rounds; 0 for never. The agents are also measured at the start and at the end."""
    metrics: Mapping[str, Metric] = field(default_factory=dict)
    """Further scores to measure, by name."""
    on_measure: Callable[[dict[str, float]], object] | None = None
    """Given the ``round`` and the scores of each new measurement."""
    code: list[str] = field(default_factory=list, init=False)
    """The checksum of each program that took part, which only a checkpoint makes several."""
    cpu_seconds: float = field(default=0.0, init=False)
    """The cost of the finished training, including the part before a resume."""

    def __post_init__(self) -> None:
        check_count("seed", self.seed, least=0)
        check_device(self.device)
        check_count("measure_every", self.measure_every, least=0)
        if (self.metrics or self.on_measure) and not self.measure_every:
            raise ValueError("metrics and on_measure need measure_every, a number of rounds.")
        if not (isinstance(self.metrics, Mapping) and all(map(callable, self.metrics.values()))):
            raise ValueError(f"metrics must map names to functions; got {self.metrics!r:.100}.")
        self._device, self._percent, self._cpu_before = torch.device(self.device), 0, 0.0
        self._measurements: list[dict[str, float]] = []

    def rng(self, *name: str | int) -> np.random.Generator:
        return np.random.default_rng([self.seed, int(digest(*name), 16)])

    def seed_global_generators(self, *name: str | int) -> None:
        seed_global_generators(zlib.crc32(f"{self.seed} {name}".encode()), self._device)

    def measured(self) -> Curve:
        return curve_of(self._measurements)

    @contextmanager
    def running(self, method: BaseMethod, config: Any, game: Game) -> Iterator[None]:
        """Train on one thread, as sums depend on the thread count in their last bits."""
        self._method, self._game, self._measurements = method, game, []
        self._percent, self._cpu_before = 0, 0.0
        if self.checkpoint:
            self._identify(method, config, game)
        self._cpu_start, self._saved_at = time.process_time(), time.monotonic()
        keep_freed_memory()
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)  # Adam's averages for dead units decay into slow denormals
        try:
            with global_generators_kept(self._device), torch.enable_grad():
                yield
        finally:
            torch.set_flush_denormal(False)
            torch.set_num_threads(threads)
            self.cpu_seconds = self._cpu_used()

    def run(self, stage: Stage, start: float = 0.0, end: float = 1.0) -> None:
        """Take a stage from its checkpoint to its end, and the progress from start to end."""
        self.restore(stage)
        counter = stage.get_buffer(stage.counter)
        done = int(counter)
        share = stage.share_done(done)
        with global_generators_kept(self._device):
            self._measure_if_due(stage, share)
            while share < 1:
                self.seed_global_generators(stage.stream, done)
                stage.step(done, self.rng(stage.stream, done))
                counter.fill_(done := done + 1)
                share = stage.share_done(done)
                self._measure_if_due(stage, share)
                self._advance(stage, start * (1 - share) + end * share)

    def _measure_if_due(self, stage: Stage, share_done: float) -> None:
        if not self.measure_every:
            return
        rounds = stage.rounds_played()
        last = self._measurements[-1]["round"] if self._measurements else -1
        due = rounds // self.measure_every > last // self.measure_every
        if not (due or (share_done == 1 and rounds > last)):
            return
        began = time.process_time()
        if (agents := stage.current_agents()) is None:
            return
        # A copy as a file would give it, so that playing it cannot change the training.
        tensors = {name: x.cpu().clone() for name, x in agents.state_dict().items()}
        copy = self._method.restore(json.loads(json.dumps(asdict(agents.spec))), tensors)
        self.seed_global_generators("measuring")
        self._measurements.append({"round": rounds, **measure(self._game, copy, self.metrics)})
        if self.on_measure:
            self.on_measure(dict(self._measurements[-1]))
        if self.on_curve:
            self.on_curve("measured", self.measured())
        self._cpu_start += time.process_time() - began  # it is no cost of the method's

    def _cpu_used(self) -> float:
        return self._cpu_before + time.process_time() - self._cpu_start

    def _identify(self, method: BaseMethod, config: Any, game: Game) -> None:
        trained = (method.name, config, self.seed, *game.rules)
        # The world's checksum has all of its arrays, but knows the rest only by its repr.
        unseen = [part for part in game.world.contents() if not isinstance(part, np.ndarray)]
        self._identity = digest(description((trained, unseen)))
        self._identity_by_repr = digest(*trained)  # as the checkpoints of 0.1.0 state it
        self._program = self.program or program_of(method)
        self.code = [self._program.checksum]

    def restore(self, stage: Stage) -> bool:
        """Load the checkpoint into ``stage`` if it was taken from a stage of that name."""
        if self.checkpoint is None or not self.checkpoint.exists():
            return False
        try:
            tensors, header = load_tensors(self.checkpoint)
        except DamagedFileError as error:
            raise ValueError(f"{error} Delete it, and this seed starts again.") from error
        if header.get("identity") not in (self._identity, self._identity_by_repr):
            raise ValueError(
                f"{self.checkpoint} belongs to another method, game, setting or seed. "
                "Resume it with those, or give this training another checkpoint."
            )
        earlier = header.get("code", [UNRECORDED])
        if not all(map(self._program.may_continue, earlier)):
            raise ValueError(
                f"The method's code has changed since it wrote {self.checkpoint}. Undo the edit to "
                "resume, or move that file away to start this seed again."
            )
        self.code = sorted({*self.code, *earlier})
        if header["stage"] != stage.name:
            return False
        try:
            stage.load_state_dict(tensors)
        except RuntimeError as error:
            raise ValueError(
                f"{self.checkpoint} does not fit the method as its code is now. Resume it with the "
                "code that wrote it, or move it away to start this seed again."
            ) from error
        self._cpu_before = header["cpu_seconds"]
        self._measurements = header.get("measurements", [])
        return True

    def _advance(self, stage: Stage, share_done: float) -> None:
        """Report progress, and write a checkpoint if one is due."""
        if self.checkpoint and time.monotonic() - self._saved_at >= self.checkpoint_seconds:
            header = {
                "identity": self._identity,
                "code": self.code,
                "stage": stage.name,
                "cpu_seconds": self._cpu_used(),
                "measurements": self._measurements,
            }
            save_tensors(self.checkpoint, stage.state_dict(), header)
            self._saved_at = time.monotonic()
        if self.on_curve and int(100 * share_done) > self._percent:
            self._percent = int(100 * share_done)
            self.on_curve(stage.name, stage.curve())
        self.on_progress(share_done)
