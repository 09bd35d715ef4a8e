import numpy as np
import pytest
from samples.games import grid_game, perfect_policies

from emcomm_baselines.analysis import probes
from emcomm_envs import Comparison, make_game

GAME = grid_game()
PERFECT = perfect_policies(GAME)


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


def test_an_end_symbol_ends_only_the_speech_that_it_is_in():
    game = make_game("emcomm/signal-v0", exchanges=2, eos=0, max_len=2)
    agents = {
        "sender_0": lambda seen: np.tile([1, 0], (len(seen), 1)),
        "receiver_0": lambda seen: np.zeros((len(seen), 2), int),
    }
    heard = probes.heard_messages(game, agents).reshape(5, 2, -1)
    assert heard[:, 0].any() and np.array_equal(heard[:, 0], heard[:, 1])
