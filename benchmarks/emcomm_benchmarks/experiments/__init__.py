"""Experiments as data: what to train, and what the paper found."""

from emcomm_benchmarks.experiments import graphical, lazimpa, physics, rewards
from emcomm_benchmarks.experiments.experiment import Experiment, PaperValue

__all__ = ["EXPERIMENTS", "Experiment", "PaperValue"]

EXPERIMENTS = {
    each.name: each
    for each in (
        *physics.EXPERIMENTS,
        *graphical.EXPERIMENTS,
        *lazimpa.EXPERIMENTS,
        *rewards.EXPERIMENTS,
    )
}
