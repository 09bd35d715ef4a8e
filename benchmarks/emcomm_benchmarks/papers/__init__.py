"""Experiments as data: what to train, and what the paper found."""

from emcomm_benchmarks.leaderboard import baselines as plain
from emcomm_benchmarks.papers.effects.experiments import EXPERIMENTS as EFFECTS
from emcomm_benchmarks.papers.general.experiments import EXPERIMENTS as GENERAL
from emcomm_benchmarks.papers.graphical.experiments import EXPERIMENTS as GRAPHICAL
from emcomm_benchmarks.papers.lazimpa.experiments import EXPERIMENTS as LAZIMPA
from emcomm_benchmarks.papers.physics.experiments import (
    collision,
    physics101,
    ramp,
    springs_scenes_cifar,
)
from emcomm_benchmarks.papers.pictures.experiments import EXPERIMENTS as PICTURES
from emcomm_benchmarks.runs.experiment import Experiment, PaperValue

__all__ = ["EXPERIMENTS", "PHYSICS_PAPER", "Experiment", "PaperValue"]

PHYSICS_PAPER = {
    "The ramp": ramp.EXPERIMENTS,
    "Collisions": collision.EXPERIMENTS,
    "Other domains": springs_scenes_cifar.EXPERIMENTS,
    "Physics 101": physics101.EXPERIMENTS,
}
_OTHERS = (
    GRAPHICAL,
    LAZIMPA,
    EFFECTS,
    GENERAL,
    PICTURES,
    plain.EXPERIMENTS,
)
EXPERIMENTS = {each.name: each for part in (*PHYSICS_PAPER.values(), *_OTHERS) for each in part}
