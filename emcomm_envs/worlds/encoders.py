"""Stand-ins for a backbone, for worlds whose frames are only a few numbers."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from emcomm_envs.checks import check_choice, check_count

CHANNELS = 384
MLP_WIDTHS = (128, 256, CHANNELS)
# float64 adds up products of multiples of this without error, as long as the sums stay below
# 2**13. So a matrix product is the same in any order, on any BLAS and number of threads.
RESOLUTION = 2.0**-20

Floats = NDArray[np.float64]


def encode(numbers: Floats, encoder: str, seed: int = 0) -> NDArray[np.float32]:
    """Features for ``(referents, frames, numbers)``, the same to the bit on every machine."""
    encoders: dict[str, Callable[[Floats], Floats]]
    encoders = {"mlp": partial(_random_mlp, seed=seed), "tiling": _tile, "raw": np.asarray}
    check_choice("encoder", encoder, encoders)
    check_count("encoder_seed", seed, least=0)
    if seed and encoder != "mlp":
        raise ValueError(f"encoder_seed has no effect with encoder={encoder!r}.")
    return np.asarray(encoders[encoder](rounded(numbers)), np.float32)


def rounded(numbers: ArrayLike) -> Floats:
    """Drop the last bits, in which maths libraries differ."""
    return np.asarray(np.rint(np.divide(numbers, RESOLUTION)) * RESOLUTION)


def _random_mlp(numbers: Floats, seed: int) -> Floats:
    """A frozen ReLU network, with the distribution of weights that torch gives a new one."""
    rng = np.random.default_rng(seed)
    features = numbers.reshape(-1, numbers.shape[-1])
    for depth, (inputs, outputs) in enumerate(pairwise((numbers.shape[-1], *MLP_WIDTHS))):
        layer = rounded(rng.uniform(-1, 1, (inputs + 1, outputs)) / math.sqrt(inputs))
        activations = rounded(features.clip(min=0)) if depth else features
        features = activations @ layer[:-1] + layer[-1]
    return np.reshape(features, (*numbers.shape[:-1], CHANNELS))


def _tile(numbers: Floats) -> Floats:
    """Scale each number to 0–1 over the data set, and repeat the numbers to fill the channels."""
    scaled = (numbers - numbers.min(axis=(0, 1))) / np.ptp(numbers, axis=(0, 1))
    return np.asarray(scaled.take(range(CHANNELS), axis=-1, mode="wrap"))
