"""The rounds on which every method is scored, ours or an outsider's."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from emcomm_envs import Evaluation, Game, Policy, evaluate
from emcomm_envs.evaluation import DEFAULT_ROUNDS, Scores

Pairings = Sequence[Mapping[str, Policy]]
"""Policies by seat, once for each way in which a population is seated; mostly just once."""

# A picture of a target may take a search to find, so fewer rounds are played.
PICTURE_ROUNDS = 1_000
SHARED_PICTURE_ROUNDS = 200
"""In records without ``own_rounds``, whose seeds all played the same ones."""
SEARCHED_TRAINING_ROUNDS = 100
"""What the ``curves`` methods play in the training split."""
SEED_STRIDE = 1_000
"""Between the deals of two seeds, which leaves one for each seating of a population."""
MAX_SEATINGS = 20
"""Among more, each would get too few of the rounds for the shuffled control."""
RANKED_SPLITS = ("test", "mixed", "train")
AVERAGED = (
    *("accuracy", "reward", "rewards", "question_accuracy"),
    *("shuffled_accuracy", "shuffled_rewards", "shuffled_from"),
)


@dataclass(frozen=True)
class Deal:
    """The rounds that one seed's agents play in each split."""

    rounds: int
    seed: int = 0

    @classmethod
    def of(cls, plan: Mapping[str, Any], seed: int) -> Deal:
        """With rounds of its own for each seed, their spread holds the error of sampling too."""
        return cls(plan["eval_options"]["rounds"], SEED_STRIDE * seed * ("own_rounds" in plan))


def evaluation_options(game: Game, own_rounds: bool = True) -> dict[str, Any]:
    """For ``evaluate``, as seed 0 is scored."""
    searched = game.channel.shown_as == "picture" and game.dealer.candidates
    of_pictures = PICTURE_ROUNDS if own_rounds else SHARED_PICTURE_ROUNDS
    return {"split": "test", "rounds": of_pictures if searched else DEFAULT_ROUNDS, "seed": 0}


def scored_splits(game: Game) -> tuple[str, ...]:
    return game.dealer.splits


def play(game: Game, pairings: Pairings, split: str, deal: Deal) -> Evaluation:
    """Each pairing plays an equal share, never under a twentieth, dealt with the next seed."""
    share = math.ceil(deal.rounds / min(len(pairings), MAX_SEATINGS))
    results = [
        evaluate(game, policies, split=split, rounds=share, seed=seed)
        for seed, policies in enumerate(pairings, deal.seed)
    ]
    merged = {name: _mean([getattr(x, name) for x in results]) for name in AVERAGED}
    errors = {
        seat: x / math.sqrt(len(results))
        for seat, x in _mean([x.shuffled_errors for x in results]).items()
    }
    return replace(results[0], rounds=share * len(results), shuffled_errors=errors, **merged)


def _mean(values: list[Any]) -> Any:
    if isinstance(first := values[0], dict):
        return {name: _mean([each[name] for each in values]) for name in first}
    if isinstance(first, Scores):
        return Scores(*(_mean(list(part)) for part in zip(*values, strict=True)))
    return float(np.mean(values))


def with_score(scored: dict[str, Any]) -> dict[str, Any]:
    """With ``score``, the lowest accuracy over the splits, where it lacks one and has them.

    Held-out referents alone may allow a shortcut, such as one attribute giving away another. The
    other splits then show it. The null is the most that agents could score without messages.
    """
    added = {}
    for kind in ("scores", "nulls"):
        stated = scored.get(kind, {})
        found = {x: y for x in RANKED_SPLITS if (y := stated.get(f"{x}_accuracy")) is not None}
        if "score" in stated or not {"test", "train"} <= found.keys():
            break
        added[kind] = {"score": min(found.values())} | stated
    return scored | added


def rounded(scored: dict[str, Any]) -> dict[str, Any]:
    """As a record stores them, with ``None`` for what is undefined."""
    return scored | {
        kind: {name: None if math.isnan(x) else round(x, 6) for name, x in scored[kind].items()}
        for kind in ("scores", "nulls")
    }
