"""Does anyone listen? Force other messages on an agent, and see whether it acts otherwise."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from emcomm_envs import metrics
from emcomm_envs.checks import check_count
from emcomm_envs.game import Game
from emcomm_envs.rollouts import act, checked_game, chunk_size, rollouts
from emcomm_envs.seating import MESSAGE
from emcomm_envs.tasks.task import Policy
from emcomm_envs.turns import Observation, Transcript

LEVELS = 10
"""A continuous action counts by the tenth of its range that each number lies in."""
MAX_MESSAGES = 1_000
MAX_STATES = 100_000


def causal_influence(
    game: str | Game,
    policies: Mapping[str, Policy],
    *,
    split: str = "test",
    rounds: int = 200,
    messages: int = 64,
    seed: int = 0,
    transfer: bool = False,
    **options: Any,
) -> dict[str, list[float]]:
    """For each seat that hears anything, the influence of messages in each of its turns, in nats.

    This is the causal influence of communication (Lowe et al., 2019). In each of ``rounds``
    states, the seat is given all that it heard in ``messages`` other rounds, one after another.
    The influence is the mutual information between those and its action, averaged over states.
    It is 0 for a deaf seat, and at most the logarithm of ``messages``.

    An agent that draws its actions at random would seem to listen. So what repeating one message
    as often does to its actions is taken off, which for any other agent is nothing.

    Args:
        game: A registered id, or a :class:`Game`.
        policies: A :data:`Policy` for each seat.
        split: Whose referents are dealt.
        rounds: How many states are averaged over.
        messages: How many messages are tried in each state.
        seed: Decides the deal and any noise.
        transfer: As for :func:`evaluate`.
        options: Those of :func:`make_game`.

    >>> influence = causal_influence("emcomm/signal-v0", scripted("emcomm/signal-v0"))
    >>> round(influence["receiver_0"][0], 1)  # ln 5, as the message picks one of five answers
    1.6
    """
    check_count("rounds", rounds, least=2, most=MAX_STATES)
    check_count("messages", messages, least=2, most=MAX_MESSAGES)
    game = checked_game(game, policies, transfer, split=split, **options)
    rng = np.random.default_rng(seed)
    listeners = [seat for seat in game.seats if "messages" in game.layout(seat)]
    totals = {seat: np.zeros(len(game.role_of[seat].turns)) for seat in listeners}
    for rollout in rollouts(game, policies, rounds, seed):
        dealt, _, speeches, _ = rollout.transcript
        for turn in range(len(game.turns)):
            for seat, seen in game.observe(Transcript(dealt, turn, speeches)).items():
                if seat in totals:
                    states = _influences(game, seat, turn, policies[seat], seen, messages, rng)
                    totals[seat][game.role_of[seat].turns.index(turn)] += sum(states)
    return {seat: np.maximum(total / rounds, 0).tolist() for seat, total in totals.items()}


def _influences(
    game: Game,
    seat: str,
    turn: int,
    policy: Policy,
    seen: Observation,
    count: int,
    rng: np.random.Generator,
) -> list[float]:
    heard, found = game.unflatten(seat, seen)["messages"], []
    at_once = max(1, chunk_size(game) // (2 * count))
    for states in np.split(seen, range(at_once, len(seen), at_once)):
        trials = np.repeat(states, 2 * count, axis=0)
        forced = game.unflatten(seat, trials.reshape(len(states), 2, count, -1))["messages"][:, 0]
        forced[:] = heard[rng.integers(len(heard), size=forced.shape[:2])]
        actions = act(game, seat, policy, trials, rng.permutation(len(trials)))
        kinds = _kinds(game, seat, turn, actions).reshape(len(states), 2, count)
        found += [_influence(varied) - _influence(repeated) for varied, repeated in kinds]
    return found


def _kinds(game: Game, seat: str, turn: int, actions: NDArray[Any]) -> NDArray[np.int64]:
    """A number for each action, of which only the parts that this turn reads count."""
    role, columns = game.role_of[seat], []
    read = [MESSAGE] * (turn in role.speaks_in) + [role.answer_part] * (turn == role.answers_in)
    for index in read:
        part, space = role.actions.part(index, actions), role.actions.parts[index]
        if isinstance(space, Box):
            part = (LEVELS * (part - space.low) / (space.high - space.low)).astype(int)
            part = part.clip(max=LEVELS - 1)
        elif role.channel and index == MESSAGE:
            part = role.channel.canonical(part)
        columns.append(part.reshape(len(actions), -1))
    return np.unique(np.hstack(columns), axis=0, return_inverse=True)[1].ravel()


def _influence(actions: NDArray[np.int64]) -> float:
    """Of equally likely messages, each of which led to one of these actions."""
    _, counts = np.unique(actions, return_counts=True)
    return metrics.causal_influence(np.eye(len(counts)), counts / len(actions))
