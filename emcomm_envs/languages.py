"""What agents say about each referent."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emcomm_envs.checks import check_choice, check_count
from emcomm_envs.game import Game
from emcomm_envs.rollouts import (
    ROUNDS_A_POOL,
    Rollout,
    act,
    check_seats,
    checked_game,
    chunk_size,
    is_scored_in_pools,
)
from emcomm_envs.tasks.task import Policy
from emcomm_envs.turns import SENDER_ROLE, Rounds, Transcript

DEALS_A_REFERENT = 30
"""With so many, the chance that a given referent is never among them is under 10**-13."""
MOST_DEALT = 2**22
"""At a time, counting every candidate."""


def language(
    game: str | Game, policies: Mapping[str, Policy], *, transfer: bool = False, **options: Any
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """Give the whole message about every referent of both splits, and the referents' bins.

    These are the first two arguments of the functions in :mod:`emcomm_envs.metrics`, and
    :func:`message_format` gives the others. A message is that of each speaker in turn; what follows
    an end symbol is given as more end symbols. In a dialogue, it is all that each speaker said in
    one round about that referent.

    Args:
        game: A registered id, or a :class:`Game`.
        policies: A :data:`Policy` for each seat.
        transfer: As for :func:`evaluate`.
        options: Those of :func:`make_game`.

    >>> messages, bins = language("emcomm/attributes-v0", scripted("emcomm/attributes-v0"))
    >>> messages.shape, bins.shape
    ((125, 3), (125, 3))
    """
    game = checked_game(game, policies, transfer, **options)
    said, referents = spoken(game, policies, np.arange(len(game.world.labels)))
    return said, game.world.labels.bins[referents]


def messages_about(
    game: str | Game,
    policies: Mapping[str, Policy],
    referent: int | Mapping[str, int | str],
    *,
    transfer: bool = False,
    **options: Any,
) -> NDArray[Any]:
    """Give what the agents say about a referent, as a row for each referent that fits.

    Args:
        game: A registered id, or a :class:`Game`.
        policies: A :data:`Policy` for each seat.
        referent: Its number; or the bins or class names of some attributes, as in ``{"size": 2}``.
        transfer: As for :func:`evaluate`.
        options: Those of :func:`make_game`.

    >>> game = make_game("emcomm/attributes-v0")
    >>> messages_about(game, scripted(game), {"attribute_0": 4}).shape
    (25, 3)
    """
    game = checked_game(game, policies, transfer, **options)
    labels = game.world.labels
    if not isinstance(referent, Mapping):
        check_count("referent", referent, least=0, most=len(labels) - 1)
        return spoken(game, policies, np.array([referent]))[0]
    fits = np.ones(len(labels), bool)
    for name, level in referent.items():
        check_choice("attribute", name, labels.attributes)
        bins, classes = labels.bins[:, labels.attributes.index(name)], labels.classes.get(name, ())
        if isinstance(level, str) and classes:
            check_choice(name, level, classes)
            level = classes.index(level)
        check_count(f"the bin of {name}", level, least=0, most=int(bins.max()))
        fits &= bins == level
    if not fits.any():
        raise ValueError(f"No referent has {dict(referent)}.")
    return spoken(game, policies, np.flatnonzero(fits))[0]


def spoken(
    game: Game, policies: Mapping[str, Policy], referents: NDArray[np.int64]
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """The whole messages about ``referents``, and which of them each one is about."""
    _check_has_language(game)
    speak = _spoken_once if game.is_one_shot else _spoken_in_turns
    said, referents = speak(game, policies, np.random.default_rng(0), referents)
    return game.channel.canonical(said).reshape(len(said), -1), referents


def rounds_about(
    game: Game,
    policies: Mapping[str, Policy],
    rng: np.random.Generator,
    referents: NDArray[np.int64],
) -> Iterator[Transcript]:
    """Batches of played rounds: one about each of ``referents``, dealt in that one's split."""
    _check_has_language(game)
    check_seats(policies, game.seats)
    column, chunk = game.role_of[game.senders[0]].role.sees[0], chunk_size(game)
    for split in own_splits(game):
        dealt = _a_round_about_each(game.on(split), column, rng, referents)
        for start in range(0, len(dealt.referents), chunk):
            rounds = Transcript(dealt.rows(slice(start, start + chunk)))
            yield Rollout(game, policies, rounds, rng, rng).transcript


