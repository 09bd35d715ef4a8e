"""What agents say about each referent, and how the round about it went, as JSON Lines."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emcomm_benchmarks.scoring.language_files.formats import LANGUAGE_FORMAT
from emcomm_envs import Channel, Game, Policy, Transcript, message_format
from emcomm_envs.languages import own_splits, rounds_about, said_in, spoken
from emcomm_envs.turns import PADDING

Row = dict[str, Any]

UNPLAYED = dict.fromkeys(("answer", "right_answer", "right", "rewards", "referents"))


def as_json_lines(game: Game, policies: Mapping[str, Policy]) -> bytes:
    """A line for each referent, whose answer is the answer to that very message."""
    labels = game.world.labels
    everything = np.arange(len(labels))
    played = rounds_about(game, policies, np.random.default_rng(0), everything)
    rows = {referent: row for transcript in played for referent, row in _rows(game, transcript)}
    # Senders who speak once have a message even for what the task never deals.
    if game.is_one_shot and len(undealt := np.setdiff1d(everything, list(rows))):
        said = spoken(game, policies, undealt)[0].tolist()
        rows |= {x: {"message": y, **UNPLAYED} for x, y in zip(undealt.tolist(), said, strict=True)}
    splits = {x: name for name in own_splits(game) for x in labels.split(name, game.fold).own}
    head, bins = {"format": LANGUAGE_FORMAT, **message_format(game)}, labels.bins.tolist()
    if labels.classes:  # their bins alone would seem to have an order
        head["classes"] = list(labels.classes)
    lines = (
        {**head, "referent": x, "split": splits.get(x)}
        | {"attributes": dict(zip(labels.attributes, bins[x], strict=True)), **rows[x]}
        for x in sorted(rows)
    )
    return "".join(f"{json.dumps(line)}\n" for line in lines).encode()


def _rows(game: Game, transcript: Transcript) -> Iterator[tuple[int, Row]]:
    rounds, outcome = transcript.rounds, game.outcome(transcript)
    (said, referents), questions = said_in(game, transcript), game.dealer.questions
    assert transcript.answers is not None
    count = len(referents)
    expected = np.where(rounds.decided, rounds.answers.astype(object), None)  # type: ignore[call-overload]
    paid = np.column_stack(list(outcome.rewards.values())).round(6)
    columns = {
        "message": game.channel.canonical(said).reshape(count, -1).tolist(),
        "answer": [dict(zip(questions, x, strict=True)) for x in transcript.answers.tolist()],
        "right_answer": [dict(zip(questions, x, strict=True)) for x in expected.tolist()],
        "right": [None] * count if outcome.success is None else outcome.success.tolist(),
        "rewards": [dict(zip(outcome.rewards, x, strict=True)) for x in paid.tolist()],
        "referents": [[None if x == PADDING else x for x in y] for y in rounds.referents.tolist()],
    }
    if rounds.private is not None:
        columns["private"] = rounds.private.tolist()
    if not game.is_one_shot or game.channel.noise or game.channel.erasure:
        columns["dialogue"] = list(zip(*_utterances(game, transcript), strict=True))
    for referent, *cells in zip(referents.tolist(), *columns.values(), strict=True):
        yield referent, dict(zip(columns, cells, strict=True))


def _utterances(game: Game, transcript: Transcript) -> Iterator[list[Row]]:
    """For each time that a seat spoke, what it said and what was heard in every round."""
    for turn, roles in enumerate(game.turns):
        for role in (each for each in roles if turn in each.speaks_in):
            assert role.channel
            speech = transcript.speeches[role.speaks_in[turn]]
            for index, seat in enumerate(role.seats):
                said = role.channel.canonical(speech.actions[:, index]).tolist()
                heard = _as_heard(role.channel, speech.heard[:, index])
                yield [
                    {"turn": turn, "seat": seat, "said": x, "heard": y}
                    for x, y in zip(said, heard, strict=True)
                ]


def _as_heard(channel: Channel, percepts: NDArray[np.float32]) -> list[Any]:
    """Symbols by their numbers, with ``None`` where nothing arrived; anything else as it is."""
    if channel.shown_as == "symbols":
        percepts = np.where(percepts.any(axis=-1), percepts.argmax(axis=-1), None)  # type: ignore[call-overload]
    return list(percepts.reshape(len(percepts), -1).tolist())
