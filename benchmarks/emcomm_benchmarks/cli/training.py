"""``emcomm train`` and ``emcomm reproduce``."""

import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from emcomm_benchmarks.cli.arguments import (
    Assignments,
    MetricFlags,
    RunningFlags,
    parse_assignments,
)
from emcomm_benchmarks.cli.listing import list_experiments
from emcomm_benchmarks.papers import EXPERIMENTS, Experiment
from emcomm_benchmarks.runs import training
from emcomm_benchmarks.runs.conditions import Condition
from emcomm_benchmarks.runs.experiment import NEEDS_GPU
from emcomm_benchmarks.runs.folder_names import RUNS
from emcomm_benchmarks.runs.plans import make_plan
from emcomm_benchmarks.runs.records import committed_record
from emcomm_benchmarks.runs.seed_ranges import parse_seeds
from emcomm_envs.checks import check_choice
from emcomm_envs.extras import MissingExtraError, needs_extra


def train(
    method: str,
    env_id: str,
    /,
    running: RunningFlags,
    seeds: tuple[str, ...] = ("0",),
    out: Path | None = None,
    options: Assignments = (),
    settings: Assignments = (),
    metrics: MetricFlags = (),
) -> None:
    """Train a method on a game, score it, and draw a figure.

    Args:
        method: Such as gumbel-il; or FILE.py:NAME for your own.
        env_id: Such as emcomm/ramp-v0.
        seeds: Numbers, or ranges such as 0-19.
        out: The run folder; by default runs/METHOD-GAME, with any options and settings.
        options: For the game, such as senders_per_scene=1 vocab_size=10.
        settings: For the method, such as epochs=200.
        metrics: Scores of your own. Seeds that are done get them from their saved agents.
    """
    training.train(
        method,
        env_id,
        seeds=seeds,
        out=out,
        options=parse_assignments(options),
        settings=parse_assignments(settings),
        metrics=metrics,
        **vars(running),
    )


def reproduce(
    experiments: tuple[str, ...] = (),
    /,
    *,
    running: RunningFlags,
    seeds: tuple[str, ...] = (),
    out: Path | None = None,
    data: Path = Path(),
    report: bool = False,
) -> None:
    """Retrain experiments of the papers, and print their numbers beside ours.

    Args:
        experiments: Their names, or "all". Without one, the experiments are listed.
        seeds: Numbers, or ranges such as 0-19; by default as many as the paper ran.
        out: The run folder; by default runs/EXPERIMENT. For several, their parent.
        data: The folder with the files of data sets that do not ship.
        report: Train nothing, and show the records that ship with the package; with --out,
            also draw their figures.
    """
    if not experiments and not report:
        list_experiments()
        return
    for name in experiments:
        check_choice("experiment", name, [*EXPERIMENTS, "all"])
    everything = "all" in experiments or not experiments
    chosen = [
        EXPERIMENTS[name] for name in dict.fromkeys(EXPERIMENTS if everything else experiments)
    ]
    if report:
        _report(chosen, out, everything)
        return
    with needs_extra("train"):
        import_module("torch")  # or every experiment would be skipped for it
    conditions = []
    for experiment in chosen:
        if obstacle := _obstacle(
            experiment, data, skip_slow=everything and running.device == "cpu"
        ):
            if not everything:
                raise FileNotFoundError(f"{experiment.name}: {obstacle}")
            print(f"Skipping {experiment.name}: {obstacle}", file=sys.stderr)
            continue
        folder = out if out and len(chosen) == 1 else (out or RUNS) / experiment.name
        chosen_seeds = parse_seeds(seeds) or range(experiment.seeds)
        conditions.append(Condition(experiment, chosen_seeds, folder))
    training.run_and_show(conditions, running, data)


def _obstacle(experiment: Experiment, data: Path, skip_slow: bool) -> str | None:
    """Why an experiment cannot run here."""
    if skip_slow and experiment.needs == NEEDS_GPU:
        return f"it needs {NEEDS_GPU}."
    for arguments in (experiment.options, *experiment.analyses.values()):
        if "data" in arguments and not (data.expanduser() / arguments["data"]).exists():
            return f"--data has no {arguments['data']}. docs/reproducing.md says how to make it."
    try:
        make_plan(experiment, data)
    except (FileNotFoundError, MissingExtraError) as error:
        return str(error)
    return None


def _report(experiments: Sequence[Experiment], out: Path | None, everything: bool) -> None:
    for experiment in experiments:
        if record := committed_record(experiment.name):
            training.show_record(record, experiment)
            if out:
                training.draw_record(record, experiment, out / f"{experiment.name}.png")
        else:
            print(f"{experiment.name} has no committed record.")
    if out and everything:
        with needs_extra("train"):
            from emcomm_benchmarks.papers.figures import save_paper_figures

        for path in save_paper_figures(out):
            print(f"Figure: {path}")
