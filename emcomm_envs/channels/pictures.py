"""Messages that arrive as a 52×52 picture."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from emcomm_envs import drawing
from emcomm_envs.channels.channel import Channel
from emcomm_envs.checks import check_count

SHADES = np.array(list(" .+#"))
# A character is about twice as tall as it is wide.
PIXELS_PER_CHARACTER = (4, 2)


@dataclass(frozen=True)
class Picture(Channel):
    shown_as = "picture"

    @property
    def percept_shape(self) -> tuple[int, ...]:
        return drawing.SIDE, drawing.SIDE

    def describe(self, percept: NDArray[np.float32]) -> str:
        height, width = PIXELS_PER_CHARACTER
        ink = percept.reshape(len(percept) // height, height, -1, width).mean(axis=(1, 3))
        rows = SHADES[np.rint(ink * (len(SHADES) - 1)).astype(int)]
        return "\n".join(["draws", *(f"|{''.join(row)}|" for row in rows)])


@dataclass(frozen=True)
class Drawing(Picture):
    """A channel in which a motor command moves a pen, and the listener sees its line.

    >>> Drawing().transmit(np.full(20, 0.5)).shape
    (52, 52)
    """

    weights: int = 10
    """How many numbers of a command move the pen along each of the two axes."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("weights", self.weights, least=2, most=drawing.MAX_WEIGHTS)

    def action_space(self) -> Box:
        return Box(-1, 1, (2 * self.weights,), np.float32)

    def transmit(self, actions: NDArray[Any]) -> NDArray[np.float32]:
        return drawing.draw(actions)


@dataclass(frozen=True)
class Pixels(Picture):
    """A channel in which the sender sets every pixel, row by row, with no pen in between.

    >>> Pixels().action_space().shape, Pixels().percept_shape
    ((2704,), (52, 52))
    """

    def action_space(self) -> Box:
        return Box(0, 1, (drawing.SIDE**2,), np.float32)

    def transmit(self, actions: NDArray[Any]) -> NDArray[np.float32]:
        return np.asarray(actions, np.float32).reshape(*actions.shape[:-1], *self.percept_shape)
