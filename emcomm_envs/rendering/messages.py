"""How messages look: tiles for symbols, ink for pictures, and bars for vectors."""

import numpy as np
from numpy.typing import NDArray

from emcomm_envs.channels.channel import Channel
from emcomm_envs.channels.pictures import Picture
from emcomm_envs.channels.symbols import Symbols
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
    shade,
)

MAX_SPEAKERS = 16
MAX_PARTS = 64
"""The symbols or numbers of a message that are drawn."""


def draw_messages(
    canvas: Canvas, area: Area, channel: Channel, percepts: NDArray[np.float32]
) -> list[Area]:
    """The speakers' messages about one scene. Returns where each one is."""
    if len(percepts) > MAX_SPEAKERS:
        area = _note_the_rest(canvas, area, len(percepts) - MAX_SPEAKERS)
    percepts = percepts[:MAX_SPEAKERS]
    if isinstance(channel, Picture):
        places = area.grid(len(percepts))
        for place, picture in zip(places, percepts, strict=True):
            canvas.image(place, shade(picture, INK))
            canvas.box(place.inset(-1), None, RULE)
        return places
    if not isinstance(channel, Symbols):
        percepts = percepts.reshape(len(percepts), -1)
    length = percepts.shape[1]
    if length > MAX_PARTS:
        area = _note_the_rest(canvas, area, length - MAX_PARTS)
    if len(percepts) == 1:
        places = [area]
    else:  # a little wider than its parts, which keeps the messages apart
        places = area.grid(len(percepts), aspect=min(length, 10) + 0.3, tallest=56)
    for place, percept in zip(places, percepts[:, :MAX_PARTS], strict=True):
        if isinstance(channel, Symbols):
            for cell, one_hot in zip(place.grid(len(percept), tallest=84), percept, strict=True):
                if one_hot.any():
                    draw_symbol(canvas, cell, channel, int(one_hot.argmax()))
                else:
                    canvas.box(cell, PAPER, RULE)
        else:
            _draw_bars(canvas, place, percept)
    return places


def draw_symbol(canvas: Canvas, area: Area, channel: Symbols, symbol: int) -> None:
    ends = symbol == channel.eos
    colour, name = (MUTED, "end") if ends else (hue(symbol), str(symbol))
    canvas.box(area, blend(colour, WHITE, 0.7), colour)
    canvas.text(area, name, area.height * min(0.62, 1.3 / len(name)))


def _draw_bars(canvas: Canvas, area: Area, numbers: NDArray[np.float32]) -> None:
    (area,) = area.rows(1, tallest=140)
    canvas.box(area, WHITE, RULE)
    area = area.inset(4)
    for column, number in zip(area.columns([1] * len(numbers)), numbers, strict=True):
        tip = (1 - number) / 2
        corners = (0.1, 0.5), (0.9, 0.5), (0.9, tip), (0.1, tip)
        canvas.polygon([column.at(*corner) for corner in corners], CHOSEN)
    canvas.line([area.at(0, 0.5), area.at(1, 0.5)], MUTED)


def _note_the_rest(canvas: Canvas, area: Area, count: int) -> Area:
    area, note = area.cut(-min(16, area.height / 3))
    canvas.text(note, f"and {count} more", 12, MUTED)
    return area
