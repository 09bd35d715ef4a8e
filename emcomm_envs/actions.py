"""Check and join actions. ``space.contains`` is slow, unbatched and says nothing."""

import math
from collections.abc import Mapping, Sequence
from copy import deepcopy
from itertools import pairwise
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Discrete, MultiDiscrete
from numpy.typing import ArrayLike, NDArray

UNSIGNED = np.dtype(np.uint64)


def choices_of(space: Space[Any]) -> NDArray[np.int64]:
    """How many choices each part of a discrete action has."""
    assert isinstance(space, Discrete | MultiDiscrete)
    return np.atleast_1d(space.n if isinstance(space, Discrete) else space.nvec)


class ActionChecker:
    """Checks the actions of seats that share a space."""

    def __init__(self, space: Space[Any], batch_shape: tuple[int, ...]) -> None:
        self._shape = (*batch_shape, *(space.shape or ()))
        self._seat_axis = len(batch_shape)
        self._whole = not isinstance(space, Box)
        self._dtype: np.dtype[Any] = np.dtype(np.int64 if self._whole else np.float32)
        self._lowest: Any = 0
        if isinstance(space, Box):
            self._lowest, self._highest = space.low, space.high
        else:
            self._highest = choices_of(space).reshape(space.shape or ()) - 1
        # NumPy compares arrays of one shape three times as fast, and most roles have one seat.
        axes = (np.newaxis,) * (not batch_shape)
        self._bounds = np.asarray(self._lowest)[axes], np.asarray(self._highest)[axes]
        self._highest_unsigned = self._bounds[1].astype(UNSIGNED) if self._whole else None

    def stack(self, actions: Mapping[str, Any], seats: Sequence[str]) -> NDArray[Any]:
        """The seats' actions as one new array, with the seat after the batch axes."""
        try:  # one pass over all seats, as nearly every action is fine
            stacked = np.array([actions[seat] for seat in seats])
            # Searching its bytes starts ten times as fast as `all` does.
            fine = stacked.shape[1:] == self._shape and 0 not in self._valid(stacked).tobytes()
        except LookupError, TypeError, ValueError:
            fine = False
        if not fine:
            if not isinstance(actions, Mapping):
                raise ValueError(
                    f"Actions come in a dict by seat, as in {{{seats[0]!r}: action}}; "
                    f"got a {type(actions).__name__}."
                )
            stacked = np.array([self.check(seat, actions.get(seat)) for seat in seats])
        if stacked.dtype != self._dtype:
            stacked = stacked.astype(self._dtype)
        return stacked.swapaxes(0, self._seat_axis) if self._seat_axis else stacked

    def check(self, seat: str, action: Any) -> NDArray[Any]:
        """One seat's action as a new array, or a ``ValueError`` that says what is wrong."""
        if action is None:
            raise ValueError(
                f"It is the turn of {seat}, which has no action. It takes {self._allowed}."
            )
        try:
            array = np.array(action)
        except ValueError as error:
            raise ValueError(f"{seat} played {action!r}, but it takes {self._allowed}.") from error
        if array.shape != self._shape:
            shown = " ".join(np.array2string(array, threshold=20).split())
            raise ValueError(
                f"{seat} played {shown} of shape {array.shape}; it takes {self._allowed}."
            )
        faults = ~self._valid(array[None])[0, ...]
        if faults.any():
            raise ValueError(
                f"{seat} played {array[faults].tolist()[0]!r}; it takes {self._allowed}."
            )
        return array

    @property
    def _allowed(self) -> str:
        kind = "whole numbers" if self._whole else "numbers"
        highest = f"{np.max(self._highest):.10g}"
        if self._whole and np.ptp(self._highest):
            highest = " ".join(np.array2string(self._highest, threshold=20).split())
        return f"{kind} from {np.min(self._lowest):g} to {highest}, in shape {self._shape}"

    def _valid(self, stacked: NDArray[Any]) -> NDArray[np.bool_]:
        if self._highest_unsigned is not None and stacked.dtype == self._dtype:
            return stacked.view(UNSIGNED) <= self._highest_unsigned  # a negative one reads as huge
        if stacked.dtype.kind not in "biuf":
            return np.zeros(stacked.shape, bool)
        valid: NDArray[np.bool_] = (stacked >= self._bounds[0]) & (stacked <= self._bounds[1])
        if self._whole and stacked.dtype.kind == "f":
            valid &= stacked == np.floor(stacked)
        return valid


class JoinedActions:
    """Several actions as one, such as a message and then an answer.

    Discrete parts join into a ``MultiDiscrete``. Beside a continuous part, a discrete one is a
    score from -1 to 1 for each choice, and the highest wins. A single part stays as it is.
    """

    def __init__(self, parts: Sequence[Space[Any]]) -> None:
        self.parts = list(parts)
        self._as_scores = any(isinstance(part, Box) for part in parts)
        ends = np.cumsum([0, *map(self._width, parts)]).tolist()
        self.columns = [slice(*span) for span in pairwise(ends)]

    def space(self) -> Space[Any]:
        """A new one, as a space holds the generator of its samples."""
        if len(self.parts) == 1:
            return deepcopy(self.parts[0])
        if not self._as_scores:
            return MultiDiscrete(np.concatenate([choices_of(part) for part in self.parts]))
        boxes = [x if isinstance(x, Box) else Box(-1, 1, (self._width(x),)) for x in self.parts]
        return Box(np.concatenate([x.low for x in boxes]), np.concatenate([x.high for x in boxes]))

    def part(self, index: int, actions: NDArray[Any]) -> NDArray[Any]:
        """One part of valid joined actions, as a member of its own space."""
        if len(self.parts) == 1:
            return actions
        space, numbers = self.parts[index], actions[..., self.columns[index]]
        if self._as_scores and not isinstance(space, Box):
            scores = np.split(numbers, np.cumsum(choices_of(space))[:-1], axis=-1)
            numbers = np.stack([each.argmax(axis=-1) for each in scores], axis=-1)
        return numbers if space.shape else numbers[..., 0]

    def checked(self, index: int, part: ArrayLike, player: str) -> NDArray[Any]:
        """A part for one round or for a batch. Once it is joined, a mistake may not show."""
        part = np.asarray(part)
        return ActionChecker(self.parts[index], self._batch_shape(index, part)).check(player, part)

    def join(self, parts: Mapping[int, ArrayLike]) -> NDArray[Any]:
        """Joined actions with these parts, by their index. The others get some valid value."""
        if len(self.parts) == 1:
            return np.asarray(parts[0])
        batch_shape = np.broadcast_shapes(
            *map(self._batch_shape, parts, parts.values(), strict=True)
        )
        columns: list[NDArray[Any]] = []
        for index, space in enumerate(self.parts):
            lowest = space.low if isinstance(space, Box) else np.zeros(space.shape or (), int)
            part = np.broadcast_to(parts.get(index, lowest), (*batch_shape, *lowest.shape))
            part = part.reshape(*batch_shape, -1)
            if self._as_scores and not isinstance(space, Box):
                counts = enumerate(choices_of(space))
                columns += [
                    (part[..., i, None] == np.arange(n)).astype(np.float32) for i, n in counts
                ]
            else:
                columns.append(part)
        return np.concatenate(columns, axis=-1)

    def _batch_shape(self, index: int, part: ArrayLike) -> tuple[int, ...]:
        return np.shape(part)[: np.ndim(part) - len(self.parts[index].shape or ())]

    def _width(self, part: Space[Any]) -> int:
        if self._as_scores and not isinstance(part, Box):
            return int(choices_of(part).sum())
        return math.prod(part.shape or ())
