"""Change who talks to whom, or what gets through, and score the agents again."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from emcomm_envs import Game, Policy, evaluate
from emcomm_envs.checks import check_choice
from emcomm_envs.trained import trained, trainings_of
from emcomm_envs.turns import RECEIVER, Observation

Policies = Mapping[str, Policy]

LEAST_DROP = 0.01


def zeroed(game: Game, policies: Policies, mask: ArrayLike) -> Policies:
    """The same agents, whose receiver hears zeros where ``mask`` is true.

    The mask's axes are the first of the receiver's ``messages``: sender seats, then positions. In
    a dialogue, the seats come again for each exchange.

    Args:
        game: The one that the agents play.
        policies: The agents, by seat.
        mask: Where to put zeros.

    >>> agents = emcomm_baselines.load("signal")
    >>> deaf = zeroed(agents.game, agents, [True])
    >>> emcomm_envs.evaluate(agents.game, deaf).accuracy < 0.25
    True
    """
    silent = np.asarray(mask, bool)
    shape = game.layout(RECEIVER)["messages"]
    if not silent.ndim or silent.shape != shape[: silent.ndim]:
        raise ValueError(f"mask must have the first axes of {shape}; got {silent.shape}.")

    def answer(observations: Observation) -> ArrayLike:
        heard = np.array(observations, ndmin=2)
        game.unflatten(RECEIVER, heard)["messages"][:, silent] = 0
        return policies[RECEIVER](heard.reshape(np.shape(observations)))

    return {**policies, RECEIVER: trained(answer, *trainings_of(policies[RECEIVER]))}


def zeroing_drops(
    game: Game, policies: Policies, by: str = "position", **evaluation: Any
) -> NDArray[np.float64]:
    """How much each question's accuracy falls when one part of the messages is zeroed.

    Args:
        game: The one that the agents play.
        policies: The agents, by seat.
        by: ``"position"`` zeroes one symbol of one seat, and gives ``(seats, positions,
            questions)``. ``"speaker"`` zeroes all that a speaker says, in each of its seats, and
            gives ``(speakers, questions)``.
        evaluation: For :func:`emcomm_envs.evaluate`, such as ``split`` or ``rounds``.

    >>> agents = emcomm_baselines.load("ramp")
    >>> zeroing_drops(agents.game, agents, by="speaker", rounds=100).shape
    (4, 2)
    """
    check_choice("by", by, ("position", "speaker"))
    seats, speakers = game.layout(RECEIVER)["messages"][0], game.senders_per_scene
    if by == "speaker":
        parts: tuple[int, ...] = (speakers,)
        masks = np.arange(seats) % speakers == np.arange(speakers)[:, None]
    elif game.channel.shown_as == "symbols":
        parts = (seats, length := game.channel.percept_shape[0])
        masks = np.eye(seats * length, dtype=bool).reshape(-1, *parts)
    else:
        raise ValueError('Only messages of symbols have positions; use by="speaker".')

    def by_question(agents: Policies) -> list[float]:
        return list(evaluate(game, agents, **evaluation).question_accuracy.values())

    damaged = [by_question(zeroed(game, policies, mask)) for mask in masks]
    return np.reshape(np.subtract(by_question(policies), damaged), (*parts, -1))


def selectivity(drops: ArrayLike) -> float:
    """The share of a part's effect that falls on one question, averaged over the parts.

    Parts whose ``drops`` (from :func:`zeroing_drops`) add up to a point or less are left out, and
    the result is NaN if that leaves none (the physics paper, Section 4.9).

    Args:
        drops: What :func:`zeroing_drops` returned.

    >>> selectivity([[0.3, 0.1], [0.0, 0.2], [0.001, 0.001]])
    0.875
    """
    effects = np.abs(drops).reshape(-1, np.shape(drops)[-1])
    effects = effects[effects.sum(axis=1) > LEAST_DROP]
    return float(np.mean(effects.max(axis=1) / effects.sum(axis=1))) if len(effects) else np.nan


def cross_play(
    game: Game, teams: Sequence[Policies], *, row_seeds: Sequence[int] = (), **evaluation: Any
) -> NDArray[np.float64]:
    """The accuracy of each team's senders (rows) with each team's receiver (columns).

    In a game that has no accuracy, it is that receiver's reward.

    Args:
        game: The one that they play.
        teams: Each team's policies by seat.
        row_seeds: For each row, the seed that deals its rounds. By default all play the same.
        evaluation: For :func:`emcomm_envs.evaluate`, such as ``split`` or ``rounds``.

    >>> agents = emcomm_baselines.load("signal")
    >>> cross_play(agents.game, [agents, emcomm_envs.scripted(agents.game)]).diagonal()
    array([1., 1.])
    """
    answering = [
        seat for seat, role in game.role_of.items() if role is list(game.roles.values())[-1]
    ]
    mixed = [[{**own, **{x: other[x] for x in answering}} for other in teams] for own in teams]
    options = [evaluation | {"seed": seed} for seed in row_seeds] or [evaluation] * len(teams)
    results = [
        [evaluate(game, x, **own) for x in row] for row, own in zip(mixed, options, strict=True)
    ]
    return np.array(
        [[x.accuracy if game.has_accuracy else x.rewards[answering[0]] for x in y] for y in results]
    )
