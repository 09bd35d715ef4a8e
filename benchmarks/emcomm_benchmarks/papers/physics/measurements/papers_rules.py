"""The paper's rules that let held-out data in. They explain its figures, and are no results."""

from typing import Any

import numpy as np

from emcomm_baselines import METHODS
from emcomm_baselines.analysis import probes
from emcomm_baselines.methods.gumbel.agents import Agents
from emcomm_baselines.methods.gumbel.batches import BatchSampler
from emcomm_baselines.methods.gumbel.config import GumbelConfig
from emcomm_baselines.methods.gumbel.training import Communication
from emcomm_baselines.training.trial import Trial
from emcomm_benchmarks.papers.analyses import AnalysisInput
from emcomm_benchmarks.papers.physics.measurements.real_videos import weighed_objects
from emcomm_envs import evaluate
from emcomm_envs.worlds.physics101 import any_objects

PROBE_SPLIT_SEEDS = range(77, 500, 100)


def held_out_choice(given: AnalysisInput, **settings: Any) -> dict[str, float]:
    """Train ``gumbel-il`` without pretraining, and choose its snapshot and receiver both ways."""
    config, trial = GumbelConfig(oracle_epochs=0, **settings), Trial(given.seed, given.device)
    with trial.running(METHODS["gumbel-il"], config, given.game):
        stage = _Peeking(
            BatchSampler.configured(given.game.on("train"), config, trial), config, trial
        )
        trial.run(stage)
        ours = stage.with_best_receiver(stage.best)
    _, theirs = max(stage.candidates, key=lambda candidate: candidate[0])
    return {
        name: evaluate(given.game, agents.policies(), seed=given.seed).accuracy
        for name, agents in (("test_accuracy", ours), ("held_out_choice_accuracy", theirs))
    }


class _Peeking(Communication):
    """Each candidate snapshot also plays held-out pairs, which leaves the training as it was."""

    def __init__(self, sampler: BatchSampler, config: GumbelConfig, trial: Trial) -> None:
        super().__init__(sampler, config, trial)
        self.held_out = BatchSampler.configured(sampler.game.on("test"), config, trial)
        self.candidates: list[tuple[float, Agents]] = []

    def step(self, number: int, rng: np.random.Generator) -> None:
        super().step(number, rng)
        if self.is_candidate(number + 1):
            accuracies = self.held_out.accuracies(self.answers(self.model, self.held_out))
            best = int(np.argmax(accuracies))
            self.candidates.append((accuracies[best], self.model.with_receiver(best, self.units)))


def mass_of_seen_objects(given: AnalysisInput, data: str) -> dict[str, float]:
    """The authors' probe of the mass bin, whose five splits ignore what the sender trained on."""
    game, objects = given.game, weighed_objects(given, data)
    heard, bins = probes.heard_messages(game, given.policies), game.world.labels.bins[:, 0]
    trained_on = np.isin(np.arange(len(objects)), game.on("train").referents.own)
    accuracies, seen = [], []
    for split_seed in PROBE_SPLIT_SEEDS:
        test = np.isin(objects, any_objects(np.unique(objects), np.random.RandomState(split_seed)))
        probe = probes.fit(heard[~test], bins[~test], seed=given.seed)
        accuracies.append(probe.score(heard[test], bins[test]))
        seen.append(trained_on[test].mean())
    return {
        "leaking_mass_bin_accuracy": float(np.mean(accuracies)),
        "leaked_share": float(np.mean(seen)),
    }
