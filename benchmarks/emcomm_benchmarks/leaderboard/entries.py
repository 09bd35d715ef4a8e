"""Decide whether a record is an entry for a task, and say why if it is not."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from emcomm_baselines import METHODS
from emcomm_baselines.training.stored_games import stored_options
from emcomm_benchmarks.leaderboard.aids import check_aids
from emcomm_benchmarks.leaderboard.tasks import LEAST_SEEDS, TASKS, TRACKS, VERSION, BenchmarkTask
from emcomm_benchmarks.papers import EXPERIMENTS
from emcomm_benchmarks.runs.records import RESULTS, Record, read_json, with_scores
from emcomm_benchmarks.runs.run_folder import ORIGIN, RunFolder
from emcomm_benchmarks.scoring.protocol import evaluation_options
from emcomm_envs import make_game
from emcomm_envs.checks import check_choice, check_count, check_number
from emcomm_envs.digests import digest
from emcomm_envs.files import DamagedFileError

MAX_NAME_LENGTH = 80
MAX_ENTRY_BYTES = 32 * 2**20
LARGEST_NUMBER = 10**15
FIELDS = {
    "env_id": str,
    "train_options": dict,
    "eval_options": dict,
    "data_checksum": str,
    "config": dict,
    "hardware": str,
    "runs": list,
}
REQUIRED_SCORES = ("test_accuracy", "shuffled_accuracy")
"""Of any version."""


@dataclass(frozen=True)
class Entry:
    task: BenchmarkTask
    stored: Record
    """As its file has it."""
    path: Path

    @cached_property
    def has_every_split(self) -> bool:
        """Version 1 asked only for the held-out one."""
        names = [f"{split}_accuracy" for split in self.task.splits()]
        return all(run["scores"].get(x) is not None for run in self.stored["runs"] for x in names)

    @cached_property
    def record(self) -> Record:
        """With each run's ``score``, if its accuracies suffice."""
        return with_scores(self.stored) if self.has_every_split else self.stored

    @property
    def fingerprint(self) -> str:
        """Changes with anything that the record says."""
        return digest(json.dumps(self.stored, sort_keys=True))

    def seed_fingerprints(self) -> list[str]:
        """For each run. One stays the same when other seeds join the record."""
        plan = {name: x for name, x in self.stored.items() if name not in ("runs", *ORIGIN)}
        return [digest(json.dumps([plan, run], sort_keys=True)) for run in self.stored["runs"]]


def committed_entries() -> list[Entry]:
    """Those that others sent in, and those of our experiments that are meant for the board."""
    ours = {name for name, each in EXPERIMENTS.items() if not each.on_leaderboard}
    paths = [path for path in RESULTS.glob("*.json") if path.stem not in ours]
    return [read_entry(path) for path in sorted(paths)]


def read_entry(path: Path) -> Entry:
    """From a record, or from the run folder that holds one."""
    if path.is_dir():
        path = RunFolder(path).result
        if not path.exists():
            raise ValueError(f"{path.parent} is refused: it is unfinished, with no {path.name}.")
    if path.stat().st_size > MAX_ENTRY_BYTES:
        raise ValueError(f"{path} is refused: it is larger than {MAX_ENTRY_BYTES >> 20} MiB.")
    try:
        record = read_json(path)
    except DamagedFileError as error:
        rebuilds = " The command that trained it rebuilds it, and keeps every seed."
        raise ValueError(f"{error}{rebuilds * RunFolder(path.parent).plan.exists()}") from error
    try:
        for name, kind in FIELDS.items():
            _check_field(record, name, kind)
        check_method(record.get("method"), record.get("track"))
        check_aids(record.get("aids", {}))
        json.dumps(record["config"], allow_nan=False)  # the board's own JSON repeats it
        if (version := record.get("benchmark_version", 1)) not in range(1, VERSION + 1):
            raise ValueError(f"it is for benchmark version {version!r:.20}, and this is {VERSION}.")
        if record["config"].get("start_from") is not None:
            raise ValueError(
                "it started from saved agents, whose rounds and track it does not state. Write "
                "an entry for both trainings together, with `emcomm evaluate --out`."
            )
        task = _task_of(record)
        _check_runs(record["runs"])
        _check_accuracies(record, task.splits())
    except ValueError as error:
        raise ValueError(f"{path} is refused: {error}") from error
    return Entry(task, record, path)


