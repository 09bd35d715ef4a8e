"""A stand-in for a file of Physics 101 features."""

from pathlib import Path

import numpy as np


def options(folder: Path) -> dict:
    names = [
        f"{material}_{n:02}" for material in ("dough", "m_pole", "w_block") for n in (1, 4, 7, 9)
    ]
    objects = np.repeat(np.arange(len(names)), 3)
    features = np.random.default_rng(0).normal(size=(len(objects), 8, 6))
    features[..., 0] += objects[:, None]
    path = folder / "physics101_spring.npz"
    np.savez(
        path,
        vjepa2=features.astype(np.float16),
        mass_g=5.0 + 7 * objects,
        object_name=np.array(names)[objects],
    )
    return {"data": str(path)}
