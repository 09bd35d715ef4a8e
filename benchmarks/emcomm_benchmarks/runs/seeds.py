"""One seed of an experiment, from training to its saved run. This is what a worker does."""

import math
import platform
import statistics
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import torch

import emcomm_baselines
import emcomm_envs
from emcomm_baselines.methods.curves import agents as curves_agents
from emcomm_baselines.methods.registry import load_agents, save
from emcomm_baselines.training.measuring import population_scores
from emcomm_baselines.training.programs import Program
from emcomm_baselines.training.stored_games import game_of
from emcomm_baselines.training.trained import Curve
from emcomm_baselines.training.trial import Trial
from emcomm_benchmarks.papers.analyses import AnalysisInput, analyse
from emcomm_benchmarks.runs.locks import RunLock
from emcomm_benchmarks.runs.own_methods import UserCode, worker_program
from emcomm_benchmarks.runs.records import Record, write_json
from emcomm_benchmarks.runs.run_folder import RunFolder, SeedFiles
from emcomm_benchmarks.runs.saved_agents import saved_pairings
from emcomm_benchmarks.scoring import drawings, policies
from emcomm_benchmarks.scoring.own_metrics import Metric
from emcomm_benchmarks.scoring.protocol import Deal, rounded, with_score
from emcomm_envs import Game
from emcomm_envs.devices import check_device

# CPU time and torch's settings belong to a process, and a cluster's worker may have many threads.
ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class SeedJob:
    plan: Record
    seed: int
    lock: RunLock
    data_folder: Path
    device: str
    tensorboard: bool
    program: Program | None = None
    """The method's code when the command began."""
    own: UserCode | None = None
    measure_every: int = 0

    @property
    def files(self) -> SeedFiles:
        return RunFolder(self.lock.folder).seed(self.seed)


def run_seed(job: SeedJob) -> Record:
    own = job.own.unpacked() if job.own else nullcontext(list[Metric]())
    with ONE_AT_A_TIME, job.lock.working_on(job.seed), own as metrics:
        check_device(job.device)
        torch.set_num_threads(1)  # also for scoring
        # It may be done, and wanted for its metrics. A cluster also repeats a dead worker's task.
        run = RunFolder(job.lock.folder).run(job.seed) or _new_run(job, metrics)
        if metrics and run["status"] == "finished":  # an error in one must not cost the training
            write_json(job.files.run, run := _with_metrics(run, metrics, job))
    return run


def _new_run(job: SeedJob, metrics: Sequence[Metric]) -> Record:
    files, trial = job.files, _trial(job, metrics)
    files.folder.mkdir(exist_ok=True)
    run: Record = {"seed": job.seed}
    try:
        run |= {"status": "finished", **_train_and_score(job, trial)}
    except FloatingPointError as error:
        run |= {"status": "failed", "error": str(error)}
    if trial.code:
        run["code"] = trial.code
    run |= {"package_version": emcomm_envs.__version__, "hardware": _hardware(job.device)}
    write_json(files.run, run)
    files.remove_scratch()
    return run


def _with_metrics(run: Record, metrics: Sequence[Metric], job: SeedJob) -> Record:
    """Measured anew on the saved agents, so that no value outlives an edit of its metric."""
    own = run.get("metrics", {})
    for name in {metric.name for metric in metrics} & run["scores"].keys() - own.keys():
        raise ValueError(f"This record has its own {name}. Give your metric another name.")
    game = game_of(job.plan, job.seed, job.data_folder, job.lock.folder)
    pairings = saved_pairings(job.lock.folder, job.seed, job.data_folder)
    scores = {x.name: statistics.fmean(x(game, each) for each in pairings) for x in metrics}
    stated = {each.name: {"label": each.label, "percent": bool(each.percent)} for each in metrics}
    scores = rounded({"scores": scores, "nulls": {}})["scores"]
    if job.tensorboard:
        from emcomm_benchmarks.runs.tensorboard_log import TensorBoardLog

        with closing(TensorBoardLog(job.files.tensorboard, anew=False)) as log:
            log.add_scores(scores, run["train_rounds"])
    return run | {"scores": run["scores"] | scores, "metrics": own | stated}


