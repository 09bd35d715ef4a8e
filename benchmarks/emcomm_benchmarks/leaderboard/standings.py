"""The rows of each task, as every form of the leaderboard shows them."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from emcomm_baselines import METHODS, Method
from emcomm_benchmarks.leaderboard.aids import AIDS, NONE, Setting, aids_of, settings_of
from emcomm_benchmarks.leaderboard.bootstrap import bootstrap_interval
from emcomm_benchmarks.leaderboard.entries import Entry
from emcomm_benchmarks.leaderboard.languages import drawing_topsims
from emcomm_benchmarks.leaderboard.suite import obstacle
from emcomm_benchmarks.leaderboard.tasks import TASKS, TRACKS, BenchmarkTask, find_task
from emcomm_benchmarks.papers import EXPERIMENTS, Experiment
from emcomm_benchmarks.runs.records import (
    distinct_seeds,
    ignores_seeds,
    leaks,
    seeds_by_code,
    values_of,
)
from emcomm_benchmarks.scoring.labels import as_text, label_of
from emcomm_benchmarks.scoring.protocol import Deal, evaluation_options, play
from emcomm_envs import scripted

ORACLE_ROUNDS = 100
"""Scripted players win every round of every task, so a few are enough to show it."""
ALL_ROUNDERS = {name: method for name, method in METHODS.items() if isinstance(method, Method)}
"""The bundled methods that are meant for every task that they can play."""


@dataclass(frozen=True)
class Reference:
    """What a task's scores are set against."""

    oracle: float
    """The score of scripted players that know the labels."""
    chances: dict[str, float]
    """By split."""
    rounds: int
    """That each seed plays in each split."""

    @property
    def chance(self) -> float:
        """The most that agents could score without messages."""
        return min(self.chances.values())


@dataclass(frozen=True)
class MeanScore:
    value: float | None
    text: str
    beside: str = ""
    """Its null, or its best possible value."""


@dataclass(frozen=True)
class Row:
    entry: Entry
    reference: Reference
    recomputed: bool

    @property
    def method(self) -> str:
        return str(self.entry.record["method"])

    @property
    def track(self) -> str:
        return str(self.entry.record["track"])

    @cached_property
    def seeds(self) -> list[float]:
        """Each seed's score; none if the entry lacks a split."""
        return values_of(self.entry.record, "score") if self.entry.has_every_split else []

    @property
    def score(self) -> float | None:
        return statistics.mean(self.seeds) if self.seeds else None

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        if not self.seeds or self.ignores_seeds:
            return None
        return bootstrap_interval(self.seeds, self.shared_rounds)

    @property
    def shared_rounds(self) -> int | None:
        """Their number, if all seeds played the same ones, as in version 1."""
        record = self.entry.record
        return None if "own_rounds" in record else int(record["eval_options"]["rounds"])

    @property
    def accuracies(self) -> dict[str, float | None]:
        """By split."""
        return {split: self.mean(f"{split}_accuracy") for split in self.reference.chances}

    @cached_property
    def metrics(self) -> dict[str, MeanScore]:
        return {name: _metric(self.entry, name) for name in self.entry.task.metrics}

    @property
    def rounds(self) -> float:
        return statistics.fmean(run["train_rounds"] for run in self.entry.record["runs"])

    @property
    def cpu_seconds(self) -> float:
        return statistics.fmean(run["train_cpu_seconds"] for run in self.entry.record["runs"])

    @property
    def leaks(self) -> bool:
        """Whether a seed beats chance with shuffled messages."""
        return leaks(self.entry.record, self.reference.chances["test"])

    @cached_property
    def ignores_seeds(self) -> bool:
        return ignores_seeds(self.entry.record)

    @property
    def flagged(self) -> bool:
        return self.leaks or self.ignores_seeds

    @property
    def ranked(self) -> bool:
        return bool(self.seeds) and not self.flagged

    @property
    def provenance(self) -> str:
        return "recomputed" if self.recomputed else "self-reported"

    @property
    def seed_count(self) -> str:
        """With what makes them fewer than so many samples of one method."""
        runs, distinct = self.entry.record["runs"], distinct_seeds(self.entry.record)
        programs = len(seeds_by_code(runs))
        text = f"{len(runs)}" + f", {distinct} distinct" * (distinct < len(runs))
        return text + f", from {programs} programs" * (programs > 1)

    @cached_property
    def settings(self) -> list[Setting]:
        return settings_of(self.entry.record)

    @property
    def tuned(self) -> bool:
        return any(setting.tuned for setting in self.settings)

    @cached_property
    def aids(self) -> dict[str, str | None]:
        return aids_of(self.entry.record)

    @property
    def tags(self) -> list[str]:
        """What to bear in mind when comparing it with other rows."""
        used = [AIDS[name].lower() for name, text in self.aids.items() if text not in (None, NONE)]
        others = {
            "aids not stated": None in self.aids.values(),
            "tuned": self.tuned,
            "shared rounds": self.shared_rounds,
        }
        return [*used, *(tag for tag, applies in others.items() if applies)]

    def mean(self, score: str) -> float | None:
        values = values_of(self.entry.record, score)
        return statistics.mean(values) if values else None


