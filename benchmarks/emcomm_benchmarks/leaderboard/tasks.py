"""The tasks. A change to any of them, or to how they are scored, is a new ``VERSION``."""

from dataclasses import dataclass, field
from typing import Any

from emcomm_benchmarks.scoring.protocol import RANKED_SPLITS
from emcomm_envs import Game, make_game
from emcomm_envs.checks import check_choice

VERSION = 2
"""Version 1 had the first eight tasks, with the same games. So its entries still count."""
LEAST_SEEDS = 5
"""An entry has the seeds from 0 up, with none left out."""

TRACKS = {
    "reward": "Reward only",
    "answer": "Answer revealed, no gradient between agents",
    "gradients": "Gradients through the channel",
}
OF_COMPOSITION = ("posdis", "bosdis", "topsim")


@dataclass(frozen=True)
class BenchmarkTask:
    name: str
    summary: str
    env_id: str
    data_checksum: str
    metrics: tuple[str, ...]
    """The scores of the language that the leaderboard shows."""
    options: dict[str, Any] = field(default_factory=dict)

    def game(self) -> Game:
        """On its training split."""
        game = make_game(self.env_id, **self.options)
        if game.world.checksum != self.data_checksum:
            raise ValueError(f"The data of {self.env_id} here is not the benchmark's.")
        return game

    def splits(self) -> list[str]:
        """Those whose lowest accuracy is the score."""
        return [name for name in self.game().dealer.splits if name in RANKED_SPLITS]


_TASKS = (
    BenchmarkTask(
        "signal",
        "Name one of five objects.",
        "emcomm/signal-v0",
        "f6ab8a7100b4cce2e8239ecf",
        ("entropy",),
    ),
    BenchmarkTask(
        "attributes",
        "Name three attributes, in unseen combinations.",
        "emcomm/attributes-v0",
        "1525378b6bd4526be02754f7",
        OF_COMPOSITION,
    ),
    BenchmarkTask(
        "zipf",
        "Name 100 common and rare inputs, in messages of any length.",
        "emcomm/zipf-v0",
        "465c77f85faf0c7f274fa994",
        ("length_by_token",),
    ),
    BenchmarkTask(
        "ramp",
        "Compare two balls' elasticity and friction, with four senders a scene.",
        "emcomm/ramp-v0",
        "fb2284890c5cdae768eb54ab",
        OF_COMPOSITION,
    ),
    BenchmarkTask(
        "ramp-one-sender",
        "Compare two balls' elasticity and friction, with just two symbols for each ball.",
        "emcomm/ramp-v0",
        "fb2284890c5cdae768eb54ab",
        OF_COMPOSITION,
        {"senders_per_scene": 1},
    ),
    BenchmarkTask(
        "collision",
        "Compare two collisions' mass ratio and restitution.",
        "emcomm/collision-v0",
        "ee8cb6f8fcb81eb0235b86b4",
        OF_COMPOSITION,
    ),
    BenchmarkTask(
        "greg-onehot",
        "Learn to draw single features, and be understood about pairs.",
        "emcomm/greg_onehot-v0",
        "377f6897e910beed7b71f6bc",
        ("drawing_topsim",),
    ),
    BenchmarkTask(
        "greg-unshared",
        "Learn to draw single MNIST digits, and be understood about pairs in other images.",
        "emcomm/greg_unshared-v0",
        "38bbc504d6781434e824d053",
        ("drawing_topsim",),
    ),
    BenchmarkTask(
        "task-and-talk",
        "Ask about an unseen object, and name the two attributes that only you know are wanted.",
        "emcomm/task_and_talk-v0",
        "4331dcd4bcd8f1ec03a546de",
        ("influence/sender", "influence/receiver"),
    ),
    BenchmarkTask(
        "attributes-large",
        "Name two attributes of a hundred values each, in unseen combinations.",
        "emcomm/attributes_large-v0",
        "995ad8ce8f1201ff38ce4c56",
        ("posdis", "topsim", "ood_accuracy"),
    ),
    BenchmarkTask(
        "shapes-naming",
        "Name a colour and a shape from pixels, in unseen combinations.",
        "emcomm/shapes-v0",
        "f82ff5d848aa1e3fe1b76e99",
        OF_COMPOSITION,
        # Among ten candidates, the colour alone would win 70% of the held-out rounds.
        {"task": "reconstruction"},
    ),
    BenchmarkTask(
        "abstract-scenes",
        "Compare the number and size of shapes in two scenes, of which each sender sees a quarter.",
        "emcomm/abstract_scenes-v0",
        "455d1b79f5502cfb0a612736",
        OF_COMPOSITION,
    ),
    BenchmarkTask(
        "ramp-damping",
        "Compare two balls' elasticity, friction and damping, with three symbols for each ball.",
        "emcomm/ramp_damping-v0",
        "4cd8eb8c546140f9ef09c260",
        OF_COMPOSITION,
    ),
    BenchmarkTask(
        "flat-drop",
        "Compare two balls' elasticity and friction from a throw onto flat ground.",
        "emcomm/flat_drop-v0",
        "9ee62fc5dfe6afa1102be3cf",
        OF_COMPOSITION,
    ),
    BenchmarkTask(
        "greg-triples",
        "Learn to draw ten single features, and be understood about any three, among all 120.",
        "emcomm/greg_onehot-v0",
        "1a70639430df4b6cde0bcd25",
        ("drawing_topsim",),
        {"features": 10, "composition_size": 3},
    ),
)
TASKS = {task.name: task for task in _TASKS}


def find_task(name: str) -> BenchmarkTask:
    check_choice("task", name, TASKS)
    return TASKS[name]
