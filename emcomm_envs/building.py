"""Build a game from an id and options."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from functools import partial
from pkgutil import resolve_name
from typing import Any, NamedTuple, cast

from emcomm_envs.catalogue import CATALOGUE, CHANNELS, TASKS, Recipe
from emcomm_envs.channels.channel import Channel
from emcomm_envs.checks import check_choice
from emcomm_envs.episode import Episode
from emcomm_envs.game import BACK_CHANNEL, Game
from emcomm_envs.tasks.discrimination import Discrimination
from emcomm_envs.tasks.task import Dealer
from emcomm_envs.worlds.own import own_world
from emcomm_envs.worlds.world import World

OWN_DATA = "own-data"
"""A game on ``data=``, by default a comparison. It has no data set, so is not registered."""
BACK = "back_"
"""Before a channel's option, it makes that one of the back channel."""
SIZES = ("max_len", "vocab_size")

_UNLISTED = {OWN_DATA: Recipe("Compare your own referents", "own:own_world")}
_BACK_DEFAULTS = {"back_channel": "symbols"} | {BACK + x: getattr(BACK_CHANNEL, x) for x in SIZES}


class Part(NamedTuple):
    make: Callable[..., Any]
    prefix: str
    options: Mapping[str, Any]


def make_game(game: str | Game | Recipe, /, **options: Any) -> Game:
    """Make the :class:`Game` of a registered id, or a copy of a game with other options.

    ``data=`` swaps in other data for an id: a :class:`World` or the path of an ``.npz`` file.
    ``task=``, ``channel=`` and ``back_channel=`` swap those parts, by name or as a class.

    Args:
        game: A registered id, or a :class:`Game`.
        options: For an id, those of its world, task and channel, and the keyword arguments of
            :class:`Game`. For a ``Game``, only those keyword arguments.

    >>> game = make_game("emcomm/attributes-v0", vocab_size=20, split="test")
    >>> game.channel.vocab_size, len(game.referents.own)
    (20, 25)
    """
    if isinstance(game, Game):
        if "candidates" in options and isinstance(game.task, Discrimination):
            task = dataclasses.replace(game.task, candidates=options.pop("candidates"))
            game = dataclasses.replace(game, task=task)
        _check_options(options, parameters_of(Game, keyword_only=True))
        return dataclasses.replace(game, **options) if options else game
    recipe = recipe_of(game)
    parts, given = _parts(recipe, options)
    of_game = parameters_of(Game, keyword_only=True)
    built = {name: _build(*part) for name, part in parts.items()}
    made = Game(**{name: given[name] for name in of_game if name in given} | built)
    sized = not _is_factory(given["channel"]) or any(name in options for name in SIZES)
    if sized or (levels := made.dealer.levels_to_name()) is None:
        return made
    fitted = made.channel.fitted(levels, made.senders_per_scene)
    return made if fitted is made.channel else dataclasses.replace(made, channel=fitted)


def check_defaults(recipe: Recipe) -> None:
    _parts(recipe, recipe.defaults)


def option_names(game: str, options: Mapping[str, Any]) -> list[str]:
    """All that an id takes, with the data, the task and the channels that ``options`` choose."""
    recipe = recipe_of(game)
    return _names_in(recipe, _chosen_parts(recipe, options)[0])


