"""Smooth shapes and plain text, in the project's colours."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from emcomm_envs.rendering.area import Area, Point

Colour = tuple[int, ...]

WHITE, PAPER, RULE = (255, 255, 255), (243, 244, 247), (216, 220, 228)
MUTED, INK = (104, 112, 128), (30, 36, 50)
CHOSEN, RIGHT, WRONG = (44, 104, 220), (24, 146, 88), (212, 58, 58)
HUES = (
    *((52, 120, 198), (232, 126, 34), (46, 158, 104), (208, 72, 110), (132, 94, 194)),
    *((24, 158, 172), (196, 156, 16), (146, 98, 70), (214, 104, 196), (112, 124, 140)),
)
# Pillow does not smooth edges, so everything is drawn larger and then shrunk.
SUPERSAMPLING = 2
SMALLEST_TEXT = 7
# Text and small boxes recur from frame to frame, and are faster pasted than drawn.
STAMPS_KEPT = 1_024
LARGEST_STAMP = 100


def blend(colour: Colour, other: Colour, share: float) -> Colour:
    """``colour``, moved by ``share`` towards ``other``."""
    return tuple(round(a + share * (b - a)) for a, b in zip(colour, other, strict=True))


def hue(number: int) -> Colour:
    return HUES[number % len(HUES)]


def regular_polygon(centre: Point, radius: float, corners: int, turn: float) -> list[Point]:
    """Its first corner lies ``turn`` degrees clockwise from the right."""
    angles = np.radians(turn + np.arange(corners) * 360 / corners)
    return [(centre[0] + radius * np.cos(x), centre[1] + radius * np.sin(x)) for x in angles]


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self.area = Area(0, 0, width, height)
        self._image = Image.new("RGB", (SUPERSAMPLING * width, SUPERSAMPLING * height), PAPER)
        self._draw = ImageDraw.Draw(self._image)

    def frame(self) -> NDArray[np.uint8]:
        return np.array(self._image.reduce(SUPERSAMPLING))

    def box(
        self, area: Area, fill: Colour | None, outline: Colour | None = None, thickness: int = 1
    ) -> None:
        radius = int(SUPERSAMPLING * min(8, area.shorter_side / 5))
        left, top, right, bottom = corners = _corners(area)
        style = radius, fill, outline, SUPERSAMPLING * thickness
        if max(right - left, bottom - top) > LARGEST_STAMP:
            self._draw.rounded_rectangle(corners, *style)
        else:
            stamp = _box_stamp(right - left, bottom - top, *style)
            self._image.paste(stamp, (left, top), stamp)

    def disc(
        self, centre: Point, radius: float, fill: Colour, outline: Colour | None = None
    ) -> None:
        corners = _corners(Area.around(centre, 2 * radius, 2 * radius))
        self._draw.ellipse(corners, fill, outline, SUPERSAMPLING)

    def polygon(self, points: Iterable[Point], fill: Colour) -> None:
        self._draw.polygon(_scaled(points), fill)

    def line(self, points: Iterable[Point], colour: Colour, thickness: int = 1) -> None:
        if corners := _scaled(points):  # Pillow refuses a line of no points
            self._draw.line(corners, colour, SUPERSAMPLING * thickness, joint="curve")

    def text(
        self, area: Area, text: str, size: float, colour: Colour = INK, align: str = "m"
    ) -> None:
        """One line, cut to fit. ``align`` is ``"l"``, ``"m"`` or ``"r"``."""
        size = min(size, area.height)
        if size < SMALLEST_TEXT:
            return
        stamp, left, top = _text_stamp(text, size, area.width, align)
        ((x, y),) = _scaled([area.at("lmr".index(align) / 2, 0.5)])
        self._draw.bitmap((x + left, y + top), stamp, colour)

    def image(self, area: Area, pixels: NDArray[np.floating], smooth: bool = True) -> None:
        """Stretch grey or RGB ``pixels``, from 0 to 255, over the area."""
        left, top, right, bottom = _corners(area)
        size = max(right - left, 1), max(bottom - top, 1)
        method = Image.Resampling.BICUBIC if smooth else Image.Resampling.BOX
        picture = Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))
        self._image.paste(picture.resize(size, method), (left, top))


def shade(amounts: NDArray[np.floating], colour: Colour) -> NDArray[np.floating]:
    """RGB pixels that run from white at 0 to ``colour`` at 1."""
    return np.asarray(WHITE + amounts[..., None] * np.subtract(colour, WHITE))


@lru_cache(STAMPS_KEPT)
def _box_stamp(width: int, height: int, *style: Any) -> Image.Image:
    stamp = Image.new("RGBA", (width + 1, height + 1))
    ImageDraw.Draw(stamp).rounded_rectangle((0, 0, width, height), *style)
    return stamp


@lru_cache(STAMPS_KEPT)
def _text_stamp(text: str, size: float, width: float, align: str) -> tuple[Image.Image, int, int]:
    """The letters as a mask, and where its corner is from their anchor."""
    font = _font(round(SUPERSAMPLING * size))
    kept = int(4 * width / size) + 1  # no more letters than this can fit
    while kept and font.getlength(text) > SUPERSAMPLING * width:
        kept = min(kept, len(text)) - 1
        text = text[:kept] + "..."
    left, top, right, bottom = map(int, font.getbbox(text, anchor=f"{align}m"))
    stamp = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(stamp).text((-left, -top), text, 255, font, anchor=f"{align}m")
    return stamp, left, top


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _scaled(points: Iterable[Point]) -> list[tuple[int, int]]:
    return [(round(SUPERSAMPLING * x), round(SUPERSAMPLING * y)) for x, y in points]


def _corners(area: Area) -> tuple[int, int, int, int]:
    first, last = _scaled([area.at(0, 0), area.at(1, 1)])
    return *first, *last
