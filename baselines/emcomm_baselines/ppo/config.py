from dataclasses import dataclass


@dataclass(frozen=True)
class PPOConfig:
    pass