def check_method(method: object, track: object) -> None:
    named = isinstance(method, str) and method.strip() and method.isprintable()
    if not named or len(str(method)) > MAX_NAME_LENGTH:
        raise ValueError(
            f"method must be a name of 1 to {MAX_NAME_LENGTH} printable characters; "
            f"got {method!r:.100}."
        )
    check_choice("track", track, TRACKS)
    if (bundled := METHODS.get(str(method))) and track != bundled.track:
        raise ValueError(f"{method} is a bundled method, of the track {bundled.track!r}.")


def check_cost(rounds: object, cpu_seconds: Any) -> None:
    check_count("train_rounds", rounds, least=0, most=LARGEST_NUMBER)
    _check_size("train_cpu_seconds", cpu_seconds)
    check_number("train_cpu_seconds", cpu_seconds)


def _task_of(record: Record) -> BenchmarkTask:
    env_id, options = record["env_id"], record["train_options"]
    if options.keys() & {"data", "mnist"}:
        raise ValueError("it was made on other data than its game's own.")
    tasks = [task for task in TASKS.values() if task.env_id == env_id]
    if not tasks:
        raise ValueError(f"{env_id!r:.100} is in no task. The tasks are {', '.join(TASKS)}.")
    if not (tasks := [task for task in tasks if task.data_checksum == record["data_checksum"]]):
        raise ValueError("it was made on other data than the task's: its checksum differs.")
    game = make_game(env_id, **stored_options(env_id, options))
    same = [task for task in tasks if task.game().rules == game.rules]
    if not same or "split" in options or record.get("seeded_options"):
        allowed = " or ".join(str(task.options) for task in tasks)
        raise ValueError(f"its train_options are {options}, and a task's are {allowed}.")
    expected = options | evaluation_options(game, "own_rounds" in record)
    if record["eval_options"] != expected:
        raise ValueError(f"its eval_options are not the task's, which are {expected}.")
    return same[0]


def _check_runs(runs: list[Any]) -> None:
    for run in runs:
        if not isinstance(run, dict):
            raise ValueError("it is malformed: each of its runs must be an object.")
        _check_field(run, "seed", int)
        if run.get("status") != "finished":
            status = f"{run.get('status')!r:.100}"
            raise ValueError(f"it is unfinished: seed {run['seed']} has the status {status}.")
        check_cost(run.get("train_rounds"), run.get("train_cpu_seconds"))
        _check_field(run, "language", dict)
        code = run.get("code", [])
        if type(code) is not list or not all(type(checksum) is str for checksum in code):
            raise ValueError(f"it is malformed: the code of seed {run['seed']} is no list of text.")
        for kind in ("scores", "nulls"):
            _check_field(run, kind, dict)
            for name, value in run[kind].items():
                if value is not None:
                    _check_size(name, value)
    seeds = sorted(run["seed"] for run in runs)
    if len(seeds) < LEAST_SEEDS:
        raise ValueError(f"it is short of seeds: it has {len(seeds)}, and needs {LEAST_SEEDS}.")
    if seeds != list(range(len(seeds))):
        raise ValueError(f"its seeds must be 0 to {len(seeds) - 1}, each once and none left out.")


def _check_accuracies(record: Record, splits: list[str]) -> None:
    ranked = [f"{split}_accuracy" for split in splits]
    for run in record["runs"]:
        scores, seed = run["scores"], run["seed"]
        stated = [x for x in ranked if "own_rounds" in record or scores.get(x) is not None]
        for name in (*REQUIRED_SCORES, *stated):
            if (share := scores.get(name)) is None or not 0 <= share <= 1:
                raise ValueError(f"{name} of seed {seed} must be from 0 to 1; got {share}.")
        if "mixed_accuracy" in scores.keys() - set(ranked):
            raise ValueError(f"seed {seed} has a mixed_accuracy, and the task has no such split.")
        if scores.get("score", lowest := min(scores[name] for name in stated)) != lowest:
            raise ValueError(f"the score of seed {seed} is not its lowest accuracy, {lowest}.")


def _check_field(content: Record, name: str, kind: type) -> None:
    if type(content.get(name)) is not kind:
        raise ValueError(f"it is malformed: {name} is missing, or is no {kind.__name__}.")


def _check_size(name: str, value: Any) -> None:
    if type(value) not in (int, float) or not abs(value) <= LARGEST_NUMBER:
        raise ValueError(f"{name:.100} must be a finite number; got {value!r:.100}.")
