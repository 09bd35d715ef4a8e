"""A world: referents with hidden labels, and how each of them looks."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from emcomm_envs.digests import digest
from emcomm_envs.worlds.labels import Labels, Split
from emcomm_envs.worlds.own_arrays import own_features, own_labels
from emcomm_envs.worlds.recognition import Recogniser, RowIndex
from emcomm_envs.worlds.repeats import first_equal_rows


class World(ABC):
    """The referents of a game: their hidden labels, and how each of them looks.

    :meth:`from_arrays` makes one from data. Write a subclass where a referent may look different
    each time. A *perspective* is a few indices that say how it looks.

    >>> features = np.random.default_rng(0).normal(size=(100, 8))
    >>> world = World.from_arrays(features, {"mass": features[:, 0]})
    >>> len(world.labels), world.frames, world.frame_shape
    (100, 1, (8,))
    """

    labels: Labels
    """What agents cannot see: the attributes and the splits."""
    frames: int
    """How many frames a referent has, which its senders share out."""
    frame_shape: tuple[int, ...]
    """The shape of one frame."""
    bounds: tuple[float, float]
    """The range of what :meth:`look` returns."""
    frequencies: NDArray[np.float64] | None = None
    """How often a reconstruction task deals each referent; by default all alike."""
    looks_the_same: bool = False
    """Whether a referent's only perspective is its own index."""
    pixels: bool = False
    """Whether it shows 8-bit pixels, as 0 to 1."""
    in_papers_units: bool = False
    """True of the built-in data, which the papers' recipes take as it is, unscaled."""

    @abstractmethod
    def perspectives(
        self, rng: np.random.Generator, referents: NDArray[np.int64], split: Split
    ) -> NDArray[np.int64]:
        """A fresh perspective of each referent, along a new last axis."""

    def other_perspectives(
        self,
        rng: np.random.Generator,
        referents: NDArray[np.int64],
        split: Split,
        taken: NDArray[np.int64],
    ) -> NDArray[np.int64]:
        """A second agent's perspectives. A world may make sure that they differ from ``taken``."""
        return self.perspectives(rng, referents, split)

    @abstractmethod
    def look(self, perspectives: NDArray[np.int64], frames: NDArray[np.int64]) -> NDArray[Any]:
        """A new float32 array, ``(*perspectives.shape[:-1], *frames.shape, *frame_shape)``."""

    def look_into(
        self, perspectives: NDArray[np.int64], frames: NDArray[np.int64], out: NDArray[np.float32]
    ) -> None:
        """Write what :meth:`look` returns into ``out``. A world of large frames can save a copy.

        Args:
            perspectives: As for :meth:`look`.
            frames: Likewise.
            out: An array of the result's shape.
        """
        out[...] = self.look(perspectives, frames)

    @abstractmethod
    def contents(self) -> tuple[object, ...]:
        """Everything besides the labels that decides what agents see."""

    def recogniser(self, frames: Sequence[int], fold: int) -> Recogniser:
        """How scripted players tell a referent from these of its frames."""
        raise ValueError(
            f"Scripted players cannot recognise the referents of a {type(self).__name__}. "
            "Give it a recogniser(), or give a policy for every other seat, as "
            "partner={seat: policy}."
        )

    @cached_property
    def copies(self) -> NDArray[np.int64]:
        """For each referent, the first that looks exactly like it."""
        return np.arange(len(self.labels))

    @cached_property
    def checksum(self) -> str:
        labels = self.labels
        optional = [*labels.gaps, *(x for x in (self.frequencies, labels.ood) if x is not None)]
        parts = (*self.contents(), labels.values, labels.bins, labels.held_out, *optional)
        for part in parts:
            if isinstance(part, np.ndarray):
                part.flags.writeable = False  # or it could change under its checksum
        return digest(*parts)

    @staticmethod
    def from_arrays(
        features: ArrayLike,
        attributes: ArrayLike | Mapping[str, ArrayLike] | None = None,
        *,
        groups: ArrayLike | None = None,
        held_out: ArrayLike | None = None,
        classes: Collection[str] = (),
        quantities: Collection[str] = (),
    ) -> FeatureTable:
        """A world of your own data.

        Args:
            features: ``(referents, channels)`` or ``(referents, frames, channels)``; or images,
                ``(referents, height, width, colours)``, where uint8 is seen as 0 to 1.
                A memory-mapped array of float32 or uint8 stays on disk.
            attributes: ``(referents, attributes)``, or columns by name, of numbers or of words.
                A discrimination game needs none.
            groups: An object's name for each row. No object is then in both splits.
            held_out: A mask of the test rows. By default each fold holds out a random fifth.
            classes: The attributes whose numbers only name classes, if that is not clear.
            quantities: The attributes whose numbers are measurements, if that is not clear.
        """
        table = own_features(features)
        labels = own_labels(table, attributes, groups, held_out, classes, quantities)
        return FeatureTable(labels, table)


class FeatureTable(World):
    """Each referent always looks the same: its row of ``features``.

    ``features`` is ``(referents, frames, ...)``, as float32 or as uint8 pixels seen as 0 to 1.
    """

    looks_the_same = True

    def __init__(self, labels: Labels, features: NDArray[Any]) -> None:
        if features.ndim < 3 or 0 in features.shape:
            shape = features.shape
            raise ValueError(f"features must be (referents, frames, channels); got {shape}.")
        if len(features) != len(labels):
            raise ValueError(
                f"There are {len(features)} rows of features but {len(labels)} rows of attributes."
            )
        self.pixels = features.dtype == np.uint8
        self.bounds = (0.0, 1.0) if self.pixels else (float(features.min()), float(features.max()))
        if not np.isfinite(self.bounds).all():
            row = next(i for i, row in enumerate(features) if not np.isfinite(row).all())
            raise ValueError(f"features hold a NaN or an infinity in row {row}.")
        self.labels, self.features = labels, np.ascontiguousarray(features)
        self.features.flags.writeable = False  # many games share one world
        self.frames, self.frame_shape = features.shape[1], features.shape[2:]

    def __setattr__(self, name: str, value: object) -> None:
        if name in ("labels", "features") and name in vars(self):
            raise AttributeError(
                f"A world's {name} cannot be replaced, as other games may share it. Make another "
                "with FeatureTable(labels, features), and pass it as data=."
            )
        vars(self).pop("checksum", None)
        super().__setattr__(name, value)

    def perspectives(
        self, rng: np.random.Generator, referents: NDArray[np.int64], split: Split
    ) -> NDArray[np.int64]:
        return referents[..., None]

    def look(self, perspectives: NDArray[np.int64], frames: NDArray[np.int64]) -> NDArray[Any]:
        return self.frames_at(np.add.outer(perspectives[..., 0] * self.frames, frames))

    def frames_at(self, places: NDArray[np.int64]) -> NDArray[Any]:
        """Frames by their place among those of all rows."""
        table = self.features.reshape(-1, *self.frame_shape)
        # `take` is faster, but first copies all of an array that lies unaligned in a mapped file.
        seen: NDArray[Any] = table.take(places, axis=0) if table.flags.aligned else table[places]
        return seen / np.float32(255) if self.pixels else seen

    @cached_property
    def copies(self) -> NDArray[np.int64]:
        return first_equal_rows(self.features)

    def recogniser(self, frames: Sequence[int], fold: int) -> Recogniser:
        index = RowIndex(self.features, frames, np.arange(len(self.labels)))
        return Recogniser(index.find, index.found)

    def contents(self) -> tuple[object, ...]:
        return (self.features,)
