"""Metrics of a graphical language, on the trajectories from ``drawing.trajectory``."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Coherence(NamedTuple):
    """Mean Hausdorff distances between two utterances that differ in one respect only."""

    agent: float
    perspective: float
    referent: float


def hausdorff(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    """The symmetric Hausdorff distance between trajectories ``(..., points, 2)``.

    It is the farthest that any point of one lies from the other's points. Leading axes broadcast.

    Args:
        first: One trajectory, or any array of them.
        second: Those to compare with.

    >>> float(hausdorff([[0, 0], [1, 0]], [[0, 0], [4, 4]]))
    5.0
    """
    ours, theirs = _points("first", first), _points("second", second)
    batch = np.broadcast_shapes(ours.shape[:-2], theirs.shape[:-2])
    # With the points' axes first, every step below runs along the long batch.
    (x, y), (other_x, other_y) = (
        np.moveaxis(np.broadcast_to(each, (*batch, *each.shape[-2:])), (-1, -2), (0, 1)).copy()
        for each in (ours, theirs)
    )
    farthest, nearest_to_theirs = np.zeros(batch), np.full(other_x.shape, np.inf)
    for point_x, point_y in zip(x, y, strict=True):
        squares = np.square(other_x - point_x) + np.square(other_y - point_y)
        farthest = np.maximum(farthest, squares.min(axis=0))
        np.minimum(nearest_to_theirs, squares, out=nearest_to_theirs)
    return np.asarray(np.maximum(farthest, nearest_to_theirs.max(axis=0)) ** 0.5)


def coherence(trajectories: ArrayLike) -> Coherence:
    """GREG's A-, P- and R-coherence of ``(agents, referents, perspectives, points, 2)``.

    A shared language has small agent and perspective distances, and a large referent one. An
    axis of length 1 has no pairs, and gives NaN.

    Args:
        trajectories: The pen's path in each utterance.

    >>> coherence([[[[[0, 0]]], [[[3, 4]]]]] * 2)
    Coherence(agent=0.0, perspective=nan, referent=5.0)
    """
    points = _points("trajectories", trajectories)
    if points.ndim != 5:
        shape = "(agents, referents, perspectives, points, 2)"
        raise ValueError(f"trajectories must have the shape {shape}; got {points.shape}.")

    def along(axis: int) -> float:
        rows = points.swapaxes(0, axis)
        distances = [hausdorff(row, rows[:count]) for count, row in enumerate(rows) if count]
        return float(np.concatenate(distances).mean()) if distances else np.nan

    return Coherence(agent=along(0), perspective=along(2), referent=along(1))


def topographic_scores(distances: ArrayLike, features: ArrayLike) -> NDArray[np.float64]:
    """GREG's topographic score of each two features, as a symmetric matrix.

    ``distances[u, i]`` is the Hausdorff distance from utterance u, which names a composition, to
    the utterance for feature i alone; ``features[u, i]`` says whether the composition has it.
    In the plane of distances to i and to j, take the centres of the utterances with both
    features, with only i, and with only j. The score is how much nearer the origin the first
    lies than whichever of the others is closer to it. So it is positive for a compositional
    language; the paper's Eq. 7 prints the opposite sign. It is NaN where a group is empty.

    Args:
        distances: ``(utterances, features)``.
        features: A mask of the same shape.

    >>> features = [[1, 1, 0], [1, 0, 1], [0, 1, 1]]
    >>> float(topographic_scores(1 - np.array(features), features)[0, 1])
    1.0
    """
    table, has = np.asarray(distances, np.float64), np.asarray(features, bool)
    if table.ndim != 2 or table.shape != has.shape:
        raise ValueError(
            "distances and features must both be (utterances, features); "
            f"got {table.shape} and {has.shape}."
        )
    scores = np.full((has.shape[1],) * 2, np.nan)
    for i, j in combinations(range(has.shape[1]), 2):
        groups = [has[:, i] & has[:, j], has[:, i] & ~has[:, j], ~has[:, i] & has[:, j]]
        if all(group.any() for group in groups):
            both, *singles = (table[group][:, [i, j]].mean(axis=0) for group in groups)
            closest = min(singles, key=lambda centre: float(np.linalg.norm(centre - both)))
            scores[i, j] = scores[j, i] = np.linalg.norm(closest) - np.linalg.norm(both)
    return scores


def _points(name: str, trajectories: ArrayLike) -> NDArray[np.float64]:
    points = np.asarray(trajectories, np.float64)
    if points.ndim < 2 or points.shape[-1] != 2 or not points.size or not np.isfinite(points).all():
        raise ValueError(f"{name} must be finite points (..., points, 2); got {points.shape}.")
    return points
