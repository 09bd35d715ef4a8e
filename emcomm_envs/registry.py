"""Make games and environments from ids."""

import dataclasses
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import pettingzoo

from emcomm_envs.adapters.aec import AECGameEnv
from emcomm_envs.adapters.batched import BatchedGameEnv
from emcomm_envs.adapters.episode import Episode
from emcomm_envs.adapters.parallel import ParallelGameEnv
from emcomm_envs.catalogue import CATALOGUE, CHANNELS, TASKS, Recipe
from emcomm_envs.checks import check_choice
from emcomm_envs.game import Game
from emcomm_envs.worlds.storage import own_world

OWN_DATA = "own-data"
"""A comparison game on ``data=``. It is no registered id, as it stands for no one data set."""
_RECIPES = CATALOGUE | {OWN_DATA: Recipe("Compare your own referents", "storage:own_world")}


def ids() -> list[str]:
    """The id of every registered game."""
    return list(CATALOGUE)


def make_game(game: str | Game, /, **options: Any) -> Game:
    """The rules of a registered game, or a given game with some options changed.

    ``data=`` swaps in other data for an id: a :class:`World` or the path of an ``.npz`` file.
    ``task=`` and ``channel=`` swap those parts, by name.
    """
    if isinstance(game, Game):
        _check_options(options, _parameters(Game, keyword_only=True))
        return dataclasses.replace(game, **options) if options else game
    check_choice("id", game, _RECIPES)
    recipe = _RECIPES[game]
    task_name = options.pop("task", recipe.task)
    check_choice("task", task_name, TASKS)
    channel_name = options.pop("channel", recipe.channel)
    check_choice("channel", channel_name, CHANNELS)
    world_factory = recipe.world_factory()
    if "data" not in _parameters(world_factory) and options.get("data") is not None:
        world_factory = own_world
    parts: list[Callable[..., Any]] = [world_factory, TASKS[task_name], CHANNELS[channel_name]]
    names = [*map(_parameters, parts), _parameters(Game, keyword_only=True)]
    _check_options(options, ["data", "task", "channel", *(name for part in names for name in part)])
    options = recipe.defaults | options
    *for_parts, for_game = ({key: options[key] for key in part if key in options} for part in names)
    world, task, channel = (part(**given) for part, given in zip(parts, for_parts, strict=True))
    return Game(world, task, channel, **for_game)


def make(game: str | Game, /, **options: Any) -> ParallelGameEnv:
    """A PettingZoo ``ParallelEnv``."""
    episode_options = _take_episode_options(options)
    return ParallelGameEnv(make_game(game, **options), **episode_options)


def make_aec(game: str | Game, /, **options: Any) -> AECGameEnv:
    """A PettingZoo ``AECEnv``."""
    return AECGameEnv(make(game, **options))


def make_batched(game: str | Game, /, num_envs: int, **options: Any) -> BatchedGameEnv:
    """``num_envs`` rounds in lockstep, behind the calls of a ``ParallelEnv``."""
    episode_options = _take_episode_options(options)
    return BatchedGameEnv(make_game(game, **options), num_envs, **episode_options)


def register_with_pettingzoo() -> None:
    for env_id in CATALOGUE:
        pettingzoo.register("parallel", env_id, partial(make, env_id))
        pettingzoo.register("aec", env_id, partial(make_aec, env_id))


def _parameters(function: Callable[..., Any], keyword_only: bool = False) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.kind == p.KEYWORD_ONLY or not keyword_only]


def _take_episode_options(options: dict[str, Any]) -> dict[str, Any]:
    names = _parameters(Episode, keyword_only=True)
    return {name: options.pop(name) for name in names if name in options}


def _check_options(options: dict[str, Any], known: list[str]) -> None:
    for name in options:
        check_choice("option", name, known)
