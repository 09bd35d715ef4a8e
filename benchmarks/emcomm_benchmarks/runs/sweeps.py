"""Train every cell of a grid. A cell that fails is noted, and stops no other."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import rich

from emcomm_baselines.training.method import BaseMethod
from emcomm_baselines.training.stored_games import read_plan
from emcomm_benchmarks.runs.collecting import collect, seed_rows
from emcomm_benchmarks.runs.conditions import Condition, Running, experiment_of
from emcomm_benchmarks.runs.experiment import Experiment
from emcomm_benchmarks.runs.folder_names import RUNS, spelt
from emcomm_benchmarks.runs.grids import Cell, Grid, cells_of
from emcomm_benchmarks.runs.own_methods import current_program
from emcomm_benchmarks.runs.plans import make_plan
from emcomm_benchmarks.runs.records import Record, finished_runs
from emcomm_benchmarks.runs.run_folder import RunFolder
from emcomm_benchmarks.runs.seed_ranges import Seeds, parse_seeds
from emcomm_benchmarks.runs.sweep_folder import SweepFolder
from emcomm_benchmarks.runs.tables import sweep_table
from emcomm_benchmarks.scoring.own_metrics import Measure, Metric, as_metrics
from emcomm_benchmarks.tabular import as_csv
from emcomm_envs.checks import check_count
from emcomm_envs.extras import needs_extra
from emcomm_envs.files import atomic_write

if TYPE_CHECKING:
    import pandas as pd

CELLS_AT_A_TIME = 100
"""Each holds a lock, and macOS lets a process open 256 files."""
DIED = "its process died or ran out of memory"


def sweep(
    method: str | BaseMethod,
    env_id: str,
    grid: Grid,
    *,
    seeds: Seeds = (0,),
    out: str | Path | None = None,
    options: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    metrics: Iterable[Metric | Measure | str] = (),
    **running: Any,
) -> "pd.DataFrame":
    """Train each combination in ``grid``, and return what :func:`collect` gives. A rerun resumes.

    Args:
        method: As for :func:`train`. This and the arguments below hold for every cell.
        env_id: The id of the game.
        grid: The values of options and settings, such as ``{"vocab_size": [5, 10]}``.
        seeds: Such as ``range(5)`` or ``"0-4"``.
        out: The folder; by default one under ``runs``.
        options: For the game.
        settings: For the method.
        metrics: Scores of your own.
        running: As for :func:`train`.

    >>> grid = {"vocab_size": [2, 10]}
    >>> table = sweep("reinforce", "emcomm/signal-v0", grid, settings={"rounds": 256})
    >>> table.vocab_size.tolist()
    [2, 10]
    """
    base = experiment_of(method, env_id, options, settings)
    how = Running.of(running)
    return collect(run_sweep(base, grid, parse_seeds(seeds), out, how, as_metrics(metrics)))


def run_sweep(
    base: Experiment,
    grid: Grid,
    seeds: Sequence[int],
    out: str | Path | None,
    running: Running,
    metrics: Sequence[Metric],
) -> Path:
    """Train, write and show the results, and return their folder."""
    with needs_extra("train"):
        from emcomm_benchmarks.runs.figures.sweep import save_sweep_figure
        from emcomm_benchmarks.runs.locks import locked
        from emcomm_benchmarks.runs.runner import check_running

    check_count("the number of seeds", len(seeds))
    check_running(running.device, running.workers, running.scheduler, running.tensorboard)
    check_count("measure_every", running.measure_every, least=0)
    cells = cells_of(base, grid)
    name = "-".join(filter(None, [base.name, spelt(base.options, base.settings), "sweep"]))
    folder = SweepFolder(Path(out or RUNS / name).expanduser())
    folder.check_free()
    refused, program = _refused(base, cells), current_program(str(base.method))
    with locked(folder.path.resolve()):
        training = _Sweep(folder, cells, seeds)
        for name, reason in refused.items():
            training.fail(name, seeds, reason)
        conditions = [
            Condition(x.of(base), seeds, folder.path / x.name, metrics, program)
            for x in cells
            if x.name not in refused
        ]
        for start in range(0, len(conditions), CELLS_AT_A_TIME):
            training.train(conditions[start : start + CELLS_AT_A_TIME], running)
        with atomic_write(folder.results) as file:
            file.write(as_csv(seed_rows(folder.path)))
        records = [(x.values, training.records.get(x.name, {"runs": []})) for x in cells]
        if not any(finished_runs(record) for _, record in records):
            raise ValueError(f"Every seed failed; see {folder.results}.")
        title = f"{base.method} on {base.env_id}"
        rich.print(sweep_table(title, records, training.failures(cells)))
        save_sweep_figure(title, records, folder.figure)
    print(f"Results: {folder.results}\nFigure: {folder.figure}")
    return folder.path


def _refused(base: Experiment, cells: Sequence[Cell]) -> dict[str, str]:
    """Why cells cannot be trained at all. If none can, the mistake is in what they share."""
    errors = {}
    for cell in cells:
        try:
            make_plan(cell.of(base))
        except Exception as error:  # a user's own settings may raise anything
            errors[cell.name] = _reason(error)
    if len(errors) == len(cells):
        raise ValueError(f"No cell can be trained. In {cells[0].name}: {errors[cells[0].name]}")
    return errors


class _Sweep:
    def __init__(self, folder: SweepFolder, cells: Sequence[Cell], seeds: Sequence[int]) -> None:
        self.records: dict[str, Record] = {}
        self._folder, self._cells = folder, folder.cells()
        retried = set(map(str, seeds))
        for cell in cells:
            errors = self._cells.get(cell.name, {}).get("errors", {})
            kept = {seed: error for seed, error in errors.items() if seed not in retried}
            self._cells[cell.name] = cell.changes | {"errors": kept}
        folder.write_cells(self._cells)

    def fail(self, name: str, seeds: Sequence[int], reason: str) -> None:
        which = f", seed {seeds[0]}" if len(seeds) == 1 else ""
        print(f"{name}{which} failed: {reason}", file=sys.stderr)
        self._cells[name]["errors"] |= dict.fromkeys(map(str, seeds), reason)
        self._folder.write_cells(self._cells)

    def failures(self, cells: Sequence[Cell]) -> dict[str, list[str]]:
        """By cell, the error of each seed that failed."""
        failures = {}
        for name in (cell.name for cell in cells):
            runs = self.records.get(name, {}).get("runs", ())
            diverged = [run["error"] for run in runs if run["status"] != "finished"]
            if errors := [*self._cells[name]["errors"].values(), *diverged]:
                failures[name] = errors
        return failures

    def train(self, conditions: Sequence[Condition], running: Running) -> None:
        """A worker that dies breaks its whole pool, so the cells under way are then tried alone."""
        while conditions:
            try:
                self._train(conditions, running)
                return
            except BrokenExecutor:
                running = replace(running, overwrite=False)
                left = [x for x in conditions if x.experiment.name not in self.records]
                if not (suspects := [x for x in left if _under_way(x)]):
                    raise
            for suspect in suspects:
                try:
                    self._train([suspect], running)
                except BrokenExecutor:
                    done = RunFolder(suspect.out).runs()
                    self.records[suspect.experiment.name] = read_plan(suspect.out) | {
                        "runs": list(done.values())
                    }
                    undone = [seed for seed in suspect.seeds if seed not in done]
                    self.fail(suspect.experiment.name, undone, DIED)
            conditions = [x for x in left if x not in suspects]

    def _train(self, conditions: Sequence[Condition], running: Running) -> None:
        from emcomm_benchmarks.runs.runner import run

        def on_error(condition: Condition, seed: int, error: Exception) -> None:
            self.fail(condition.experiment.name, [seed], _reason(error))

        with closing(run(conditions, on_error=on_error, **vars(running))) as finishing:
            for condition, record in finishing:
                self.records[condition.experiment.name] = record


def _reason(error: Exception) -> str:
    kind = "" if isinstance(error, ValueError | OSError) else f"{type(error).__name__}: "
    return " ".join([f"{kind}{error!s:.500}", *getattr(error, "__notes__", ())])


def _under_way(condition: Condition) -> bool:
    seeds = map(RunFolder(condition.out).seed, condition.seeds)
    return any(seed.folder.exists() and not seed.run.exists() for seed in seeds)
