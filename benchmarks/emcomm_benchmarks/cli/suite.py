"""``emcomm benchmark``."""

import sys
from pathlib import Path

from emcomm_baselines.methods.registry import METHODS, find_method
from emcomm_benchmarks.cli.arguments import Assignments, RunningFlags, parse_assignments
from emcomm_benchmarks.leaderboard.aids import stated_aids
from emcomm_benchmarks.leaderboard.entries import committed_entries
from emcomm_benchmarks.leaderboard.submission import count_seeds
from emcomm_benchmarks.leaderboard.suite import obstacle, train_entries
from emcomm_benchmarks.leaderboard.tasks import LEAST_SEEDS, TASKS, find_task
from emcomm_benchmarks.runs.folder_names import RUNS, spelt
from emcomm_benchmarks.runs.own_methods import method_name
from emcomm_benchmarks.runs.tables import over_seeds
from emcomm_envs.checks import check_count


def benchmark(
    method: str,
    /,
    running: RunningFlags,
    tasks: tuple[str, ...] = (),
    missing: bool = False,
    seeds: tuple[str, ...] = (f"0-{LEAST_SEEDS - 1}",),
    out: Path | None = None,
    settings: Assignments = (),
    pretraining: str | None = None,
    further_views: str | None = None,
    built_in: str | None = None,
) -> None:
    """Train a method on every task of the benchmark, and write its entries. A rerun resumes.

    Args:
        method: Such as reinforce-plus; or FILE.py:NAME for your own.
        tasks: Only these, in this order; `emcomm list` names them.
        missing: Leave out the tasks on which the method has a committed entry.
        seeds: From 0 up, such as 0-9.
        out: Gets a run folder for each task, and entries/; by default runs/benchmark/METHOD,
            with any settings added to that name.
        settings: For the method, on every task, such as rounds=256000.
        pretraining: For your own method: what its agents learned before the game, or "none".
        further_views: Likewise, what they were shown outside the rounds.
        built_in: Likewise, what their design assumes about the world or the language.
    """
    chosen, count = [find_task(name) for name in dict.fromkeys(tasks or TASKS)], count_seeds(seeds)
    check_count("an entry's seeds", count, least=LEAST_SEEDS)
    aids = stated_aids(pretraining=pretraining, further_views=further_views, built_in=built_in)
    found, changes = find_method(method_name(method)), parse_assignments(settings)
    if aids and found.name in METHODS:
        raise ValueError(f"{found.name} is a bundled method, whose aids the board states itself.")
    if missing:
        entered = [x.task for x in committed_entries() if x.record["method"] == found.name]
        chosen = [task for task in chosen if task not in entered]
    playable = []
    for task in chosen:
        if (reason := obstacle(found, task, changes)) is None:
            playable.append(task)
        elif tasks:
            raise ValueError(f"{found.name} cannot play {task.name}: {reason}")
        else:
            print(f"Skipping {task.name}: {reason}", file=sys.stderr)
    if not playable:
        print(f"No task is left for {found.name}.")
        return
    name = "-".join(filter(None, [found.name, spelt({}, changes)]))
    folder = (out or RUNS / "benchmark" / name).expanduser()
    for entry in train_entries(found, playable, count, folder, changes, aids, running):
        print(
            f"{entry.task.name}: {over_seeds(entry.record, 'score')}, in {entry.path}", flush=True
        )
    print(f"To see them on the board: emcomm leaderboard {folder}")
