"""Replay an entry's saved agents, and keep a list of the seeds whose scores came out the same.

The list stands apart from the records, so no record can say this of itself.
"""

from collections import defaultdict

from emcomm_benchmarks.leaderboard.entries import Entry
from emcomm_benchmarks.leaderboard.submission import Agents, pairings_of
from emcomm_benchmarks.runs.records import RESULTS, Record
from emcomm_benchmarks.scoring import policies
from emcomm_benchmarks.scoring.protocol import (
    SEARCHED_TRAINING_ROUNDS,
    Deal,
    Pairings,
    play,
    rounded,
)
from emcomm_envs import Game, Symbols
from emcomm_envs.files import atomic_write

LEDGER = RESULTS / "recomputed.txt"
SEARCHING_METHODS = ("curves", "curves-plus")
TOLERANCE = 0.0005
"""Of a score's error, averaged over seeds. Another processor's rounding may flip a few answers."""


def recompute(entry: Entry, agents: Agents) -> int:
    """Replay the seeds that the ledger lacks, add them to it, and return their number."""
    known, game = recomputed(), entry.task.game()
    runs = zip(entry.seed_fingerprints(), entry.record["runs"], strict=True)
    new = {fingerprint: run for fingerprint, run in runs if fingerprint not in known}
    errors: dict[tuple[str, str], float] = defaultdict(float)
    for run in new.values():
        deal = Deal.of(entry.record, run["seed"])
        replayed = _replay(game, pairings_of(agents, run["seed"]), deal, entry.record["method"])
        for kind in ("scores", "nulls"):
            for name, found in replayed[kind].items():
                stated = run[kind].get(name)
                errors[kind, name] += abs((found or 0) - (stated or 0)) / len(new)
                if (stated is None) != (found is None) or errors[kind, name] > TOLERANCE:
                    raise ValueError(
                        f"Seed {run['seed']} of {entry.path} states {name} {stated} among its "
                        f"{kind}, but its agents give {found}."
                    )
    row = f"{entry.record['method']} on {entry.task.name}"
    lines = [*_lines(), *(f"{row}, seed {run['seed']} {key}" for key, run in new.items())]
    with atomic_write(LEDGER) as file:
        file.write("".join(f"{line}\n" for line in sorted(lines)).encode())
    return len(new)


def recomputed() -> set[str]:
    """The fingerprints of the seeds that have been recomputed."""
    return {line.rpartition(" ")[2] for line in _lines()}


def _replay(game: Game, pairings: Pairings, deal: Deal, method: str) -> Record:
    if isinstance(game.channel, Symbols):
        return rounded(policies.score(game, pairings, deal))
    result = play(game, pairings, "test", deal)
    scores = {"test_accuracy": result.accuracy, "shuffled_accuracy": result.shuffled_accuracy}
    if method in SEARCHING_METHODS:
        deal = Deal(SEARCHED_TRAINING_ROUNDS, deal.seed)
    scores["train_accuracy"] = play(game, pairings, "train", deal).accuracy
    return {"scores": scores, "nulls": {}}


def _lines() -> list[str]:
    return LEDGER.read_text("utf-8").splitlines() if LEDGER.exists() else []
