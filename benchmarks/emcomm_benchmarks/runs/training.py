"""Train the seeds of experiments into their run folders, and show the results."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import rich

from emcomm_baselines.training.method import BaseMethod
from emcomm_benchmarks.runs.conditions import Condition, Running, experiment_of
from emcomm_benchmarks.runs.experiment import Experiment
from emcomm_benchmarks.runs.folder_names import default_folder
from emcomm_benchmarks.runs.mixed_seeds import mixtures
from emcomm_benchmarks.runs.records import Record, finished_runs, seeds_by_code
from emcomm_benchmarks.runs.run_folder import RunFolder
from emcomm_benchmarks.runs.seed_ranges import Seeds, parse_seeds
from emcomm_benchmarks.runs.tables import closing_table
from emcomm_benchmarks.scoring.own_metrics import Measure, Metric, as_metrics
from emcomm_envs.extras import needs_extra


def train(
    method: str | BaseMethod,
    env_id: str,
    *,
    seeds: Seeds = (0,),
    out: str | Path | None = None,
    options: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    metrics: Iterable[Metric | Measure | str] = (),
    **running: Any,
) -> Record:
    """Do what ``emcomm train`` does, and return the record. A rerun resumes.

    Args:
        method: A bundled method's name, a ``Method`` of your own, or ``"FILE.py:NAME"``.
        env_id: The id of the game.
        seeds: Such as ``range(5)`` or ``"0-4"``.
        out: The run folder; by default one under ``runs``, named after the other arguments.
        options: For the game.
        settings: For the method.
        metrics: Scores of your own: each a :class:`Metric`, or its function alone.
        running: ``device``, ``workers``, ``scheduler``, ``measure_every``, ``tensorboard`` and
            ``overwrite``, as the command's flags.

    >>> record = train("reinforce", "emcomm/signal-v0", settings={"rounds": 256}, out="runs/a")
    >>> [run["seed"] for run in record["runs"]]
    [0]
    """
    experiment, how = experiment_of(method, env_id, options, settings), Running.of(running)
    folder = Path(out) if out else default_folder(experiment)
    condition = Condition(experiment, parse_seeds(seeds), folder, as_metrics(metrics))
    return run_and_show([condition], how)[0]


def run_and_show(
    conditions: Sequence[Condition], running: Running, data_folder: Path = Path()
) -> list[Record]:
    """The records come in the order in which they end."""
    with needs_extra("train"):
        from emcomm_benchmarks.runs.runner import run

    records, failed = [], []
    with closing(run(conditions, data_folder=data_folder, **vars(running))) as finishing:
        for condition, record in finishing:
            folder = RunFolder(condition.out.expanduser())
            if not finished_runs(record):
                failed.append(str(folder.result))
                continue
            records.append(record)
            show_record(record, condition.experiment)
            print(f"Record: {folder.result}")
            draw_record(record, condition.experiment, folder.figure)
    if failed:
        raise ValueError(f"Every seed failed; see {', '.join(failed)}.")
    return records


def show_record(record: Record, experiment: Experiment) -> None:
    rich.print(closing_table(record, experiment.paper))
    if len(programs := seeds_by_code(record["runs"])) > 1:
        print(f"MIXED: {len(programs)} versions of the code of {record['method']} trained these.")
        for checksum, seeds in programs.items():
            print(f"  {checksum}: seed(s) {', '.join(map(str, seeds))}")
    for mixture in mixtures(record):
        print(f"MIXED: {mixture}")


def draw_record(record: Record, experiment: Experiment, path: Path) -> None:
    if experiment.method is None:  # no agents, so no curve and no language
        return
    with needs_extra("train"):
        from emcomm_benchmarks.runs.figures import save_figure

    save_figure(record, experiment.paper, path)
    print(f"Figure: {path}")
