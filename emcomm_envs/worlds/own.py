"""The world of a game that is given ``data=``."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from emcomm_envs.checks import check_choice
from emcomm_envs.worlds.perspectives import Augmented, OneFrame
from emcomm_envs.worlds.repeats import joined
from emcomm_envs.worlds.splits import FOLDS, group_folds
from emcomm_envs.worlds.storage import load_world
from emcomm_envs.worlds.world import FeatureTable, World

PERSPECTIVES: dict[str, Callable[[FeatureTable], World]] = {
    "augmented": Augmented,
    "frames": OneFrame,
}


def own_world(
    data: World | str | Path | None = None,
    hold_out: str | None = None,
    perspectives: str | None = None,
) -> World:
    """``data``, as it is or with another split or other views.

    Args:
        data: A world, or the path of an ``.npz`` file.
        hold_out: An attribute, such as a class. Each fold then tests on a fifth of its bins.
        perspectives: ``"augmented"`` to crop, flip and recolour pictures at every look, or
            ``"frames"`` to show one of a row's frames, drawn anew at every look.
    """
    if data is None:
        raise ValueError("This game needs data=, a World or the path of an .npz file.")
    check_choice("perspectives", perspectives, [None, *PERSPECTIVES])
    world = data if isinstance(data, World) else load_world(str(data))
    if hold_out is None and perspectives is None:
        return world
    if not isinstance(world, FeatureTable):
        raise ValueError("hold_out and perspectives need data from arrays or from a file.")
    table = world if hold_out is None else _holding_out(world, hold_out)
    changed = table if perspectives is None else PERSPECTIVES[perspectives](table)
    changed.frequencies = world.frequencies
    return changed


def _holding_out(world: FeatureTable, attribute: str) -> FeatureTable:
    """Bins that share an object, or a copy of one picture, stay on one side of the split."""
    labels = world.labels
    groups = joined(labels.bins_of(attribute), world.copies)
    if labels.groups is not None:
        _, first, group = np.unique(labels.groups, return_index=True, return_inverse=True)
        groups = joined(groups, first[group])
    if (count := len(np.unique(groups))) < FOLDS:
        raise ValueError(
            f"hold_out={attribute!r} needs {FOLDS} bins that share no object and no picture, one "
            f"for each fold; there are {count}."
        )
    labels = replace(labels, held_out=group_folds(groups), groups=groups, ood=None)
    return FeatureTable(labels, world.features)
