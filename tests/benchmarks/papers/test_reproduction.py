"""The physics paper's experiments and their analyses."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from samples import cifar

from emcomm_baselines import METHODS, train
from emcomm_baselines.training.stored_games import game_of
from emcomm_baselines.training.trial import Trial
from emcomm_benchmarks.papers import (
    EXPERIMENTS,
    PHYSICS_PAPER,
)
from emcomm_benchmarks.papers.analyses import (
    ANALYSES,
    AnalysisInput,
    analyse,
)
from emcomm_benchmarks.papers.physics.measurements import collision
from emcomm_benchmarks.runs.plans import make_plan
from emcomm_benchmarks.runs.records import committed_record, finished_runs
from emcomm_benchmarks.runs.runner import Condition, run
from emcomm_envs import evaluate, make_game, scripted
from emcomm_envs.worlds import simulated
from emcomm_envs.worlds.papers_units import in_papers_units
from emcomm_envs.worlds.world import FeatureTable

PHYSICS = [each for part in PHYSICS_PAPER.values() for each in part]


def test_every_name_in_the_experiments_exists():
    for experiment in EXPERIMENTS.values():
        assert set(experiment.analyses) <= set(ANALYSES)
        if experiment.method:
            METHODS[experiment.method].configured(experiment.settings)
        if record := committed_record(experiment.name):
            assert set(experiment.paper) <= {
                x for run in finished_runs(record) for x in run["scores"]
            }


def test_the_outcomes_are_those_that_the_authors_recorded(reference_data):
    theirs = np.load(reference_data / "collision_outcomes.npz")
    np.testing.assert_allclose(collision._filmed_outcomes(), theirs["final_vx_b"], atol=1e-4)
    assert np.array_equal(collision._fast(), theirs["b_above_median"])


def with_features(env_id, features):
    world = FeatureTable(make_game(env_id).world.labels, features.astype(np.float32))
    return make_game(env_id, data=in_papers_units(world), senders_per_scene=1)


def test_the_authors_flat_drops_are_read_with_their_split_and_units(reference_data):
    path = reference_data / "flat_drop_dinov2.npz"
    world, theirs = make_game("emcomm/flat_drop-v0", data=path).world, np.load(path)
    assert np.array_equal(world.labels.held_out[0], theirs["is_holdout"])
    assert np.array_equal(world.features, theirs["dinov2"]) and world.in_papers_units


def test_each_seed_has_scenes_of_its_own():
    plan = make_plan(EXPERIMENTS["abstract-scenes"])
    assert len({game_of(plan, seed).world.checksum for seed in range(3)}) == 3
    with pytest.raises(ValueError, match="not the same"):
        game_of(plan | {"data_checksum": "0"}, 1)


def test_looking_at_held_out_pairs_leaves_the_training_as_it_was():
    game, settings = make_game("emcomm/spring_mass-v0"), {"epochs": 8, "select_every": 1}
    scores = analyse(AnalysisInput(game, {}, 0), {"held_out_choice": settings})
    plain = train("gumbel-il", game, oracle_epochs=0, **settings)
    assert scores["test_accuracy"] == evaluate(game, plain.policies).accuracy
    assert scores["held_out_choice_accuracy"] > scores["test_accuracy"] - 0.02


@pytest.mark.slow
def test_the_oracle_scores_as_the_authors_did_on_their_flat_drops(reference_data):
    game = make_game("emcomm/flat_drop-v0", data=reference_data / "flat_drop_dinov2.npz")
    runs = [analyse(AnalysisInput(game, {}, seed), {"oracle": {}}) for seed in range(5)]
    assert np.mean([each["test_accuracy"] for each in runs]) == pytest.approx(0.526, abs=0.03)


@pytest.mark.slow
def test_a_sender_scores_as_the_authors_did_on_their_pooled_ramps(reference_data):
    features = np.load(reference_data / "ramp_vjepa2_pooled.npz")["vjepa2_pooled"]
    game = with_features("emcomm/ramp-v0", features[:, None])
    runs = [train("gumbel-il", game, Trial(seed)) for seed in range(5)]
    accuracies = [evaluate(game, each.policies).accuracy for each in runs]
    assert np.mean(accuracies) == pytest.approx(0.701, abs=0.046)


def test_a_probe_of_the_outcome_has_the_chance_of_its_own_question(tmp_path, monkeypatch):
    monkeypatch.setattr("emcomm_benchmarks.runs.runner.process_pool", ThreadPoolExecutor)
    monkeypatch.setattr("emcomm_baselines.analysis.probes.label_probe", lambda *_, **__: 1.0)
    [(_, record)] = run([Condition(EXPERIMENTS["collision-outcome-from-features"], [0], tmp_path)])
    (seed,) = record["runs"]
    assert 0.5 <= seed["nulls"]["test_accuracy"] < 0.7 and "chance" not in seed["scores"]


@pytest.mark.slow
def test_a_perfect_language_predicts_speeds_that_were_never_filmed():
    game = make_game("emcomm/collision-v0")
    scores = analyse(
        AnalysisInput(game, scripted(game), 0), {"actions": {}, "outcome_from_messages": {}}
    )
    assert scores["counterfactual_r"] > 0.85 > 0.5 > scores["counterfactual_r_of_speed_alone"]
    assert scores["monotonic_share"] > 0.7 and scores["gain_from_own_positions"] > 0.2


def test_a_perfect_language_is_read_surgically():
    game = make_game("emcomm/ramp-v0", senders_per_scene=1)
    scores = analyse(AnalysisInput(game, scripted(game), 0), {"reuse": {}})
    assert scores["cross_property_accuracy"] > 0.95 and scores["single_message_accuracy"] > 0.75
    needed = (scores[f"drop_without_{x}"] for x in ("elasticity_of_a", "friction_of_b"))
    idle = (scores[f"drop_without_{x}"] for x in ("friction_of_a", "elasticity_of_b"))
    assert min(needed) > 0.1 > 0.03 > max(idle)


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    (folder / cifar.options(folder)["data"]).rename(folder / "cifar100.npz")
    objects = np.repeat(np.arange(30), 2)
    arrays = {name: rng.uniform(1, 99, 30)[objects] for name in ("mass_g", "volume")}
    arrays |= {"restitution_object_mean": rng.random(30)[objects]}
    arrays |= {"object_name": [f"kind{number % 5}_{number:02}" for number in objects]}
    arrays |= {"vjepa2": rng.random((60, 8, 4)), "dinov2_mid_frame": rng.random((60, 3))}
    for scenario in ("spring", "fall", "ramp"):
        for suffix in ("", "_vjepa2"):
            np.savez(folder / f"physics101_{scenario}{suffix}.npz", **arrays)
    elasticity, friction = np.indices((5, 5, 2))[:2].reshape(2, -1) / 5 + 0.1
    drops = {"dinov2": rng.random((50, 8, 16)), "elasticity": elasticity, "friction": friction}
    np.savez(folder / "flat_drop_dinov2.npz", **drops)
    np.savez(folder / "cophy.npz", features=rng.random((50, 8, 16)), mass=rng.integers(1, 6, 50))
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(
    "experiment",
    [x for x in PHYSICS if not committed_record(x.name) and "eyes" not in x.settings],
    ids=lambda experiment: experiment.name,
)
def test_an_experiment_without_a_record_gives_its_papers_figures(
    experiment, stand_ins, tmp_path, monkeypatch
):
    real = simulated.extracted_world

    def few_channels(name, _backbone, _frames):
        world = real(name, "dinov2-small")
        return FeatureTable(world.labels, world.features[..., :16])

    monkeypatch.setattr(simulated, "extracted_world", few_channels)
    monkeypatch.setattr("emcomm_benchmarks.runs.runner.process_pool", ThreadPoolExecutor)
    monkeypatch.setattr("emcomm_benchmarks.scoring.symbols.PERMUTATIONS", 2)
    monkeypatch.setattr("emcomm_benchmarks.scoring.protocol.DEFAULT_ROUNDS", 100)
    short = replace(experiment, settings=experiment.settings | {"epochs": 1, "oracle_epochs": 0})
    if "oracle" in experiment.analyses:
        short = replace(short, analyses={"oracle": {"oracle_epochs": 1}})
    if "held_out_choice" in experiment.analyses:
        short = replace(short, analyses={"held_out_choice": {"epochs": 1}})
    [(_, record)] = run([Condition(short, [1], tmp_path)], data_folder=stand_ins)
    assert set(experiment.paper) <= set(record["runs"][0]["scores"])
