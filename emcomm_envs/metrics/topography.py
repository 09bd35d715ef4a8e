"""Topographic similarity: do similar meanings get similar messages?"""

import numpy as np
from numpy.typing import ArrayLike

from emcomm_envs.checks import check_choice
from emcomm_envs.metrics.distances import DISTANCES
from emcomm_envs.metrics.inputs import (
    Array,
    as_numbers,
    as_sequences,
    check_eos,
    check_same_length,
    label_rows,
)
from emcomm_envs.metrics.spearman import spearman_over_pairs

MAX_DISTINCT_ROWS = 100_000
MAX_COMPARISONS = 2 * 10**12


def topsim(
    messages: ArrayLike,
    attributes: ArrayLike,
    message_distance: str = "hamming",
    meaning_distance: str = "hamming",
    *,
    eos: int | None = None,
) -> float:
    """Spearman's correlation of ``d(m_i, m_j)`` with ``d(a_i, a_j)`` over all pairs ``i < j``.

    From Brighton and Kirby (2006). Nothing is sampled, repeated rows count, and ties get their
    average rank. Messages are (N, K) and attributes (N, A); either may be continuous, and further
    axes, as of images, are flattened. The result lies in [-1, 1]. It is NaN if either distance is
    the same for all pairs, as for a constant language or fewer than three rows. K = 1 and one
    attribute need no special case.

    Each distance is "hamming", "edit", "manhattan", "euclidean" or "cosine". "edit", EGG's default
    for messages, is the Levenshtein distance over the mean of the two lengths. It alone takes
    ragged lists, and ``eos``, which cuts each message just before its first end symbol.

    Limits: 100,000 distinct rows; 2e12 comparisons, which is pairs of distinct rows times
    ``K + A``, with the width squared for "edit"; 1,000 symbols a row for "edit"; and 5,000 distinct
    rows on a side whose distance is real-valued, as all are but "hamming", "edit", and "manhattan"
    or "euclidean" on small whole numbers.

    >>> meanings = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> topsim([[1, 3], [1, 4], [2, 3], [2, 4]], meanings)
    1.0
    >>> topsim([[1], [1, 1], [1, 1, 1, 1]], [1, 2, 3], "edit", "manhattan")
    1.0
    """
    check_choice("message_distance", message_distance, DISTANCES)
    check_choice("meaning_distance", meaning_distance, DISTANCES)
    if eos is not None:
        check_eos(eos)
        if message_distance != "edit":
            raise ValueError(f"eos={eos} needs message_distance='edit', got {message_distance!r}.")
    messages = _as_table("messages", messages, message_distance, eos)
    attributes = _as_table("attributes", attributes, meaning_distance)
    check_same_length(messages, attributes)

    rows = label_rows(np.column_stack([label_rows(messages), label_rows(attributes)]))
    _, distinct, copies = np.unique(rows, return_index=True, return_counts=True)
    _check_cost(
        len(distinct),
        _comparisons(messages, message_distance) + _comparisons(attributes, meaning_distance),
    )
    return spearman_over_pairs(
        DISTANCES[message_distance]("messages", messages[distinct]),
        DISTANCES[meaning_distance]("attributes", attributes[distinct]),
        copies,
    )


def _as_table(name: str, values: ArrayLike, distance: str, eos: int | None = None) -> Array:
    if distance == "edit":
        return as_sequences(name, values, eos)
    array = as_numbers(name, values)
    return array.reshape(len(array), -1)


def _comparisons(table: Array, distance: str) -> int:
    """Return how many pairs of entries one distance compares."""
    width: int = table.shape[1]
    return width * width if distance == "edit" else width


def _check_cost(rows: int, comparisons_per_pair: int) -> None:
    comparisons = rows * (rows - 1) // 2 * comparisons_per_pair
    if rows > MAX_DISTINCT_ROWS or comparisons > MAX_COMPARISONS:
        raise ValueError(
            f"messages and attributes have {rows:,} distinct rows and need {comparisons:.1e} "
            f"comparisons, but topsim takes at most {MAX_DISTINCT_ROWS:,} and "
            f"{MAX_COMPARISONS:.0e}. Score a random sample of the rows."
        )