def own_splits(game: Game) -> list[str]:
    """Those that share no referent, and have them all between them."""
    apart = [name for name in game.dealer.splits if name != "mixed"]
    return apart if game.world.labels.held_out.any() else ["train"]


def said_in(game: Game, transcript: Transcript) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """All that the first senders said, ``(rounds, speakers, turns, length)``, and of what."""
    role = game.role_of[game.senders[0]]
    own = [transcript.speeches[x].actions[:, : len(role.views)] for x in role.speaks_in.values()]
    return np.stack(own, axis=2), transcript.rounds.referents[:, role.role.sees[0]]


def has_language(game: Game) -> bool:
    role = game.role_of[game.senders[0]].role if game.senders else None
    return bool(role and role.sees and not role.context)


def message_format(game: Game) -> dict[str, Any]:
    """Give the keyword arguments that tell a metric how to read a :func:`language`.

    Args:
        game: The one in which the language was spoken.

    >>> message_format(make_game("emcomm/zipf-v0"))
    {'eos': 0, 'senders': 1}
    """
    role = game.role_of[game.senders[0]]
    return {"eos": game.channel.end_symbol, "senders": len(role.views) * len(role.speaks_in)}


def messages_in(
    rounds: Rounds,
    game: Game,
    policies: Mapping[str, Policy],
    rng: np.random.Generator,
    seats: Sequence[str],
) -> NDArray[Any]:
    """What ``seats``, the first senders of a one-shot game, say: ``(rounds, seats, length)``."""
    check_seats(policies, seats)
    seen = game.observe(Transcript(rounds))
    said = [act(game, x, policies[x], seen[x], rng.permutation(len(seen[x]))) for x in seats]
    return np.stack(said, axis=1).astype(game.channel.action_space().dtype)


def _check_has_language(game: Game) -> None:
    if not has_language(game):
        raise ValueError(
            "A referent has no message of its own here: the first role that sees one and speaks "
            "must see no other, as it does with sender_sees_context."
        )


def _spoken_once(
    game: Game,
    policies: Mapping[str, Policy],
    rng: np.random.Generator,
    wanted: NDArray[np.int64],
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """Only the senders' own referent matters, so it can be put into any round."""
    pooled = is_scored_in_pools(game)
    chunk = ROUNDS_A_POOL if pooled else chunk_size(game)
    pool = game.dealer.deal_pools(rng, 1, chunk)._replace(pools=None) if pooled else None
    column, seats = game.roles[SENDER_ROLE].role.sees[0], game.senders[: game.senders_per_scene]
    said = []
    for referents in np.split(wanted, range(chunk, len(wanted), chunk)):
        dealt = game.deal(rng, len(referents)) if pool is None else pool.rows(slice(len(referents)))
        rounds = dealt.map(np.copy)
        rounds.referents[:, column] = referents
        rounds.perspectives[:, column] = game.perspectives(rng, referents)
        said.append(messages_in(rounds, game, policies, rng, seats))
    return np.concatenate(said), wanted


def _spoken_in_turns(
    game: Game, policies: Mapping[str, Policy], rng: np.random.Generator, wanted: NDArray[np.int64]
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """The listener's questions matter too, so each referent needs a round that is about it."""
    if not (batches := [said_in(game, x) for x in rounds_about(game, policies, rng, wanted)]):
        raise ValueError("This task deals no round about that referent.")
    said, referents = map(np.concatenate, zip(*batches, strict=True))
    order = np.argsort(referents)
    return said[order], referents[order]


def _a_round_about_each(
    game: Game, column: int, rng: np.random.Generator, wanted: NDArray[np.int64]
) -> Rounds:
    """A referent that the task all but never deals is left out."""
    own, frequencies = game.referents.own, game.world.frequencies
    rarest = (
        1 / len(own) if frequencies is None else frequencies[own].min() / frequencies[own].sum()
    )
    size = min(max(len(own), 1_000), MOST_DEALT // (1 + game.dealer.candidates))
    missing, found = np.intersect1d(own, wanted), []
    for _ in range(int(DEALS_A_REFERENT / max(rarest, 1e-6) / size) + 1):
        dealt = game.deal(rng, size)
        referents, first = np.unique(dealt.referents[:, column], return_index=True)
        found.append(dealt.rows(first[np.isin(referents, missing)]))
        if not len(missing := np.setdiff1d(missing, referents)):
            break
    columns = zip(*found, strict=True)
    return Rounds._make(None if parts[0] is None else np.concatenate(parts) for parts in columns)
