"""Experiments as data: what to train, and what the paper found."""

from emcomm_benchmarks.experiments import (
    collision,
    domains,
    footage,
    graphical,
    lazimpa,
    plain,
    ramp,
)
from emcomm_benchmarks.experiments.experiment import Experiment, PaperValue

__all__ = ["EXPERIMENTS", "PHYSICS_PAPER", "Experiment", "PaperValue"]

PHYSICS_PAPER = {
    "The ramp": ramp.EXPERIMENTS,
    "Collisions": collision.EXPERIMENTS,
    "Other domains": domains.EXPERIMENTS,
    "Physics 101": footage.EXPERIMENTS,
}
_OTHERS = (graphical.EXPERIMENTS, lazimpa.EXPERIMENTS, plain.EXPERIMENTS)
EXPERIMENTS = {each.name: each for part in (*PHYSICS_PAPER.values(), *_OTHERS) for each in part}
