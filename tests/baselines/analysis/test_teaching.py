from dataclasses import replace

import numpy as np
import pytest
from samples.games import grid_game, perfect_policies

from emcomm_baselines.analysis.teaching import teach
from emcomm_envs import (
    Comparison,
    evaluate,
    make_game,
    scripted,
)
from emcomm_envs.languages import messages_in

GAME = grid_game()
PERFECT = perfect_policies(GAME)


def test_a_compositional_language_is_easier_to_teach_and_serves_another_task():
    code = np.random.default_rng(0).permutation(25)

    def send(seen):
        return np.column_stack(np.divmod(code[PERFECT["sender_a_0"](seen).astype(int) @ [5, 1]], 5))

    holistic = dict.fromkeys(GAME.senders, send)
    assert teach(GAME, PERFECT, 100).ease > teach(GAME, holistic, 100).ease + 0.1
    crossed = replace(GAME, task=Comparison(["size>weight"]))
    taught = [teach(crossed, senders, 300).policies for senders in (PERFECT, holistic)]
    good, bad = (evaluate(crossed, policies, rounds=500).accuracy for policies in taught)
    assert good > 0.95 > 0.8 > bad


def test_a_receiver_that_trained_on_ties_answers_them_with_0():
    tied = replace(GAME, task=Comparison(ties=True))
    rounds, rng = tied.deal(np.random.default_rng(0), 500), np.random.default_rng(0)
    heard = tied.observe_receiver(
        rounds, messages_in(rounds, tied, PERFECT, rng, tied.senders), rng
    )
    receivers = (teach(GAME, PERFECT, 300, ties=x).policies["receiver_0"] for x in (True, False))
    with_ties, without = (answer(heard)[~rounds.decided].mean() for answer in receivers)
    assert with_ties < 0.05 < 0.2 < without
    with pytest.raises(ValueError, match="Only a comparison"):
        teach(make_game("emcomm/signal-v0"), {}, ties=True)


def test_a_new_receiver_learns_to_pick_among_candidates_from_drawings():
    game = make_game("emcomm/greg_onehot-v0")
    taught = teach(game, scripted(game), steps=60, rounds=64)
    assert evaluate(game, taught.policies, split="train", rounds=50).accuracy == 1
