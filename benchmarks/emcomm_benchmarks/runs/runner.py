"""Run the seeds of experiments side by side, doing only what their folders lack."""

import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import Progress

from emcomm_baselines.training.programs import UNRECORDED, Program
from emcomm_baselines.training.stored_games import as_first_release_read, located
from emcomm_benchmarks.runs.cluster import cluster
from emcomm_benchmarks.runs.conditions import Condition
from emcomm_benchmarks.runs.own_methods import UserCode, current_program
from emcomm_benchmarks.runs.plans import make_plan, with_defaults_of
from emcomm_benchmarks.runs.records import Record, headline_scores, seeds_by_code, with_scores
from emcomm_benchmarks.runs.resuming import check_same_program, check_same_run
from emcomm_benchmarks.runs.run_folder import RunFolder
from emcomm_benchmarks.scoring.labels import as_text
from emcomm_envs.checks import check_count
from emcomm_envs.extras import needs_extra
from emcomm_envs.files import is_out_of_room
from emcomm_envs.processes import available_cores, process_pool
from emcomm_envs.worlds.world import FeatureTable

with needs_extra("train"):
    from emcomm_benchmarks.runs.locks import locked

if TYPE_CHECKING:  # torch loads only once the workers have been started
    from emcomm_benchmarks.runs.seeds import SeedJob

POLL_SECONDS = 0.5

OnError = Callable[[Condition, int, Exception], None]
"""Given a seed whose worker raised an error."""


def run(
    conditions: Sequence[Condition],
    *,
    device: str = "cpu",
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    measure_every: int = 0,
    tensorboard: bool = False,
    data_folder: Path = Path(),
    on_error: OnError | None = None,
) -> Generator[tuple[Condition, Record]]:
    """Yield each condition as it ends, with the record of every seed that its folder holds.

    An error in one seed stops them all, unless ``on_error`` takes it.
    """
    check_count("measure_every", measure_every, least=0)
    data_folder = data_folder.expanduser().resolve()
    with ExitStack() as stack:
        if not scheduler:
            executor = stack.enter_context(_local_workers(conditions, workers, overwrite))
        check_running(device, workers, scheduler, tensorboard)
        with needs_extra("train"):
            from emcomm_benchmarks.runs.seeds import SeedJob
        if not overwrite:
            conditions = [_as_begun(condition, data_folder) for condition in conditions]
        plans = [_checked_plan(condition, data_folder) for condition in conditions]
        if scheduler:
            executor = stack.enter_context(cluster(scheduler))
        # Every folder is locked and checked before any of them is touched.
        locks = [stack.enter_context(locked(x.out.expanduser().resolve())) for x in conditions]
        jobs: list[list[SeedJob]] = []
        for condition, plan, lock in zip(conditions, plans, locks, strict=True):
            program = condition.program or (plan["method"] and current_program(plan["method"]))
            seeds = list(dict.fromkeys(condition.seeds))
            if not overwrite:
                folder = RunFolder(lock.folder)
                seeds = _missing(seeds, folder, plan, condition.data, program)
                seeds += folder.saved_seeds() if condition.metrics else []
            own = UserCode.pack(plan["method"], condition.metrics)
            how = (lock, data_folder, device, tensorboard, program, own, measure_every)
            jobs.append([SeedJob(plan, seed, *how) for seed in seeds])
        for condition, plan, lock in zip(conditions, plans, locks, strict=True):
            folder = RunFolder(lock.folder)
            if overwrite:
                folder.clear()
            folder.adopt(plan, condition.data, data_folder)
            if done := folder.runs():
                print(f"Keeping the {len(done)} seed(s) done in {condition.out}.", file=sys.stderr)
            if measure_every and not all("measured" in run for run in done.values()):
                print("Seeds that are done cannot be measured over training.", file=sys.stderr)
        for index in _finishing(conditions, jobs, executor, on_error):
            record = RunFolder(locks[index].folder).write_result(plans[index])
            yield conditions[index], with_scores(record)


def check_running(
    device: str, workers: int | None, scheduler: str | None, tensorboard: bool
) -> None:
    if workers is not None:
        check_count("workers", workers)
        if scheduler:
            raise ValueError("With --scheduler the cluster has the workers; drop --workers.")
    if not scheduler:  # a cluster's devices need not be this machine's
        with needs_extra("train"):
            from emcomm_envs.devices import check_device
        check_device(device)
    if tensorboard:
        with needs_extra("tensorboard"):
            import_module("tensorboard")


