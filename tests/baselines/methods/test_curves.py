import numpy as np
import pytest
import torch
from torch.nn import functional

import emcomm_baselines
import emcomm_envs
from emcomm_baselines.methods.curves.config import CurvesConfig
from emcomm_baselines.methods.curves.picture_encoder import PictureEncoder
from emcomm_baselines.methods.curves.referent_encoders import CellEncoder, GridEncoder
from emcomm_baselines.methods.curves.training import CurvesTrainer
from emcomm_baselines.methods.stacked import initialise
from emcomm_envs import evaluate


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def initialised(network):
    initialise(network, np.random.default_rng(0))
    return network


def test_curves_learns_single_features_and_is_understood_on_pairs():
    trained = emcomm_baselines.train("curves", "emcomm/greg_onehot-v0", rounds=120, rate=6e-4)
    policies = trained.agents.policies(speaker=1, listener=0)
    assert evaluate("emcomm/greg_onehot-v0", policies, split="train", rounds=10).accuracy == 1
    for sees in (False, True):
        result = evaluate("emcomm/greg_onehot-v0", policies, rounds=10, sender_sees_context=sees)
        assert result.accuracy > 0.6
    assert trained.curve["agent_coherence"][-1] < trained.curve["referent_coherence"][-1]


@pytest.mark.slow
def test_curves_plus_generalises_to_pairs_of_digits():
    trained = emcomm_baselines.train("curves-plus", "emcomm/greg_unshared-v0", 100)
    assert evaluate("emcomm/greg_unshared-v0", trained.policies, rounds=100).accuracy > 0.8


def test_a_speaker_learns_from_its_outcomes_less_its_average(monkeypatch):
    updates = []
    monkeypatch.setattr(
        CurvesTrainer, "_learn", lambda _, agent, *rest: updates.append((agent, rest[-1]))
    )
    trained = emcomm_baselines.train("curves", "emcomm/greg_onehot-v0", rounds=12)
    successes, history = trained.curve["train_accuracy"], {0: [], 1: []}
    rounds = zip(successes, updates[0::2], updates[1::2], strict=True)
    for success, (speaker, advantages), (listener, weights) in rounds:
        assert speaker != listener and (weights == 1).all()
        baseline = np.mean(history[speaker] or [0])
        assert advantages.mean() == pytest.approx(success - baseline, abs=1e-6)
        history[speaker].append(success)
    assert any(successes) and all(history.values())


@pytest.mark.parametrize(("side", "features"), [(52, 1_152), (112, 5_408)])
def test_the_block_encoder_is_the_papers_table_4(side, features):
    encoder, pictures = initialised(PictureEncoder(side)), torch.rand(3, side, side)
    x = pictures[:, None]
    for layer, padding in zip(encoder.layers, (1, 1, 0), strict=False):
        kernel = layer.weight.view(3, 3, x.shape[1], -1).permute(3, 2, 0, 1)
        x = functional.conv2d(x, kernel, layer.bias.flatten(), 2, padding).relu()
    x = x.permute(0, 2, 3, 1).reshape(1, 3, features)
    expected = encoder.layers[4](encoder.layers[3](x).relu())[0]
    torch.testing.assert_close(encoder.prepared(torch.float32)(pictures), expected)


@pytest.mark.parametrize("kind", [GridEncoder, CellEncoder])
def test_skipping_empty_cells_changes_neither_embeddings_nor_gradients(kind):
    game, encoder = emcomm_envs.make_game("emcomm/greg_unshared-v0"), initialised(kind(255.0))
    perspectives = game.perspectives(np.random.default_rng(0), np.arange(16) % 5)
    perspectives[:, 2] = np.arange(16) * 7 % 16  # every cell, out of order
    whole = encoder.embed(torch.from_numpy(game.speaker_views_of(perspectives)).flatten(1))
    results = []
    for embedded in (whole, encoder.of_perspectives(game.world, perspectives, torch.float32)):
        units = functional.normalize(embedded)
        results.append([units, *torch.autograd.grad(units[:, 0].sum(), list(encoder.parameters()))])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-3)


def test_repeated_goals_are_searched_once_and_find_what_they_would_alone():
    game = emcomm_envs.make_game("emcomm/greg_onehot-v0", split="test", sender_sees_context=True)
    agent = emcomm_baselines.train("curves", "emcomm/greg_onehot-v0", rounds=2).agents.members[0]
    rounds = game.deal(np.random.default_rng(0), 60)
    seen = game.observe_senders(rounds)[:, 0]
    together, targets = agent.speak(seen, "quick"), rounds.referents[:, 0]
    assert len(np.unique(seen, axis=0)) > 50  # the distractors come in many orders
    assert len(np.unique(together, axis=0)) == len(np.unique(targets))
    np.testing.assert_allclose(together[:10], agent.speak(seen[:10], "quick"), atol=1e-3)


@pytest.mark.parametrize(
    ("name", "searches"), [("onehot", ("fresh", "thorough")), ("unshared", ("quick", "careful"))]
)
def test_the_default_searches_suit_the_world(name, searches):
    world = emcomm_envs.make_game(f"emcomm/greg_{name}-v0").world
    usual = CurvesConfig().settled_for(world)
    assert (usual.training_search, usual.scoring_search) == searches
    chosen = CurvesConfig(rounds=3, training_search="paper", scoring_search="quick")
    assert chosen.settled_for(world) == chosen
