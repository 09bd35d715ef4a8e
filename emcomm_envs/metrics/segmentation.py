"""Find the words of a language from its messages alone, by Harris's articulation scheme."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from emcomm_envs.checks import check_count, check_number
from emcomm_envs.metrics.inputs import Array, label, label_rows
from emcomm_envs.metrics.messages import NOT_SAID, as_messages

MAX_SUBSTRING_WORK = 10**9  # distinct messages times the square of their greatest length
_ROUNDING_BITS = 1e-12  # a rise that only equals the threshold is no boundary


@dataclass(frozen=True)
class Segmentation:
    """Where a language's messages divide into segments.

    >>> harris_segmentation([[1, 2, 5], [1, 2, 6], [3, 4, 5], [3, 4, 6]]).mean_boundaries
    1.0
    """

    boundaries: list[list[int]]
    """For each row, the positions before which it is cut."""
    mean_boundaries: float
    """The mean number of cuts in a message."""
    distinct_segments: int
    """How many different segments the cuts leave."""
    conditional_entropy: list[float]
    """The mean branching entropy of substrings of 0, 1, 2, ... symbols, in bits."""


def harris_segmentation(
    messages: ArrayLike, threshold: float = 0.8, *, eos: int | None = None, senders: int = 1
) -> Segmentation:
    """Cut after each substring ``x`` of two or more symbols with ``h(x) - h(x[:-1]) > threshold``.

    From Ueda, Ishii and Miyao (2023). The branching entropy is ``h(x) = -sum_s p log2 p``, where
    ``p = count(x + s) / count(x)`` over all messages. Only cuts inside a message count, whereas
    emlangkit can add one at or past its end. Takes (N, K) integers. Each sender's part is a message
    of its own, and positions count along the whole row. Messages of under three symbols are never
    cut, and silence has no segments. Random messages get boundaries too, and shuffling rows changes
    nothing, so compare with shuffled symbols. Distinct messages times the square of their greatest
    length may be at most a billion.

    Args:
        threshold: The rise in entropy, in bits, beyond which a message is cut.

    >>> found = harris_segmentation([[1, 2, 5], [1, 2, 6], [3, 4, 5], [3, 4, 6]])
    >>> found.boundaries, found.distinct_segments
    ([[2], [2], [2], [2]], 4)
    """
    check_number("threshold", threshold)
    said = as_messages(messages, eos, senders)
    parts = said.reshape(-1, said.shape[-1])
    _, examples, part_of, uses = np.unique(
        label_rows(parts), return_index=True, return_inverse=True, return_counts=True
    )
    longest = int(np.count_nonzero(parts.any(axis=0)))
    work = len(examples) * longest**2
    check_count("distinct messages times their length squared", work, 0, MAX_SUBSTRING_WORK)
    distinct = np.zeros((len(examples), longest + 1), parts.dtype)  # each ends with NOT_SAID
    distinct[:, :-1] = parts[examples, :longest]

    cuts, conditional_entropy = _cuts(distinct, uses, threshold)
    cuts_in_parts = np.zeros(parts.shape, bool)
    cuts_in_parts[:, :longest] = cuts[part_of, :-1]
    by_row = cuts_in_parts.reshape(len(said), -1)
    places, ends = by_row.nonzero()[1].tolist(), [0, *by_row.sum(axis=1).cumsum().tolist()]
    return Segmentation(
        boundaries=[places[start:end] for start, end in pairwise(ends)],
        mean_boundaries=len(places) / len(said),
        distinct_segments=_count_segments(distinct, cuts),
        conditional_entropy=conditional_entropy,
    )


def _cuts(messages: Array, uses: Array, threshold: float) -> tuple[Array, list[float]]:
    """Grow all substrings a symbol at a time. Return where to cut, and the conditional entropy."""
    symbols, width = messages.ravel(), messages.shape[1]
    lengths, spacing = np.count_nonzero(messages, axis=1), int(symbols.max()) + 1
    cuts, conditional_entropy = np.zeros(symbols.shape, bool), [0.0] * width
    following = np.flatnonzero(symbols)  # for each occurrence, the place of its next symbol
    substrings = np.zeros(len(following), np.int64)
    before = np.zeros(len(following))
    for length in range(width):
        if not len(following):
            break
        weights, next_symbols = uses[following // width], symbols[following]
        goes_on = next_symbols != NOT_SAID
        longer = label(substrings * spacing + next_symbols.astype(np.int64)).astype(np.int64)
        counts, longer_counts = np.bincount(substrings, weights), np.bincount(longer, weights)
        bits = goes_on * weights * np.log2(counts[substrings] / longer_counts[longer])
        branching = np.bincount(substrings, bits)[substrings] / counts[substrings]
        occurrences = uses @ (lengths - max(0, length - 1)).clip(min=0)
        conditional_entropy[length] = float(bits.sum() / occurrences)
        if length >= 2:
            cuts[following[goes_on & (branching - before > threshold + _ROUNDING_BITS)]] = True
        # What occurs in only one place has one continuation from here on, and so no entropy.
        kept = goes_on & (longer_counts[longer] > weights)
        following, substrings, before = following[kept] + 1, longer[kept], branching[kept]
    return cuts.reshape(messages.shape), conditional_entropy


def _count_segments(messages: Array, cuts: Array) -> int:
    is_said, begins = messages != NOT_SAID, cuts.copy()
    begins[:, 0] = True
    text = messages[is_said].tobytes()
    starts = (np.flatnonzero(begins[is_said]) * messages.itemsize).tolist()
    return len({text[start:end] for start, end in pairwise([*starts, len(text)])})
