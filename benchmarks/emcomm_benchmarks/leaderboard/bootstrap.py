"""The board's one kind of interval: the middle 95% of an estimate over resampled seeds."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 10_000

Values = NDArray[np.float64]


def resample(
    scores: Sequence[float], shared_rounds: int | None, rng: np.random.Generator
) -> Values:
    """``(RESAMPLES, seeds)``, drawn with replacement.

    If all seeds played the same ``shared_rounds``, their spread hides the luck of that one deal. So
    each resample is also moved by the luck of another.
    """
    drawn = rng.choice(scores, (RESAMPLES, len(scores)))
    if shared_rounds:
        mean = float(np.mean(scores))
        drawn += rng.binomial(shared_rounds, mean, (RESAMPLES, 1)) / shared_rounds - mean
    return drawn


def middle_95(estimates: Values) -> tuple[float, float]:
    low, high = np.quantile(estimates, (0.025, 0.975)).clip(0, 1)
    return float(low), float(high)


def bootstrap_interval(
    scores: Sequence[float], shared_rounds: int | None = None
) -> tuple[float, float]:
    """Of their mean."""
    return middle_95(resample(scores, shared_rounds, np.random.default_rng(0)).mean(axis=1))


def interquartile_mean(tasks: Sequence[Values]) -> Values:
    """The mean of the middle half of all seeds, which lie along each task's last axis.

    Every task weighs the same, however many seeds it has. See Agarwal et al. (2021), "Deep
    Reinforcement Learning at the Edge of the Statistical Precipice".
    """
    pooled = np.concatenate(tasks, axis=-1)
    weights = np.concatenate([np.full(x.shape[-1], 1 / x.shape[-1] / len(tasks)) for x in tasks])
    order = pooled.argsort(axis=-1)
    kept = np.diff(weights[order].cumsum(axis=-1).clip(0.25, 0.75), prepend=0.25)
    return np.asarray(2 * (kept * np.take_along_axis(pooled, order, axis=-1)).sum(axis=-1))
