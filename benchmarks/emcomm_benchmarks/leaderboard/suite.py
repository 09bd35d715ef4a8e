"""Train one method on the benchmark's tasks, and write an entry for each."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from emcomm_baselines.training.method import BaseMethod
from emcomm_benchmarks.leaderboard.entries import Entry, read_entry
from emcomm_benchmarks.leaderboard.tasks import VERSION, BenchmarkTask
from emcomm_benchmarks.runs.conditions import Condition, Running, experiment_of
from emcomm_benchmarks.runs.records import write_json
from emcomm_envs.extras import needs_extra

ENTRIES = "entries"
"""The folder beside the tasks' run folders. All in it is made anew from those."""


def entries_at(path: Path) -> list[Entry]:
    """All that a folder of `emcomm benchmark` holds, or else the one entry that the path is."""
    folder = path if path.name == ENTRIES else path / ENTRIES
    return [read_entry(each) for each in sorted(folder.glob("*.json")) or [path]]


def obstacle(
    method: BaseMethod, task: BenchmarkTask, settings: Mapping[str, Any] | None = None
) -> str | None:
    """Why the method cannot play the task."""
    game, config = task.game(), method.configured(settings or {})
    try:
        method.check(game, config)
    except ValueError as error:
        return str(error)
    return None


def train_entries(
    method: BaseMethod,
    tasks: Iterable[BenchmarkTask],
    seeds: int,
    out: Path,
    settings: Mapping[str, Any],
    aids: Mapping[str, str],
    running: Running,
) -> Iterator[Entry]:
    """Yield each task's entry as its last seed ends. A rerun trains only what is lacking.

    A task that fails does not stop the others. It is raised once they have ended.
    """
    with needs_extra("train"):
        from emcomm_benchmarks.runs.runner import run

    conditions = [_condition(method, task, range(seeds), out, settings) for task in tasks]
    failed: dict[str, str] = {}

    def note(condition: Condition, seed: int, error: Exception) -> None:
        print(f"{condition.experiment.name}, seed {seed} failed: {error}", file=sys.stderr)
        failed.setdefault(condition.out.name, f"seed {seed}: {error}")

    with closing(run(conditions, on_error=note, **vars(running))) as finishing:
        for condition, _ in finishing:
            if condition.out.name in failed:
                continue
            try:
                record = read_entry(condition.out).stored
            except ValueError as error:
                failed[condition.out.name] = str(error)
                continue
            path = out / ENTRIES / f"{condition.experiment.name}.json"
            stated = {"aids": dict(aids)} if aids else {}
            write_json(path, {"benchmark_version": VERSION, **stated, **record})
            yield read_entry(path)
    if failed:
        raise ValueError(" ".join(f"{task} has no entry: {why}" for task, why in failed.items()))


def _condition(
    method: BaseMethod,
    task: BenchmarkTask,
    seeds: Sequence[int],
    out: Path,
    settings: Mapping[str, Any],
) -> Condition:
    experiment = experiment_of(method, task.env_id, task.options, settings)
    return Condition(replace(experiment, name=f"{task.name}-{method.name}"), seeds, out / task.name)
