"""The conditions of each effect. Within an effect they differ in one thing only."""

from typing import Any

from emcomm_benchmarks.runs.experiment import Experiment, paper_values

SEEDS = 10
ATTRIBUTES = "emcomm/attributes-v0"
TWO_SYMBOLS = {"n_attributes": 2, "task": "discrimination", "max_len": 2, "vocab_size": 8}


def _kottur(setting: str, unseen: float) -> Experiment:
    settings = {
        "rounds": 1_000_000,
        "batch_size": 1_000,
        "rate": 0.01,
        "end_entropy_share": 0.1,
        "message_reward": "game",
    }
    return Experiment(
        f"kottur-{setting.replace('_', '-')}",
        "emcomm/task_and_talk-v0",
        "rnn-hybrid",
        {"setting": setting},
        settings,
        SEEDS,
        "Kottur et al., 2017",
        paper_values(test_accuracy=unseen, train_accuracy=1.0),
        on_leaderboard=setting == "minimal",
    )


def _ren(name: str, generations: bool) -> Experiment:
    batch, count = 128, 12
    settings: dict[str, Any] = {
        "rounds": count * 250 * batch,
        "batch_size": batch,
        "hidden": 32,
        "rate": 0.01,
        "entropy_weight": 0.2,
    }
    if generations:
        settings |= {
            "reset_senders_every": 250 * batch,
            "reset_receivers_every": 250 * batch,
            "imitation_rounds": 40 * batch,
            "warm_up_rounds": 20 * batch,
            "scramble_failures": True,
        }
    options = TWO_SYMBOLS | {"n_values": 8, "candidates": 15}
    return Experiment(name, ATTRIBUTES, "rnn-hybrid", options, settings, SEEDS, "Ren et al., 2020")


def _li_and_bowling(name: str, resets: bool) -> Experiment:
    method, period = "rnn-reinforce", 15_000
    agents = {
        "batch_size": 100,
        "hidden": 32,
        "rate": 0.01,
        "entropy_weight": 0.1,
        "answer_entropy_weight": 0.05,
    }
    teaching = {"method": method, "settings": agents | {"rounds": period}, "listeners": 3}
    return Experiment(
        name,
        ATTRIBUTES,
        method,
        TWO_SYMBOLS | {"n_values": [8, 4], "candidates": 5},
        agents | {"rounds": 16 * period, "reset_receivers_every": period * resets},
        SEEDS,
        "Li and Bowling, 2019",
        analyses={"ease_of_teaching": teaching},
    )


def _repair(name: str, back_channel: str | None, accuracy: float) -> Experiment:
    settings = {
        "rounds": 300_000,
        "batch_size": 500,
        "rate": 0.01,
        "end_entropy_share": 0.1,
        "message_reward": "game",
        "max_gradient_norm": 1.0,
    }
    return Experiment(
        name,
        "emcomm/repair-v0",
        "rnn-hybrid",
        {"erasure": 0.7, "back_channel": back_channel},
        settings,
        SEEDS,
        "Nikolaus, 2024",
        paper_values({"test_accuracy": accuracy}),
    )


EXPERIMENTS = (
    _kottur("overcomplete", 0.256),
    _kottur("attribute_value", 0.385),
    _kottur("minimal", 0.744),
    _ren("ren-generations", generations=True),
    _ren("ren-no-generations", generations=False),
    _li_and_bowling("li-bowling-resets", resets=True),
    _li_and_bowling("li-bowling-no-resets", resets=False),
    _repair("repair-feedback", "symbols", 0.964),
    _repair("repair-one-way", None, 0.888),
)
