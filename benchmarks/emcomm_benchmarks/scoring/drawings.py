"""Score a population that speaks in pictures."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from emcomm_baselines.methods.curves import analysis
from emcomm_baselines.methods.curves.agents import Agents
from emcomm_benchmarks.scoring.protocol import SEARCHED_TRAINING_ROUNDS, Deal, play
from emcomm_envs import Discrimination, Drawing, Evaluation, Game, Policy
from emcomm_envs.digests import digest
from emcomm_envs.turns import RECEIVER, Observation
from emcomm_envs.worlds.world import FeatureTable


def score(game: Game, agents: Agents, deal: Deal, compare_searches: bool) -> dict[str, Any]:
    assert isinstance(game.task, Discrimination)
    descriptive, discriminative = (
        replace(game, task=replace(game.task, sender_sees_context=sees), split="test")
        for sees in (False, True)
    )
    social, auto = _social_and_auto(descriptive, agents, deal)
    scores = {"test_accuracy": social.accuracy, "auto_accuracy": auto}
    telling, auto = _social_and_auto(discriminative, agents, deal)
    scores |= {"discriminative_accuracy": telling.accuracy, "discriminative_auto_accuracy": auto}
    scores["shuffled_accuracy"] = social.shuffled_accuracy
    nulls = dict.fromkeys(scores, social.chance)
    if compare_searches:
        slow, auto = _social_and_auto(descriptive, agents, deal, search="paper")
        scores |= {"paper_search_accuracy": slow.accuracy, "paper_search_auto_accuracy": auto}
    training = play(
        descriptive, agents.pairings(), "train", Deal(SEARCHED_TRAINING_ROUNDS, deal.seed)
    )
    scores["train_accuracy"], nulls["train_accuracy"] = training.accuracy, training.chance

    language: dict[str, Any] = {}
    if analysis.has_compositions(game):
        lexicons = analysis.lexicons(game, agents)
        scores["one_feature_accuracy"] = analysis.one_feature_accuracy(game, agents, lexicons[0])
        if isinstance(game.channel, Drawing):
            language = analysis.compositions(game, agents.members[0], lexicons[0])
            scores["topographic_score"] = float(np.nanmean(language.pop("topographic_scores")))
            if not isinstance(game.world, FeatureTable):
                language["perspectives"] = analysis.signs_by_perspective(game, agents)
        language["lexicons"] = lexicons[:2]
    tables = {name: np.round(table.astype(float), 2).tolist() for name, table in language.items()}
    return {"scores": scores, "nulls": nulls, "language": tables}


def _social_and_auto(
    game: Game, agents: Agents, deal: Deal, search: str | None = None
) -> tuple[Evaluation, float]:
    """Each agent speaks, to the next one and then to itself."""
    social = [x | {"sender_0": _remembering(x["sender_0"])} for x in agents.pairings(search)]
    listeners = zip(social, agents.members, strict=True)
    auto = [pairing | {RECEIVER: speaker.listen} for pairing, speaker in listeners]
    return play(game, social, "test", deal), play(game, auto, "test", deal).accuracy


def _remembering(policy: Policy) -> Policy:
    """So that two listeners are judged on the very same utterances."""
    said: dict[str, ArrayLike] = {}

    def speak(observations: Observation) -> ArrayLike:
        key = digest(observations)
        if key not in said:
            said[key] = policy(observations)
        return said[key]

    return speak
