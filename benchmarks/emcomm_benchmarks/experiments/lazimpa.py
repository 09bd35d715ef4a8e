from emcomm_benchmarks.experiments.experiment import Experiment

EXPERIMENTS: tuple[Experiment, ...] = ()
