"""``emcomm list``."""

import statistics
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal

import rich
from rich import box
from rich.table import Table

from emcomm_baselines import METHODS
from emcomm_benchmarks.leaderboard.tasks import TASKS
from emcomm_benchmarks.papers import EXPERIMENTS
from emcomm_benchmarks.runs.records import committed_record, finished_runs
from emcomm_envs.catalogue import CATALOGUE


def list_all(
    kinds: tuple[Literal["games", "methods", "tasks", "experiments"], ...] = (), /
) -> None:
    """Show the games, the methods, the benchmark's tasks and the papers' experiments.

    Args:
        kinds: Only these: games, methods, tasks or experiments.
    """
    tables: dict[str, Callable[[], None]] = {
        "games": partial(_list_summaries, "Game", CATALOGUE),
        "methods": partial(_list_summaries, "Method", METHODS),
        "tasks": partial(_list_summaries, "Benchmark task", TASKS),
        "experiments": list_experiments,
    }
    for kind in kinds or tables:
        tables[kind]()


def _list_summaries(header: str, entries: Mapping[str, Any]) -> None:
    table = Table(header, "", box=box.SIMPLE_HEAD)
    table.columns[0].no_wrap = True
    for name, entry in entries.items():
        table.add_row(name, entry.summary)
    rich.print(table)


def list_experiments() -> None:
    table = Table("Experiment", "From", "Seeds", "CPU s a seed", box=box.SIMPLE_HEAD)
    table.columns[0].no_wrap = True
    for name, experiment in EXPERIMENTS.items():
        cost = f"needs {experiment.needs}" if experiment.needs else "not measured"
        if record := committed_record(name):
            runs = finished_runs(record)
            seconds = (run["train_cpu_seconds"] + run.get("eval_cpu_seconds", 0) for run in runs)
            cost = f"{statistics.mean(seconds):.0f}"
        table.add_row(name, experiment.source, str(experiment.seeds), cost)
    rich.print(table)
