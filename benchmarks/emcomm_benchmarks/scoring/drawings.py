"""Score a population that speaks in pictures."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from emcomm_baselines.curves import analysis
from emcomm_baselines.curves.agents import Agents
from emcomm_envs import Discrimination, Drawing, Evaluation, Game, evaluate
from emcomm_envs.digests import digest
from emcomm_envs.evaluation import Policy
from emcomm_envs.game import Observation

# Every utterance is a search, so far fewer rounds are played than with symbols.
EVALUATION: dict[str, Any] = {"split": "test", "rounds": 200, "seed": 0}
TRAINING_ROUNDS = 100


def score(game: Game, agents: Agents, compare_searches: bool) -> dict[str, Any]:
    assert isinstance(game.task, Discrimination)
    descriptive, discriminative = (
        replace(game, task=replace(game.task, sender_sees_context=sees), split="test")
        for sees in (False, True)
    )
    rounds = EVALUATION["rounds"]
    scores: dict[str, float] = {}
    scores["test_accuracy"], scores["auto_accuracy"] = _play(descriptive, agents, rounds)
    scores["discriminative_accuracy"], scores["discriminative_auto_accuracy"] = _play(
        discriminative, agents, rounds
    )
    nulls = dict.fromkeys(scores, descriptive.dealer.chance())
    if compare_searches:
        scores["paper_search_accuracy"], scores["paper_search_auto_accuracy"] = _play(
            descriptive, agents, rounds, search="paper"
        )
    training = descriptive.on("train")
    scores["train_accuracy"], _ = _play(training, agents, TRAINING_ROUNDS)
    nulls["train_accuracy"] = training.dealer.chance()

    language: dict[str, Any] = {}
    if analysis.has_compositions(game):
        lexicons = analysis.lexicons(game, agents)
        scores["one_feature_accuracy"] = analysis.one_feature_accuracy(game, agents, lexicons[0])
        if isinstance(game.channel, Drawing):
            language = analysis.compositions(game, agents.members[0], lexicons[0])
            scores["topographic_score"] = float(np.nanmean(language.pop("topographic_scores")))
        language["lexicons"] = lexicons[:2]
    tables = {name: np.round(table.astype(float), 2).tolist() for name, table in language.items()}
    return {"scores": scores, "nulls": nulls, "language": tables}


def _play(
    game: Game, agents: Agents, rounds: int, search: str | None = None
) -> tuple[float, float]:
    """Social and auto success: each agent speaks, to the next one and then to itself."""
    size = len(agents.members)
    social: list[Evaluation] = []
    auto: list[Evaluation] = []
    for speaker in range(size):
        speak = _remembering(agents.policies(speaker, search=search)["sender_0"])
        for listener, results in (((speaker + 1) % size, social), (speaker, auto)):
            policies = agents.policies(speaker, listener) | {"sender_0": speak}
            share, seed = math.ceil(rounds / size), EVALUATION["seed"] + speaker
            results.append(evaluate(game, policies, split=game.split, rounds=share, seed=seed))
    return float(np.mean([x.accuracy for x in social])), float(np.mean([x.accuracy for x in auto]))


def _remembering(policy: Policy) -> Policy:
    """So that two listeners are judged on the very same utterances."""
    said: dict[str, ArrayLike] = {}

    def speak(observations: Observation) -> ArrayLike:
        key = digest(observations)
        if key not in said:
            said[key] = policy(observations)
        return said[key]

    return speak
