"""How far messages change what a listener does."""

import numpy as np
from numpy.typing import ArrayLike

from emcomm_envs.metrics.inputs import Array, as_numbers

SUM_TOLERANCE = 1e-4


def causal_influence(action_given_message: ArrayLike, message_chances: ArrayLike) -> float:
    """Causal influence of communication: ``I(m; a)`` where ``p(m, a) = p(m) p(a | do(m))``.

    From Lowe et al. (2019), and in nats, as theirs. Either argument may have leading axes of
    states, over which the result is averaged. It runs from 0, for a deaf listener or a single
    message, to the smaller of ln M and ln A. The authors' code gives this value plus ln M.

    Args:
        action_given_message: (M, A): the listener's policy when each message is forced on it.
        message_chances: (M,): the speaker's policy.

    >>> round(causal_influence([[1, 0], [0, 1]], [0.5, 0.5]), 4)
    0.6931
    >>> causal_influence([[0.3, 0.7], [0.3, 0.7]], [0.5, 0.5])
    0.0
    """
    actions = _as_chances("action_given_message", action_given_message)
    messages = _as_chances("message_chances", message_chances)
    states = (actions.shape[:-2], messages.shape[:-1])
    if actions.shape[-2:-1] != messages.shape[-1:] or (all(states) and states[0] != states[1]):
        raise ValueError(
            "action_given_message must be (M, A) and message_chances (M,), after the same states "
            f"or none; got {actions.shape} and {messages.shape}."
        )
    overall = (messages[..., None] * actions).sum(axis=-2)
    information = _entropy(overall) - (messages * _entropy(actions)).sum(axis=-1)
    return max(0.0, round(float(np.mean(information)), 14))


def _as_chances(name: str, values: ArrayLike) -> Array:
    chances = as_numbers(name, values).astype(np.float64)
    sums = chances.sum(axis=-1, keepdims=True)
    if chances.min() < 0 or np.abs(sums - 1).max() > SUM_TOLERANCE:
        raise ValueError(f"{name} must hold probabilities that add up to 1 along its last axis.")
    return np.asarray(chances / sums)


def _entropy(chances: Array) -> Array:
    return np.asarray(-(chances * np.log(np.where(chances > 0, chances, 1))).sum(axis=-1))
