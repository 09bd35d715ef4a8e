"""A few shapes in the unit square, seen as one summary for each quadrant."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emcomm_envs.worlds.encoders import encode
from emcomm_envs.worlds.labels import Labels
from emcomm_envs.worlds.papers_units import in_papers_units
from emcomm_envs.worlds.procedural import grid_bins, scene_rng
from emcomm_envs.worlds.splits import grid_folds
from emcomm_envs.worlds.world import FeatureTable

NUMEROSITIES = np.array([2, 3, 4, 5, 6])
SIZES = np.array([0.06, 0.10, 0.14, 0.18, 0.22])
MAX_SHAPES = 6
RADIUS_SPREAD = 0.015
RADIUS_RANGE = (0.03, 0.30)
COLOURS = 5
FORMS = 3
QUADRANTS = 4


class Shapes(NamedTuple):
    """Arrays that begin ``(scenes, slots)``. A scene fills only the slots that are ``present``."""

    present: NDArray[np.bool_]
    centres: NDArray[np.float64]
    radii: NDArray[np.float64]
    colours: NDArray[np.int64]
    forms: NDArray[np.int64]

    @property
    def quadrants(self) -> NDArray[np.float64]:
        """The one that holds each centre. They run x fastest."""
        halves = 2 * self.centres // 1
        return halves[..., 0] + 2 * halves[..., 1]


class AbstractScenes(FeatureTable):
    """Each frame encodes one quadrant of a scene, whose ``shapes`` are kept for renderings."""

    def __init__(self, labels: Labels, shapes: Shapes, encoder: str, encoder_seed: int) -> None:
        super().__init__(labels, encode(summarise_quadrants(shapes), encoder, encoder_seed))
        self.shapes = shapes


def abstract_scenes(
    encoder: str = "mlp", count: int = 300, scene_seed: int = 0, encoder_seed: int = 0
) -> FeatureTable:
    """The properties are the number of shapes, and the mean that their radii are drawn around.

    Args:
        encoder: ``"mlp"``, ``"tiling"``, or ``"raw"`` for each quadrant's nine numbers.
        count: The number of scenes.
    """
    bins = grid_bins(count)
    values = np.column_stack([NUMEROSITIES[bins[:, 0]], SIZES[bins[:, 1]]])
    shapes = scatter(scene_rng(scene_seed), values[:, 0], values[:, 1])
    labels = Labels(("numerosity", "size"), values, bins, grid_folds(bins))
    return in_papers_units(AbstractScenes(labels, shapes, encoder, encoder_seed))


def scatter(
    rng: np.random.Generator, numerosities: NDArray[np.float64], sizes: NDArray[np.float64]
) -> Shapes:
    slots = (len(sizes), MAX_SHAPES)
    return Shapes(
        present=np.arange(MAX_SHAPES) < numerosities[:, None],
        centres=rng.random((*slots, 2)),
        radii=rng.normal(sizes[:, None], RADIUS_SPREAD, slots).clip(*RADIUS_RANGE),
        colours=rng.integers(COLOURS, size=slots),
        forms=rng.integers(FORMS, size=slots),
    )


def summarise_quadrants(shapes: Shapes) -> NDArray[np.float64]:
    """``(scenes, quadrants, 9)``, of the shapes whose centres each quadrant holds.

    The numbers are their count, their distinct colours, a flag for each form, their mean x and
    y within the quadrant, their total area and their mean radius.
    """
    places, quadrants = 2 * shapes.centres % 1, shapes.quadrants
    inside = shapes.present[:, None] & (quadrants[:, None] == np.arange(QUADRANTS)[:, None])
    count = inside.sum(axis=-1, keepdims=True)
    radii = shapes.radii[..., None]
    has_colour = inside @ (shapes.colours[..., None] == np.arange(COLOURS))
    summary = [
        count / MAX_SHAPES,
        has_colour.mean(axis=-1, keepdims=True),
        inside @ (shapes.forms[..., None] == np.arange(FORMS)),
        np.where(count > 0, inside @ places / np.maximum(count, 1), 0.5),
        inside @ (np.pi * radii**2),
        inside @ radii / np.maximum(count, 1),
    ]
    return np.concatenate(summary, axis=-1)
