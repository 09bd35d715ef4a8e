"""A frozen ramp sender, put to other uses."""

from dataclasses import replace

import numpy as np
import torch
from sklearn.linear_model import Ridge

from emcomm_baselines.analysis import probes
from emcomm_baselines.analysis.interventions import Policies, zeroing_drops
from emcomm_baselines.analysis.teaching import teach
from emcomm_baselines.methods.gumbel.agents import Agents, AgentSpec
from emcomm_baselines.methods.stacked import initialise
from emcomm_benchmarks.papers.analyses import AnalysisInput
from emcomm_envs import Comparison, Game, Symbols, evaluate, language, make_game, metrics

REUSE_STEPS = 700


def reuse(given: AnalysisInput) -> dict[str, float]:
    """New receivers for the same task, the cross-property task, and one scene's elasticity."""
    game, senders, seed = given.game, given.policies, given.seed
    crossed = replace(game, task=Comparison(["elasticity>friction"]))
    taught = teach(crossed, senders, seed=seed, ties=True).policies
    same = teach(game, senders, REUSE_STEPS, seed=seed, ties=True)
    elasticity = game.world.labels.bins[:, 0]

    # Which position carries elasticity is read from the training scenes, and not from the drops.
    messages, bins = (table[game.on("train").referents.own] for table in language(game, senders))
    information = metrics.mutual_information(messages, bins)
    order = np.argsort(information[:, 1] - information[:, 0])
    drops = zeroing_drops(crossed, taught, seed=seed)[:, order, 0]
    briefly = teach(crossed, senders, REUSE_STEPS, seed=seed, ties=True).policies
    return {
        "cross_property_accuracy": evaluate(crossed, taught, seed=seed).accuracy,
        "drop_without_elasticity_of_a": drops[0, 0],
        "drop_without_friction_of_a": drops[0, -1],
        "drop_without_elasticity_of_b": drops[1, 0],
        "drop_without_friction_of_b": drops[1, -1],
        "new_receiver_accuracy": evaluate(game, same.policies, seed=seed).accuracy,
        "new_crossed_receiver_accuracy": evaluate(crossed, briefly, seed=seed).accuracy,
        "ease_of_teaching": same.ease,
        "single_message_accuracy": probes.label_probe(
            game, probes.heard_messages(game, senders), elasticity, seed=seed
        ),
    }


def flat_drop_transfer(given: AnalysisInput, data: str | None = None) -> dict[str, float]:
    """A new receiver on flat drops, for the ramp's sender and for an untrained one."""
    game = make_game("emcomm/flat_drop-v0", **{"data": given.data_folder / data} if data else {})
    untrained = Agents(AgentSpec.of(game))
    initialise(untrained, np.random.default_rng(given.seed))
    return {
        "flat_drop_accuracy": _taught_accuracy(game, given.policies, given.seed),
        "untrained_sender_accuracy": _taught_accuracy(game, untrained.policies(), given.seed),
    }


def symbol_use(given: AnalysisInput) -> dict[str, float]:
    """A position's entropy as a share of the greatest possible, averaged over the positions."""
    channel = given.game.channel
    assert isinstance(channel, Symbols)
    messages, _ = language(given.game, given.policies)
    bits = np.mean([metrics.entropy(symbols[:, None]) for symbols in messages.T])
    return {"symbol_entropy": float(bits / np.log2(channel.vocab_size))}


@torch.inference_mode()
def feature_r2(given: AnalysisInput) -> dict[str, float]:
    """Ridge regression of elasticity on all frames' features: frozen, or as the sender learned."""
    game = given.game
    rows = []
    for referent in range(len(game.world.labels)):
        frames = torch.from_numpy(game.speaker_views_of(np.array([referent]))).flatten(2)
        frames = given.agents.units.views(frames.flatten(1)).view_as(frames)
        trained = given.agents.spec.eyes
        seen = given.agents.senders.encoder[0](frames[:, :, None]) if trained else frames
        rows.append(seen.ravel().numpy())
    features, elasticity = np.array(rows), game.world.labels.values[:, 0]
    train, test = (game.on(split).referents.own for split in ("train", "test"))
    ridge = Ridge(alpha=1).fit(features[train], elasticity[train])
    return {"elasticity_r2": float(ridge.score(features[test], elasticity[test]))}


def _taught_accuracy(game: Game, senders: Policies, seed: int) -> float:
    return evaluate(game, teach(game, senders, seed=seed, ties=True).policies, seed=seed).accuracy
