"""What the board makes of an entry's tables of the language."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from emcomm_benchmarks.leaderboard.entries import Entry
from emcomm_envs import Game, Symbols, drawing, message_format, metrics

MAX_POSITIONS = 16
MAX_WORDS = 25


class Word(NamedTuple):
    meaning: list[str]
    """The name or the level of each attribute."""
    held_out: bool
    messages: list[list[int]]
    """The usual one of each speaker."""


class Signs(NamedTuple):
    caption: str
    drawings: list[tuple[str, str]]
    """Each one's meaning, and the pen's points as SVG takes them."""
    of: int
    """How many meanings there are."""


@dataclass(frozen=True)
class Pictures:
    attributes: Sequence[str] = ()
    speakers: Sequence[str] = ()
    """The senders of a scene or, in a dialogue, the sender's turns."""
    information: Sequence[tuple[str, list[float]]] = ()
    """For each of the first positions, its name and its bits about each attribute."""
    positions: int = 0
    words: Sequence[Word] = ()
    meanings: int = 0
    signs: Sequence[Signs] = ()


def pictures_of(entry: Entry) -> Pictures:
    language = entry.record["runs"][0]["language"]
    with _refused_if_malformed(entry):
        return Pictures() if _is_mispaired(entry, language) else _pictures(entry, language)


def drawing_topsims(entry: Entry) -> list[float]:
    """For each seed, the rank correlation of its drawings' distances with their meanings'."""
    from scipy.spatial.distance import pdist
    from scipy.stats import spearmanr

    found = []
    with _refused_if_malformed(entry):
        for language in (run["language"] for run in entry.record["runs"]):
            if _is_mispaired(entry, language):
                continue
            singles, others = (
                np.array(x[:MAX_WORDS], float)
                for x in (language["lexicons"][0], language["commands"])
            )
            meanings = np.vstack([np.eye(len(singles)), language["features"][:MAX_WORDS]])
            points = drawing.trajectory(np.vstack([singles, others]))
            apart = metrics.hausdorff(points[:, None], points)[np.triu_indices(len(points), 1)]
            if np.ptp(apart):  # or all are the same drawing
                found.append(float(spearmanr(apart, pdist(meanings, "cityblock")).statistic))
    return found


def _is_mispaired(entry: Entry, language: dict[str, Any]) -> bool:
    """Release 0.1.0 stored this task's drawings under the wrong referents, with no ``meanings``."""
    stored = {"lexicons", "features", "commands"}
    return entry.task.name == "greg-onehot" and language.keys() == stored


@contextmanager
def _refused_if_malformed(entry: Entry) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        reason = f"its table of the language is malformed ({error!r:.200})"
        raise ValueError(f"{entry.path} is refused: {reason}.") from error


def _pictures(entry: Entry, language: dict[str, Any]) -> Pictures:
    game = entry.task.game()
    if not isinstance(game.channel, Symbols):
        return Pictures(signs=_signs(game, language))
    labels, count = game.world.labels, message_format(game)["senders"]
    speakers = [f"{'Sender' if game.is_one_shot else 'Reply'} {n + 1}" for n in range(count)]
    bits = np.array(language["mutual_information"], float).reshape(-1, len(labels.attributes))
    places = [
        f"{speaker}, symbol {n + 1}" if count > 1 else f"Symbol {n + 1}"
        for speaker in speakers
        for n in range(game.channel.max_len)
    ]
    trained = {tuple(row) for row in labels.bins[game.referents.own].tolist()}
    words = []
    for meaning, message, _ in language["lexicon"][:MAX_WORDS]:
        levels = [int(level) for level in meaning]
        names = [
            labels.classes[name][level] if name in labels.classes else str(level)
            for name, level in zip(labels.attributes, levels, strict=True)
        ]
        symbols = np.array(message, np.int64).reshape(count, -1)
        said = [
            row[sent].tolist()
            for row, sent in zip(symbols, game.channel.sent(symbols), strict=True)
        ]
        words.append(Word(names, tuple(levels) not in trained, said))
    information = list(zip(places, bits[:MAX_POSITIONS].tolist(), strict=False))
    meanings = len(np.unique(labels.bins, axis=0))
    return Pictures(labels.attributes, speakers, information, len(places), words, meanings)


def _signs(game: Game, language: dict[str, Any]) -> list[Signs]:
    singles = np.eye(len(game.world.labels.attributes))
    known = [
        Signs(f"Agent {n + 1}: the features of training", _drawings(singles, lexicon), len(singles))
        for n, lexicon in enumerate(language["lexicons"][:2])
    ]
    unseen = _drawings(language["features"], language["commands"])
    combinations = len(game.on("test").referents.own)
    return [*known, Signs("Agent 1: held-out combinations", unseen, combinations)]


def _drawings(features: Any, commands: Any) -> list[tuple[str, str]]:
    points = drawing.trajectory(np.array(commands[:MAX_WORDS], float))
    return [
        (" + ".join(map(str, np.flatnonzero(has))), " ".join(f"{x:.2f},{y:.2f}" for y, x in sign))
        for has, sign in zip(features[:MAX_WORDS], points, strict=True)
    ]
