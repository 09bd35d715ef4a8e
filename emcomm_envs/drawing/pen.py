"""From a command to the pen's points, by a dynamic movement primitive for each coordinate."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

SIDE = 52
STEPS = 10
THICKNESS = 0.01
"""A pixel at distance d from a segment gets exp(-d² / THICKNESS) of its ink."""
MAX_WEIGHTS = 100


def trajectory(commands: ArrayLike) -> NDArray[np.float32]:
    """The 11 points (row, column) of each command: ``(..., 20)`` to ``(..., 11, 2)``.

    A command is in [-1, 1]; its first half moves the row and its second the column. The canvas
    spans [-1, 1] on both axes, and points may leave it. Any even length is a command.

    Args:
        commands: One command, or any array of them.

    >>> trajectory(np.zeros((8, 20))).shape
    (8, 11, 2)
    """
    array = np.asarray(commands, np.float64)
    length = array.shape[-1] if array.ndim else 0
    if length % 2 or not 4 <= length <= 2 * MAX_WEIGHTS:
        raise ValueError(
            f"A command is an even count of numbers, from 4 to {2 * MAX_WEIGHTS} and usually 20; "
            f"got shape {array.shape}."
        )
    if np.count_nonzero(np.abs(array) <= 1) < array.size:
        raise ValueError(f"Commands lie in [-1, 1]; got {array[~(np.abs(array) <= 1)][0]}.")
    matrix, rest = motor_map(length // 2)
    return np.asarray(array @ matrix + rest, np.float32).reshape(*array.shape[:-1], STEPS + 1, 2)


def draw(commands: ArrayLike) -> NDArray[np.float32]:
    """Draw the pictures of commands, from 0 (paper) to 1 (ink).

    Args:
        commands: As for :func:`trajectory`. The shape ``(..., 20)`` gives ``(..., 52, 52)``.

    >>> draw(np.full(20, 0.5)).shape
    (52, 52)
    """
    from emcomm_envs.drawing.kernel import rasterise  # Numba is slow to import

    points = trajectory(commands)
    pictures: NDArray[np.float32] = rasterise(points.reshape(-1, STEPS + 1, 2))
    return pictures.reshape(*points.shape[:-2], SIDE, SIDE)


@cache
def motor_map(weights: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The primitive is affine: the flattened points are ``command @ matrix + rest``."""
    rest = _roll_out(np.zeros((1, weights)))[0]
    response = _roll_out(500 * np.eye(weights)) - rest
    matrix = np.einsum("ws,ab->awsb", response, np.eye(2)).reshape(2 * weights, -1)
    return matrix, np.repeat(rest, 2)


def _roll_out(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """One coordinate over time: a spring towards a goal, pushed by Gaussians of a fading phase."""
    count = weights.shape[1]
    centres = np.exp(-np.linspace(0, 1, count))
    widths = count**1.5 / centres
    positions, velocity = [np.zeros(len(weights))], np.zeros(len(weights))
    for phase in 0.9 ** np.arange(1, STEPS + 1):
        activity = np.exp(-widths * (phase - centres) ** 2)
        push = 1.3 * phase * (weights @ activity) / activity.sum()
        velocity = velocity + 0.1 * (10 * (2.5 * (1 - positions[-1]) - velocity) + push)
        positions.append(positions[-1] + 0.1 * velocity)
    return np.column_stack(positions) / 5
