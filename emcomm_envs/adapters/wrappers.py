"""Wrappers that give all agents one observation space and one action space."""

from collections.abc import Mapping
from copy import copy, deepcopy
from itertools import chain
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box
from pettingzoo import ParallelEnv

from emcomm_envs.actions import ActionChecker, JoinedActions
from emcomm_envs.adapters.base_wrapper import SpacesWrapper
from emcomm_envs.adapters.discrete import ActionIndex, DiscreteActions
from emcomm_envs.checks import check_count
from emcomm_envs.episode import BySeat, Episode, Seed
from emcomm_envs.seating import SeatedRole
from emcomm_envs.turns import Observation

MAX_POPULATION = 10_000


class UniformSpaces(SpacesWrapper, ParallelEnv):  # type: ignore[misc]
    """A wrapper that gives all seats the same spaces, for SuperSuit and shared policies.

    An observation is the seat, one-hot, and then its own observation padded with zeros. An action
    is a message, one for the back channel if the game has any, and then an answer; each seat uses
    its own parts. Beside a continuous part, a discrete one is a score for each choice, and the
    highest wins. Around ``discrete_actions=True``, one index stands for all the parts.

    Args:
        env: From :func:`make` or :func:`make_batched`.

    >>> env = UniformSpaces(make("emcomm/signal-v0"))
    >>> env.action_space("sender_0") == env.action_space("receiver_0")
    True
    """

    def __init__(self, env: Episode) -> None:
        discrete = isinstance(env, DiscreteActions)
        env = env.env if isinstance(env, DiscreteActions) else env
        if not isinstance(env, Episode):
            raise ValueError(f"{type(self).__name__} wraps what make or make_batched returns.")
        super().__init__(env)
        self._seats, game = list(env.possible_agents), env.game
        if not isinstance(env.observation_space(self._seats[0]), Box):
            raise ValueError(
                f"{type(self).__name__} pads flat observations; drop dict_observations."
            )
        boxes = [game.observation_space(seat) for seat in self._seats]
        low, high = min(box.low.min() for box in boxes), max(box.high.max() for box in boxes)
        self._size = len(self._seats) + max(game.observation_sizes.values())
        self._observations = Box(low, high, (self._size,), np.float32)

        kinds = {name: _kinds_of_action(role) for name, role in game.roles.items()}
        shared: list[tuple[int, Space[Any]]] = []
        for kind in sorted(chain(*kinds.values()), key=lambda kind: kind[0]):
            shared += [kind] * (kind not in shared)
        self._joined = JoinedActions([space for _, space in shared])
        self._parts_of = {name: list(map(shared.index, own)) for name, own in kinds.items()}
        self._actions = self._joined.space()
        self._checker = ActionChecker(self._actions, env.batch_shape)
        self._index = (
            ActionIndex("each agent", self._actions, env.batch_shape) if discrete else None
        )
        self._name_agents(self._seats)

    def reset(
        self, seed: Seed = None, options: dict[str, Any] | None = None
    ) -> tuple[BySeat, BySeat]:
        observations, infos = self.env.reset(seed, options)
        return {seat: self._padded(seat, seen) for seat, seen in observations.items()}, infos

    def step(self, actions: Mapping[str, Any]) -> tuple[BySeat, ...]:
        own = {seat: self._own_parts(seat, actions.get(seat)) for seat in self.env.active_agents}
        observations, *rest = self.env.step(own)
        return {seat: self._padded(seat, seen) for seat, seen in observations.items()}, *rest

    def check_action(self, agent: str, action: Any) -> None:
        if agent in self.env.active_agents:
            self._own_parts(agent, action)

    def _name_agents(self, names: list[str]) -> None:
        self.possible_agents = names
        self.observation_spaces = {name: deepcopy(self._observations) for name in names}
        actions = self._index.space if self._index else self._actions
        self.action_spaces = {name: deepcopy(actions) for name in names}

    def _blank(self) -> Observation:
        return np.zeros((*self.env.batch_shape, self._size), np.float32)

    def _padded(self, seat: str, observation: Observation) -> Observation:
        padded, start = self._blank(), len(self._seats)
        padded[..., self._seats.index(seat)] = 1
        padded[..., start : start + observation.shape[-1]] = observation
        return padded

    def _own_parts(self, seat: str, action: Any) -> Any:
        action = (self._index.unravel if self._index else self._checker.check)(seat, action)
        role = self.env.game.role_of[seat]
        parts = (self._joined.part(index, action) for index in self._parts_of[role.name])
        return role.actions.join(dict(enumerate(parts)))


