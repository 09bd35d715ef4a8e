"""The same trained agents under other searches, which shows why rows differ from the paper's."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from emcomm_baselines.methods.curves.agents import Agent
from emcomm_baselines.methods.curves.config import SEARCHES
from emcomm_baselines.methods.curves.losses import association_losses
from emcomm_baselines.methods.curves.search import Goal, refine
from emcomm_benchmarks.papers.analyses import AnalysisInput
from emcomm_envs import Game
from emcomm_envs.tasks.discrimination import ContextDealer

SHORTER_PAPER_SEARCH = replace(SEARCHES["paper"], random=32, keep=32, steps=50, rate=0.04)
"""A quarter of its cost. As there, no start is chosen before it is refined."""


def search_depth(given: AnalysisInput, searches: Sequence[str]) -> dict[str, float]:
    """For each search, the energy that speakers reach on one context, and their success."""
    rng, scores = np.random.default_rng(given.seed), defaultdict[str, list[float]](list)
    said, shown = _context(given.game.on("test"), rng)
    for speaker, listener in _pairs(given):
        meant = speaker.meanings(said)
        for search in searches:
            commands = speaker.find(Goal(meant[:, None]), search, rng)
            energies = (speaker.readings(speaker.channel.pictures(commands)) * meant).sum(1)
            scores[f"search_energy/{search}"].append(energies.mean().item())
            scores[f"search_accuracy/{search}"].append(_success(listener, commands, shown))
    return {name: float(np.mean(values)) for name, values in scores.items()}


def search_objectives(given: AnalysisInput, contexts: int) -> dict[str, float]:
    """Success when a speaker names a whole context, from the same starts, under each objective."""
    rng, scores = np.random.default_rng(given.seed), defaultdict[str, list[float]](list)
    for speaker, listener in _pairs(given) * contexts:
        said, shown = _context(given.game.on("test"), rng)
        starts = speaker.channel.random(rng, len(said), SHORTER_PAPER_SEARCH.keep)
        with torch.no_grad():
            embed = speaker.utterances.prepared(speaker.search_dtype)
        for name, goal in _objectives(speaker.meanings(said), speaker.scale().item()).items():
            commands = refine(starts, goal, embed, speaker.channel, SHORTER_PAPER_SEARCH)
            scores[f"objective_accuracy/{name}"].append(_success(listener, commands, shown))
            scores[f"objective_auto_accuracy/{name}"].append(_success(speaker, commands, shown))
    return {name: float(np.mean(values)) for name, values in scores.items()}


class JointGoal(Goal):
    """The objective of the authors' code, whose targets are the referents of one context.

    It averages Eq. 6 with a cross-entropy over the utterances that the other targets have in the
    same try. So the choice among a target's tries also depends on the luck of those others.
    """

    def value(self, utterances: Tensor) -> Tensor:
        energy = functional.normalize(utterances, dim=-1) @ self.meanings[:, 0].T
        return -association_losses(self.scale * energy.transpose(0, 1)).T


def _objectives(meant: Tensor, scale: float) -> dict[str, Goal]:
    return {
        "descriptive": Goal(meant[:, None]),
        "discriminative": Goal.in_contexts(meant, len(meant), scale),
        "joint": JointGoal(meant[:, None], scale=scale),
    }


def _pairs(given: AnalysisInput) -> list[tuple[Agent, Agent]]:
    members = given.agents.members
    return list(zip(members, [*members[1:], members[0]], strict=True))


def _context(game: Game, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Its flat referents, as the speaker and as the listener sees them."""
    assert isinstance(game.dealer, ContextDealer)
    views = game.dealer.views_of(rng, game.dealer.contexts(rng, 1)[0])
    said, shown = (torch.from_numpy(game.speaker_views_of(x)).flatten(1) for x in views)
    return said, shown


def _success(listener: Agent, commands: Tensor, shown: Tensor) -> float:
    energy = listener.readings(listener.channel.pictures(commands)) @ listener.meanings(shown).T
    return (energy.argmax(1) == torch.arange(len(shown))).float().mean().item()
