"""A mass on a damped spring, seen at four moments."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from emcomm_envs.worlds.encoders import encode, rounded
from emcomm_envs.worlds.labels import Labels
from emcomm_envs.worlds.papers_units import in_papers_units
from emcomm_envs.worlds.procedural import LEVELS, grid_bins, scene_rng
from emcomm_envs.worlds.splits import grid_folds
from emcomm_envs.worlds.world import FeatureTable

RANGES = {"stiffness": (1.0, 10.0), "damping": (0.1, 2.0)}
TIMES = (0.0, 0.5, 1.0, 1.5)


class Springs(FeatureTable):
    """Each frame encodes a position and a velocity, which ``states`` keeps for renderings."""

    def __init__(
        self, labels: Labels, states: NDArray[np.float64], encoder: str, encoder_seed: int
    ) -> None:
        super().__init__(labels, encode(states, encoder, encoder_seed))
        self.states = states


def spring_mass(
    encoder: str = "mlp", count: int = 300, scene_seed: int = 0, encoder_seed: int = 0
) -> FeatureTable:
    """Each property is uniform within one of five bins of equal width.

    Args:
        encoder: ``"mlp"``, ``"tiling"``, or ``"raw"`` for the position and velocity themselves.
        count: The number of springs.
    """
    bins = grid_bins(count)
    low, high = np.transpose(list(RANGES.values()))
    values = rounded(
        low + (bins + scene_rng(scene_seed).random(bins.shape)) * (high - low) / LEVELS
    )
    labels = Labels(tuple(RANGES), values, bins, grid_folds(bins))
    states = motion(values[:, 0], values[:, 1], TIMES)
    return in_papers_units(Springs(labels, states, encoder, encoder_seed))


def motion(stiffness: ArrayLike, damping: ArrayLike, times: ArrayLike) -> NDArray[np.float64]:
    """Position and velocity, ``(springs, times, 2)``, at unit mass and amplitude."""
    decay = np.reshape(damping, (-1, 1)) / 2
    frequency = np.sqrt(np.reshape(stiffness, (-1, 1)) - decay**2)
    envelope, phase = np.exp(-decay * times), frequency * times
    position = envelope * np.cos(phase)
    velocity = -decay * position - envelope * frequency * np.sin(phase)
    return np.stack([position, velocity], axis=-1)
