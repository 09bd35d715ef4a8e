"""How a referent looks to a person. No drawing here reads its hidden attributes."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from emcomm_envs.rendering.area import Area
from emcomm_envs.rendering.canvas import CHOSEN, RULE, WHITE, Canvas, hue, regular_polygon, shade
from emcomm_envs.rendering.figures import FIGURES
from emcomm_envs.rendering.procedural import draw_scene, draw_spring
from emcomm_envs.rendering.strobe import strobe_of
from emcomm_envs.worlds.abstract_scenes import AbstractScenes
from emcomm_envs.worlds.compositions import DigitGrids
from emcomm_envs.worlds.spring_mass import Springs
from emcomm_envs.worlds.world import World

MAX_TOKENS = 16
MAX_PHOTOGRAPHS = 12
# The corners and the turn, in degrees, of each token's shape.
SHAPES = ((48, 0), (4, 45), (3, -90), (4, 0), (5, -90), (6, 0), (3, 90))


def draw_referent(
    canvas: Canvas,
    area: Area,
    world: World,
    perspective: NDArray[np.int64],
    frames: Sequence[int] | None = None,
) -> None:
    """A card that shows these of the world's ``frames``, or all there is."""
    canvas.box(area, WHITE, RULE)
    if strobe := strobe_of(world):
        strobe.draw(canvas, area, int(perspective[0]), frames)
        return
    area = area.inset(max(3, area.shorter_side / 20))
    shown = range(world.frames) if frames is None else frames
    seen = world.look(perspective, np.array(shown))
    low, high = world.bounds
    if figure := FIGURES.get(type(world)):
        figure(canvas, area, seen)
    elif isinstance(world, Springs):
        draw_spring(canvas, area, world.states[perspective[0]], shown)
    elif isinstance(world, AbstractScenes):
        draw_scene(canvas, area, world.shapes, int(perspective[0]), shown)
    elif tokens := _tokens(world, seen):
        for cell, number in zip(area.grid(len(tokens), tallest=130), tokens, strict=True):
            draw_token(canvas, cell, number)
    elif seen.ndim == 3 or (seen.ndim == 4 and seen.shape[-1] == 3):
        photographs = seen[:: math.ceil(len(seen) / MAX_PHOTOGRAPHS)]
        cells = area.grid(len(photographs), seen.shape[2] / seen.shape[1])
        for cell, photograph in zip(cells, photographs, strict=True):
            canvas.image(cell, 255 * (photograph - low) / (high - low or 1))
    else:
        # A row for each frame. A few extreme features would wash out a scale from the bounds.
        rows = seen.reshape(len(seen), -1)
        amounts = 0.5 + np.tanh(8 * (rows - rows.mean()) / (high - low or 1)) / 2
        canvas.image(area, shade(amounts, CHOSEN), smooth=False)


def shows_its_attributes(world: World, perspective: NDArray[np.int64]) -> bool:
    """Whether a caption would only repeat the card."""
    return isinstance(world, DigitGrids) or bool(
        _tokens(world, world.look(perspective, np.arange(world.frames)))
    )


def draw_token(canvas: Canvas, area: Area, number: int) -> None:
    """A numbered shape, which stands for an object, a feature or an attribute's value."""
    if number >= 10:  # so many shapes could not be told apart, and the digits need the room
        canvas.box(area, hue(number))
        canvas.text(area, str(number), area.height * 1.2 / len(str(number)), WHITE)
        return
    corners, turn = SHAPES[number % len(SHAPES)]
    radius = area.shorter_side * (0.44 if corners > 6 else 0.5)
    canvas.polygon(regular_polygon(area.centre, radius, corners, turn), hue(number))
    canvas.text(area, str(number), max(0.8 * radius, 10), WHITE)


def _tokens(world: World, seen: NDArray[np.float32]) -> list[int]:
    """The numbers that a one-hot or many-hot vector stands for; none for other features."""
    if type(world) in FIGURES and not world.labels.classes:  # a point on an axis is one-hot
        return []
    hot = np.flatnonzero(seen)
    if world.frames > 1 or seen.ndim > 2 or len(hot) > MAX_TOKENS or (seen[0, hot] != 1).any():
        return []
    attributes, values = len(world.labels.attributes), world.labels.bins.max() + 1
    block_for_each_attribute = seen.size == attributes * values and len(hot) == attributes
    return [int(number) for number in (hot % values if block_for_each_attribute else hot)]