def _kinds_of_action(role: SeatedRole) -> list[tuple[int, Space[Any]]]:
    """Its spaces, each after its rank: the main channel, the back channel, an answer."""
    ranks = [int(role.role.back_channel)] * bool(role.channel) + [2] * bool(role.questions)
    return list(zip(ranks, role.actions.parts, strict=True))


class Population(UniformSpaces, ParallelEnv):  # type: ignore[misc]
    """A wrapper in which ``agent_0``, ``agent_1``, … take turns in the seats.

    Agents are seated at random for one episode and move on by one seat for the next, so a pair
    swaps roles. Those without a seat observe zeros and get no reward. :attr:`seating` says who
    sits where, and so does the one-hot seat in each observation. A batch has one seating.

    Args:
        env: From :func:`make` or :func:`make_batched`.
        size: The number of agents; by default one for each seat.

    >>> Population(make("emcomm/signal-v0"), size=3).possible_agents
    ['agent_0', 'agent_1', 'agent_2']
    """

    def __init__(self, env: Episode, size: int | None = None) -> None:
        super().__init__(env)
        size = len(self._seats) if size is None else size
        check_count("size", size, least=len(self._seats), most=MAX_POPULATION)
        self._name_agents([f"agent_{index}" for index in range(size)])
        self.seating: dict[str, str] = {}
        self._dealing_rng: np.random.Generator | None = None

    @property
    def agents(self) -> list[str]:
        return list(self.possible_agents) if self.env.agents else []

    @property
    def active_agents(self) -> list[str]:
        return [self.seating[seat] for seat in self.env.active_agents]

    def reset(
        self, seed: Seed = None, options: dict[str, Any] | None = None
    ) -> tuple[BySeat, BySeat]:
        observations, _ = super().reset(seed, options)
        if self._dealing_rng is not self.env.np_random:  # a new seed, or an assigned generator
            self._dealing_rng = self.env.np_random
            self._rng, self._episodes = self._dealing_rng.spawn(1)[0], 0
        seated = list(self.seating.values())
        if self._episodes == 0 or (self._episodes % 2 == 0 and len(self.agents) > len(seated)):
            seated = self._rng.choice(self.possible_agents, len(self._seats), False).tolist()
        self._episodes += 1
        self.seating = dict(zip(self._seats, seated[1:] + seated[:1], strict=True))
        return self._observed(observations), {agent: {} for agent in self.possible_agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[BySeat, ...]:
        try:
            observations, rewards, terminations, truncations, infos = super().step(
                {seat: actions.get(agent) for seat, agent in self.seating.items()}
            )
        except ValueError as error:
            raise ValueError(f"{error} The seats are {self.seating}.") from error
        everyone, any_seat = self.possible_agents, self._seats[0]
        unpaid = {
            x: np.zeros_like(rewards[any_seat]) if self.env.batch_shape else 0.0 for x in everyone
        }
        return (
            self._observed(observations),
            unpaid | self._by_agent(rewards),
            {agent: copy(terminations[any_seat]) for agent in everyone},
            {agent: copy(truncations[any_seat]) for agent in everyone},
            {agent: {} for agent in everyone} | self._by_agent(infos),
        )

    def check_action(self, agent: str, action: Any) -> None:
        for seat, seated in self.seating.items():
            if seated == agent:
                super().check_action(seat, action)

    def _by_agent(self, by_seat: BySeat) -> BySeat:
        return {agent: by_seat[seat] for seat, agent in self.seating.items()}

    def _observed(self, observations: BySeat) -> BySeat:
        seen = self._by_agent(observations)
        return {x: seen[x] if x in seen else self._blank() for x in self.possible_agents}
