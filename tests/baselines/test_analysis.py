from dataclasses import replace

import numpy as np
import pytest
from samples.games import grid_game, perfect_policies

import emcomm_baselines
from emcomm_baselines.analysis import probes
from emcomm_baselines.analysis.interventions import cross_play, selectivity, zeroed, zeroing_drops
from emcomm_baselines.analysis.teaching import teach
from emcomm_envs import Comparison, evaluate, make_game, scripted

GAME = grid_game()
PERFECT = perfect_policies(GAME)


def speaking(change):
    """The perfect senders, with their messages changed."""
    send = PERFECT["sender_a_0"]
    return PERFECT | dict.fromkeys(GAME.senders, lambda seen: change(send(seen).astype(int)))


def test_zeroing_a_position_hurts_only_the_question_that_it_serves():
    drops = zeroing_drops(GAME, PERFECT, rounds=500)
    assert drops.shape == (2, 2, 2)
    assert (drops[:, [0, 1], [0, 1]] > 0.2).all() and (drops[:, [0, 1], [1, 0]] == 0).all()
    assert selectivity(drops) == 1
    assert selectivity(zeroing_drops(GAME, PERFECT, "speaker")) == pytest.approx(0.5, abs=0.03)


def test_selectivity_leaves_out_parts_that_do_nothing():
    assert selectivity([[0.3, -0.1], [0.0, 0.2], [0.001, 0.001]]) == pytest.approx(0.875)
    assert np.isnan(selectivity([[0.0, 0.0]]))


def test_a_speaker_is_zeroed_in_both_its_seats_and_no_other():
    game, heard = grid_game(senders_per_scene=2), []

    def listen(observations):
        heard.append(game.unflatten("receiver_0", observations)["messages"].any((0, 2, 3)).tolist())
        return np.zeros((len(observations), 2), int)

    policies = {"receiver_0": listen}
    policies |= dict.fromkeys(game.senders, lambda seen: np.zeros((len(seen), 2), int))
    zeroing_drops(game, policies, "speaker", rounds=4)
    assert heard[::2] == [[False, True] * 2, [True, False] * 2, [True] * 4]
    with pytest.raises(ValueError, match="mask must have"):
        zeroed(game, policies, [True])


def test_teams_understand_only_their_own_language():
    mirrored = speaking(lambda said: 4 - said)
    mirrored["receiver_0"] = lambda heard: ~PERFECT["receiver_0"](heard)
    assert cross_play(GAME, [PERFECT, mirrored], rounds=100).tolist() == [[1, 0], [0, 1]]


def test_a_compositional_language_is_easier_to_teach_and_serves_another_task():
    code = np.random.default_rng(0).permutation(25)
    holistic = speaking(lambda said: np.column_stack(np.divmod(code[said @ [5, 1]], 5)))
    assert teach(GAME, PERFECT, 100).ease > teach(GAME, holistic, 100).ease + 0.1
    crossed = replace(GAME, task=Comparison(["size>weight"]))
    taught = [teach(crossed, senders, 300).policies for senders in (PERFECT, holistic)]
    good, bad = (evaluate(crossed, policies, rounds=500).accuracy for policies in taught)
    assert good > 0.95 > 0.8 > bad


def test_a_new_receiver_learns_to_pick_among_candidates_from_drawings():
    game = make_game("emcomm/greg_onehot-v0")
    taught = teach(game, scripted(game), steps=60, rounds=64)
    assert evaluate(game, taught.policies, split="train", rounds=50).accuracy == 1


def test_analyses_keep_the_guard_against_trained_folds():
    trained = emcomm_baselines.train("gumbel", grid_game(fold=1), epochs=1, oracle_epochs=0)
    with pytest.raises(ValueError, match="fold=1"):
        evaluate(GAME, teach(GAME, trained.policies, 1).policies)
    with pytest.raises(ValueError, match="fold=1"):
        zeroing_drops(GAME, trained.policies)


def test_probes_read_what_is_there_and_only_on_held_out_referents():
    heard, bins = probes.heard_messages(GAME, PERFECT), GAME.world.labels.bins
    assert probes.label_probe(GAME, heard, bins[:, 0], epochs=200) == 1
    cells = np.eye(25)[bins @ [5, 1]]  # perfect in training, and useless on unseen cells
    assert probes.label_probe(GAME, cells, bins[:, 0]) <= 0.4
    with pytest.raises(ValueError, match="each of 100 referents"):
        probes.label_probe(GAME, heard[1:], bins[:, 0])


@pytest.mark.parametrize("questions", [None, ["size"]])
def test_a_pair_probe_needs_informative_inputs(questions):
    game = grid_game(task=Comparison(questions))
    good = probes.pair_probe(game, probes.mean_features(game))
    blind = probes.pair_probe(game, np.ones((100, 1)), steps=5)
    assert good.accuracy > 0.9 and good.auc > 0.99 and blind.auc == 0.5
