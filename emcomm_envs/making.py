"""Make an environment of each kind, from an id or a game."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import pettingzoo
from gymnasium.vector import AutoresetMode

from emcomm_envs.adapters.aec import AECGameEnv
from emcomm_envs.adapters.batched import BatchedGameEnv
from emcomm_envs.adapters.dicts import DictBatchedGameEnv, DictParallelGameEnv
from emcomm_envs.adapters.discrete import DiscreteActions, DiscreteSeat
from emcomm_envs.adapters.parallel import ParallelGameEnv
from emcomm_envs.adapters.seat import Partner, Seat
from emcomm_envs.adapters.single_agent import METADATA, SeatEnv, SeatVectorEnv
from emcomm_envs.building import make_game, parameters_of
from emcomm_envs.catalogue import Recipe
from emcomm_envs.checks import check_flag
from emcomm_envs.episode import Episode
from emcomm_envs.game import Game
from emcomm_envs.players import scripted_players

if TYPE_CHECKING:
    from emcomm_envs.adapters.sb3 import SeatVecEnv


def make(
    game: str | Game | Recipe,
    /,
    *,
    dict_observations: bool = False,
    discrete_actions: bool = False,
    **options: Any,
) -> ParallelGameEnv:
    """Make a PettingZoo ``ParallelEnv``, in which each step is one turn of a round.

    Args:
        game: A registered id, or a :class:`Game`.
        dict_observations: Give each observation as a ``Dict`` of its parts, in place of a flat box.
        discrete_actions: Let each seat play one ``Discrete`` index for its whole action.
        options: Those of :func:`make_game`, and ``rounds``, ``max_cycles``, ``reveal_answer`` and
            ``render_mode``.

    >>> env = make("emcomm/signal-v0", vocab_size=8)
    >>> observations, infos = env.reset(seed=0)
    >>> env.active_agents
    ['sender_0']
    """
    check_flag("dict_observations", dict_observations)
    episode_options = _take_options(Episode, options)
    kind = DictParallelGameEnv if dict_observations else ParallelGameEnv
    return _with_actions(kind(make_game(game, **options), **episode_options), discrete_actions)


def make_aec(game: str | Game | Recipe | ParallelGameEnv, /, **options: Any) -> AECGameEnv:
    """Make a PettingZoo ``AECEnv``, in which the agents act one at a time.

    Args:
        game: An id, a :class:`Game`, or an environment from :func:`make`, wrapped or not.
        options: Those of :func:`make`.

    >>> env = make_aec("emcomm/signal-v0")
    >>> env.reset(seed=0)
    >>> env.agent_selection
    'sender_0'
    """
    if isinstance(game, pettingzoo.ParallelEnv) and not options:
        return AECGameEnv(game)
    return AECGameEnv(make(game, **options))


def make_batched(
    game: str | Game | Recipe,
    /,
    num_envs: int,
    *,
    dict_observations: bool = False,
    discrete_actions: bool = False,
    **options: Any,
) -> BatchedGameEnv:
    """Make an environment that plays many rounds in lockstep, with the calls of :func:`make`'s.

    Args:
        game: A registered id, or a :class:`Game`.
        num_envs: The size of the leading axis of every observation, action and reward.
        dict_observations: As for :func:`make`.
        discrete_actions: As for :func:`make`.
        options: Those of :func:`make`.

    >>> observations, infos = make_batched("emcomm/signal-v0", num_envs=32).reset(seed=0)
    >>> observations["sender_0"].shape
    (32, 6)
    """
    check_flag("dict_observations", dict_observations)
    episode_options = _take_options(Episode, options)
    kind = DictBatchedGameEnv if dict_observations else BatchedGameEnv
    env = kind(make_game(game, **options), num_envs, **episode_options)
    return _with_actions(env, discrete_actions)


def make_seat(game: str | Game | Recipe, **options: Any) -> SeatEnv:
    """Make a Gymnasium ``Env`` for one seat, while a partner plays the others.

    Args:
        game: A registered id, or a :class:`Game`.
        options: Those of :func:`make` except ``max_cycles``. Also the learner's ``seat``, which is
            the last by default, and the ``partner``: policies by seat, which are the scripted
            players by default.

    >>> make_seat("emcomm/signal-v0", seat="receiver_0").action_space
    Discrete(5)
    """
    return SeatEnv(_seat(partial(make, game), options))


# gymnasium.make reads the render modes from its entry point, to offer "rgb_array_list".
make_seat.metadata = METADATA  # type: ignore[attr-defined]


def make_seat_vec(
    game: str | Game | Recipe,
    num_envs: int,
    *,
    autoreset_mode: AutoresetMode | str | None = None,
    **options: Any,
) -> SeatVectorEnv:
    """Make a Gymnasium ``VectorEnv`` for one seat, on the batched game.

    Args:
        game: A registered id, or a :class:`Game`.
        num_envs: How many rounds are played at once.
        autoreset_mode: ``"NEXT_STEP"`` (the default), ``"SAME_STEP"`` or ``"DISABLED"``.
        options: Those of :func:`make_seat`.

    >>> make_seat_vec("emcomm/signal-v0", 8).observation_space.shape
    (8, 11)
    """
    return SeatVectorEnv(_seat(partial(make_batched, game, num_envs), options), autoreset_mode)


def make_sb3(game: str | Game | Recipe, /, num_envs: int, **options: Any) -> "SeatVecEnv":
    """Make a Stable-Baselines3 ``VecEnv`` for one seat, on the batched game.

    Args:
        game: A registered id, or a :class:`Game`.
        num_envs: How many rounds are played at once.
        options: Those of :func:`make_seat`.

    >>> make_sb3("emcomm/signal-v0", 8, seat="sender_0").reset().shape
    (8, 6)
    """
    from emcomm_envs.adapters.sb3 import SeatVecEnv  # it imports torch

    return SeatVecEnv(_seat(partial(make_batched, game, num_envs), options))


def scripted(game: str | Game | Recipe, /, **options: Any) -> Partner:
    """Give a policy for every seat. Together they score 1, if the channel is large enough.

    Args:
        game: A registered id, or a :class:`Game`.
        options: Those of :func:`make_game`.

    >>> evaluate("emcomm/signal-v0", scripted("emcomm/signal-v0"), rounds=100).accuracy
    1.0
    """
    return scripted_players(make_game(game, **options))


def _seat(make_env: Callable[..., Episode], options: dict[str, Any]) -> Seat:
    seat_options = _take_options(Seat, options)
    discrete = options.pop("discrete_actions", False)
    check_flag("discrete_actions", discrete)
    return (DiscreteSeat if discrete else Seat)(make_env(**options), **seat_options)


def _with_actions[AnyEpisode: Episode](env: AnyEpisode, discrete: bool) -> AnyEpisode:
    check_flag("discrete_actions", discrete)
    return cast(AnyEpisode, DiscreteActions(env)) if discrete else env


def _take_options(taker: type, options: dict[str, Any]) -> dict[str, Any]:
    names = parameters_of(taker, keyword_only=True)
    return {name: options.pop(name) for name in names if name in options}
