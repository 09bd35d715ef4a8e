"""Keep the allocator from slowing loops that make and drop large arrays."""

import numpy as np


def keep_freed_memory() -> None:
    """Stop glibc from handing each step's arrays back to the system and faulting them in again.

    Freeing one large block raises its thresholds for doing so (see "dynamic mmap threshold" in
    mallopt(3)). The block is never touched, so elsewhere this costs nothing.
    """
    np.empty(31 * 2**20, np.uint8)
