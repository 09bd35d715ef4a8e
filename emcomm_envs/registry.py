"""Add ids, tasks and channels, and give every id to PettingZoo and to Gymnasium."""

import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import cloudpickle
import gymnasium
import pettingzoo

from emcomm_envs import making
from emcomm_envs.building import check_defaults
from emcomm_envs.catalogue import BUILT_IN, CATALOGUE, CHANNELS, TASKS, Recipe
from emcomm_envs.channels.channel import Channel
from emcomm_envs.checks import check_choice
from emcomm_envs.tasks.task import Task
from emcomm_envs.worlds.world import World

ID = re.compile(r"[\w-]+/[\w.-]+-v(0|[1-9]\d*)", re.ASCII)


def ids() -> list[str]:
    """List the id of every registered game.

    >>> "emcomm/ramp-v0" in ids()
    True
    """
    return list(CATALOGUE)


def register(
    env_id: str,
    world: World | Callable[..., World],
    task: str | Task | Callable[..., Task],
    channel: str | Channel | Callable[..., Channel] = "symbols",
    *,
    summary: str = "",
    **defaults: Any,
) -> None:
    """Add a game, which then works as any other id. Registering an id again replaces it.

    Args:
        env_id: Such as ``"lab/mine-v0"``.
        world: A function or class whose parameters become options of the id, or a world itself.
        task: Likewise, or the name of a task.
        channel: Likewise, or the name of a channel.
        summary: A line for ``emcomm list``.
        defaults: For any of the options, such as ``vocab_size=10`` or ``exchanges=3``.

    >>> world = World.from_arrays(np.eye(20))
    >>> register("lab/twenty-v0", world, "discrimination", candidates=3, vocab_size=8)
    >>> make("lab/twenty-v0").action_space("receiver_0")
    Discrete(3)
    """
    if not (isinstance(env_id, str) and ID.fullmatch(env_id)) or env_id.startswith("emcomm/"):
        raise ValueError(f"An id is like 'lab/mine-v0', in a namespace of yours; got {env_id!r}.")
    if not (isinstance(world, World) or callable(world)):
        raise ValueError(f"world must be a World, or a function that makes one; got {world!r}.")
    recipe = Recipe(summary, world, defaults, _named("task", task), _named("channel", channel))
    check_defaults(recipe)
    _publish(env_id, recipe)


def register_task(name: str, task: Callable[..., Task]) -> None:
    """Let any id take ``task=name``.

    Args:
        name: The name to use in options, also on the command line.
        task: A class or a function that makes the task. Its parameters become options.

    >>> register_task("pairs", lambda: Discrimination(candidates=2))
    >>> make_game("emcomm/signal-v0", task="pairs").dealer.chance()
    0.5
    """
    TASKS[_checked("task", name, task)] = task


def register_channel(name: str, channel: Callable[..., Channel]) -> None:
    """Let any id take ``channel=name`` and ``back_channel=name``.

    Args:
        name: The name to use in options, also on the command line.
        channel: A class or a function that makes the channel. Its parameters become options.

    >>> register_channel("bits", lambda bits=3: Symbols(max_len=bits, vocab_size=2))
    >>> make_game("emcomm/signal-v0", channel="bits", bits=4).channel.capacity
    16
    """
    CHANNELS[_checked("channel", name, channel)] = channel


def additions() -> bytes:
    """All that has been registered from outside, for :func:`adopt` in a worker of this program."""
    tables: dict[str, dict[str, Any]] = {"id": CATALOGUE, "task": TASKS, "channel": CHANNELS}
    added = [
        {x: table[x] for x in table if x not in BUILT_IN[kind]} for kind, table in tables.items()
    ]
    return cloudpickle.dumps(added)  # type: ignore[no-any-return]


def adopt(added: bytes) -> None:
    """Register what another process of this program has. Never call this on a stored file."""
    recipes, tasks, channels = cloudpickle.loads(added)
    TASKS.update(tasks)
    CHANNELS.update(channels)
    for env_id, recipe in recipes.items():
        _publish(env_id, recipe)


def publish_built_in() -> None:
    for env_id in BUILT_IN["id"]:
        _publish(env_id, CATALOGUE[env_id])


def _publish(env_id: str, recipe: Recipe) -> None:
    CATALOGUE[env_id] = recipe
    # Gymnasium's workers know the built-in ids, and get any other's recipe along with its spec.
    game = env_id if env_id in BUILT_IN["id"] else recipe
    with warnings.catch_warnings(action="ignore"):  # of replacing an id, as a notebook's cell does
        pettingzoo.register("parallel", env_id, partial(making.make, game))
        pettingzoo.register("aec", env_id, partial(making.make_aec, game))
        gymnasium.register(
            env_id,
            entry_point=f"{making.__name__}:make_seat",
            vector_entry_point=f"{making.__name__}:make_seat_vec",
            kwargs={"game": game},
        )


def _named(kind: str, part: Any) -> Any:
    if not isinstance(part, str):
        return part
    named: dict[str, Any] = TASKS if kind == "task" else CHANNELS
    check_choice(kind, part, named)
    return named[part]


def _checked(kind: str, name: str, factory: object) -> str:
    if not isinstance(name, str) or not name.isidentifier() or name in BUILT_IN[kind]:
        raise ValueError(f"A new {kind} needs a word that no built-in one has; got {name!r}.")
    if not callable(factory):
        raise ValueError(f"{kind} must be a class, or a function that makes one; got {factory!r}.")
    return name
