"""The figures that both forms of the leaderboard show."""

import json
import statistics
from collections.abc import Iterable
from dataclasses import asdict, dataclass

import numpy as np

from emcomm_baselines import METHODS
from emcomm_benchmarks.leaderboard.entries import Entry
from emcomm_benchmarks.leaderboard.languages import drawing_topsims
from emcomm_benchmarks.leaderboard.tasks import TASKS, TRACKS, BenchmarkTask
from emcomm_benchmarks.papers import EXPERIMENTS, Experiment
from emcomm_benchmarks.runs.plans import with_newer_settings
from emcomm_benchmarks.runs.records import (
    distinct_seeds,
    ignores_seeds,
    leaks,
    seeds_by_code,
    values_of,
)
from emcomm_benchmarks.scoring.labels import as_text, label_of
from emcomm_benchmarks.scoring.protocol import Deal, evaluation_options, play
from emcomm_envs import Evaluation, scripted

RESAMPLES = 10_000


@dataclass(frozen=True)
class MeanScore:
    value: float | None
    text: str


@dataclass(frozen=True)
class Row:
    entry: Entry
    seeds: list[float]
    """Each seed's accuracy."""
    interval: tuple[float, float]
    metrics: list[MeanScore]
    rounds: float
    cpu_seconds: float
    leaks: bool
    """Whether a seed beats chance with shuffled messages."""
    ignores_seeds: bool
    recomputed: bool

    @property
    def flagged(self) -> bool:
        return self.leaks or self.ignores_seeds

    @property
    def seed_count(self) -> str:
        """With what makes them fewer than so many samples of one method."""
        distinct = distinct_seeds(self.entry.record)
        programs = len(seeds_by_code(self.entry.record["runs"]))
        text = f"{len(self.seeds)}" + f", {distinct} distinct" * (distinct < len(self.seeds))
        return text + f", from {programs} programs" * (programs > 1)

    @property
    def method(self) -> str:
        return str(self.entry.record["method"])

    @property
    def settings(self) -> list[str]:
        """Those in which a bundled method differs from its defaults."""
        if self.method not in METHODS:
            return []
        defaults = json.loads(json.dumps(asdict(METHODS[self.method].config)))
        given = with_newer_settings(self.entry.record)["config"].items()
        return [f"{name}={value}" for name, value in given if value != defaults.get(name)]

    @property
    def accuracy(self) -> float:
        return statistics.mean(self.seeds)

    @property
    def shuffled_accuracy(self) -> float:
        return statistics.mean(values_of(self.entry.record, "shuffled_accuracy"))


@dataclass(frozen=True)
class Standings:
    task: BenchmarkTask
    oracle: Evaluation
    """Of scripted players that know the labels. It also holds the task's chance."""
    tracks: dict[str, list[Row]]
    """The best row first, and the flagged ones last."""
    quoted: list[tuple[str, str]]
    """A method, and its paper's accuracy."""

    @property
    def metric_labels(self) -> list[str]:
        return [label_of(name) for name in self.task.metrics]


def standings(entries: Iterable[Entry], recomputed: set[str]) -> list[Standings]:
    distinct = {entry.fingerprint: entry for entry in entries}
    board = []
    for task in TASKS.values():
        game = task.game()
        oracle = play(game, [scripted(game)], "test", Deal(evaluation_options(game)["rounds"]))
        own = [entry for entry in distinct.values() if entry.task == task]
        rows = [_row(x, oracle, recomputed.issuperset(x.seed_fingerprints())) for x in own]
        rows.sort(key=lambda row: (row.flagged, -row.accuracy, row.cpu_seconds))
        tracks = {name: [x for x in rows if x.entry.record["track"] == name] for name in TRACKS}
        quoted = [_quoted(each) for each in EXPERIMENTS.values() if _is_quoted(each, task)]
        board.append(Standings(task, oracle, {k: v for k, v in tracks.items() if v}, quoted))
    return board


def bootstrap_interval(values: list[float]) -> tuple[float, float]:
    """The middle 95% of the means of resampled seeds."""
    means = np.random.default_rng(0).choice(values, (RESAMPLES, len(values))).mean(axis=1)
    low, high = np.quantile(means, (0.025, 0.975))
    return float(low), float(high)


def _row(entry: Entry, oracle: Evaluation, recomputed: bool) -> Row:
    record = entry.record
    accuracies = values_of(record, "test_accuracy")
    return Row(
        entry,
        accuracies,
        bootstrap_interval(accuracies),
        [_metric(entry, name) for name in entry.task.metrics],
        statistics.mean(run["train_rounds"] for run in record["runs"]),
        statistics.mean(run["train_cpu_seconds"] for run in record["runs"]),
        leaks(record, oracle.chance),
        ignores_seeds(record),
        recomputed,
    )


def _metric(entry: Entry, name: str) -> MeanScore:
    values = drawing_topsims(entry) if name == "drawing_topsim" else values_of(entry.record, name)
    if not values:
        return MeanScore(None, "–")
    text = f"{statistics.mean(values):.2f}"
    # A rank correlation has no stored null, as its mean over all shuffles is exactly 0.
    if nulls := values_of(entry.record, name, "nulls") or [0.0] * ("topsim" in name):
        text += f" (null {statistics.mean(nulls):.2f})"
    elif best := values_of(entry.record, f"optimal_{name}"):
        text += f" (optimal {statistics.mean(best):.2f})"
    return MeanScore(statistics.mean(values), text)


def _is_quoted(experiment: Experiment, task: BenchmarkTask) -> bool:
    same_game = (experiment.env_id, experiment.options) == (task.env_id, task.options)
    return same_game and experiment.on_leaderboard and "test_accuracy" in experiment.paper


def _quoted(experiment: Experiment) -> tuple[str, str]:
    value = experiment.paper["test_accuracy"]
    return str(experiment.method), as_text("test_accuracy", value.mean, value.std)
