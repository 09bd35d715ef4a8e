"""Tell which referent a view shows, which is how scripted players see."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

NUMBERS_AT_ONCE = 2**20
SAMPLED_NUMBERS = 16
ALL = slice(None)

Columns = NDArray[np.int64] | slice


class Recogniser(NamedTuple):
    """Tells the scripted players which referent a view shows. See :meth:`World.recogniser`.

    >>> one_hot = Recogniser(find=lambda views: views[:, 0].argmax(-1), guesses=np.arange(5))
    >>> one_hot.find(np.eye(5)[[3], None])
    array([3])
    """

    find: Callable[[NDArray[np.float32]], NDArray[np.int64]]
    """From ``(batch, frames, *frame_shape)`` to referents."""
    guesses: NDArray[np.int64]
    """What each referent is taken for. Where a view fits several, it is always the same one."""


class RowIndex:
    """Finds the label of some frames of a row of ``table``. Of equal rows, the first counts."""

    def __init__(
        self, table: NDArray[Any], frames: Sequence[int], labels: NDArray[np.int64]
    ) -> None:
        size = len(frames) * table[0, 0].size
        rng = np.random.default_rng(0)
        self._weights = rng.integers(2**64, size=size, dtype=np.uint64)
        # A few numbers of a dense row tell as much as all of them, and are read far faster.
        sample = np.sort(rng.permutation(size)[:SAMPLED_NUMBERS])
        scale = np.float32(255 if table.dtype == np.uint8 else 1)
        chunks = np.array_split(table, 1 + len(table) * size // NUMBERS_AT_ONCE)
        seen = (rows.take(frames, axis=1) / scale for rows in chunks)
        whole, sampled = np.hstack([[self._keys(x, ALL), self._keys(x, sample)] for x in seen])
        enough = len(np.unique(sampled)) == len(np.unique(whole))
        self._columns: Columns = sample if enough else ALL
        keys = sampled if enough else whole
        self._known, first, same = np.unique(keys, return_index=True, return_inverse=True)
        self._labels = labels[first]
        self.found = self._labels[same]
        """What :meth:`find` gives for each row of the table."""

    def find(self, rows: NDArray[np.float32]) -> NDArray[np.int64]:
        """A row that is not in the table, such as padding, gets some label."""
        keys = self._keys(rows, self._columns)
        return self._labels.take(np.searchsorted(self._known, keys), mode="clip")

    def _keys(self, rows: NDArray[np.float32], columns: Columns) -> NDArray[np.uint64]:
        read = rows.reshape(len(rows), len(self._weights))[:, columns]
        # Whole-number arithmetic wraps round exactly, so a key does not depend on the batch.
        bits = np.ascontiguousarray(read, np.float32).view(np.uint32)
        return np.asarray(bits @ self._weights[columns])
