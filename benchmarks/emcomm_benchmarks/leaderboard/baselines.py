"""Plain baselines for the leaderboard's tasks, mostly from rewards alone. No paper has these."""

from typing import Any

from emcomm_baselines.methods.policy_gradient.config import FIRST_DEFAULTS
from emcomm_benchmarks.leaderboard.tasks import TASKS
from emcomm_benchmarks.runs.experiment import Experiment

# The default bonus suits naming objects; the ramp is learned faster with less.
ON_THE_RAMP = FIRST_DEFAULTS | {"rounds": 51_200, "entropy_weight": 0.03}
# Two hidden layers without decay learn a dialogue's training objects by heart.
IN_DIALOGUES = {"layers": 1, "rate": 0.01, "weight_decay": 0.1, "entropy_weight": 0.3}


def _entry(name: str, world: str, method: str, seeds: int = 5, **fields: Any) -> Experiment:
    return Experiment(
        name, f"emcomm/{world}-v0", method, seeds=seeds, on_leaderboard=True, **fields
    )


def _dialogue(world: str, **settings: Any) -> Experiment:
    name, env_id = f"{world.replace('_', '-')}-reinforce", f"emcomm/{world}-v0"
    is_task = any(task.env_id == env_id for task in TASKS.values())
    return Experiment(
        name, env_id, "reinforce", {}, IN_DIALOGUES | settings, seeds=5, on_leaderboard=is_task
    )


EXPERIMENTS = (
    _entry("signal-ppo", "signal", "ppo", seeds=10, settings=FIRST_DEFAULTS),
    _entry("signal-reinforce", "signal", "reinforce", seeds=10, settings=FIRST_DEFAULTS),
    *(
        _entry(f"signal-{method}", "signal", method, settings={"rounds": 128_000})
        for method in ("rnn-gumbel", "rnn-hybrid", "rnn-reinforce")
    ),
    _entry("attributes-ppo", "attributes", "ppo"),
    _entry("attributes-reinforce", "attributes", "reinforce"),
    _entry("attributes-gumbel-il", "attributes", "gumbel-il"),
    _entry("zipf-reinforce", "zipf", "reinforce", settings=FIRST_DEFAULTS),
    _entry("ramp-ppo", "ramp", "ppo", settings=ON_THE_RAMP),
    _entry("collision-reinforce", "collision", "reinforce", settings=ON_THE_RAMP),
    _entry("greg-onehot-ppo", "greg_onehot", "ppo", settings=FIRST_DEFAULTS),
    Experiment(
        "ramp-drawings-ppo", "emcomm/ramp-v0", "ppo", {"channel": "drawing"}, ON_THE_RAMP, seeds=3
    ),
    _dialogue("task_and_talk", rounds=512_000, hidden=128),
    # With a hidden layer, most seeds never get beyond chance through ten noisy bits.
    _dialogue(
        "repair",
        rounds=256_000,
        batch_size=1_024,
        layers=0,
        hidden=32,
        rate=0.02,
        entropy_weight=0.2,
    ),
    _dialogue("circle", rounds=102_400, hidden=32),
)
