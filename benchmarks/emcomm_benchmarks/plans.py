"""A plan is all that decides an experiment's results. Its record is the plan and the runs."""

import dataclasses
import json
from pathlib import Path
from typing import Any

from emcomm_baselines.methods import METHODS, find_method
from emcomm_benchmarks.analyses import find_analysis
from emcomm_benchmarks.experiments import Experiment
from emcomm_benchmarks.records import Record
from emcomm_benchmarks.scoring.protocol import evaluation_options, scored_splits
from emcomm_envs import Game, make_game

OPTIONAL_FIELDS = ("paper_search_seeds", "analyses", "seeded_options")
DECISIVE_FIELDS = (
    *("env_id", "train_options", "eval_options", "method", "config", "data_checksum"),
    *OPTIONAL_FIELDS,
)


def make_plan(experiment: Experiment, data_folder: Path = Path()) -> Record:
    """Every mistake in the experiment surfaces here, at once."""
    if "split" in experiment.options:
        raise ValueError("split is not an option here: training uses one, and scoring all.")
    method = find_method(experiment.method) if experiment.method is not None else None
    config = method.configured(experiment.settings) if method else None
    game = make_game(experiment.env_id, **_located(experiment.options, data_folder))
    if method:
        method.implementation().check(game, config)
    for name in experiment.analyses:
        find_analysis(name)  # names a missing extra before any training
    for split in scored_splits(game):
        game.on(split)  # refuses a split that cannot be played
    return {
        "experiment": experiment.name,
        "env_id": experiment.env_id,
        "train_options": experiment.options,
        "eval_options": experiment.options | evaluation_options(game),
        "method": experiment.method,
        "track": method.track if method else None,
        "config": dataclasses.asdict(config) if config else {},
        "data_checksum": game.world.checksum,
        **{name: value for name in OPTIONAL_FIELDS if (value := getattr(experiment, name))},
    }


def game_of(plan: Record, seed: int, data_folder: Path = Path()) -> Game:
    """The game of one seed of a plan, or of a record."""
    options = plan["train_options"] | dict.fromkeys(plan.get("seeded_options", ()), seed)
    game = make_game(plan["env_id"], **_located(options, data_folder))
    if game.world.checksum != plan["data_checksum"]:
        raise ValueError(f"The data of {plan['env_id']} is not the same as when the run began.")
    return game


def differences(first: Record, second: Record) -> list[str]:
    """The fields in which two plans differ. A setting newer than a plan stands at its default."""
    first, second = (json.loads(json.dumps(_completed(plan))) for plan in (first, second))
    return [name for name in DECISIVE_FIELDS if first.get(name) != second.get(name)]


def _completed(plan: Record) -> Record:
    method, config = METHODS.get(str(plan.get("method"))), plan.get("config")
    if method is None or not isinstance(config, dict):
        return plan
    return plan | {"config": dataclasses.asdict(method.config) | config}


def _located(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    data = options.get("data")
    if not isinstance(data, str):
        return options
    return options | {"data": str(folder / Path(data).expanduser())}
