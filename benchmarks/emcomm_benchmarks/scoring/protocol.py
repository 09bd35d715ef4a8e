"""The rounds on which every method is scored, ours or an outsider's."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from emcomm_envs import Comparison, Discrimination, Evaluation, Game, evaluate
from emcomm_envs.channels.pictures import Picture
from emcomm_envs.evaluation import DEFAULT_ROUNDS, Policy

Pairings = Sequence[Mapping[str, Policy]]
"""Policies by seat, once for each way in which a population is seated; mostly just once."""

# A picture of a target may take a search to find, so far fewer rounds are played.
PICTURE_ROUNDS = 200


def evaluation_options(game: Game) -> dict[str, Any]:
    searched = isinstance(game.channel, Picture) and isinstance(game.task, Discrimination)
    return {"split": "test", "rounds": PICTURE_ROUNDS if searched else DEFAULT_ROUNDS, "seed": 0}


def scored_splits(game: Game) -> tuple[str, ...]:
    return ("test", "mixed", "train") if isinstance(game.task, Comparison) else ("test", "train")


def play(game: Game, pairings: Pairings, split: str, rounds: int | None = None) -> Evaluation:
    """Pairing i plays an equal share of the rounds, dealt with seed i."""
    share = math.ceil((rounds or evaluation_options(game)["rounds"]) / len(pairings))
    results = [
        evaluate(game, policies, split=split, rounds=share, seed=seed)
        for seed, policies in enumerate(pairings)
    ]
    by_question = np.mean([list(each.question_accuracy.values()) for each in results], axis=0)
    return Evaluation(
        accuracy=float(np.mean([each.accuracy for each in results])),
        reward=float(np.mean([each.reward for each in results])),
        question_accuracy=dict(zip(game.dealer.questions, by_question.tolist(), strict=True)),
        chance=results[0].chance,
        rounds=share * len(results),
        shuffled_accuracy=float(np.mean([each.shuffled_accuracy for each in results])),
    )


def rounded(scored: dict[str, Any]) -> dict[str, Any]:
    """As a record stores them, with ``None`` for what is undefined."""
    return scored | {
        kind: {name: None if math.isnan(x) else round(x, 6) for name, x in scored[kind].items()}
        for kind in ("scores", "nulls")
    }
