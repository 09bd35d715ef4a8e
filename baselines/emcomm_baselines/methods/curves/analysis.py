"""What trained agents draw for single features and for their compositions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from emcomm_baselines.methods.curves.agents import Agent, Agents
from emcomm_baselines.methods.curves.search import Goal
from emcomm_envs import Drawing, Game, drawing, metrics
from emcomm_envs.extras import needs_extra

SAMPLE = 100
"""How many utterances about compositions the maps are drawn from."""
PERSPECTIVES = 10


def has_compositions(game: Game) -> bool:
    """Whether the game trains on single features and tests on a few sets of them, as GREG does."""
    bins = game.world.labels.bins
    singles = bins[game.on("train").referents.own]
    return len(bins) <= SAMPLE and np.array_equal(singles, np.eye(bins.shape[1]))


def lexicons(game: Game, agents: Agents) -> NDArray[np.float32]:
    """``(agents, features, command)``: all agents name the same perspective of each feature."""
    training = game.on("train")
    seen = _views(training, training.referents.own)
    return np.stack([_describe(agent, seen) for agent in agents.members])


def signs_by_perspective(game: Game, agents: Agents) -> NDArray[np.float32]:
    """``(agents, features, perspectives, command)``, of the first two agents."""
    training = game.on("train")
    seen = _views(training, np.repeat(training.referents.own, PERSPECTIVES))
    signs = np.stack([_describe(agent, seen) for agent in agents.members[:2]])
    return signs.reshape(len(signs), -1, PERSPECTIVES, signs.shape[-1])


def one_feature_accuracy(game: Game, agents: Agents, lexicon: NDArray[np.float32]) -> float:
    """The success on compositions of a first agent that names just one of the target's features."""
    test, rng = game.on("test"), np.random.default_rng(0)
    rounds = test.deal(rng, 2 * SAMPLE)
    has = test.world.labels.bins[rounds.referents[:, 0]]
    named = (has * rng.random(has.shape)).argmax(axis=1)
    answers = agents.members[1].listen(test.observe_receiver(rounds, lexicon[named, None]))
    return float(test.success(rounds, answers).mean())


def compositions(game: Game, agent: Agent, lexicon: NDArray[np.float32]) -> dict[str, Any]:
    """One agent's utterances about compositions, set against its ``lexicon``."""
    test = game.on("test")
    assert isinstance(test.channel, Drawing)
    pool = test.referents.own
    referents = np.tile(pool, SAMPLE // len(pool))
    features, seen = test.world.labels.bins[referents], _views(test, referents)
    commands = _describe(agent, seen)
    distances = metrics.hausdorff(
        drawing.trajectory(commands)[:, None], drawing.trajectory(lexicon)
    )
    plane = _plane(agent, seen, commands)
    contrasted = _plane(agent, seen, _tell_apart(agent, seen, len(pool)))
    return {
        "features": features[: len(pool)],
        "commands": commands[: len(pool)],
        # The rows of these run through the compositions again and again.
        "distances": distances,
        "referent_map": plane[: len(referents)],
        "utterance_map": plane[len(referents) :],
        "discriminative_referent_map": contrasted[: len(referents)],
        "discriminative_utterance_map": contrasted[len(referents) :],
        "topographic_scores": metrics.topographic_scores(distances, features),
    }


def _plane(
    agent: Agent, seen: NDArray[np.float32], commands: NDArray[np.float32]
) -> NDArray[np.float32]:
    """The embeddings of the referents and then of the utterances, in two dimensions."""
    with needs_extra("train"):
        from sklearn.manifold import TSNE

    embeddings = np.vstack([agent.meanings(seen), agent.readings(drawing.draw(commands))])
    return np.asarray(TSNE(metric="cosine", max_iter=500, random_state=0).fit_transform(embeddings))


def _views(game: Game, referents: NDArray[np.int64]) -> NDArray[np.float32]:
    perspectives = game.perspectives(np.random.default_rng(0), referents)
    return game.speaker_views_of(perspectives).reshape(len(referents), -1)


def _describe(agent: Agent, seen: NDArray[np.float32]) -> NDArray[np.float32]:
    return _commands(agent, Goal(agent.meanings(seen)[:, None]))


def _tell_apart(agent: Agent, seen: NDArray[np.float32], size: int) -> NDArray[np.float32]:
    """Each run of ``size`` referents is one context."""
    return _commands(agent, Goal.in_contexts(agent.meanings(seen), size, agent.scale().item()))


def _commands(agent: Agent, goal: Goal) -> NDArray[np.float32]:
    return np.asarray(agent.find(goal, agent.spec.search, np.random.default_rng(0)).numpy())
