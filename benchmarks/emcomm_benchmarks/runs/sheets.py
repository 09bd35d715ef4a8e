"""The picture sheet of a language: what its common messages and symbols are said about."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from emcomm_envs import Game, Policy, Symbols
from emcomm_envs.checks import check_choice
from emcomm_envs.extras import needs_extra
from emcomm_envs.languages import has_language, said_in
from emcomm_envs.rollouts import checked_game, is_scored_in_pools, rollouts
from emcomm_envs.worlds.own_arrays import is_picture

if TYPE_CHECKING:
    from emcomm_benchmarks.runs.figures.sheet import Panel

ROUNDS = 2_000
ROWS, COLUMNS, ROWS_OF_DRAWINGS = 12, 10, 3
LONGEST_LABEL = 32

Indices = NDArray[np.int64]
Pictures = Callable[[Indices], ArrayLike]
"""From referents to their images, ``(referents, height, width[, colours])``."""
Group = tuple[str, Indices]
"""Something that was said, and the looks that it was said of."""


def has_sheet(game: Game) -> bool:
    return has_language(game) and game.channel.shown_as in ("symbols", "picture")


def picture_sheet(
    game: Game,
    policies: Mapping[str, Policy],
    path: str | Path,
    pictures: Pictures | NDArray[Any] | None = None,
    *,
    split: str = "test",
) -> None:
    """Write a PNG file with a row of pictures for each common message, and for each common symbol.

    A row is a random sample, not the best examples. Drawings stand below what they are about.

    Args:
        game: The one that the agents play.
        policies: The agents, by seat.
        path: The file to write.
        pictures: For a world of features: an image for each referent, as uint8 or from 0 to 1; or a
            function from the numbers of referents to their images.
        split: Whose referents are shown.

    >>> images = np.random.default_rng(0).integers(256, size=(20, 8, 8, 3), dtype=np.uint8)
    >>> world = emcomm_envs.World.from_arrays(images)
    >>> game = emcomm_envs.Game(world, emcomm_envs.Discrimination(2), emcomm_envs.Symbols())
    >>> picture_sheet(game, emcomm_envs.scripted(game), "sheet.png")
    """
    with needs_extra("train"):
        from emcomm_benchmarks.runs.figures.sheet import save_sheet

    check_choice("kind of file for a sheet", Path(path).suffix.lower(), [".png"])
    game = checked_game(game, policies, False, split=split)
    if not has_sheet(game):
        raise ValueError(
            "A sheet needs a sender that sees one referent, and sends symbols or drawings."
        )
    show = _showing(game, pictures)
    symbols = isinstance(game.channel, Symbols)
    said, referents, looks = _spoken(
        game, policies, ROUNDS if symbols else ROWS_OF_DRAWINGS * COLUMNS
    )
    panels: list[Panel] = []
    if symbols:
        rng = np.random.default_rng(0)
        kinds = {"messages": _by_message(game, said), "symbols": _by_symbol(game, said)}
        for kind, groups in kinds.items():
            rows = []
            for text, group in groups:
                sample = rng.permutation(group)[:COLUMNS]
                shown = show(referents[sample], looks[sample])
                rows.append((f"{text}\n{_about(game, referents[group])}", shown))
            panels += [(f"The commonest {kind}", rows)] * bool(rows)
    else:
        rows, drawings = [], 1 - game.channel.transmit(said[:, 0, 0])
        for start in range(0, len(said), COLUMNS):
            each = slice(start, start + COLUMNS)
            rows += [("picture", show(referents[each], looks[each])), ("drawing", drawings[each])]
        panels.append(("What the sender draws", rows))
    different = len(np.unique(said.reshape(len(said), -1), axis=0))
    title = f"{len(said):,} pictures of the {split} split get {different:,} different messages"
    save_sheet(Path(path).expanduser(), title, panels)


def _showing(
    game: Game, pictures: Pictures | NDArray[Any] | None
) -> Callable[[Indices, Indices], NDArray[Any]]:
    """A function from referents and their perspectives to images."""
    world = game.world
    if callable(pictures):
        return lambda referents, _: np.asarray(pictures(referents))
    if pictures is not None:
        images = np.asarray(pictures)
        if images.shape[:1] != (len(world.labels),) or not is_picture(images.shape[1:]):
            raise ValueError(
                f"pictures must be ({len(world.labels)}, height, width[, colours]), an image for "
                f"each referent; got {images.shape}."
            )
        return lambda referents, _: images[referents]
    if not is_picture(world.frame_shape):
        raise ValueError(
            "This game shows features and no pictures. `emcomm study` draws its sheet from the "
            "files; in Python, give picture_sheet the images as pictures=."
        )
    low, high = world.bounds
    middle = np.array([world.frames // 2])
    return lambda _, looks: (world.look(looks, middle)[:, 0] - low) / (high - low or 1)


def _spoken(
    game: Game, policies: Mapping[str, Policy], rounds: int
) -> tuple[NDArray[Any], Indices, Indices]:
    """Messages ``(looks, speakers, turns, length)``, with their referents and perspectives."""
    column = game.role_of[game.senders[0]].role.sees[0]
    played = (x.transcript for x in rollouts(game, policies, rounds, 0, is_scored_in_pools(game)))
    batches = [(*said_in(game, x), x.rounds.perspectives[:, column]) for x in played]
    said, referents, looks = map(np.concatenate, zip(*batches, strict=True))
    first = np.sort(np.unique(looks, axis=0, return_index=True)[1])
    return game.channel.canonical(said[first]), referents[first], looks[first]


def _by_message(game: Game, said: Indices) -> Iterator[Group]:
    """Only those that are said of several pictures."""
    texts = np.array([_text(game, message) for message in said])
    for text, count in Counter(texts.tolist()).most_common(ROWS):
        if count > 1:
            cut = text if len(text) <= LONGEST_LABEL else f"{text[:LONGEST_LABEL]}…"
            yield cut, np.flatnonzero(texts == text)


def _by_symbol(game: Game, said: Indices) -> Iterator[Group]:
    """The commonest of each place, then each one's second commonest, and so on."""
    places = said.reshape(len(said), -1).T
    ranked = [
        (rank, place, symbol)
        for place, column in enumerate(places)
        if np.ptp(column) or len(places) == 1  # a symbol that is always there says nothing
        for rank, (symbol, _) in enumerate(Counter(column.tolist()).most_common(ROWS))
    ]
    for place, symbol in sorted(x[1:] for x in sorted(ranked)[:ROWS]):
        yield f"{symbol} in place {place + 1}", np.flatnonzero(places[place] == symbol)


def _text(game: Game, message: Indices) -> str:
    assert isinstance(game.channel, Symbols)
    speeches = message.reshape(-1, message.shape[-1])
    pairs = zip(speeches, game.channel.sent(speeches), strict=True)
    return " | ".join(" ".join(map(str, speech[sent])) for speech, sent in pairs)


def _about(game: Game, referents: Indices) -> str:
    """How many they are, and the class that has the largest share of them."""
    labels, shares = game.world.labels, []
    for attribute, names in labels.classes.items():
        counts = np.bincount(labels.bins_of(attribute)[referents])
        shares.append((counts.max() / len(referents), names[counts.argmax()]))
    commonest = [f"{share:.0%} {name:.20}" for share, name in sorted(shares, reverse=True)[:2]]
    return ", ".join([f"{len(referents):,} picture{'s' * (len(referents) > 1)}", *commonest])
