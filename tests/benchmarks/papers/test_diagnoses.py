import numpy as np
import pytest
import torch
from torch.nn import functional

import emcomm_baselines
import emcomm_envs
from emcomm_baselines.methods.curves.config import Search
from emcomm_baselines.methods.curves.search import Goal
from emcomm_benchmarks.papers.analyses import AnalysisInput
from emcomm_benchmarks.papers.graphical import measurements
from emcomm_benchmarks.papers.lazimpa.measurements import cut_messages


def test_the_joint_objective_averages_a_cross_entropy_over_referents_and_one_over_utterances():
    generator, targets = torch.Generator().manual_seed(0), torch.arange(4)
    meant = functional.normalize(torch.randn(4, 8, generator=generator))
    utterances = torch.randn(4, 3, 8, generator=generator)
    joint = measurements.JointGoal(meant[:, None], scale=2.5).value(utterances)
    alone = Goal.in_contexts(meant, 4, 2.5).value(utterances)
    for attempt in range(3):
        logits = 2.5 * functional.normalize(utterances[:, attempt]) @ meant.T
        rows, columns = (
            functional.cross_entropy(x, targets, reduction="none") for x in (logits, logits.T)
        )
        torch.testing.assert_close(alone[:, attempt], -rows)
        torch.testing.assert_close(joint[:, attempt], -(rows + columns) / 2)


@pytest.mark.slow
def test_trained_agents_beat_chance_under_every_search_and_objective(monkeypatch):
    game = emcomm_envs.make_game("emcomm/greg_onehot-v0")
    trained = emcomm_baselines.train("curves", game, rounds=120, rate=6e-4)
    given = AnalysisInput(game, {}, 0, agents=trained.agents)
    depth = measurements.search_depth(given, ["quick", "careful"])
    assert depth["search_energy/careful"] > depth["search_energy/quick"]
    assert depth["search_accuracy/careful"] > 0.6
    monkeypatch.setattr(measurements, "SHORTER_PAPER_SEARCH", Search(0, 8, 8, 20, 0.04))
    successes = measurements.search_objectives(given, contexts=1)
    assert len(successes) == 6 and min(successes.values()) > 0.5


@pytest.mark.parametrize(
    ("place", "heard", "lost"), [(0, "first", "last"), (6, "last", "first")], ids=["start", "end"]
)
def test_cutting_messages_shows_where_they_say_what_they_mean(place, heard, lost):
    game = emcomm_envs.make_game("emcomm/zipf-v0", inputs=10, max_len=9)

    def speak(seen):
        said = np.tile([*[20] * 7, 0, 5], (len(seen), 1))  # what follows the end is never sent
        said[:, place] = 1 + game.unflatten("sender_0", seen)["view"].argmax(-1).ravel()
        return said

    def listen(seen):
        counts = game.unflatten("receiver_0", seen)["messages"].reshape(len(seen), 9, -1).sum(1)
        return counts[:, 1:11].argmax(1)

    found = cut_messages(AnalysisInput(game, {"sender_0": speak, "receiver_0": listen}, 0), kept=3)
    assert found[f"cut_accuracy/{heard}"] == 1
    assert found[f"cut_accuracy/{lost}"] == pytest.approx(game.dealer.chance(), abs=0.03)
