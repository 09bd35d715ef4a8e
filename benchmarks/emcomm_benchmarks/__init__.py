"""Experiments, their records and figures, the benchmark, and the ``emcomm`` command."""

from emcomm_benchmarks.benchmark.submission import evaluate
from emcomm_benchmarks.benchmark.tasks import TASKS, TRACKS

__all__ = ["TASKS", "TRACKS", "evaluate"]