@contextmanager
def _local_workers(
    conditions: Sequence[Condition], workers: int | None, overwrite: bool
) -> Iterator[Executor]:
    """Those that will have work start now, and so load torch while this process does."""
    if workers is not None:
        check_count("workers", workers)
    seeds = [RunFolder(x.out.expanduser()).seed(seed) for x in conditions for seed in x.seeds]
    size = min(workers or available_cores(), max(1, len(seeds)))
    with process_pool(size) as pool:
        for _ in [x for x in seeds if overwrite or not x.run.exists()][:size]:
            pool.submit(_load_training)
        yield pool


def _load_training() -> None:
    import_module("emcomm_benchmarks.runs.seeds")


def _as_begun(condition: Condition, data_folder: Path) -> Condition:
    """With the defaults and the reading of a plain data file that the folder's run began with."""
    folder, experiment = RunFolder(condition.out.expanduser()), condition.experiment
    for plan in folder.stated_plans()[:1]:
        experiment = with_defaults_of(experiment, plan)
        condition = replace(condition, experiment=experiment)
    path = located(experiment.options, data_folder).get("data")
    if not isinstance(path, str) or Path(path).resolve() == folder.data.resolve():
        return condition
    for plan in folder.stated_plans():
        if (world := as_first_release_read(Path(path), plan)) is not None:
            options = experiment.options | {"data": world}
            return replace(condition, experiment=replace(experiment, options=options))
    return condition


def _checked_plan(condition: Condition, data_folder: Path) -> Record:
    check_count("the number of seeds", len(condition.seeds))
    for seed in condition.seeds:
        check_count("seed", seed, least=0)
    experiment = condition.experiment
    plan = make_plan(experiment, data_folder)
    if last := dict.fromkeys(experiment.seeded_options, max(condition.seeds)):
        try:
            make_plan(replace(experiment, options=experiment.options | last), data_folder)
        except ValueError as error:
            raise ValueError(
                f"In {plan['experiment']} each seed is its own fold: {error}"
            ) from error
    return plan


def _missing(
    seeds: list[int],
    folder: RunFolder,
    plan: Record,
    data: FeatureTable | None,
    program: Program | None,
) -> list[int]:
    """The seeds that the folder lacks, provided that they may join it."""
    check_same_run(folder, plan, data)
    done = folder.runs()
    missing = [seed for seed in seeds if seed not in done]
    if program and missing:
        check_same_program(folder, plan["method"], program)
    elif program and set(seeds_by_code(done.values())) - {program.checksum, UNRECORDED}:
        print(f"{folder.path} was trained with other code than today's.", file=sys.stderr)
    return missing


def _finishing(
    conditions: Sequence[Condition],
    groups: list[list[SeedJob]],
    executor: Executor,
    on_error: OnError | None,
) -> Iterator[int]:
    """Run all jobs, and yield the index of each group when its last one is done."""
    from emcomm_benchmarks.runs.seeds import run_seed

    yield from (index for index, group in enumerate(groups) if not group)
    pending = {
        executor.submit(run_seed, job): (index, job)
        for index, group in enumerate(groups)
        for job in group
    }
    total, left = len(pending), [len(group) for group in groups]
    console = Console(stderr=True, markup=False, highlight=False)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task(f"Training {total} seed(s)", total=total)
        while pending:
            # A failure goes last, so that what finished beside it is still reported.
            for future in sorted(
                wait(pending, POLL_SECONDS).done, key=lambda x: bool(x.exception())
            ):
                index, job = pending.pop(future)
                name = f"{job.plan['experiment']}, " * (len(groups) > 1)
                if (error := future.exception()) is None:
                    console.print(name + _summary(future.result(), job.plan))
                elif on_error and isinstance(error, Exception) and not _concerns_all(error):
                    on_error(conditions[index], job.seed, error)
                elif isinstance(error, ValueError):
                    raise ValueError(f"{name}seed {job.seed}: {error}") from error
                else:
                    raise error
                left[index] -= 1
                if not left[index]:
                    progress.live.stop()  # or the bar would capture what the caller prints
                    yield index
                    progress.start()
            if console.is_terminal:
                begun = sum(job.files.share_done() for _, job in pending.values())
                progress.update(bar, completed=total - len(pending) + begun)


def _concerns_all(error: Exception) -> bool:
    return isinstance(error, BrokenExecutor) or is_out_of_room(error)


def _summary(run: Record, plan: Record) -> str:
    if run["status"] != "finished":
        return f"seed {run['seed']} failed: {run['error']}"
    scores = ", ".join(
        f"{as_text(x, run['scores'][x])} {x.partition('/')[2]}".strip()
        for x in headline_scores(run)
    )
    count = plan["held_out"]["referents"]
    tested = f" ({count:,} referent{'s' * (count > 1)})" if count else ""
    return f"seed {run['seed']}: {scores} held out{tested}, {run['train_cpu_seconds']:.0f} CPU s"
