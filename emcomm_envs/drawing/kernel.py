"""The rasteriser and its gradient for CPUs, in Numba.

A pixel is 1 − Π(1 − ink of each segment). Each segment visits only the rows that it can reach,
as one flat run of pixels with no branch in it, which the compiler turns into vector code.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from emcomm_envs.drawing.pen import SIDE, THICKNESS

Floats = NDArray[np.float32]

ZERO, ONE = np.float32(0), np.float32(1)
REACH = (12 * THICKNESS) ** 0.5  # beyond it, a segment's ink is under exp(-12) = 6e-6
ROWS, COLUMNS = (
    axis.ravel() for axis in np.meshgrid(*[np.linspace(-1, 1, SIDE, dtype="f4")] * 2, indexing="ij")
)
OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "cache": True}


@njit(inline="always", **OPTIONS)
def _ink(squared_distance: Any) -> Any:
    """exp(-d² / THICKNESS) within 4e-6, as a Taylor polynomial to the power of 16."""
    x = min(squared_distance * np.float32(1 / (16 * THICKNESS)), ONE)
    y = ONE + x * (
        -ONE + x * (np.float32(1 / 2) + x * (np.float32(-1 / 6) + x * np.float32(1 / 24)))
    )
    y *= y
    y *= y
    y *= y
    return y * y


@njit(inline="always", **OPTIONS)
def _segment(points: Floats, index: int) -> Any:
    """Its start, its direction with the inverse squared length, and the pixels within reach."""
    row, column = points[index, 0], points[index, 1]
    down, across = points[index + 1, 0] - row, points[index + 1, 1] - column
    inverse = ONE / max(down * down + across * across, np.float32(1e-12))
    first = np.ceil((min(row, row + down) - REACH + 1) * (SIDE - 1) / 2)
    last = np.floor((max(row, row + down) + REACH + 1) * (SIDE - 1) / 2)
    start, stop = min(max(first, 0), SIDE) * SIDE, min(max(last + 1, 0), SIDE) * SIDE
    # Whole vectors of 16 leave no slow remainder, and unsigned indices need no wrap-around.
    pixels = np.uint64(start // 16 * 16), np.uint64((stop + 15) // 16 * 16)
    return (row, column, down, across, inverse), pixels


@njit(inline="always", **OPTIONS)
def _offset(segment: Any, pixel: Any) -> Any:
    """How far along the segment its nearest point lies, and the pixel's offset from that."""
    row, column, down, across, inverse = segment
    to_row, to_column = ROWS[pixel] - row, COLUMNS[pixel] - column
    along = min(max((to_row * down + to_column * across) * inverse, ZERO), ONE)
    return along, to_row - along * down, to_column - along * across


@njit(**OPTIONS)
def rasterise(points: Floats) -> Floats:
    """``(drawings, points, 2)`` to flat pictures ``(drawings, SIDE * SIDE)``."""
    pictures = np.empty((len(points), SIDE * SIDE), np.float32)
    for drawing in range(len(points)):
        picture = pictures[drawing]
        picture[:] = 0
        for index in range(points.shape[1] - 1):
            segment, (start, stop) = _segment(points[drawing], index)
            for pixel in range(start, stop):
                _, rows, columns = _offset(segment, pixel)
                picture[pixel] += (ONE - picture[pixel]) * _ink(rows * rows + columns * columns)
    return pictures


@njit(**OPTIONS)
def point_gradients(points: Floats, pictures: Floats, picture_gradients: Floats) -> Floats:
    """The gradient of a loss with respect to ``points``, given that for their ``pictures``."""
    gradients = np.zeros_like(points)
    for drawing in range(len(points)):
        picture, upstream = pictures[drawing], picture_gradients[drawing]
        for index in range(points.shape[1] - 1):
            segment, (start, stop) = _segment(points[drawing], index)
            row_sum = column_sum = row_at_end = column_at_end = ZERO
            for pixel in range(start, stop):
                along, rows, columns = _offset(segment, pixel)
                ink = _ink(rows * rows + columns * columns)
                left_by_others = (ONE - picture[pixel]) / max(ONE - ink, np.float32(1e-6))
                pull = upstream[pixel] * left_by_others * ink
                row_sum += pull * rows
                column_sum += pull * columns
                row_at_end += pull * rows * along
                column_at_end += pull * columns * along
            gradients[drawing, index, 0] += row_sum - row_at_end
            gradients[drawing, index, 1] += column_sum - column_at_end
            gradients[drawing, index + 1, 0] += row_at_end
            gradients[drawing, index + 1, 1] += column_at_end
    return gradients * np.float32(2 / THICKNESS)
