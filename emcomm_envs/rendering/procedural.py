"""The springs and the abstract scenes, drawn from the numbers that their features encode."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from emcomm_envs.rendering.area import Area
from emcomm_envs.rendering.canvas import (
    CHOSEN,
    INK,
    MUTED,
    PAPER,
    RULE,
    WHITE,
    Canvas,
    blend,
    hue,
    regular_polygon,
)
from emcomm_envs.worlds.abstract_scenes import Shapes
from emcomm_envs.worlds.spring_mass import TIMES

COILS = 6
# As shares of a card's height: where the mass rests, and how far it swings from there.
REST, SWING = 0.47, 0.26
ARROW_SECONDS = 0.3
"""A velocity is drawn as the way that it would cover in this time."""
FORMS = ((3, -90), (4, 45), (48, 0))
"""The corners and the turn, in degrees, of each form."""
SCENE_MARGIN = 0.2
"""As a share of the square's side. The largest shapes reach about so far beyond it."""


def draw_spring(
    canvas: Canvas, area: Area, states: NDArray[np.float64], frames: Sequence[int]
) -> None:
    """The hanging mass at the moment of each frame, with an arrow for its velocity."""
    area = area.columns((12, 1))[0]  # the scene's letter stands in the corner
    canvas.line([area.at(0, REST), area.at(1, REST)], RULE)
    canvas.line([area.at(0, 0), area.at(1, 0)], MUTED, 2)
    columns = area.columns([1] * len(TIMES))
    for frame in frames:
        column, (position, velocity) = columns[frame], states[frame]
        radius = min(column.width / 6, column.height / 12)
        x, y = column.at(0.5, REST + SWING * position)
        across = [0, *[-0.7, 0.7] * COILS, 0]
        down = np.linspace(column.y, y - radius, len(across))
        canvas.line([(x + radius * a, b) for a, b in zip(across, down, strict=True)], MUTED)
        canvas.disc((x, y), radius, CHOSEN)
        tip = (x + 2 * radius, y + ARROW_SECONDS * velocity * SWING * column.height)
        canvas.line([(tip[0], y), tip], INK)
        canvas.polygon(regular_polygon(tip, radius / 2.5, 3, 90 if velocity > 0 else -90), INK)
        canvas.text(column.cut(-0.15 * column.height)[1], f"t = {TIMES[frame]:g}", 12, MUTED)


def draw_scene(
    canvas: Canvas, area: Area, shapes: Shapes, index: int, quadrants: Sequence[int]
) -> None:
    """The shapes of one scene whose centres lie in these quadrants."""
    side = area.shorter_side / (1 + 2 * SCENE_MARGIN)
    square, scene = Area.around(area.centre, side, side), Shapes(*(x[index] for x in shapes))
    cells = [cell for row in square.rows(2) for cell in row.columns((1, 1))]
    for quadrant in quadrants:
        canvas.box(cells[quadrant], PAPER, RULE)
    for slot in np.flatnonzero(scene.present & np.isin(scene.quadrants, quadrants)):
        centre, radius = square.at(*scene.centres[slot]), side * scene.radii[slot]
        corners = regular_polygon(centre, radius, *FORMS[scene.forms[slot]])
        colour = hue(scene.colours[slot])
        canvas.polygon(corners, blend(colour, WHITE, 0.25))
        canvas.line([*corners, corners[0]], blend(colour, INK, 0.4))
