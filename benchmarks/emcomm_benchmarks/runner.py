"""Run the seeds of an experiment side by side, doing only what its folder lacks."""

import dataclasses
import sys
from collections.abc import Sequence
from concurrent.futures import wait
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from emcomm_baselines.methods import find_method
from emcomm_benchmarks.experiments import Experiment
from emcomm_benchmarks.records import Record
from emcomm_benchmarks.run_folder import RunFolder
from emcomm_benchmarks.scoring.symbols import scored_splits
from emcomm_envs import make_game
from emcomm_envs.checks import check_count
from emcomm_envs.extras import needs_extra
from emcomm_envs.processes import available_cores, process_pool

with needs_extra("train"):
    from emcomm_benchmarks.seeds import evaluation_options, run_seed
    from emcomm_envs.devices import check_device

POLL_SECONDS = 0.25


def run(
    experiment: Experiment,
    seeds: Sequence[int],
    out: Path,
    *,
    device: str = "cpu",
    workers: int | None = None,
    overwrite: bool = False,
) -> Record:
    """Train and score ``seeds``, and write ``out/result.json`` with every seed in ``out``."""
    workers = available_cores() if workers is None else workers
    check_count("workers", workers)
    check_count("the number of seeds", len(seeds))
    for seed in seeds:
        check_count("seed", seed, least=0)
    check_device(device)
    plan, folder = make_plan(experiment), RunFolder(out)
    with folder.claimed(plan, overwrite):
        done = folder.runs()
        if done:
            kept = f"Keeping the {len(done)} seed(s) done in {out}; --overwrite trains anew."
            print(kept, file=sys.stderr)
        if missing := [seed for seed in dict.fromkeys(seeds) if seed not in done]:
            _run_seeds(plan, missing, folder, device, workers)
        return folder.write_result(plan)


def make_plan(experiment: Experiment) -> Record:
    """All that decides an experiment's results. Every mistake in it surfaces here, at once."""
    if "split" in experiment.options:
        raise ValueError("split is not an option here: training uses one, and scoring all.")
    method = find_method(experiment.method)
    config = method.configured(experiment.settings)
    game = make_game(experiment.env_id, **experiment.options)
    method.implementation().check(game, config)
    for split in scored_splits(game):
        game.on(split)  # refuses a split that cannot be played
    plan: Record = {
        "experiment": experiment.name,
        "env_id": experiment.env_id,
        "train_options": experiment.options,
        "eval_options": experiment.options | evaluation_options(experiment.method),
        "method": experiment.method,
        "track": method.track,
        "config": dataclasses.asdict(config),
        "data_checksum": game.world.checksum,
    }
    if experiment.paper_search_seeds:
        plan["paper_search_seeds"] = experiment.paper_search_seeds
    return plan


def _run_seeds(
    plan: Record, seeds: list[int], folder: RunFolder, device: str, workers: int
) -> None:
    console = Console(stderr=True, markup=False, highlight=False)
    with process_pool(min(workers, len(seeds))) as pool, Progress(console=console) as progress:
        bar = progress.add_task(f"Training {len(seeds)} seed(s)", total=len(seeds))
        pending = {pool.submit(run_seed, plan, seed, folder.seed(seed), device) for seed in seeds}
        while pending:
            done, pending = wait(pending, POLL_SECONDS)
            for future in done:
                console.print(_summary(future.result()))
            progress.update(bar, completed=sum(folder.seed(seed).share_done() for seed in seeds))


def _summary(run: Record) -> str:
    if run["status"] != "finished":
        return f"seed {run['seed']} failed: {run['error']}"
    accuracy, seconds = run["scores"]["test_accuracy"], run["train_cpu_seconds"]
    return f"seed {run['seed']}: {accuracy:.1%} held out, {seconds:.0f} CPU s"
