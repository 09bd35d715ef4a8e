import numpy as np
import pytest
from samples.games import grid_game, perfect_policies

from emcomm_envs import evaluate, language, make_game, scripted


@pytest.mark.parametrize("split", ["train", "test", "mixed"])
def test_a_perfect_pair_scores_one(split):
    game = grid_game()
    result = evaluate(game, perfect_policies(game), split=split, rounds=1_234)
    assert (result.accuracy, result.reward, result.rounds) == (1, 1, 1_234)
    assert result.question_accuracy == {"size": 1, "weight": 1}


def test_half_right_earns_reward_but_no_accuracy():
    game = grid_game()
    policies = perfect_policies(game)
    answer = policies["receiver_0"]
    policies["receiver_0"] = lambda observations: answer(observations) ^ [False, True]
    result = evaluate(game, policies)
    assert (result.accuracy, result.reward) == (0, 0.5)
    assert result.question_accuracy == {"size": 1, "weight": 0}


def test_shuffled_messages_fall_to_chance():
    game, rng = grid_game(), np.random.default_rng(0)
    policies = perfect_policies(game)
    send = policies["sender_a_0"]
    policies["sender_a_0"] = policies["sender_b_0"] = lambda seen: rng.permutation(send(seen))
    result = evaluate(game, policies)
    assert result.accuracy < result.chance + 0.02


def test_agents_cannot_pass_notes_by_row():
    game, notes = grid_game(), []
    send = perfect_policies(game)["sender_a_0"]

    def whisper(observations):
        notes.append(send(observations))
        return np.zeros_like(notes[-1])

    cheats = {"sender_a_0": whisper, "sender_b_0": whisper}
    result = evaluate(game, cheats | {"receiver_0": lambda _: notes[-2] > notes[-1]})
    assert result.accuracy < result.chance + 0.02
    assert max(map(len, notes)) <= 1_000


@pytest.mark.parametrize("name", ["signal", "attributes", "ramp", "greg_onehot"])
def test_the_control_clears_honest_agents(name):
    env_id = f"emcomm/{name}-v0"
    result = evaluate(env_id, scripted(env_id), rounds=1_001)
    assert result.accuracy == 1 and result.shuffled_accuracy < result.chance + 0.04
    assert not result.leaks


def test_the_control_flags_a_receiver_that_sees_what_the_sender_saw():
    game, seen = make_game("emcomm/greg_shared-v0", channel="symbols"), set()

    def send(observations):
        seen.update(view.tobytes() for view in game.unflatten("sender_0", observations)["view"])
        return np.zeros((len(observations), 2), int)

    def answer(observations):
        rounds = game.unflatten("receiver_0", observations)["candidates"]
        return [np.argmax([each.tobytes() in seen for each in shown]) for shown in rounds]

    result = evaluate(game, {"sender_0": send, "receiver_0": answer}, rounds=40)
    assert result.accuracy == result.shuffled_accuracy == 1 and result.leaks


def test_it_defaults_to_the_test_split_and_repeats():
    game, heard = grid_game(), set()
    policies = perfect_policies(game)
    send = policies["sender_a_0"]

    def noisy(observations):
        heard.update(map(tuple, send(observations)))
        return send(observations) * (observations[:, -1:] % 0.01 > 0.005)

    policies["sender_a_0"] = noisy
    first, again, other = (evaluate(game, policies, seed=seed) for seed in (0, 0, 1))
    assert first == again != other
    assert heard == {(0, 1), (1, 3), (2, 0), (3, 4), (4, 2)}


def test_faulty_policies_are_named():
    game = grid_game()
    with pytest.raises(ValueError, match="no callable for sender_b_0, receiver_0"):
        evaluate(game, {"sender_a_0": print})
    with pytest.raises(ValueError, match=r"receiver_0 played .* shape \(2,\)"):
        evaluate(game, perfect_policies(game) | {"receiver_0": lambda _: [0, 1]})


def test_the_language_covers_every_referent_in_order():
    game = grid_game()
    messages, bins = language(game, perfect_policies(game))
    assert len(bins) == 100 and np.array_equal(messages, bins)
