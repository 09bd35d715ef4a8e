import pytest
import torch
from baselines.test_training import QUICK
from samples.games import grid_game

import emcomm_baselines
from emcomm_envs import Comparison, Discrimination, Reconstruction


@pytest.mark.parametrize("task", [Comparison, Discrimination, Reconstruction])
def test_a_change_of_temperature_reaches_every_sender(task):
    game = grid_game(task=task(), senders_per_scene=2)
    annealed, constant = (
        emcomm_baselines.train("gumbel", game, **QUICK | {"end_temperature": end})
        for end in (1.0, 3.0)
    )
    heads = (run.agents.senders.heads.weight for run in (annealed, constant))
    assert not any(torch.equal(*pair) for pair in zip(*heads, strict=True))
