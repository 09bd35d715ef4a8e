"""What the worlds that are made on the spot, over a 5×5 grid of two properties, share."""

import numpy as np
from numpy.typing import NDArray

from emcomm_envs.checks import check_count

LEVELS = 5
MAX_SCENES = 50_000


def grid_bins(count: int) -> NDArray[np.int64]:
    """The two bins of each scene. Scenes run cell by cell, with the first property slowest."""
    check_count("count", count, least=LEVELS**2, most=MAX_SCENES)
    return np.column_stack(np.divmod(np.arange(count) * LEVELS**2 // count, LEVELS))


def scene_rng(scene_seed: int) -> np.random.Generator:
    check_count("scene_seed", scene_seed, least=0)
    return np.random.default_rng(scene_seed)
