"""Which frames of a referent each sender sees. A view is a list of frame indices."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from emcomm_envs.checks import check_choice, check_count

MAX_SENDERS = 256

View = tuple[int, ...]


def evenly_spaced(count: int, among: int) -> View:
    """Indices of ``count`` frames from the first to the last; a single one is the middle frame."""
    if count == 1:
        return (among // 2,)
    return tuple(step * (among - 1) // (count - 1) for step in range(count))


def assign_views(
    views: str | Sequence[Sequence[int]], senders: int, frames: int, seed: int
) -> tuple[View, ...]:
    """One view for each sender.

    ``"consecutive"`` shares the frames out in order, and ``"random"`` after a shuffle fixed by
    ``seed``. ``"whole"`` shows every sender all of them. Explicit lists may overlap.
    """
    if not isinstance(views, str):
        return _checked(views, frames)
    check_choice("views", views, ("consecutive", "random", "whole"))
    check_count("senders_per_scene", senders, most=MAX_SENDERS)
    check_count("view_seed", seed, least=0)
    if views == "whole":
        return (tuple(range(frames)),) * senders
    if senders > frames:
        raise ValueError(
            f"senders_per_scene={senders}, but a scene has only {frames} frame(s) to share out. "
            'Use fewer senders, or views="whole".'
        )
    order = list(range(frames))
    if views == "random":
        order = np.random.default_rng(seed).permutation(frames).tolist()
    edges = [sender * frames // senders for sender in range(senders + 1)]
    return tuple(tuple(sorted(order[start:stop])) for start, stop in pairwise(edges))


def _checked(views: Sequence[Sequence[int]], frames: int) -> tuple[View, ...]:
    if not np.iterable(views) or not all(np.iterable(view) and len(view) for view in views):
        raise ValueError(f"views must hold one non-empty list of frames a sender; got {views!r}.")
    check_count("the number of views", len(views), most=MAX_SENDERS)
    for view in views:
        for frame in view:
            check_count("a frame in views", frame, least=0, most=frames - 1)
    return tuple(tuple(map(int, view)) for view in views)
