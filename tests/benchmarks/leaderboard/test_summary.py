"""The intervals, and the ranking of methods over all tasks."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from emcomm_benchmarks import TASKS
from emcomm_benchmarks.leaderboard.bootstrap import bootstrap_interval, interquartile_mean
from emcomm_benchmarks.leaderboard.entries import Entry, read_entry
from emcomm_benchmarks.leaderboard.standings import standings
from emcomm_benchmarks.leaderboard.summary import summarise
from emcomm_benchmarks.runs.records import RESULTS, values_of

CHANCES = {"signal": 0.2, "attributes": 0.01, "task-and-talk": 4 / 51, "greg-onehot": 0.1}
EVERYWHERE = {task: [0.5, 0.6, 0.7, 0.8, 0.9] for task in CHANCES}


@pytest.fixture(autouse=True)
def four_tasks(monkeypatch):
    tasks = {name: TASKS[name] for name in CHANCES}
    monkeypatch.setattr("emcomm_benchmarks.leaderboard.standings.TASKS", tasks)


def entries(method, scores_by_task, shuffled=0.0, **config):
    def run(seed, score):
        scores = {"test_accuracy": score, "train_accuracy": 1, "shuffled_accuracy": shuffled}
        costs = {"train_rounds": 100, "train_cpu_seconds": 1}
        return {"status": "finished", "scores": scores, "language": {"seed": seed}, **costs}

    for task, scores in scores_by_task.items():
        about = {"method": method, "track": "reward", "env_id": TASKS[task].env_id}
        plan = {"config": config, "own_rounds": True, "eval_options": {"rounds": 5_000}}
        runs = [run(seed, score) for seed, score in enumerate(scores)]
        yield Entry(TASKS[task], about | plan | {"runs": runs}, Path())


def summary_of(*groups):
    board = standings([entry for group in groups for entry in group], set())
    return {overall.method: overall for overall in summarise(board)}


def test_the_interval_is_scipys_percentile_bootstrap():
    values = values_of(read_entry(RESULTS / "ramp-one-sender.json").record, "score")
    theirs = stats.bootstrap([values], np.mean, method="percentile", random_state=1)
    assert bootstrap_interval(values) == pytest.approx(theirs.confidence_interval, abs=0.002)


def test_the_interval_of_shared_rounds_holds_the_luck_of_their_deal():
    assert bootstrap_interval([0.5] * 5) == (0.5, 0.5)
    expected = np.array(stats.binom.interval(0.95, 200, 0.5)) / 200
    assert bootstrap_interval([0.5] * 5, shared_rounds=200) == pytest.approx(expected, abs=0.006)


def test_a_task_with_more_seeds_weighs_no_more():
    tasks = list(np.random.default_rng(0).random((4, 5)))
    more = [np.tile(tasks[0], 16), *tasks[1:]]
    assert interquartile_mean(more) == pytest.approx(stats.trim_mean(np.ravel(tasks), 0.25))


def test_the_overall_score_is_scipys_trimmed_mean_with_its_stratified_bootstrap():
    scores = dict(zip(CHANCES, np.random.default_rng(0).uniform(0.2, 1, (4, 5)), strict=True))
    overall = summary_of(entries("mine", {task: x.tolist() for task, x in scores.items()}))["mine"]
    normalised = [(scores[task] - chance) / (1 - chance) for task, chance in CHANCES.items()]

    def trimmed(*tasks, axis=-1):
        return stats.trim_mean(np.concatenate(tasks, axis), 0.25, axis)

    theirs = stats.bootstrap(normalised, trimmed, method="percentile", random_state=1)
    assert overall.score == pytest.approx(trimmed(*normalised)) and overall.missing == []
    assert overall.interval == pytest.approx(theirs.confidence_interval, abs=0.005)


def test_leaving_a_task_out_never_helps():
    failing = EVERYWHERE | dict.fromkeys(["signal", "greg-onehot"], [0.0] * 5)
    two = {task: EVERYWHERE[task] for task in ("attributes", "task-and-talk")}
    found = summary_of(entries("two", two), entries("failing", failing), entries("all", EVERYWHERE))
    assert list(found) == ["all", "failing", "two"]
    assert found["all"].score > found["failing"].score == pytest.approx(found["two"].score)
    assert found["two"].missing == ["signal", "greg-onehot"]


def test_a_task_that_a_method_cannot_play_is_not_awaited():
    symbols = {task: x for task, x in EVERYWHERE.items() if task != "greg-onehot"}
    found = summary_of(entries("rnn-reinforce", symbols), entries("reinforce-plus", symbols))
    assert (found["rnn-reinforce"].missing, found["rnn-reinforce"].unplayable) == (
        [],
        ["greg-onehot"],
    )
    assert found["reinforce-plus"].missing == ["greg-onehot"]
    assert found["rnn-reinforce"].score == found["reinforce-plus"].score


def test_neither_a_flagged_row_nor_a_better_try_counts():
    perfect = {task: [1.0] * 5 for task in CHANCES}
    plain = summary_of(entries("reinforce-plus", EVERYWHERE))["reinforce-plus"]
    found = summary_of(
        entries("reinforce-plus", perfect, rate=0.5),
        entries("reinforce-plus", EVERYWHERE),
        entries("leaky", perfect, shuffled=0.9),
    )
    assert list(found) == ["reinforce-plus"] and found["reinforce-plus"].score == plain.score < 1
