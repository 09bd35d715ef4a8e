"""What each of four senders speaks of, which is how the paper explains specialisation."""

from collections.abc import Callable

import numpy as np

from emcomm_benchmarks.papers.comparisons import Difference, Mean, Sample
from emcomm_benchmarks.papers.physics.titles import linked
from emcomm_benchmarks.runs.experiment import PaperValue
from emcomm_benchmarks.runs.records import Record

SPRINGS, TILING, RAMP = "spring-mass", "spring-mass-tiling", "ramp-first-frames"


def _nats(run: Record, sender: int) -> dict[str, float]:
    """By attribute, summed over the sender's positions."""
    language = run["language"]
    bits = np.split(np.array(language["mutual_information"]), language["senders"])[sender]
    return dict(zip(language["attributes"], np.log(2) * bits.sum(axis=0), strict=True))


def _specialisation(experiment: str, sender: int, paper: float, recomputed: bool = False) -> Mean:
    def sender_specialisation(run: Record) -> float:
        first, second = _nats(run, sender).values()
        return abs(first - second) / (first + second) if first + second else 0.0

    sample = Sample(experiment, sender_specialisation, like="specialisation")
    label = f"Specialisation of sender {sender}: {linked(experiment)}"
    return Mean(label, sample, PaperValue(paper, recomputed=recomputed))


def _speaks_of(
    experiment: str, sender: int, attribute: str, other: str, paper: float | None = None
) -> Difference:
    def about(name: str) -> Callable[[Record], float]:
        def sender_nats(run: Record) -> float:
            return _nats(run, sender)[name]

        return sender_nats

    label = f"Nats from sender {sender}, {attribute} minus {other}: {linked(experiment)}"
    first, second = (Sample(experiment, about(name)) for name in (attribute, other))
    return Difference(label, first, second, paper, paired=True)


def first_senders_nats(run: Record) -> float:
    return sum(_nats(run, 0).values())


MECHANISM = (
    _speaks_of(SPRINGS, 0, "damping", "stiffness"),
    Mean(
        f"Nats from sender 0, which sees no motion: {linked(RAMP)}",
        Sample(RAMP, first_senders_nats),
        PaperValue(0),
    ),
    _speaks_of(RAMP, 1, "friction", "elasticity"),
    _speaks_of(RAMP, 2, "elasticity", "friction"),
    _speaks_of(RAMP, 3, "elasticity", "friction"),
)
"""Section 4.3 and Table 15."""
BY_ENCODER = (
    _specialisation(SPRINGS, 0, 0.992),
    _specialisation(SPRINGS, 1, 0.97),
    _specialisation(SPRINGS, 2, 0.956, recomputed=True),
    _specialisation(SPRINGS, 3, 0.87),
    _speaks_of(TILING, 0, "damping", "stiffness", 1.225),
    _specialisation(TILING, 1, 0.25),
    _specialisation(TILING, 2, 0.815, recomputed=True),
    _specialisation(TILING, 3, 0.22),
)
"""Appendix C."""
