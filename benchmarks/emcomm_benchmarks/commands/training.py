"""``emcomm train`` and ``emcomm reproduce``."""

from collections.abc import Sequence
from pathlib import Path

import rich

from emcomm_benchmarks.commands.arguments import (
    Assignments,
    Running,
    RunningFlags,
    parse_assignments,
    parse_seeds,
)
from emcomm_benchmarks.commands.listing import list_experiments
from emcomm_benchmarks.experiments import EXPERIMENTS, Experiment
from emcomm_benchmarks.records import Record, committed_record, finished_runs
from emcomm_benchmarks.run_folder import RunFolder
from emcomm_benchmarks.tables import closing_table
from emcomm_envs.checks import check_choice
from emcomm_envs.extras import needs_extra

RUNS = Path("runs")


def train(
    method: str,
    env_id: str,
    /,
    running: RunningFlags,
    seeds: tuple[str, ...] = ("0",),
    out: Path | None = None,
    options: Assignments = (),
    settings: Assignments = (),
) -> None:
    """Train a method on a game, score it, and draw a figure.

    Args:
        method: Such as gumbel-il.
        env_id: Such as emcomm/ramp-v0.
        seeds: Numbers, or ranges such as 0-19.
        out: The run folder; by default runs/METHOD-GAME.
        options: For the game, such as senders_per_scene=1 vocab_size=10.
        settings: For the method, such as epochs=200.
    """
    name = f"{method}-{env_id.rpartition('/')[2]}"
    changes = parse_assignments(options), parse_assignments(settings)
    experiment = Experiment(name, env_id, method, *changes)
    run_and_show(experiment, parse_seeds(seeds), out or RUNS / name, running)


def reproduce(
    experiment: str | None = None,
    /,
    *,
    running: RunningFlags,
    seeds: tuple[str, ...] = (),
    out: Path | None = None,
    report: bool = False,
) -> None:
    """Retrain an experiment of a paper, and print its numbers beside ours.

    Args:
        experiment: Its name, or "all". Without one, the experiments are listed.
        seeds: Numbers, or ranges such as 0-19; by default as many as the paper ran.
        out: The run folder; by default runs/EXPERIMENT. For "all", their parent.
        report: Train nothing, and show the records that ship with the package; with --out,
            also draw their figures.
    """
    if experiment is None and not report:
        list_experiments()
        return
    check_choice("experiment", experiment or "all", [*EXPERIMENTS, "all"])
    for name, chosen in EXPERIMENTS.items():
        if experiment not in (name, "all", None):
            continue
        if not report:
            folder = out if out and experiment == name else (out or RUNS) / name
            run_and_show(chosen, parse_seeds(seeds) or range(chosen.seeds), folder, running)
        elif record := committed_record(name):
            rich.print(closing_table(record, chosen.paper))
            if out:
                _save_figure(record, chosen, out / f"{name}.png")
        else:
            print(f"{name} has no committed record.")


def run_and_show(experiment: Experiment, seeds: Sequence[int], out: Path, running: Running) -> None:
    with needs_extra("train"):
        from emcomm_benchmarks.runner import run

    folder = RunFolder(out.expanduser())
    record = run(experiment, seeds, folder.path, **vars(running))
    if not finished_runs(record):
        raise ValueError(f"Every seed failed; see {folder.result}.")
    rich.print(closing_table(record, experiment.paper))
    print(f"Record: {folder.result}")
    _save_figure(record, experiment, folder.figure)


def _save_figure(record: Record, experiment: Experiment, path: Path) -> None:
    with needs_extra("train"):
        from emcomm_benchmarks.figures import save_figure

    save_figure(record, experiment.paper, path)
    print(f"Figure: {path}")
