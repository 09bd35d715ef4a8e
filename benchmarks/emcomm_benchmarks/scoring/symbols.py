"""Score any policies, and their language if it is made of symbols."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emcomm_envs import Comparison, Game, Symbols, evaluate, language, metrics
from emcomm_envs.evaluation import DEFAULT_ROUNDS, Policy

EVALUATION: dict[str, Any] = {"split": "test", "rounds": DEFAULT_ROUNDS, "seed": 0}
LANGUAGE_SAMPLE = 5_000
LEXICON_ROWS = 125
PERMUTATIONS = 100


def scored_splits(game: Game) -> tuple[str, ...]:
    return ("test", "mixed", "train") if isinstance(game.task, Comparison) else ("test", "train")


def score(game: Game, policies: Mapping[str, Policy]) -> dict[str, Any]:
    scores, nulls = {}, {}
    for split in scored_splits(game):
        options: dict[str, Any] = EVALUATION | {"split": split}
        result = evaluate(game, policies, **options)
        scores[f"{split}_accuracy"], nulls[f"{split}_accuracy"] = result.accuracy, result.chance
        if split == "test" and len(result.question_accuracy) > 1:
            by_question = result.question_accuracy
            scores |= {f"test_accuracy/{name}": value for name, value in by_question.items()}
    if not isinstance(game.channel, Symbols):
        return {"scores": scores, "nulls": nulls, "language": {}}

    messages, bins = language(game, policies)
    sample = np.random.default_rng(0).permutation(len(bins))[:LANGUAGE_SAMPLE]
    messages, bins = messages[sample], bins[sample]
    senders = game.senders_per_scene
    with_null: dict[str, Any] = {
        "posdis": metrics.posdis,
        "posdis_eq2": metrics.posdis_eq2,
        "best_sender_posdis_eq2": partial(metrics.best_sender_posdis_eq2, senders=senders),
        "bosdis": metrics.bosdis,
        "specialisation": partial(metrics.specialisation, senders=senders),
    }
    for name, metric in with_null.items():
        null = metrics.permutation_null(metric, messages, bins, permutations=PERMUTATIONS)
        scores[name], nulls[name] = null.observed, null.mean
    scores["topsim"] = metrics.topsim(messages, bins)
    scores["topsim_manhattan"] = metrics.topsim(messages, bins, meaning_distance="manhattan")
    scores["entropy"] = metrics.entropy(messages)
    return {
        "scores": scores,
        "nulls": nulls,
        "language": {
            "attributes": list(game.world.labels.attributes),
            "senders": senders,
            "mutual_information": metrics.mutual_information(messages, bins).round(4).tolist(),
            "lexicon": _lexicon(messages, bins),
        },
    }


def _lexicon(messages: NDArray[np.int64], bins: NDArray[np.int64]) -> list[list[Any]]:
    """For the commonest meanings: the bins, the usual message, and how often it is used."""
    meanings = [tuple(row) for row in bins.tolist()]
    totals = dict(Counter(meanings).most_common(LEXICON_ROWS))
    uses = Counter(zip(meanings, map(tuple, messages.tolist()), strict=True))
    usual = {
        meaning: [meaning, message, round(count / totals[meaning], 2)]
        for (meaning, message), count in reversed(uses.most_common())
        if meaning in totals
    }
    return sorted(usual.values())
