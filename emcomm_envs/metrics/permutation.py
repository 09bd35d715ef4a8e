"""What a metric scores by chance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from emcomm_envs.checks import check_choice, check_count

# Scores that are equal on paper can differ in their last digits, and must still count as ties.
_TIE_TOLERANCE = 1e-12


@dataclass(frozen=True)
class PermutationNull:
    """A score, beside the scores of the same messages dealt to random meanings.

    >>> from emcomm_envs.metrics import entropy
    >>> null = permutation_null(lambda messages, _: entropy(messages), [0, 1], [0, 1])
    >>> null.observed, null.mean, null.p_value
    (1.0, 1.0, 1.0)
    """

    observed: float
    """The score of the messages as they are."""
    mean: float
    """The mean score of the shuffles."""
    std: float
    """Their standard deviation."""
    p_value: float
    """The chance that a shuffle scores at least as well."""


def permutation_null(
    metric: Callable[[Any, Any], float],
    messages: ArrayLike,
    attributes: ArrayLike,
    permutations: int = 200,
    seed: int = 0,
    *,
    alternative: Literal["greater", "less"] = "greater",
) -> PermutationNull:
    """Compare ``metric(messages, attributes)`` with its values on shuffled rows of ``messages``.

    Shuffling keeps the messages and breaks their link to the attributes. The shapes are whatever
    ``metric`` takes; bind its options with ``functools.partial``. ``mean`` and ``std`` describe the
    shuffled scores, and ``p_value = (1 + b) / (1 + permutations)``, in (0, 1], where ``b`` shuffles
    score at least the observed value (Phipson and Smyth, 2010). It is 1 where shuffling changes
    nothing, as for a constant language or one row, and NaN wherever the metric is. Where lower
    is better, as for `tre`, ``alternative="less"`` counts the shuffles that score at most as much.

    Args:
        metric: A function of the messages and the attributes.
        permutations: How many shuffles are scored.
        seed: Decides the shuffles.
        alternative: ``"greater"``, or ``"less"`` for a metric on which lower is better.

    >>> from emcomm_envs.metrics import posdis
    >>> meanings = [[a, b] for a in range(4) for b in range(4)]
    >>> null = permutation_null(posdis, meanings, meanings, permutations=99)
    >>> null.observed, null.p_value
    (1.0, 0.01)
    """
    if not callable(metric):
        raise ValueError(f"metric must be a function such as metrics.posdis, got {metric!r}.")
    check_count("permutations", permutations)
    check_count("seed", seed, least=0)
    check_choice("alternative", alternative, ["greater", "less"])
    observed = float(metric(messages, attributes))

    rng = np.random.default_rng(seed)
    scores = np.array([metric(_shuffled(messages, rng), attributes) for _ in range(permutations)])
    sign = 1 if alternative == "greater" else -1
    as_good = np.count_nonzero(sign * scores >= sign * observed - _TIE_TOLERANCE)
    undefined = np.isnan(observed) or np.isnan(scores).any()
    p_value = np.nan if undefined else (1 + as_good) / (1 + permutations)
    return PermutationNull(observed, float(scores.mean()), float(scores.std()), float(p_value))


def _shuffled(messages: Any, rng: np.random.Generator) -> Any:
    order = rng.permutation(len(messages))
    if isinstance(messages, Sequence):  # may be ragged
        return [messages[row] for row in order]
    return np.asarray(messages)[order]
