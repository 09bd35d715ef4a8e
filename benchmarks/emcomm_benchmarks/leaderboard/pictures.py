"""The first seed's language, as numbers that the page's template draws."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from emcomm_benchmarks.benchmark.entries import Entry
from emcomm_envs import Symbols, drawing

MAX_POSITIONS = 16
MAX_WORDS = 25


@dataclass(frozen=True)
class Pictures:
    attributes: tuple[str, ...] = ()
    information: list[list[float]] = field(default_factory=list)
    """In bits, for each of the first positions and each attribute."""
    words: list[tuple[list[int], list[int]]] = field(default_factory=list)
    """A meaning's bins, and its usual message."""
    signs: list[list[str]] = field(default_factory=list)
    """For each agent and meaning, the pen's points as SVG takes them."""


def pictures_of(entry: Entry) -> Pictures:
    try:
        return _pictures(entry, entry.record["runs"][0]["language"])
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        reason = f"its table of the language is malformed ({error!r:.200})"
        raise ValueError(f"{entry.path} is refused: {reason}.") from error


def _pictures(entry: Entry, language: dict[str, Any]) -> Pictures:
    game = entry.task.game()
    if not isinstance(game.channel, Symbols):
        points = drawing.trajectory(np.array(language["lexicons"], float)[:2, :MAX_WORDS])
        return Pictures(
            signs=[
                [" ".join(f"{x:.2f},{y:.2f}" for y, x in sign) for sign in row] for row in points
            ]
        )
    attributes = game.world.labels.attributes
    bits = np.array(language["mutual_information"], float).reshape(-1, len(attributes))
    words = []
    for meaning, message, _ in language["lexicon"][:MAX_WORDS]:
        symbols = np.array(message, np.int64).ravel()
        said = symbols[game.channel.sent(symbols)]
        words.append(([int(level) for level in meaning], said.tolist()))
    return Pictures(attributes, bits[:MAX_POSITIONS].tolist(), words)
