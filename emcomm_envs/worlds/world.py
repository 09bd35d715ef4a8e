"""A world: a table of referents, each with hidden labels and a visible sequence of frames."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from emcomm_envs.digests import digest
from emcomm_envs.worlds.labels import Labels, label


@dataclass(frozen=True, eq=False)
class World:
    labels: Labels
    features: NDArray[Any]
    """``(referents, frames, ...)``: float32 features, or uint8 pixels that are seen as 0 to 1."""

    def __post_init__(self) -> None:
        if self.features.ndim < 3 or 0 in self.features.shape:
            shape = self.features.shape
            raise ValueError(f"features must be (referents, frames, channels); got {shape}.")
        if len(self.features) != len(self.labels):
            raise ValueError(
                f"There are {len(self.features)} rows of features "
                f"but {len(self.labels)} rows of attributes."
            )
        if not np.isfinite(self.bounds).all():
            row = np.argwhere(~np.isfinite(self.features))[0, 0]
            raise ValueError(f"features hold a NaN or an infinity in row {row}.")
        self.features.flags.writeable = False  # many games share one world

    @classmethod
    def from_arrays(
        cls,
        features: ArrayLike,
        attributes: ArrayLike | Mapping[str, ArrayLike],
        *,
        groups: ArrayLike | None = None,
        held_out: ArrayLike | None = None,
    ) -> "World":
        """A world of your own data.

        Args:
            features: ``(referents, channels)`` or ``(referents, frames, channels)``.
            attributes: ``(referents, attributes)``, or columns by name. They may be continuous.
            groups: An object's name for each row. No object is then in both splits.
            held_out: A mask of the test rows. By default each fold holds out a random fifth.
        """
        table = np.array(features, dtype=np.float32, order="C")
        if table.ndim == 2:
            table = table[:, None]
        return cls(label(attributes, groups, held_out), table)

    @property
    def frames(self) -> int:
        return int(self.features.shape[1])

    @property
    def frame_shape(self) -> tuple[int, ...]:
        return self.features.shape[2:]

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The range of what :meth:`look` returns."""
        if self.features.dtype == np.uint8:
            return 0.0, 1.0
        return float(self.features.min()), float(self.features.max())

    @cached_property
    def checksum(self) -> str:
        return digest(self.features, self.labels.values, self.labels.bins, self.labels.held_out)

    def look(self, referents: NDArray[np.int64], frames: NDArray[np.int64]) -> NDArray[np.float32]:
        """How ``referents`` look in ``frames``; the two index arrays broadcast."""
        table = self.features.reshape(-1, *self.frame_shape)
        seen = table.take(referents * self.frames + frames, axis=0)
        return seen / np.float32(255) if seen.dtype == np.uint8 else seen
