"""Rewrite the generated parts of the pages in docs/games.

    python scripts/game_pages.py              # the tables
    python scripts/game_pages.py --pictures   # and the pictures, which need [datasets] and [train]

A page gets the spaces and chance levels of an id between two markers::

    <!-- tables: emcomm/ramp-v0 -->
    <!-- end of tables -->
"""

import io
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import tyro

from emcomm_envs import Comparison, Game, make_game
from emcomm_envs.datasets.filming import scene_clips
from emcomm_envs.datasets.scene_sets import SCENE_SETS
from emcomm_envs.extras import MissingExtraError
from emcomm_envs.game import RECEIVER
from emcomm_envs.worlds import abstract_scenes, spring_mass
from emcomm_envs.worlds.procedural import scene_rng

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DOCS = Path(__file__).parent.parent / "docs"
TABLES = re.compile(r"(<!-- tables: (\S+) -->\n).*?(<!-- end of tables -->)", re.DOTALL)
NEEDS_OUTSIDE_DATA = (FileNotFoundError, MissingExtraError)


def main(pictures: bool = False) -> None:
    """Refresh the games' pages.

    Args:
        pictures: Also draw the pictures again.
    """
    for page in pages():
        try:
            page.write_text(refreshed(page.read_text("utf-8")), "utf-8")
        except NEEDS_OUTSIDE_DATA as error:
            print(f"Left {page.name} as it is: {error}", file=sys.stderr)
    if pictures:
        for name, draw in PICTURES.items():
            save_picture(draw, DOCS / "images" / f"{name}.png")


# Tables


def pages() -> list[Path]:
    return sorted((DOCS / "games").glob("*.md"))


def refreshed(page: str) -> str:
    return TABLES.sub(lambda match: match[1] + tables(make_game(match[2])) + match[3], page)


def tables(game: Game) -> str:
    senders = " to ".join(f"`{s}`" for s in dict.fromkeys((game.senders[0], game.senders[-1])))
    seats = [
        (senders, *_spaces(game, game.senders[0])),
        (f"`{RECEIVER}`", *_spaces(game, RECEIVER)),
    ]
    names = ["train", "test"] + ["mixed"] * isinstance(game.task, Comparison)
    splits = [(f"`{name}`", *_odds(game.on(name))) for name in names]
    return "\n".join(
        [
            _markdown(("Seats", "Observation size", "Its parts", "Action space"), seats),
            _markdown(("Split", "Referents", "Chance"), splits),
        ]
    )


def _spaces(game: Game, seat: str) -> tuple[str, str, str]:
    parts = (f"`{name}` {'×'.join(map(str, shape))}" for name, shape in game.layout(seat).items())
    return f"{game.observation_sizes[seat]:,}", ", ".join(parts), f"`{game.action_space(seat)}`"


def _odds(game: Game) -> tuple[str, str]:
    split = game.referents
    pools = [split.own, split.others] if split.name == "mixed" else [split.own]
    return " against ".join(f"{len(pool):,}" for pool in pools), f"{game.dealer.chance():.1%}"


def _markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


# Pictures


def save_picture(draw: Callable[["Figure"], None], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure
    from PIL import Image

    with matplotlib.rc_context({"font.size": 9, "axes.titlesize": 9}):
        figure, drawn = Figure((9, 3.2), layout="constrained"), io.BytesIO()
        draw(figure)
        figure.savefig(drawn)
    # A palette makes the file a third of the size.
    Image.open(drawn).convert("RGB").quantize(dither=Image.Dither.NONE).save(path, optimize=True)


def film_strips(name: str, indices: list[int], frames: tuple[int, ...], figure: "Figure") -> None:
    scenes = SCENE_SETS[name]
    clips = scene_clips(scenes, frames)
    rows = figure.subplots(len(indices), len(frames), subplot_kw={"xticks": [], "yticks": []})
    for row, index in zip(rows, indices, strict=True):
        properties = scenes.properties(index).items()
        row[0].set_ylabel("\n".join(f"{key} {value:g}" for key, value in properties))
        for axes, picture in zip(row, clips[index].read(), strict=True):
            axes.imshow(picture)
    for axes, frame in zip(rows[0], frames, strict=True):
        axes.set_title(f"frame {frame}")


def springs(figure: "Figure") -> None:
    stiffness, damping, times = (2.0, 9.0), (1.6, 0.3), np.linspace(0, 2, 200)
    curves, seen = (spring_mass.motion(stiffness, damping, t) for t in (times, spring_mass.TIMES))
    labels = [f"stiffness {k:g}, damping {b:g}" for k, b in zip(stiffness, damping, strict=True)]
    for column, axes in enumerate(figure.subplots(1, 2)):
        axes.plot(times, curves[..., column].T, label=labels)
        axes.set_prop_cycle(None)
        axes.plot(spring_mass.TIMES, seen[..., column].T, "o")
        axes.set_xticks(spring_mass.TIMES)
        axes.set(xlabel="time (a dot is what one sender sees)")
        axes.set(ylabel=("position", "velocity")[column])
    figure.axes[0].legend()


def shapes(figure: "Figure") -> None:
    from matplotlib.patches import RegularPolygon

    numerosities, sizes = np.array([2.0, 6.0, 4.0]), np.array([0.06, 0.10, 0.22])
    scenes = abstract_scenes.scatter(scene_rng(0), numerosities, sizes)
    for index, axes in enumerate(figure.subplots(1, len(sizes))):
        for present, centre, radius, colour, form in zip(*(x[index] for x in scenes), strict=True):
            if present:
                style = {"radius": radius, "color": f"C{colour}", "alpha": 0.8}
                axes.add_patch(RegularPolygon(centre, (3, 4, 100)[form], **style))
        axes.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1], aspect=1)
        axes.set_title(f"numerosity {numerosities[index]:g}, size {sizes[index]:g}")
        axes.grid(linestyle="--")


