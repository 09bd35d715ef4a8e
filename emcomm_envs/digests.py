"""Checksums of data and settings."""

import hashlib

import numpy as np


def digest(*parts: object) -> str:
    """A short name for arrays and for values with a faithful ``repr``."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype.str}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).data)
        else:
            hasher.update(repr(part).encode())
    return hasher.hexdigest()[:24]
