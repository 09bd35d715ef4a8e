"""Score anyone's agents on a task, as a record for the leaderboard."""

import platform
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import emcomm_envs
from emcomm_baselines import METHODS
from emcomm_benchmarks.leaderboard.aids import stated_aids
from emcomm_benchmarks.leaderboard.entries import check_cost, check_method
from emcomm_benchmarks.leaderboard.tasks import LEAST_SEEDS, VERSION, find_task
from emcomm_benchmarks.runs.plans import storable
from emcomm_benchmarks.runs.records import Record, ignores_seeds, leaks, write_json
from emcomm_benchmarks.runs.seed_ranges import Seeds, parse_seeds
from emcomm_benchmarks.scoring import policies
from emcomm_benchmarks.scoring.protocol import (
    MAX_SEATINGS,
    Deal,
    Pairings,
    evaluation_options,
    rounded,
)
from emcomm_envs import Policy
from emcomm_envs.checks import check_count

MAX_SEEDS = 1_000

Agents = Callable[[int], Mapping[str, Policy] | Pairings]
"""Gives a seed's policies by seat. A population gives a list of them, one for each seating."""


def evaluate(
    task: str,
    agents: Agents,
    *,
    seeds: int | Seeds = LEAST_SEEDS,
    method: str | None = None,
    track: str | None = None,
    train_rounds: int | Sequence[int] | None = None,
    train_cpu_seconds: float | Sequence[float] | None = None,
    settings: Mapping[str, Any] | None = None,
    pretraining: str | None = None,
    further_views: str | None = None,
    built_in: str | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
) -> Record:
    """Score ``agents(0)``, ``agents(1)`` and so on, and return the record.

    Its ``flagged`` says whether the agents beat chance with shuffled messages, or are the same
    whatever the seed.

    Args:
        task: The name of one of the benchmark's :data:`TASKS`.
        agents: A function from a seed to that seed's policies by seat.
        seeds: How many; or the seeds themselves, from 0 up, as in ``range(10)`` or ``"0-9"``.
        method: Its name on the leaderboard.
        track: ``"reward"``, ``"answer"`` or ``"gradients"``: the most that training was given.
        train_rounds: What one seed trained for; or a number for each seed.
        train_cpu_seconds: Likewise.
        settings: Those of the training, by name.
        pretraining: What the agents learned before the game, or ``"none"``.
        further_views: Likewise, what they were shown outside the rounds.
        built_in: Likewise, what their design assumes about the world or the language.
        out: The file to write. It then needs the method, the track and both costs.
        overwrite: Replace that file if it exists.

    >>> record = evaluate("signal", lambda seed: emcomm_envs.scripted("emcomm/signal-v0"), seeds=2)
    >>> [run["scores"]["score"] for run in record["runs"]]
    [1.0, 1.0]
    """
    chosen, path = find_task(task), Path(out).expanduser() if out else None
    seeds = count_seeds(seeds)
    aids = stated_aids(pretraining=pretraining, further_views=further_views, built_in=built_in)
    if not isinstance(settings := settings or {}, Mapping):
        raise ValueError(f"settings must map names to values; got {settings!r:.100}.")
    config = {str(name): storable(name, value) for name, value in settings.items()}
    if not callable(agents):
        raise ValueError("agents must be a function from a seed to that seed's policies by seat.")
    rounds, seconds = (
        _each("train_rounds", train_rounds, seeds),
        _each("train_cpu_seconds", train_cpu_seconds, seeds),
    )
    if path:
        stated: dict[str, object] = {"method": method, "track": track}
        stated |= {"train_rounds": rounds[0], "train_cpu_seconds": seconds[0]}
        if missing := [name for name, value in stated.items() if value is None]:
            raise ValueError(f"An entry must state its {', '.join(missing)}.")
        if method in METHODS:
            raise ValueError(f"{method} names a bundled method, whose entry is its run folder.")
        check_count("an entry's seeds", seeds, least=LEAST_SEEDS)
        check_method(method, track)
        for spent in zip(rounds, seconds, strict=True):
            check_cost(*spent)
        _check_free(path, overwrite)

    game, runs = chosen.game(), []
    plan = {"eval_options": chosen.options | evaluation_options(game), "own_rounds": True}
    for seed in range(seeds):
        deal = Deal.of(plan, seed)
        pairings, start = pairings_of(agents, seed), time.process_time()
        scored = {"eval_seed": deal.seed, **rounded(policies.score(game, pairings, deal))}
        cost = {"train_rounds": rounds[seed], "train_cpu_seconds": seconds[seed]}
        elapsed = round(time.process_time() - start, 2)
        runs.append(
            {"seed": seed, "status": "finished", **cost, "eval_cpu_seconds": elapsed, **scored}
        )
    record: Record = {
        "benchmark_version": VERSION,
        "experiment": chosen.name,
        "env_id": chosen.env_id,
        "train_options": dict(chosen.options),
        **plan,
        "method": method or "your agents",
        "track": track,
        "config": config,
        "aids": aids,
        "data_checksum": chosen.data_checksum,
        "package_version": emcomm_envs.__version__,
        "hardware": f"{platform.system()} {platform.machine()}",
        "runs": runs,
    }
    record = {"flagged": leaks(record) or ignores_seeds(record), **record}
    if path:
        _check_free(path, overwrite)  # again, as the agents may have taken hours
        write_json(path, record)
    return record


def pairings_of(agents: Agents, seed: int) -> Pairings:
    given = agents(seed)
    pairings: Any = given if isinstance(given, list | tuple) else [given]
    if not pairings or not all(isinstance(each, Mapping) for each in pairings):
        raise ValueError(
            f"For seed {seed}, the agents are a {type(given).__name__}. Return a dict from each "
            "seat to its policy, or a list of such dicts."
        )
    check_count("the number of seatings", len(pairings), most=MAX_SEATINGS)
    return list(pairings)


def count_seeds(seeds: int | Seeds) -> int:
    if isinstance(seeds, Iterable):
        listed = sorted(set(parse_seeds(seeds)))
        if listed != list(range(seeds := len(listed))):
            raise ValueError("Seeds run from 0 up with none left out, such as --seeds 0-9.")
    check_count("seeds", seeds, most=MAX_SEEDS)
    return seeds


def _check_free(path: Path, overwrite: bool) -> None:
    if path.is_dir() or (path.exists() and not overwrite):
        raise FileExistsError(f"{path} exists. Name another file, or ask to overwrite it.")


def _each(name: str, value: object, seeds: int) -> list[Any]:
    values: list[Any] = np.ravel(np.asarray(value)).tolist()
    if len(values) not in (1, seeds):
        raise ValueError(f"{name} takes one number, or one for each of the {seeds} seeds.")
    return values * (seeds // len(values))
