"""Plug-in estimates of entropy and mutual information, in bits."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from emcomm_envs.metrics.inputs import Array, as_language, as_symbols, label, label_rows

# Differences of entropies leave rounding errors; anything below this is no information at all.
_ROUNDING_BITS = 1e-12


def entropy(messages: ArrayLike) -> float:
    """Entropy of whole messages: ``H = -sum_m p(m) log2 p(m)`` (Shannon, 1948).

    ``messages`` is (N, K) or (N,) integers, and ``p`` is the share of rows equal to ``m``. The
    result lies in [0, log2 N]. A constant language, or one row, gives 0.

    >>> entropy([[0, 0], [0, 1], [1, 0], [1, 1]])
    2.0
    """
    return _entropy(label_rows(as_symbols("messages", messages)))


def mutual_information(messages: ArrayLike, attributes: ArrayLike) -> Array:
    """What each position tells of each attribute: ``I(m; a) = H(m) + H(a) - H(m, a)``.

    Takes (N, K) and (N, A) integers and returns (K, A) bits (Shannon, 1948), each between 0 and
    the smaller of the two entropies. A constant position or attribute, or one row, gives 0.
    K = 1 and A = 1 keep their axes. The estimate is biased upwards when N is small.

    >>> mutual_information([[5], [5], [7], [7]], [[0, 0], [0, 1], [1, 0], [1, 1]])
    array([[1., 0.]])
    """
    messages, attributes = as_language(messages, attributes)
    _, information = column_information(messages.T, attributes)
    return information


def column_information(columns: Iterable[Array], attributes: Array) -> tuple[Array, Array]:
    """Return each column's entropy, shape (C,), and its information on each attribute, (C, A)."""
    attribute_labels = [label(attribute) for attribute in attributes.T]
    entropies, joint_entropies = [], []
    for column in columns:
        # Labels are below N, so adding one to these gives each pair of values its own number.
        spaced_labels = label(column).astype(np.int64) * len(attributes)
        entropies.append(_entropy(spaced_labels))
        joint_entropies.append([_entropy(spaced_labels + labels) for labels in attribute_labels])

    information = np.add.outer(entropies, [_entropy(labels) for labels in attribute_labels])
    information -= np.reshape(joint_entropies, information.shape)
    information[information < _ROUNDING_BITS] = 0
    return np.array(entropies), information


def _entropy(values: Array) -> float:
    shares = np.unique(values, return_counts=True)[1] / len(values)
    return float(shares @ np.log2(1 / shares))