# CIFAR-100 states no licence, so its two games get diagrams in place of photographs.


def attribute_diagram(figure: "Figure") -> None:
    axes = _canvas(figure)
    for y, name, colour in ((2.3, "A", "gold"), (0.7, "B", "slategrey")):
        _box(axes, 1, y, f"photograph {name}", colour)
        _box(axes, 4, y, f"two senders\nsee all of {name}")
        _arrow(axes, (1.7, y), (3.3, y), "features")
        _arrow(axes, (4.7, y), (6.3, (y + 3) / 3), "symbols")
    _box(axes, 7, 1.5, "receiver")
    axes.text(7.8, 1.5, "A is brighter.\nA is more saturated.", va="center")


def category_diagram(figure: "Figure") -> None:
    axes = _canvas(figure)
    _box(axes, 1, 2.4, "a tiger", "orange")
    _arrow(axes, (1.7, 2.4), (2.8, 2.4), "features")
    _box(axes, 3.5, 2.4, "sender")
    _arrow(axes, (4.2, 2.4), (5.8, 2.4), "symbols")
    _box(axes, 6.5, 2.4, "receiver")
    _arrow(axes, (6.5, 2.0), (6.5, 1.0))
    axes.text(6.6, 1.5, "picks")
    for place, name in enumerate(("a bear", "a leopard", "a wolf", "another tiger", "a lion")):
        _box(axes, 2 + 1.5 * place, 0.6, name, "orange" if "tiger" in name else "wheat")


def _canvas(figure: "Figure") -> "Axes":
    figure.set_figheight(2.4)
    axes = figure.add_subplot(xlim=(0, 9.5), ylim=(0, 3))
    axes.set_axis_off()
    return axes


def _box(axes: "Axes", x: float, y: float, text: str, colour: str = "white") -> None:
    from matplotlib.patches import Rectangle

    axes.add_patch(Rectangle((x - 0.65, y - 0.4), 1.3, 0.8, facecolor=colour, edgecolor="black"))
    axes.text(x, y, text, ha="center", va="center")


def _arrow(
    axes: "Axes", start: tuple[float, float], end: tuple[float, float], text: str = ""
) -> None:
    axes.annotate("", end, start, arrowprops={"arrowstyle": "->"})
    x, y = np.mean([start, end], axis=0)
    axes.text(x, y + 0.15, text, ha="center")


PICTURES: dict[str, Callable[["Figure"], None]] = {
    "ramp": partial(film_strips, "ramp", [50, 245], (0, 3, 6, 9, 13, 16)),
    "ramp_damping": partial(film_strips, "ramp_damping", [440, 453], (0, 3, 6, 9, 13, 16)),
    "flat_drop": partial(film_strips, "flat_drop", [50, 245], (0, 5, 10, 15, 25, 35)),
    "collision": partial(film_strips, "collision", [100, 484], (0, 8, 16, 24, 32, 40)),
    "spring_mass": springs,
    "abstract_scenes": shapes,
    "cifar_attributes": attribute_diagram,
    "cifar_categories": category_diagram,
}

if __name__ == "__main__":
    tyro.cli(main)
