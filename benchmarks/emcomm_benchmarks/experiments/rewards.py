"""Agents that learn from observations and rewards alone. No paper has these."""

from emcomm_benchmarks.experiments.experiment import Experiment

# The default bonus suits naming objects; the ramp is learned faster with less.
ON_THE_RAMP = {"rounds": 51_200, "entropy_weight": 0.03}

EXPERIMENTS = (
    Experiment("signal-ppo", "emcomm/signal-v0", "ppo", seeds=10),
    Experiment("signal-reinforce", "emcomm/signal-v0", "reinforce", seeds=10),
    Experiment("ramp-ppo", "emcomm/ramp-v0", "ppo", settings=ON_THE_RAMP, seeds=3),
    Experiment("greg-onehot-ppo", "emcomm/greg_onehot-v0", "ppo", seeds=3),
    Experiment(
        "ramp-drawings-ppo", "emcomm/ramp-v0", "ppo", {"channel": "drawing"}, ON_THE_RAMP, seeds=3
    ),
)
