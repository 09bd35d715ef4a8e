"""Scripted agents whose senders know only a part of what they are shown must rank low."""

from itertools import product

import numpy as np
import pytest

import emcomm_benchmarks
import emcomm_envs
from emcomm_benchmarks import TASKS
from emcomm_benchmarks.leaderboard.entries import committed_entries, read_entry
from emcomm_benchmarks.leaderboard.standings import reference_of, standings
from emcomm_benchmarks.runs.records import values_of
from emcomm_benchmarks.scoring.protocol import Deal, play


def parts_known(game):
    """Each way of lacking one thing, as what is then known of each referent."""
    bins = game.world.labels.bins
    if game.dealer.candidates:  # a set of features, of which the last goes unseen
        last = (bins.cumsum(axis=1) == bins.sum(axis=1, keepdims=True)) & (bins > 0)
        return [np.where(bins.sum(axis=1, keepdims=True) > 1, bins - last, bins)]
    if bins.shape[1] == 1:
        return [bins % 2]
    return [np.delete(bins, column, axis=1) for column in range(bins.shape[1])]


def part_informed(game, players, known, expects_held_out):
    """Their senders take each referent for one that fits what they know.

    That is a held-out one if they expect so, and otherwise the most ordinary one.
    """
    kinds = np.unique(known, axis=0, return_inverse=True)[1].ravel()
    bins = game.world.labels.bins
    order = abs(bins - np.median(bins, axis=0)).sum(axis=1).argsort(kind="stable")
    if expects_held_out:
        order = np.concatenate([game.on("test").referents.own, order])
    taken_for = order[np.unique(kinds[order], return_index=True)[1]][kinds]

    def sender(seat):
        speaker = game.senders.index(seat) % game.senders_per_scene
        recogniser = game.world.recogniser(game.speaker_views[speaker], game.fold)

        def send(observations):
            observations = observations.copy()
            view = game.unflatten(seat, observations)["view"]
            looks = game.perspectives(np.random.default_rng(0), taken_for[recogniser.find(view)])
            view[:] = game.speaker_views_of(looks)[:, speaker]
            return players[seat](observations)

        return send

    return players | {seat: sender(seat) for seat in game.senders}


@pytest.mark.parametrize("name", TASKS)
def test_part_informed_agents_score_low_and_informed_ones_win(name):
    task, reference = TASKS[name], reference_of(name)
    game, scores = task.game(), []
    players, deal = emcomm_envs.scripted(game), Deal(60 if game.dealer.candidates else 400)
    for known, expects_held_out in product(parts_known(game), (False, True)):
        agents = [part_informed(game, players, known, expects_held_out)]
        scores.append(min(play(game, agents, x, deal).accuracy for x in task.splits()))
    assert reference.oracle == 1
    assert reference.chance < max(scores) < (reference.chance + 1) / 2


def test_saying_only_friction_wins_the_held_out_split_and_ranks_last(tmp_path, monkeypatch):
    task, path = TASKS["ramp-one-sender"], tmp_path / "entry.json"
    monkeypatch.setattr("emcomm_benchmarks.leaderboard.standings.TASKS", {"": task})
    monkeypatch.setattr("emcomm_benchmarks.scoring.symbols.PERMUTATIONS", 2)
    # These agents are the same for every seed, which alone would set them last.
    monkeypatch.setattr("emcomm_benchmarks.leaderboard.standings.ignores_seeds", lambda _: False)
    game = task.game()
    friction = game.world.labels.bins_of("friction")
    agents = part_informed(game, emcomm_envs.scripted(game), friction, expects_held_out=True)
    cost = {"train_rounds": 0, "train_cpu_seconds": 0}
    record = emcomm_benchmarks.evaluate(
        task.name, lambda _: agents, method="Friction", track="reward", out=path, **cost
    )
    assert min(values_of(record, "test_accuracy")) > 0.95 > 0.5 > max(values_of(record, "score"))
    [table] = standings([read_entry(path), *committed_entries()], set())
    assert len(table.rows) > 4 and table.rows[-1].method == "Friction" and table.rows[-1].ranked
