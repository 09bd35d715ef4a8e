from dataclasses import dataclass


@dataclass(frozen=True)
class ReinforceConfig:
    pass