@dataclass(frozen=True)
class Standings:
    task: BenchmarkTask
    reference: Reference
    rows: list[Row]
    """The best first; then those without a score, and the flagged ones last."""
    quoted: list[tuple[str, str]]
    """A method, and its paper's held-out accuracy."""

    @property
    def tracks(self) -> dict[str, list[Row]]:
        tracks = {name: [row for row in self.rows if row.track == name] for name in TRACKS}
        return {name: rows for name, rows in tracks.items() if rows}

    @property
    def metric_labels(self) -> dict[str, str]:
        return {name: label_of(name) for name in self.task.metrics}

    @cached_property
    def unable(self) -> list[str]:
        """Those of ``ALL_ROUNDERS`` that cannot play it."""
        return [name for name, method in ALL_ROUNDERS.items() if obstacle(method, self.task)]

    @property
    def awaited(self) -> list[str]:
        """Those of them that can, and have no entry yet."""
        entered = {row.method for row in self.rows if row.ranked}
        return sorted(ALL_ROUNDERS.keys() - entered - set(self.unable))


def standings(entries: Iterable[Entry], recomputed: set[str]) -> list[Standings]:
    distinct = {entry.fingerprint: entry for entry in entries}
    board = []
    for task in TASKS.values():
        reference = reference_of(task.name)
        own = [entry for entry in distinct.values() if entry.task == task]
        rows = [Row(x, reference, recomputed.issuperset(x.seed_fingerprints())) for x in own]
        rows.sort(key=lambda x: (x.flagged, not x.seeds, -(x.score or 0), x.cpu_seconds))
        quoted = [_quoted(each) for each in EXPERIMENTS.values() if _is_quoted(each, task)]
        board.append(Standings(task, reference, rows, quoted))
    return board


@cache
def reference_of(name: str) -> Reference:
    task = find_task(name)
    game = task.game()
    players = [scripted(game)]
    played = {split: play(game, players, split, Deal(ORACLE_ROUNDS)) for split in task.splits()}
    return Reference(
        min(result.accuracy for result in played.values()),
        {split: result.chance for split, result in played.items()},
        evaluation_options(game)["rounds"],
    )


def _metric(entry: Entry, name: str) -> MeanScore:
    values = drawing_topsims(entry) if name == "drawing_topsim" else values_of(entry.record, name)
    if not values:
        return MeanScore(None, "–")
    mean, beside = statistics.mean(values), ""
    if name.endswith("_accuracy"):
        return MeanScore(mean, as_text(name, mean))
    # A rank correlation has no stored null, as its mean over all shuffles is exactly 0.
    if nulls := values_of(entry.record, name, "nulls") or [0.0] * ("topsim" in name):
        beside = f"null {statistics.mean(nulls):.2f}"
    elif best := values_of(entry.record, f"optimal_{name}"):
        beside = f"optimal {statistics.mean(best):.2f}"
    return MeanScore(mean, f"{mean:.2f}", beside)


def _is_quoted(experiment: Experiment, task: BenchmarkTask) -> bool:
    same_game = (experiment.env_id, experiment.options) == (task.env_id, task.options)
    return same_game and experiment.on_leaderboard and "test_accuracy" in experiment.paper


def _quoted(experiment: Experiment) -> tuple[str, str]:
    value = experiment.paper["test_accuracy"]
    return str(experiment.method), as_text("test_accuracy", value.mean, value.std)
