"""The hidden side of a world: attributes and splits. Tasks need nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from emcomm_envs.checks import check_choice, check_count
from emcomm_envs.worlds.attributes import Attribute, named_columns, read_attributes
from emcomm_envs.worlds.splits import group_folds, number_groups

SPLITS = ("train", "test", "mixed", "ood")


@dataclass(frozen=True)
class Split:
    """The referents that a round may draw: one from ``own``, and the rest from ``others``.

    >>> split = make_game("emcomm/ramp-v0", split="mixed").referents
    >>> len(split.own), len(split.others)
    (60, 240)
    """

    name: str
    """``"train"``, ``"test"``, ``"mixed"`` or ``"ood"``."""
    fold: int
    """The fold that it belongs to."""
    own: NDArray[np.int64]
    """The numbers of its referents."""
    others: NDArray[np.int64]
    """The same, except that the ``"mixed"`` split has the training referents here."""


@dataclass(frozen=True, eq=False)
class Labels:
    """The hidden side of a :class:`World`: each referent's attributes, and the splits.

    Its arrays are read-only copies, as many games share them under one checksum.

    >>> labels = make_game("emcomm/ramp-v0").world.labels
    >>> labels.attributes, labels.bins.shape
    (('elasticity', 'friction'), (300, 2))
    """

    attributes: tuple[str, ...]
    """Their names."""
    values: NDArray[np.float64]
    """``(referents, attributes)``: the raw values, which tasks ask about."""
    bins: NDArray[np.int64]
    """The same shape: discrete levels, which language metrics use."""
    held_out: NDArray[np.bool_]
    """``(folds, referents)``: which referents each fold keeps for testing."""
    gaps: tuple[float, ...] = ()
    """For each attribute, the difference in value up to which two referents are tied."""
    classes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The attributes whose values have no order, each with the names of its bins."""
    groups: NDArray[np.int64] | None = None
    """A number for each referent, shared by those that show one object."""
    ood: NDArray[np.bool_] | None = None
    """Like ``held_out``: those of them that are out of distribution, and not in the test split."""

    def __post_init__(self) -> None:
        shape = (len(self.values), len(self.attributes))
        if self.values.shape != shape or not np.isfinite(self.values).all():
            raise ValueError(f"values must be finite, in shape {shape}; got {self.values.shape}.")
        if self.bins.shape != shape or self.bins.dtype.kind != "i" or (self.bins < 0).any():
            raise ValueError(f"bins must be signed integers of 0 or more, in shape {shape}.")
        if self.held_out.dtype != bool or self.held_out.shape[1:] != shape[:1]:
            raise ValueError(
                f"held_out must be a mask of True and False, in shape (folds, {shape[0]}); "
                f"got {self.held_out.dtype} in shape {self.held_out.shape}."
            )
        if self.ood is not None and (
            self.ood.shape != self.held_out.shape or (self.ood > self.held_out).any()
        ):
            raise ValueError("ood must be a mask like held_out, of referents that are held out.")
        if self.groups is not None:
            _check_length("groups", self.groups, len(self))
        for name in self.classes:
            check_choice("attribute", name, self.attributes)
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                object.__setattr__(self, name, _read_only(np.array(value)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(vars(self).values())  # NumPy's copies would be writeable

    def __len__(self) -> int:
        return len(self.values)

    def check_labelled(self, needed_by: str) -> None:
        if not self.attributes:
            raise ValueError(
                f"{needed_by} needs an attribute, and this world has no labels. Without any, only "
                'task="discrimination" can be played.'
            )

    def bins_of(self, attribute: str) -> NDArray[np.int64]:
        if not self.attributes:
            raise ValueError(f"This world has no labels, and so no attribute {attribute!r}.")
        check_choice("attribute", attribute, self.attributes)
        return self.bins[:, self.attributes.index(attribute)]

    def split(self, name: str, fold: int) -> Split:
        """``"train"``, ``"test"``, ``"ood"``, or ``"mixed"``: test among training ones."""
        check_choice("split", name, [x for x in SPLITS if x != "ood" or self.ood is not None])
        check_count("fold", fold, least=0, most=len(self.held_out) - 1)
        tested = self.held_out[fold]
        train = _read_only(np.flatnonzero(~tested))
        if self.ood is not None:
            tested = self.ood[fold] if name == "ood" else tested & ~self.ood[fold]
        # Where no fold holds anything out, the splits are the same.
        test = _read_only(np.flatnonzero(tested)) if self.held_out.any() else train
        return Split(
            name,
            fold,
            train if name == "train" else test,
            test if name in ("test", "ood") else train,
        )


def label(
    quantities: ArrayLike | Mapping[str, ArrayLike],
    groups: ArrayLike | None = None,
    held_out: ArrayLike | None = None,
) -> Labels:
    """Bin attributes that are known to be quantities, and split the referents."""
    columns = named_columns(quantities)
    return labels_of(read_attributes(columns, quantities=list(columns)), groups, held_out)


def labels_of(
    attributes: Mapping[str, Attribute],
    groups: ArrayLike | None = None,
    held_out: ArrayLike | None = None,
    count: int = 0,
) -> Labels:
    """Check attributes that have their levels, and split the referents.

    Only where there is no attribute is the ``count`` of referents needed.
    """
    if not (count := next((len(each.values) for each in attributes.values()), count)):
        raise ValueError("A world needs at least one attribute.")
    for name, attribute in attributes.items():
        _check_length(f"attribute {name!r}", attribute.values, count)
        if len(np.unique(attribute.values)) < 2:
            raise ValueError(f"Attribute {name!r} never varies, so there is nothing to compare.")
    members = None if groups is None else number_groups(groups, count)
    if held_out is None:
        folds = group_folds(np.arange(count) if members is None else members)
    elif groups is not None:
        raise ValueError("Give groups or held_out, not both: held_out already fixes the split.")
    else:
        folds = np.array(held_out, ndmin=2)
        _check_length("held_out", folds[0], count)
    no_columns = np.zeros((count, 0), np.int64)
    return Labels(
        tuple(attributes),
        np.column_stack([no_columns, *(each.values for each in attributes.values())]).astype(float),
        np.column_stack([no_columns, *(each.bins for each in attributes.values())]),
        folds,
        classes={name: each.class_names for name, each in attributes.items() if each.class_names},
        groups=members,
    )


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array


def _check_length(name: str, column: NDArray[Any], count: int) -> None:
    if column.shape != (count,):
        raise ValueError(f"{name} has shape {column.shape}, but there are {count} referents.")
