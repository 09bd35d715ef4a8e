"""Scores of agents as they are, during their training or after it."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from emcomm_baselines.training.population import Population
from emcomm_baselines.training.trained import TrainedAgents
from emcomm_envs import Game, Policy, Symbols, language, message_format, metrics
from emcomm_envs.languages import has_language
from emcomm_envs.metrics.distances import MAX_EDIT_LENGTH
from emcomm_envs.rollouts import is_scored_in_pools, rollouts

Policies = Mapping[str, Policy]
Metric = Callable[[Game, Policies], float]

ROUNDS = 1_000
PICTURE_ROUNDS = 100
"""A picture of a target may take a search to find."""
LANGUAGE_SAMPLE = 1_000


def measure(game: Game, agents: TrainedAgents, own: Mapping[str, Metric]) -> dict[str, float]:
    """Each score is a mean over the pairings, and always on the same rounds."""
    pairings, scores = agents.pairings(), dict[str, float]()
    rounds = PICTURE_ROUNDS if game.channel.shown_as == "picture" else ROUNDS
    share = math.ceil(rounds / len(pairings))
    for split in sorted(game.dealer.splits, key=lambda split: split != "train"):
        on_split = game.on(split)
        played = _means([_play(on_split, x, share, seed) for seed, x in enumerate(pairings)])
        scores |= {f"{split}_{name}": value for name, value in played.items()}
    if languages := _languages(game, agents):
        scores |= _means([_structure(game, *each) for each in languages])
        scores |= _synchrony(game, languages)
    if taken := own.keys() & {"round", *scores}:
        raise ValueError(f"Measurements have their own {min(taken)}. Give yours another name.")
    return scores | _means([{x: float(f(game, each)) for x, f in own.items()} for each in pairings])


def population_scores(game: Game, agents: TrainedAgents, split: str = "test") -> dict[str, Any]:
    """The ``cross_play`` of a population, and its ``synchrony`` if several senders use symbols.

    Cross-play has a row for each sender and a column for each receiver. It holds their accuracy on
    the same rounds, or their mean reward in a game that has no accuracy. One pair has no scores.

    Args:
        game: The one in which they are scored.
        agents: The ``agents`` of what :func:`train` returned, or those from :func:`load_agents`.
        split: Whose referents are dealt.

    >>> trained = train("reinforce-plus", "emcomm/signal-v0", senders=2, receivers=3, rounds=512)
    >>> np.shape(population_scores(trained.game, trained.agents)["cross_play"])
    (2, 3)
    """
    if not isinstance(agents, Population) or len(pairings := agents.pairings()) == 1:
        return {}
    game = game.on(split)
    played = [np.mean(list(_play(game, each, ROUNDS, 0).values())) for each in pairings]
    table = np.reshape(played, (len(agents.senders), -1)).tolist()
    return {"cross_play": table, **_synchrony(game, _languages(game, agents))}


def _play(game: Game, policies: Policies, rounds: int, seed: int) -> dict[str, float]:
    played = rollouts(game, policies, rounds, seed, is_scored_in_pools(game))
    outcomes = [game.outcome(x.transcript) for x in played]
    if game.has_accuracy:
        return {"accuracy": float(np.concatenate([np.asarray(x.success) for x in outcomes]).mean())}
    return {
        f"reward/{name}": sum(float(x.rewards[role.seats[0]].sum()) for x in outcomes) / rounds
        for name, role in game.roles.items()
    }


def _languages(game: Game, agents: TrainedAgents) -> list[tuple[Any, Any]]:
    """Each sender's messages and their meanings, for one sample of the referents."""
    if not (isinstance(game.channel, Symbols) and has_language(game)):
        return []
    speakers = [agents.policies()]
    if isinstance(agents, Population):
        speakers = [agents.policies(sender) for sender in range(len(agents.senders))]
    spoken = [language(game, policies) for policies in speakers]
    sample = np.random.default_rng(0).permutation(len(spoken[0][1]))[:LANGUAGE_SAMPLE]
    return [(messages[sample], bins[sample]) for messages, bins in spoken]


def _structure(game: Game, messages: Any, bins: Any) -> dict[str, float]:
    layout, scores = message_format(game), {}
    if not bins.shape[1]:  # a world without labels has no meanings to set messages against
        return {"entropy": metrics.entropy(messages, **layout)}
    if layout["eos"] is None:
        scores["topsim"] = metrics.topsim(messages, bins, "hamming", **layout)
    elif messages.shape[1] <= MAX_EDIT_LENGTH:
        scores["topsim_edit"] = metrics.topsim(messages, bins, "edit", **layout)
    return scores | {
        "posdis": metrics.posdis(messages, bins, **layout),
        "bosdis": metrics.bosdis(messages, bins, **layout),
        "entropy": metrics.entropy(messages, **layout),
    }


def _synchrony(game: Game, languages: Sequence[tuple[Any, Any]]) -> dict[str, float]:
    if len(languages) < 2:
        return {}
    return {"synchrony": metrics.synchrony(*(x for x, _ in languages), **message_format(game))}


def _means(rows: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