def default_sizes(game: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The sizes that the channel has where it is not fitted to the world."""
    make, _, given = _parts(recipe_of(game), options)[0]["channel"]
    channel = _build(make, "", given)
    return {name: getattr(channel, name) for name in SIZES if hasattr(channel, name)}


def _parts(recipe: Recipe, options: Mapping[str, Any]) -> tuple[dict[str, Part], dict[str, Any]]:
    """How to make each part, and all options with their defaults. A wrong option is refused."""
    parts, given = _chosen_parts(recipe, options)
    known = _names_in(recipe, parts)
    for name in options:
        of_back = name.startswith(BACK) and name not in (*known, "back_channel")
        if of_back and given["back_channel"] is None:
            raise ValueError(f"{name} has no effect, as back_channel is None.")
    _check_options(options, known)
    return parts, given


def _chosen_parts(
    recipe: Recipe, options: Mapping[str, Any]
) -> tuple[dict[str, Part], dict[str, Any]]:
    defaults = {"task": recipe.task, "channel": recipe.channel, **_BACK_DEFAULTS, **recipe.defaults}
    if recipe.settings:
        setting = options.get("setting", next(iter(recipe.settings)))
        check_choice("setting", setting, recipe.settings)
        defaults |= recipe.settings[setting]
    given = {**defaults, **options}
    parts = {"world": Part(_world_factory(recipe, given.get("data")), "", given)}
    for kind, prefix in ("task", ""), ("channel", ""), ("back_channel", BACK):
        named: Mapping[str, Callable[..., Any]] = TASKS if kind == "task" else CHANNELS
        # A part that the caller made keeps its own sizes, whatever the id's defaults are.
        ready = kind in options and not _is_factory(options[kind])
        parts[kind] = Part(_factory(kind, given[kind], named), prefix, options if ready else given)
    return parts, given


def _names_in(recipe: Recipe, parts: Mapping[str, Part]) -> list[str]:
    known = [x.prefix + name for x in parts.values() for name in parameters_of(x.make)]
    extra = ["data", "task", "channel", *["setting"] * bool(recipe.settings)]
    return [*extra, *known, *parameters_of(Game, keyword_only=True)]


def recipe_of(game: str | Recipe) -> Recipe:
    if isinstance(game, Recipe):
        return game
    if hasattr(game, "game"):
        raise ValueError("This takes an id or a Game, and not an environment; pass env.game.")
    recipes = CATALOGUE | _UNLISTED
    try:
        check_choice("id", game, recipes)
    except ValueError as error:
        if str(game).startswith("emcomm/") or "/" not in str(game):
            raise
        advice = "An id of your own must be registered first; a command takes --code FILE.py."
        raise ValueError(f"{error} {advice}") from None
    return recipes[game]


def parameters_of(function: Callable[..., Any], keyword_only: bool = False) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    kinds = (inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    return [each.name for each in parameters if each.kind in kinds[: 1 if keyword_only else 2]]


def _world_factory(recipe: Recipe, data: object) -> Callable[..., World]:
    world = recipe.world
    factory: Callable[..., World]
    if isinstance(world, str):
        factory = resolve_name(f"emcomm_envs.worlds.{world}")
    else:
        factory = (lambda: world) if isinstance(world, World) else world
    return own_world if data is not None and "data" not in parameters_of(factory) else factory


def _is_factory(part: object) -> bool:
    return isinstance(part, str) or callable(part)


def _factory(kind: str, part: Any, named: Mapping[str, Callable[..., Any]]) -> Callable[..., Any]:
    """From a name, from a class or function, or from a part that is ready made."""
    if isinstance(part, type) and issubclass(part, Dealer):
        raise ValueError(
            f"{part.__name__} is a Dealer. Give the task, whose dealer(world, split) makes one."
        )
    if callable(part):
        return part  # type: ignore[no-any-return]
    if part is None and kind == "back_channel":
        return lambda: None
    if not (isinstance(part, Channel) or hasattr(part, "dealer")):
        check_choice(kind, part, named)
        return named[part]
    if not dataclasses.is_dataclass(part):
        return lambda: part
    fields = {each.name: getattr(part, each.name) for each in dataclasses.fields(part) if each.init}
    return partial(cast(Any, type(part)), **fields)


def _build(make: Callable[..., Any], prefix: str, options: Mapping[str, Any]) -> Any:
    names = [name for name in parameters_of(make) if prefix + name in options]
    try:
        return make(**{name: options[prefix + name] for name in names})
    except ValueError as error:
        if not prefix:
            raise
        raise ValueError(f"In the back channel, {error}") from error


def _check_options(options: Mapping[str, Any], known: list[str]) -> None:
    of_episodes = parameters_of(Episode, keyword_only=True)
    for name in options:
        if name in of_episodes:
            advice = " To train for so many, give it as a setting." * (name == "rounds")
            raise ValueError(
                f"{name} is an option of an environment, and has no effect here.{advice}"
            )
        check_choice("option", name, known + of_episodes)
