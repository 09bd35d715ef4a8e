"""Score any policies, and their language."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emcomm_benchmarks.scoring import symbols
from emcomm_benchmarks.scoring.protocol import Deal, Pairings, play, scored_splits, with_score
from emcomm_envs import Drawing, Evaluation, Game, Symbols, causal_influence, language
from emcomm_envs.languages import has_language

MAX_SIGNS = 25


def score(game: Game, pairings: Pairings, deal: Deal) -> dict[str, Any]:
    """The language is that of the first pairing."""
    scores: dict[str, float] = {}
    nulls: dict[str, float] = {}
    flags = {}
    for split in scored_splits(game):
        result = play(game, pairings, split, deal)
        for name, value, null in _scores_of_play(game, result, split):
            scores[name] = value
            nulls |= {} if null is None else {name: null}
        if result.leaks and split == "test" and not game.has_accuracy:
            flags["leaks"] = True  # a record's scores alone could not tell
    if not (game.is_one_shot and game.has_accuracy):
        influence = causal_influence(game, pairings[0])
        for role in (x for x in game.roles.values() if x.seats[0] in influence):
            scores[f"influence/{role.name}"] = float(
                np.mean([max(influence[x]) for x in role.seats])
            )
    table: dict[str, Any] = {}
    if isinstance(game.channel, Symbols) and has_language(game):
        spoken = symbols.score_in_game(game, game.channel, *language(game, pairings[0]))
        scores, nulls, table = (
            scores | spoken["scores"],
            nulls | spoken["nulls"],
            spoken["language"],
        )
    elif isinstance(game.channel, Drawing) and has_language(game) and game.is_one_shot:
        table = _signs(game, *language(game, pairings[0]))
    return with_score({"scores": scores, "nulls": nulls, "language": table, **flags})


def _scores_of_play(
    game: Game, result: Evaluation, split: str
) -> Iterator[tuple[str, float, float | None]]:
    """Each one's name, its value, and what it would be without communication."""
    seats = {name: role.seats[0] for name, role in game.roles.items()}
    if game.has_accuracy:
        yield f"{split}_accuracy", result.accuracy, result.chance
    if not game.has_accuracy or len(set(result.rewards.values())) > 1:
        for role, seat in seats.items():
            yield f"{split}_reward/{role}", result.rewards[seat], result.silent_rewards.get(seat)
    if split != "test":
        return
    if not game.has_accuracy:
        for role, seat in seats.items():
            yield (
                f"shuffled_reward/{role}",
                result.shuffled_rewards[seat],
                result.silent_rewards[seat],
            )
        return
    for name, value in result.question_accuracy.items() if game.dealer.questions[1:] else ():
        yield f"test_accuracy/{name}", value, None
    yield "shuffled_accuracy", result.shuffled_accuracy, result.chance
    for role, control in result.shuffled_from.items() if len(result.shuffled_from) > 1 else ():
        yield f"shuffled_accuracy/{role}", control.accuracy, None
    if result.ceiling < 1:
        yield "ceiling_accuracy", result.ceiling, None


def _signs(game: Game, commands: NDArray[Any], bins: NDArray[np.int64]) -> dict[str, Any]:
    """Each speaker's ``lexicons`` of ``meanings``; the first's ``commands`` for ``features``.

    The meanings are those of the training split, and the features those of the test split.
    """
    by_speaker = commands.reshape(len(bins), game.senders_per_scene, -1).astype(float).round(2)
    pools = (game.on(split).referents.own for split in ("train", "test"))
    known, unseen = (
        x[np.sort(np.unique(bins[x], return_index=True, axis=0)[1])[:MAX_SIGNS]] for x in pools
    )
    return {
        "meanings": bins[known].tolist(),
        "lexicons": by_speaker[known].swapaxes(0, 1).tolist(),
        "features": bins[unseen].tolist(),
        "commands": by_speaker[unseen, 0].tolist(),
    }
