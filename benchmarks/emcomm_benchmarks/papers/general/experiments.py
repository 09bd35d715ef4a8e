"""``reinforce-plus`` and ``hybrid-plus`` at their defaults, and whether questions pay."""

from typing import Any

from emcomm_benchmarks.runs.experiment import Experiment

SEEDS = 10
REWARD, ANSWER = "reinforce-plus", "hybrid-plus"


def _on(world: str, method: str, **fields: Any) -> Experiment:
    name, env_id = f"{world.replace('_', '-')}-{method}", f"emcomm/{world}-v0"
    return Experiment(name, env_id, method, seeds=SEEDS, **fields)


def _three_bits(name: str, about: str, **options: Any) -> Experiment:
    """One sender for each collision, who may send three binary symbols in all."""
    options |= {"senders_per_scene": 1, "vocab_size": 2}
    name, settings = f"collision-bits-{name}", {"rounds": 64_000, "components": 96}
    return Experiment(name, "emcomm/collision-v0", ANSWER, options, settings, SEEDS, about=about)


IN_TURNS = {"max_len": 1, "exchanges": 3, "back_vocab_size": 2}
EXPERIMENTS = (
    _on("attributes", REWARD, on_leaderboard=True),
    _on("zipf", REWARD, on_leaderboard=True),
    _on("ramp", REWARD, on_leaderboard=True),
    _on("collision", REWARD, on_leaderboard=True),
    _on("collision", ANSWER, on_leaderboard=True),
    _on("greg_onehot", REWARD, on_leaderboard=True),
    _on("task_and_talk", REWARD, on_leaderboard=True),
    _on("attributes_large", ANSWER, on_leaderboard=True),
    _three_bits("one-way", "All three in one message.", max_len=3),
    _three_bits("questions", "A binary question before the second and the third.", **IN_TURNS),
    _three_bits("unheard", "The same agents, but no question arrives.", **IN_TURNS, back_erasure=1),
)
