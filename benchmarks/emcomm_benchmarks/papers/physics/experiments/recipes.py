"""How the physics paper's runs differ from the defaults of ``gumbel-il``, which are its ramp's."""

from typing import Any

ONE_SENDER: dict[str, Any] = {"senders_per_scene": 1}
"""The paper's "2 agents" in simulated scenes: one sender, applied to A and to B."""
CHECKED_OFTEN: dict[str, Any] = {"select_every": 10}
LONG_PRETRAINING = CHECKED_OFTEN | {"oracle_epochs": 200}
NO_PRETRAINING: dict[str, Any] = {"oracle_epochs": 0}
TABLE_13: dict[str, Any] = {"batch_size": 64, "start_temperature": 2.0, "end_temperature": 0.5}
OTHER_DOMAINS = TABLE_13 | NO_PRETRAINING

CPU_TIME = "only CPU time, which we have not spent"
CHOSEN_ON_HOLDOUT = "The paper chose its snapshot on the held-out pairs; we do not."
