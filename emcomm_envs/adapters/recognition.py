"""Tell which referent an observation shows, by looking it up in the world."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emcomm_envs.datasets.mnist import DIGIT_SIDE
from emcomm_envs.game import Game, Observation
from emcomm_envs.worlds.cifar import Categories
from emcomm_envs.worlds.compositions import CLASSES, GRID, DigitGrids
from emcomm_envs.worlds.world import FeatureTable

NUMBERS_AT_ONCE = 2**20


class _Index:
    """Finds the label of some frames of a row of ``table``. Of equal rows, the first counts."""

    def __init__(
        self, table: NDArray[Any], frames: Sequence[int], labels: NDArray[np.int64]
    ) -> None:
        size = len(frames) * table[0, 0].size
        self._weights = np.random.default_rng(0).integers(2**64, size=size, dtype=np.uint64)
        scale = np.float32(255 if table.dtype == np.uint8 else 1)
        chunks = np.array_split(table, 1 + len(table) * size // NUMBERS_AT_ONCE)
        keys = np.concatenate([self._keys(rows.take(frames, axis=1) / scale) for rows in chunks])
        self._known, first, same = np.unique(keys, return_index=True, return_inverse=True)
        self._labels = labels[first]
        self.found = self._labels[same]
        """What :meth:`find` gives for each row of the table."""

    def find(self, rows: Observation) -> NDArray[np.int64]:
        """A row that is not in the table, such as padding, gets some label."""
        return self._labels.take(np.searchsorted(self._known, self._keys(rows)), mode="clip")

    def _keys(self, rows: Observation) -> NDArray[np.uint64]:
        # Whole-number arithmetic wraps round exactly, so a key does not depend on the batch.
        bits = np.ascontiguousarray(rows, np.float32).view(np.uint32)
        return np.asarray(bits.reshape(len(rows), len(self._weights)) @ self._weights)


class Recogniser:
    """Maps ``(batch, frames, *frame_shape)`` to referents, for one view of a built-in world.

    Where the view fits several referents, it always guesses the same one.
    """

    def __init__(self, game: Game, frames: Sequence[int]) -> None:
        world, self._frames = game.world, len(frames)
        self._digit_sets: NDArray[Any] | None = None
        self.guesses = np.arange(len(world.labels))
        """The referent that each referent is taken for."""
        if isinstance(world, FeatureTable):
            self._index = _Index(world.features, frames, self.guesses)
            self.guesses = self._index.found
        elif isinstance(world, Categories):
            labels = world.images.labels
            classes = labels.values[:, labels.attributes.index("class")]
            _, referents = np.unique(classes, return_inverse=True)
            self._index = _Index(world.images.features, frames, referents)
        elif isinstance(world, DigitGrids):
            digits = np.repeat(np.arange(2 * CLASSES), world.pool_sizes)
            features = (digits - 5 * game.fold) % CLASSES
            self._index = _Index(world.images[:, None], [0], features)
            self._digit_sets = world.labels.bins @ 2 ** np.arange(len(world.labels.attributes))
        else:
            raise ValueError(
                f"Scripted players cannot recognise the referents of a {type(world).__name__}. "
                "Give a policy for every other seat, as partner={seat: policy}."
            )

    def __call__(self, seen: Observation) -> NDArray[np.int64]:
        if self._digit_sets is None:
            return self._index.find(seen[:, : self._frames])
        cells = seen[:, 0].reshape(-1, GRID, DIGIT_SIDE, GRID, DIGIT_SIDE).swapaxes(2, 3)
        inked = cells.any(axis=(-2, -1))
        sets = np.bincount(np.nonzero(inked)[0], 2 ** self._index.find(cells[inked]), len(seen))
        return np.asarray((sets[:, None] == self._digit_sets).argmax(axis=1))
