from dataclasses import dataclass


@dataclass(frozen=True)
class LazimpaConfig:
    pass
