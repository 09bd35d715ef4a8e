"""How well the parts of a language pair off with the parts of its meanings.

A concept is one value of one attribute. Neighbouring columns of attributes that are a one-hot code
count as the one attribute they encode. Several senders share one vocabulary, as in `bosdis`.
"""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from emcomm_envs.checks import check_choice, check_count
from emcomm_envs.metrics.concepts import as_concepts, cooccurrences
from emcomm_envs.metrics.inputs import Array, label_rows
from emcomm_envs.metrics.messages import NOT_SAID

MAX_MATCHING_CELLS = 25_000_000  # distinct symbols times concepts


def concept_best_matching(
    messages: ArrayLike, attributes: ArrayLike, *, eos: int | None = None, senders: int = 1
) -> float:
    """The share of symbols that name a concept of their row, under the best one-to-one lexicon.

    From Carmeli, Belinkov and Meir (2024): the most co-occurrences that a matching of symbols with
    concepts can hold, over ``sum(max(message length, A))``. Their code drops the last symbol of a
    message by default; this drops only ``eos``. Takes (N, K) and (N, A) integers and gives a value
    in [0, 1]. Small random languages score high, so compare with `permutation_null`. A language of
    one repeated symbol scores up to the share of the commonest concept, and silence 0. Distinct
    symbols times concepts may be at most 25 million.

    >>> meanings = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> concept_best_matching([[1, 3], [4, 1], [2, 3], [4, 2]], meanings)
    1.0
    >>> concept_best_matching(meanings, meanings)  # each symbol has two senses
    0.75
    """
    from scipy.optimize import linear_sum_assignment

    said, concepts = as_concepts(messages, attributes, eos, senders)
    shape = int(said.max()), int(concepts.max()) + 1
    check_count("distinct symbols times concepts", math.prod(shape), 0, MAX_MATCHING_CELLS)
    concept, symbol, counts = _symbols_by_concept(said, concepts)
    table = np.zeros(shape)
    table[symbol - 1, concept] = counts
    matched = table[linear_sum_assignment(table, maximize=True)].sum()
    return float(matched / np.count_nonzero(said, axis=1).clip(min=concepts.shape[1]).sum())


def context_independence(
    messages: ArrayLike,
    attributes: ArrayLike,
    variant: Literal["lowe", "korbak"] = "lowe",
    *,
    eos: int | None = None,
    senders: int = 1,
) -> float:
    """The mean over concepts ``c`` of ``P(s | c) * P(c | s)``, for the sign ``s`` that fits best.

    ``"lowe"`` (Lowe et al., 2019; Mu and Goodman, 2021) takes whole messages as signs and whole
    rows of attributes as concepts, and chooses the highest ``P(c | s)``. Any one-to-one language
    scores 1. ``"korbak"`` (Korbak et al., 2020) counts symbols and the values of attributes, and
    chooses the highest ``P(s | c)``. One symbol for each of A attributes scores ``1 / A**2``.
    Of signs that tie, the best counts, so the order of the rows does not matter.

    Takes (N, K) and (N, A) integers, of any size, and gives a value in [0, 1]. A language of one
    repeated symbol scores 1 over the number of concepts. For ``"korbak"``, silence scores 0.

    Args:
        variant: ``"lowe"`` or ``"korbak"``.

    >>> meanings = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> messages = [[1, 3], [1, 4], [2, 3], [2, 4]]
    >>> context_independence(messages, meanings), context_independence(messages, meanings, "korbak")
    (1.0, 0.25)
    """
    check_choice("variant", variant, ["lowe", "korbak"])
    said, concepts = as_concepts(messages, attributes, eos, senders)
    if variant == "lowe":
        concepts = label_rows(concepts)
        concept, sign, counts = cooccurrences(concepts, label_rows(said))
    else:
        concept, sign, counts = _symbols_by_concept(said, concepts)
    given_concept = counts / np.bincount(concept, counts)[concept]
    given_sign = counts / np.bincount(sign, counts)[sign]
    fit, size = given_sign if variant == "lowe" else given_concept, int(concepts.max()) + 1
    chosen = fit == _highest(concept, fit, size)[concept]
    return float(_highest(concept, chosen * given_concept * given_sign, size).mean())


def conflict_count(
    messages: ArrayLike, attributes: ArrayLike, *, eos: int | None = None, senders: int = 1
) -> float:
    """How often a symbol stands for another value than its usual one. Lower is better.

    As in Korbak et al. (2020): give each attribute a position of its own, count the rows whose
    value is not the commonest for their symbol there, and take the assignment with the lowest sum.
    They have K = A. Here spare positions are ignored, and fewer positions than attributes give NaN.
    Takes (N, K) and (N, A) integers, of any size, and gives a whole number from 0 to below N * A.
    A constant language counts every value but each attribute's commonest, and one row gives 0.

    >>> meanings = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> conflict_count([[3, 1], [4, 1], [3, 2], [4, 2]], meanings)
    0.0
    >>> conflict_count([[3, 1], [4, 1], [4, 2], [3, 2]], meanings)
    2.0
    """
    from scipy.optimize import linear_sum_assignment

    said, concepts = as_concepts(messages, attributes, eos, senders)
    positions, attribute_count = said.T[said.any(axis=0)], concepts.shape[1]
    if len(positions) < attribute_count:
        return math.nan
    first_concepts, agreements = concepts.min(axis=0), []
    for position in positions:
        symbol, concept, counts = cooccurrences(position[:, None], concepts)
        attribute = first_concepts.searchsorted(concept, side="right") - 1
        size = (int(symbol[-1]) + 1) * attribute_count
        usual = _highest(symbol * attribute_count + attribute, counts, size)
        agreements.append(usual.reshape(-1, attribute_count).sum(axis=0))
    table = np.array(agreements)
    return float(concepts.size - table[linear_sum_assignment(table, maximize=True)].sum())


def _symbols_by_concept(said: Array, concepts: Array) -> tuple[Array, Array, Array]:
    """Return each concept and symbol that share a row, and how often the symbol is said there."""
    found = [cooccurrences(values[:, None], said) for values in concepts.T]
    concept, symbol, counts = map(np.concatenate, zip(*found, strict=True))
    is_said = symbol != NOT_SAID
    return concept[is_said], symbol[is_said], counts[is_said]


def _highest(groups: Array, values: Array, size: int) -> Array:
    highest = np.zeros(size, values.dtype)
    np.maximum.at(highest, groups, values)
    return highest
