"""A plan is all that decides an experiment's results. Its record is the plan and the runs."""

import dataclasses
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from emcomm_baselines.methods.curves import config as curves
from emcomm_baselines.methods.policy_gradient import config as policy_gradient
from emcomm_baselines.methods.registry import METHODS, find_method
from emcomm_baselines.training.stored_games import located, path_option, stored_options
from emcomm_benchmarks.papers.analyses import find_analysis
from emcomm_benchmarks.runs.experiment import Experiment
from emcomm_benchmarks.runs.held_out import count_held_out
from emcomm_benchmarks.runs.records import Record
from emcomm_benchmarks.scoring.protocol import evaluation_options, scored_splits
from emcomm_envs import World, make_game
from emcomm_envs.building import default_sizes

DATA_FILE = "data.npz"
"""Where a run folder keeps the data of an experiment that holds it in memory."""
OPTIONAL_FIELDS = ("paper_search_seeds", "analyses", "seeded_options", "own_rounds")
DECISIVE_FIELDS = (
    *("env_id", "train_options", "eval_options", "method", "config", "data_checksum"),
    *OPTIONAL_FIELDS,
)
EARLIER_DEFAULTS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("ppo", "reinforce"), policy_gradient.FIRST_DEFAULTS),
    **dict.fromkeys(("curves", "curves-plus"), curves.FIRST_DEFAULTS),
}
"""By method, the defaults that have changed since a release."""


def make_plan(experiment: Experiment, data_folder: Path = Path()) -> Record:
    """Every mistake in the experiment surfaces here, at once."""
    if "split" in experiment.options:
        raise ValueError("split is not an option here: training uses one, and scoring all.")
    method = find_method(experiment.method) if experiment.method is not None else None
    config = method.configured(experiment.settings) if method else None
    game = make_game(experiment.env_id, **located(experiment.options, data_folder))
    if method:
        method.check(game, config)
    for name in experiment.analyses:
        find_analysis(name)  # names a missing extra before any training
    for split in scored_splits(game):
        game.on(split)  # refuses a split that cannot be played
    sizes = default_sizes(experiment.env_id, experiment.options)
    fitted = {name: getattr(game.channel, name) for name in sizes}
    options = experiment.options if fitted == sizes else experiment.options | fitted
    if isinstance(options.get("data"), World):
        options = options | {"data": DATA_FILE}
    return {
        "experiment": experiment.name,
        "env_id": experiment.env_id,
        "train_options": options,
        "eval_options": options | evaluation_options(game, experiment.own_rounds),
        "method": experiment.method,
        "track": method.track if method else None,
        "config": dataclasses.asdict(config) if config else {},
        "data_checksum": game.world.checksum,
        "held_out": count_held_out(game),
        **{name: value for name in OPTIONAL_FIELDS if (value := getattr(experiment, name))},
    }


def differences(first: Record, second: Record) -> list[str]:
    """The fields in which two plans differ."""
    first, second = comparable(first), comparable(second)
    return [name for name in DECISIVE_FIELDS if first.get(name) != second.get(name)]


def changes(first: Record, second: Record, where: tuple[str, str]) -> Iterator[str]:
    """A clause for each value in which they differ; ``where`` names the two."""
    fields, first, second = differences(first, second), comparable(first), comparable(second)
    for field in fields:
        one, other = first.get(field), second.get(field)
        if field == "eval_options" and "train_options" in fields:  # it repeats them
            continue
        if field == "config" and "method" in fields:
            continue
        if not (isinstance(one, dict) and isinstance(other, dict)):
            one, other = {field: one}, {field: other}
        for name in one | other:
            if one.get(name) != other.get(name):
                a, b = (x.get(name, "not given") for x in (one, other))
                yield f"{name} is {a!s:.60} {where[0]} and {b!s:.60} {where[1]}"


def storable(name: str, value: Any) -> Any:
    """An option or a setting in Python's own types, unless a plan's file could not hold it."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    value = str(value) if isinstance(value, Path) else value
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"A run folder stores finite numbers, text and lists, and {name} is {value!r:.100}. "
            "Give a part of your own a name first, as with emcomm_envs.register_channel."
        ) from error
    return value


def with_newer_settings(plan: Record) -> Record:
    """With the settings that a bundled method has gained since, as they then were."""
    method, config = METHODS.get(str(plan.get("method"))), plan.get("config")
    if method is None or not isinstance(config, dict):
        return plan
    defaults = dataclasses.asdict(method.config) | EARLIER_DEFAULTS.get(method.name, {})
    return plan | {"config": json.loads(json.dumps(defaults)) | config}


def with_defaults_of(experiment: Experiment, plan: Record) -> Experiment:
    """With the earlier defaults that the plan has, so that its command resumes it."""
    experiment = dataclasses.replace(experiment, own_rounds="own_rounds" in plan)
    earlier = EARLIER_DEFAULTS.get(str(experiment.method))
    if not earlier or plan.get("method") != experiment.method:
        return experiment
    stored = with_newer_settings(plan).get("config")
    unstated = {name: x for name, x in earlier.items() if name not in experiment.settings}
    if not (isinstance(stored, dict) and unstated.items() <= stored.items()):
        return experiment
    return dataclasses.replace(experiment, settings=unstated | experiment.settings)


def comparable(plan: Record) -> Record:
    """With settings newer than the plan at their defaults, and data known only by its checksum."""
    plan = with_newer_settings(plan)
    for field in ("train_options", "eval_options"):
        if isinstance(options := plan.get(field), dict):
            with suppress(ValueError, KeyError):  # such as an id that is not registered here
                rules = {
                    name: x for name, x in options.items() if name != "rounds" and name != "seed"
                }
                options = options | stored_options(plan["env_id"], rules)
            plan = plan | {
                field: options | ({name: "a path"} if (name := path_option(options)) else {})
            }
    return dict(json.loads(json.dumps(plan)))
