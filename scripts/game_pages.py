"""Rewrite the generated parts of the pages in docs/games.

    python scripts/game_pages.py

A page gets the spaces and chance levels of an id between two markers::

    <!-- tables: emcomm/ramp-v0 -->
    <!-- end of tables -->
"""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from emcomm_envs import Comparison, Game, make_game
from emcomm_envs.extras import MissingExtraError
from emcomm_envs.game import RECEIVER

DOCS = Path(__file__).parent.parent / "docs"
TABLES = re.compile(r"(<!-- tables: (\S+) -->\n).*?(<!-- end of tables -->)", re.DOTALL)
NEEDS_OUTSIDE_DATA = (FileNotFoundError, MissingExtraError)


def main() -> None:
    for page in pages():
        try:
            page.write_text(refreshed(page.read_text("utf-8")), "utf-8")
        except NEEDS_OUTSIDE_DATA as error:
            print(f"Left {page.name} as it is: {error}", file=sys.stderr)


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


if __name__ == "__main__":
    main()
