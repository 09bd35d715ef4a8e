"""The game that a run trained on, rebuilt from its plan, wherever the run and its data lie now."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

from emcomm_baselines.training.json_files import Record, read_json
from emcomm_envs import Game, make_game
from emcomm_envs.building import default_sizes
from emcomm_envs.files import DamagedFileError
from emcomm_envs.worlds.storage import load_world, load_world_of_first_release
from emcomm_envs.worlds.world import FeatureTable

PLAN_FILE, RESULT_FILE = "plan.json", "result.json"
PATH_OPTIONS = {"data": (), "mnist": ("sample", "full")}
"""The options that say where a game's data lies, each with its values that are no paths."""


def read_plan(run_folder: Path) -> Record:
    """The folder's plan; or its record, which says the same, if the plan is gone or damaged."""
    plan, result = run_folder / PLAN_FILE, run_folder / RESULT_FILE
    if not result.exists():
        return read_json(plan)
    with suppress(FileNotFoundError, DamagedFileError):
        return read_json(plan)
    return read_json(result)


def game_of(
    plan: Record, seed: int, data_folder: Path = Path(), run_folder: Path | None = None
) -> Game:
    """The game of one seed of a plan, or of a record."""
    return options_and_game(plan, seed, data_folder, run_folder)[1]


def options_and_game(
    plan: Record, seed: int, data_folder: Path = Path(), run_folder: Path | None = None
) -> tuple[dict[str, Any], Game]:
    """The same game, and the options that make it from any working directory.

    Data is known by its checksum, so any file that has it will do, and no other.
    """
    stated = stored_options(plan["env_id"], plan["train_options"])
    options: dict[str, Any] = stated | dict.fromkeys(plan.get("seeded_options", ()), seed)
    if (name := path_option(options)) is None:
        game = make_game(plan["env_id"], **options)
        # A seed may draw a world of its own, and the checksum is that of the plan's options alone.
        planned = game if options == stated else make_game(plan["env_id"], **stated)
        if planned.world.checksum != plan["data_checksum"]:
            raise ValueError(f"The data of {plan['env_id']} is not the same as when the run began.")
        return options, game
    objections = []
    places = _places(options[name], plan.get("data_places", ()), data_folder, run_folder)
    readable = (place.resolve() for place in places if os.access(place, os.R_OK))
    for path in dict.fromkeys(readable):
        found = options | {name: as_first_release_read(path, plan) or str(path)}
        try:
            game = make_game(plan["env_id"], **found)
        except (ValueError, OSError) as error:
            objections.append(str(error))
            continue
        if game.world.checksum == plan["data_checksum"]:
            return found, game
        objections.append(f"{path} is not the same as when the run began.")
    raise (ValueError if objections else FileNotFoundError)(
        f"The run's data, {options[name]}, cannot be found. {''.join(f'{x} ' for x in objections)}"
        "Put it in the run folder, or give the folder that holds it as --data."
    )


def stored_options(env_id: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Options from a file, spelt so that they make the game that they made when it was written.

    A plan states the size of a channel that was fitted to its world, so any other was not. And
    0.1.0 took ``shared_views=False`` in a world with one view.
    """
    unshared = {"shared_views": None} if options.get("shared_views") is False else {}
    return default_sizes(env_id, options) | dict(options) | unshared


def as_first_release_read(path: Path, plan: Record) -> FeatureTable | None:
    """The world of a plan from release 0.1.0, if its plain ``.npz`` reads differently today."""
    try:
        world = load_world_of_first_release(path)
    except ValueError, OSError:
        return None
    with suppress(ValueError):
        if load_world(path).checksum == world.checksum:
            return None
    return world if world.checksum == plan.get("data_checksum") else None


def located(options: Mapping[str, Any], data_folder: Path) -> dict[str, Any]:
    """The options with a relative path to data taken from ``data_folder``."""
    if (name := path_option(options)) is None:
        return dict(options)
    return {**options, name: str(data_folder / Path(options[name]).expanduser())}


def data_places(options: Mapping[str, Any], data_folder: Path, run_folder: Path) -> list[str]:
    """Where the data lies: as seen from the run folder, in case both move, and absolutely."""
    if (name := path_option(options)) is None:
        return []
    path = Path(located(options, data_folder)[name]).resolve()
    if path.drive != run_folder.resolve().drive:  # on Windows, no relative path leads there
        return [path.as_posix()]
    return [Path(os.path.relpath(path, run_folder.resolve())).as_posix(), path.as_posix()]


def path_option(options: Mapping[str, Any]) -> str | None:
    """The option that holds a path, of which a game takes one at most."""
    for name, words in PATH_OPTIONS.items():
        if isinstance(options.get(name), str) and options[name] not in words:
            return name
    return None


def _places(
    stated: str, recorded: list[str], data_folder: Path, run_folder: Path | None
) -> Iterator[Path]:
    path, name = Path(stated).expanduser(), PureWindowsPath(stated).name  # either kind of slash
    if run_folder:
        run_folder = run_folder.expanduser().resolve()
        yield from (run_folder / place for place in (*recorded, name))
    yield from (data_folder.expanduser() / place for place in (path, name))
    if run_folder:  # a plan without places was mostly made in a folder above its own
        yield from (parent / path for parent in run_folder.parents)
