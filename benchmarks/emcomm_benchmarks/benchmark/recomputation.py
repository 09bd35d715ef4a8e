"""Replay an entry's saved agents, and keep a list of the entries whose scores came out the same.

The list stands apart from the records, so no record can say this of itself.
"""

from pathlib import Path

from emcomm_benchmarks.benchmark.entries import Entry
from emcomm_benchmarks.benchmark.submission import Agents, pairings_of
from emcomm_benchmarks.records import RESULTS
from emcomm_benchmarks.scoring import policies
from emcomm_benchmarks.scoring.protocol import Pairings, play, rounded
from emcomm_envs import Game, Symbols
from emcomm_envs.files import atomic_write

LEDGER = RESULTS / "recomputed.txt"
TOLERANCE = 0.01
"""Another processor rounds differently, which may flip a few answers."""


def recompute(entry: Entry, agents: Agents, ledger: Path = LEDGER) -> None:
    game = entry.task.game()
    for run in entry.record["runs"]:
        for name, found in _replay(game, pairings_of(agents, run["seed"])).items():
            stated = run["scores"].get(name)
            if stated is not None and (found is None or abs(found - stated) > TOLERANCE):
                raise ValueError(
                    f"Seed {run['seed']} of {entry.path} states {name} {stated}, "
                    f"but its agents give {found}."
                )
    lines = {*_lines(ledger), f"{entry.record['method']} on {entry.task.name} {entry.fingerprint}"}
    with atomic_write(ledger) as file:
        file.write("".join(f"{line}\n" for line in sorted(lines)).encode())


def recomputed(ledger: Path = LEDGER) -> set[str]:
    """The fingerprints of the entries that have been recomputed."""
    return {line.rpartition(" ")[2] for line in _lines(ledger)}


def _replay(game: Game, pairings: Pairings) -> dict[str, float | None]:
    if isinstance(game.channel, Symbols):
        return dict(rounded(policies.score(game, pairings))["scores"])
    result = play(game, pairings, "test")
    return {"test_accuracy": result.accuracy, "shuffled_accuracy": result.shuffled_accuracy}


def _lines(ledger: Path) -> list[str]:
    return ledger.read_text("utf-8").splitlines() if ledger.exists() else []
