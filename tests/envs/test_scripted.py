"""The communication controls: a perfect pair wins every game, and only through its messages."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from samples.games import grid_game

import emcomm_envs
from emcomm_envs import Comparison, Game, Symbols, World
from emcomm_envs.catalogue import CHANNELS
from emcomm_envs.channels.codebook import room_in
from emcomm_envs.worlds.world import FeatureTable

RECEIVER = "receiver_0"


@pytest.fixture
def game(one_shot_game):
    return one_shot_game


def accuracy(game, policies=None, rounds=200, split="test"):
    policies = policies or emcomm_envs.scripted(game)
    return emcomm_envs.evaluate(game, policies, rounds=rounds, split=split).accuracy


@pytest.mark.parametrize("split", ["train", "test"])
def test_a_perfect_pair_scores_one(game, split):
    if game.channel.noise or game.channel == Symbols(1, 2):  # no language could
        game = replace(game, channel=Symbols(3, 5))
    assert accuracy(game, split=split) == 1


def test_shuffled_messages_score_no_more_than_chance(game):
    policies, rng, rounds = emcomm_envs.scripted(game), np.random.default_rng(0), 600
    shuffled = {
        seat: lambda seen, send=policies[seat]: rng.permutation(send(seen)) for seat in game.senders
    }
    result = emcomm_envs.evaluate(game, policies | shuffled, rounds=rounds)
    assert result.accuracy < result.chance + 3 * np.sqrt(result.chance / rounds)


@pytest.mark.parametrize("channel", CHANNELS)
def test_every_world_plays_with_every_channel(game, channel):
    roomy = emcomm_envs.make_game("emcomm/zipf-v0", channel=channel).channel
    has_words_enough = len(game.world.labels) <= room_in(roomy)
    assert (accuracy(replace(game, channel=roomy), rounds=20) == 1) == has_words_enough


def test_the_smallest_channel_plays_with_one_sender(game):
    smallest = replace(game, channel=Symbols(1, 2), senders_per_scene=1, views="whole")
    rounds = max(200, 2 * len(game.world.labels))  # enough to meet a referent that has a word
    assert 0 < accuracy(smallest, rounds=rounds, split="train") < 1


@pytest.mark.parametrize("side", [0, -2, -1], ids=["first sender", "last sender", "receiver"])
def test_beside_the_default_partner_a_seat_gains_by_using_what_it_sees(game, side):
    seat, rng = game.seats[side], np.random.default_rng(0)
    policy = emcomm_envs.scripted(game)[seat]
    envs = emcomm_envs.make_seat_vec(game, 100, seat=seat)
    informed = envs.step(policy(envs.reset(seed=0)[0]))[1]
    blind = envs.step(rng.permutation(policy(envs.reset(seed=0)[0])))[1]
    assert informed.mean() > blind.mean() + 0.05


@pytest.mark.parametrize("name", ["attributes", "ramp", "greg_onehot", "task_and_talk", "repair"])
def test_they_play_single_observations_as_they_do_batches(name):
    env = emcomm_envs.make(f"emcomm/{name}-v0")
    players, (seen, _) = emcomm_envs.scripted(env.game), env.reset(seed=0)
    while env.agents:
        actions = {seat: players[seat](seen[seat]) for seat in env.active_agents}
        for seat, action in actions.items():
            assert np.array_equal(action, players[seat](seen[seat][None])[0])
        seen, *_ = env.step(actions)


def test_a_message_has_exactly_its_length_and_vocabulary():
    env = emcomm_envs.make("emcomm/signal-v0", max_len=3, vocab_size=4)
    env.reset(seed=0)
    heard = env.game.unflatten(RECEIVER, env.step({"sender_0": [0, 3, 1]})[0][RECEIVER])
    assert env.action_space("sender_0").nvec.tolist() == [4, 4, 4]
    assert np.array_equal(heard["messages"][0], np.eye(4)[[0, 3, 1]])


def test_on_a_grid_each_symbol_is_one_attribute():
    messages, bins = emcomm_envs.language(grid_game(), emcomm_envs.scripted(grid_game()))
    assert np.array_equal(messages, bins)


def test_a_narrow_channel_still_tells_of_every_continuous_attribute():
    values = np.random.default_rng(0).random((300, 2))
    game = Game(World.from_arrays(values, values), Comparison(), Symbols())
    result = emcomm_envs.evaluate(game, emcomm_envs.scripted(game), rounds=500)
    assert all(0.8 < share < 1 for share in result.question_accuracy.values())
    assert accuracy(replace(game, channel=Symbols(2, 20))) == 1


def test_they_read_the_digits_of_another_fold_and_survive_a_pickle():
    game = emcomm_envs.make_game("emcomm/greg_unshared-v0", fold=1)
    assert accuracy(game, pickle.loads(pickle.dumps(emcomm_envs.scripted(game))), rounds=30) == 1


def test_a_world_they_cannot_read_is_named():
    class Mirage(World):
        perspectives, look, contents = (
            FeatureTable.perspectives,
            FeatureTable.look,
            FeatureTable.contents,
        )

    world = Mirage()
    vars(world).update(vars(grid_game().world))
    with pytest.raises(ValueError, match=r"Mirage.*partner="):
        emcomm_envs.make_seat(Game(world, Comparison(), Symbols()))