def _trial(job: SeedJob, metrics: Sequence[Metric]) -> Trial:
    return Trial(
        job.seed,
        job.device,
        job.files.checkpoint,
        program=worker_program(job.plan["method"], job.program) if job.program else None,
        measure_every=job.measure_every,
        metrics={metric.name: metric for metric in metrics} if job.measure_every else {},
    )


def _train_and_score(job: SeedJob, trial: Trial) -> Record:
    plan, files = job.plan, job.files
    game = game_of(plan, job.seed, job.data_folder, job.lock.folder)
    if plan["method"] is None:
        start = time.process_time()
        given = AnalysisInput(game, {}, job.seed, job.data_folder, job.device)
        scores = analyse(given, plan["analyses"])
        nulls = {"test_accuracy": scores.pop("chance", game.on("test").dealer.chance())}
        seconds = round(time.process_time() - start, 2)
        scored = rounded({"scores": scores, "nulls": nulls})
        return {"train_cpu_seconds": seconds, **scored, "notes": given.notes}

    @lru_cache(maxsize=1)  # acts only when the figure has changed
    def report(percent: int) -> None:
        job.lock.check()
        files.progress.write_text(str(percent / 100), "ascii")

    trial.on_progress = lambda share: report(int(100 * share))
    with ExitStack() as stack:
        if job.tensorboard:
            from emcomm_benchmarks.runs.tensorboard_log import TensorBoardLog

            log = stack.enter_context(closing(TensorBoardLog(files.tensorboard)))
            trial.on_curve = log.add_curve
        trained = emcomm_baselines.train(plan["method"], game, trial, **plan["config"])
        save(files.agents, plan["method"], trained)
        start = time.process_time()
        scored = rounded(_score(game, job))
        if job.tensorboard:
            log.add_scores(scored["scores"], trained.rounds)
    return {
        "train_rounds": trained.rounds,
        "train_cpu_seconds": round(trial.cpu_seconds, 2),
        "eval_cpu_seconds": round(time.process_time() - start, 2),
        "eval_seed": Deal.of(plan, job.seed).seed,
        **scored,
        "curve": _stored(trained.curve),
        **({"measured": _stored(trained.measured)} if trained.measured else {}),
        "notes": trained.notes,
    }


def _stored(curve: Curve) -> dict[str, list[float | None]]:
    """A column has gaps where a phase of the training lacks it, or where a score is undefined."""
    return {
        name: [round(x, 4) if math.isfinite(x) else None for x in curve[name]] for name in curve
    }


def _score(game: Game, job: SeedJob) -> Record:
    agents = load_agents(job.files.folder)  # score what a user will load
    deal = Deal.of(job.plan, job.seed)
    if isinstance(agents, curves_agents.Agents):
        compare_searches = job.seed in job.plan.get("paper_search_seeds", ())
        scored = with_score(drawings.score(game, agents, deal, compare_searches))
    else:
        scored = policies.score(game, agents.pairings(), deal)
        if population := population_scores(game, agents):
            matrix = population.pop("cross_play")
            scored["cross_play"] = [[round(x, 6) for x in row] for row in matrix]
            scored["scores"] |= population
    given = AnalysisInput(
        game, agents.policies(), job.seed, job.data_folder, job.device, agents, job.files.folder
    )
    scored["scores"] |= analyse(given, job.plan.get("analyses", {}))
    return scored


def _hardware(device: str) -> str:
    if device.startswith("cuda"):
        name = torch.cuda.get_device_name(device)
    else:
        name = torch.cpu.get_capabilities()["cpu_name"] if device == "cpu" else device
    return f"{name}, {platform.system()} {platform.machine()}, torch {torch.__version__}"
