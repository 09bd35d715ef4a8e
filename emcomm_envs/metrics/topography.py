"""Topographic similarity: do similar meanings get similar messages?"""

import numpy as np
from numpy.typing import ArrayLike

from emcomm_envs.checks import check_choice
from emcomm_envs.metrics.distances import DISTANCES
from emcomm_envs.metrics.inputs import Array, as_numbers, check_same_length, label_rows
from emcomm_envs.metrics.messages import as_messages, is_ragged, lengths_vary
from emcomm_envs.metrics.one_hot import decoded, is_one_hot
from emcomm_envs.metrics.spearman import spearman_over_pairs

MAX_DISTINCT_ROWS = 100_000
MAX_COMPARISONS = 2 * 10**12


def topsim(
    messages: ArrayLike,
    attributes: ArrayLike,
    message_distance: str | None = None,
    meaning_distance: str = "hamming",
    *,
    eos: int | None = None,
    senders: int = 1,
) -> float:
    """Spearman's correlation of ``d(m_i, m_j)`` with ``d(a_i, a_j)`` over all pairs ``i < j``.

    From Brighton and Kirby (2006). Nothing is sampled, repeated rows count, and ties get their
    average rank. Messages are (N, K) and attributes (N, A); either may be continuous, and further
    axes, as of images, are flattened. The result lies in [-1, 1]. It is NaN if either distance is
    the same for all pairs, as for a constant language or fewer than three rows. K = 1 and one
    attribute need no special case.

    Each distance is "hamming", "edit", "manhattan", "euclidean" or "cosine". "edit", EGG's default
    for messages, is the Levenshtein distance over the mean of the two lengths. It is the
    default here where the lengths of the messages vary, and the only one allowed; elsewhere the
    default is "hamming". These two compare symbols, so they read one-hot input as its argmax.

    Limits: 100,000 distinct rows; 2e12 comparisons, which is pairs of distinct rows times
    ``K + A``, with the width squared for "edit"; 1,000 symbols a row for "edit"; and 5,000 distinct
    rows on a side whose distance is real-valued, as all are but "hamming", "edit", and "manhattan"
    or "euclidean" on small whole numbers.

    Args:
        message_distance: The name of the distance between two messages.
        meaning_distance: The name of the distance between two rows of attributes.

    >>> meanings = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> topsim([[1, 3], [1, 4], [2, 3], [2, 4]], meanings)
    1.0
    >>> topsim([[1], [1, 1], [1, 1, 1, 1]], [1, 2, 3], "edit", "manhattan")
    1.0
    """
    check_choice("meaning_distance", meaning_distance, DISTANCES)
    messages, message_distance = _message_table(messages, message_distance, eos, senders)
    attributes = _meaning_table(attributes, meaning_distance)
    check_same_length(messages, attributes)

    sides = [label_rows(table.reshape(len(table), -1)) for table in (messages, attributes)]
    rows = label_rows(np.column_stack(sides))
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


def _message_table(
    messages: ArrayLike, distance: str | None, eos: int | None, senders: int
) -> tuple[Array, str]:
    """Return the messages as their distance takes them, and that distance."""
    if distance is not None:
        check_choice("message_distance", distance, DISTANCES)
    if distance != "edit" and eos is None and not is_ragged(messages):
        array = as_numbers("messages", messages)
        if distance not in (None, "hamming") or (array.ndim > 2 and not is_one_hot(array)):
            return array.reshape(len(array), -1), distance or "hamming"
    said = as_messages(messages, eos, senders, whole=False)
    distance = distance or ("edit" if lengths_vary(said) else "hamming")
    if distance == "edit":
        return _trimmed(said), distance
    if distance != "hamming" or lengths_vary(said):
        raise ValueError(
            f"A message that ends early needs message_distance='edit', got {distance!r}."
        )
    return said.reshape(len(said), -1), distance


def _meaning_table(attributes: ArrayLike, distance: str) -> Array:
    if distance == "edit" and is_ragged(attributes):
        return as_messages(attributes, name="attributes", whole=False)
    array = as_numbers("attributes", attributes)
    if distance in ("hamming", "edit") and array.ndim == 2:
        array = decoded(array)
    elif distance == "hamming" and is_one_hot(array) and array.any(axis=-1).all():
        array = array.argmax(axis=-1)
    if distance == "edit":
        return as_messages(array, name="attributes", whole=False)
    return array.reshape(len(array), -1)


def _trimmed(said: Array) -> Array:
    """Drop the last positions, where nobody says anything."""
    return said[..., : max(1, np.count_nonzero(said, axis=-1).max())]


def _comparisons(table: Array, distance: str) -> int:
    """Return how many pairs of entries one distance compares."""
    size: int = table[0].size
    return size * table.shape[-1] if distance == "edit" else size


def _check_cost(rows: int, comparisons_per_pair: int) -> None:
    comparisons = rows * (rows - 1) // 2 * comparisons_per_pair
    if rows > MAX_DISTINCT_ROWS or comparisons > MAX_COMPARISONS:
        raise ValueError(
            f"messages and attributes have {rows:,} distinct rows and need {comparisons:.1e} "
            f"comparisons, but topsim takes at most {MAX_DISTINCT_ROWS:,} and "
            f"{MAX_COMPARISONS:.0e}. Score a random sample of the rows."
        )
