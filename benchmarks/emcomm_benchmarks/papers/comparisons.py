"""The kinds of figure that a paper prints, and when ours counts as the same."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol

import numpy as np
from scipy import stats

from emcomm_benchmarks.runs.experiment import PaperValue
from emcomm_benchmarks.runs.records import Record, committed_record, finished_runs, values_of
from emcomm_benchmarks.runs.verdicts import (
    CONFIDENCE,
    MARGIN,
    Estimate,
    Verdict,
    difference_of,
    judge_effect,
    judge_level,
    margin_of,
    mean_of,
)
from emcomm_benchmarks.scoring.labels import as_text, is_percentage

SHARE_MARGIN = 0.15
"""A share of seeds is known far less well than a mean over them."""
AT_MOST_ONE = (
    "auc",
    "posdis",
    "posdis_eq2",
    "best_sender_posdis_eq2",
    "specialisation",
    "selectivity",
    "symbol_entropy",
)
SIGNED = ("drop_without", "gain_from")

record_of = cache(committed_record)


@dataclass(frozen=True)
class Sample:
    """One number from each seed of an experiment."""

    experiment: str
    measure: str | Callable[[Record], float | None] = "test_accuracy"
    """A score's name, or a function of a run."""
    among: Callable[[Record], bool] = lambda _run: True
    like: str = ""
    """For a function, a score that is written in the same way."""

    @property
    def score(self) -> str:
        return self.measure if isinstance(self.measure, str) else self.like

    @property
    def name(self) -> str:
        return self.measure if isinstance(self.measure, str) else self.measure.__name__

    def by_seed(self) -> dict[int, float]:
        record, measure = record_of(self.experiment), self.measure
        found = {
            run["seed"]: run["scores"].get(measure) if isinstance(measure, str) else measure(run)
            for run in filter(self.among, finished_runs(record) if record else [])
        }
        return {seed: float(value) for seed, value in found.items() if value is not None}

    def values(self) -> list[float]:
        return list(self.by_seed().values())

    def paired_with(self, other: Sample) -> tuple[list[float], list[float]]:
        ours, theirs = self.by_seed(), other.by_seed()
        seeds = sorted(ours.keys() & theirs.keys())
        return [ours[seed] for seed in seeds], [theirs[seed] for seed in seeds]

    def null(self) -> float | None:
        """Chance, or a metric's mean on shuffled messages."""
        record, measure = record_of(self.experiment), self.measure
        nulls = values_of(record, measure, "nulls") if record and isinstance(measure, str) else []
        return statistics.mean(nulls) if nulls else None


@dataclass(frozen=True)
class Outcome:
    ours: str
    seeds: str
    verdict: Verdict | None
    """``None`` where the paper has no such figure."""
    gap: float = 0.0
    """Ours less the paper's."""
    chance: str = ""


class PaperCheck(Protocol):
    @property
    def label(self) -> str: ...

    @property
    def samples(self) -> Sequence[Sample]: ...

    @property
    def theirs(self) -> str: ...

    def outcome(self) -> Outcome | None:
        """``None`` if too few seeds have run."""


@dataclass(frozen=True)
class Mean:
    label: str
    sample: Sample
    paper: PaperValue | None

    @property
    def samples(self) -> Sequence[Sample]:
        return [self.sample]

    @property
    def theirs(self) -> str:
        paper = self.paper
        return self._text(paper.mean, paper.std) + "\\*" * paper.recomputed if paper else ""

    def outcome(self) -> Outcome | None:
        if not (values := self.sample.values()):
            return None
        ours, null, score = mean_of(values), self.sample.null(), self.sample.score
        if is_percentage(score) or score in AT_MOST_ONE:
            ours = ours.within(-1 if score.startswith(SIGNED) else 0, 1)
        text = self._text(ours.value)
        if len(values) > 1:
            text += f" ({self._text(ours.low).rstrip('%')} to {self._text(ours.high)})"
        seeds, chance = str(len(values)), "" if null is None else self._text(null)
        if self.paper is None:
            return Outcome(text, seeds, None, chance=chance)
        theirs = self.paper.mean
        verdict = judge_level(ours, theirs, margin_of(theirs, null))
        return Outcome(text, seeds, verdict, ours.value - theirs, chance)

    def _text(self, mean: float, spread: float | None = None) -> str:
        return as_text(self.sample.score, mean, spread)


@dataclass(frozen=True)
class Share:
    """Of seeds, with its exact interval."""

    label: str
    sample: Sample
    paper: tuple[int, int]
    """So many, of so many."""
    recomputed: bool = False

    @property
    def samples(self) -> Sequence[Sample]:
        return [self.sample]

    @property
    def theirs(self) -> str:
        return f"{self.paper[0]} of {self.paper[1]}" + "\\*" * self.recomputed

    def outcome(self) -> Outcome | None:
        if not (values := self.sample.values()):
            return None
        count, seeds, theirs = int(sum(values)), len(values), self.paper[0] / self.paper[1]
        ours = Estimate(count / seeds, *stats.binomtest(count, seeds).proportion_ci(CONFIDENCE))
        text = f"{count} of {seeds} ({100 * ours.low:.0f} to {ours.high:.0%})"
        verdict = judge_level(ours, theirs, SHARE_MARGIN)
        return Outcome(text, str(seeds), verdict, ours.value - theirs)


@dataclass(frozen=True)
class Difference:
    """The first mean less the second."""

    label: str
    first: Sample
    second: Sample
    paper: float | None
    """0 where the paper finds them alike; ``None`` where it says only that the first is more."""
    paired: bool = False
    """Compare seed by seed, where two samples share their agents or their splits."""
    recomputed: bool = False

    @property
    def samples(self) -> Sequence[Sample]:
        return [self.first, self.second]

    @property
    def theirs(self) -> str:
        if not self.paper:
            return "above 0" if self.paper is None else "no difference"
        return self._text(self.paper) + self._unit + "\\*" * self.recomputed

    def outcome(self) -> Outcome | None:
        a, b = self.first.values(), self.second.values()
        if self.paired:
            a, b = self.first.paired_with(self.second)
        if min(len(a), len(b)) < 2:
            return None
        ours = mean_of(np.subtract(a, b).tolist()) if self.paired else difference_of(a, b)
        verdict = (
            judge_level(ours, 0, MARGIN) if self.paper == 0 else judge_effect(ours, self.paper)
        )
        value, low, high = map(self._text, ours)
        gap = 0 if self.paper is None else ours.value - self.paper
        return Outcome(
            f"{value}{self._unit} ({low} to {high})", f"{len(a)}, {len(b)}", verdict, gap
        )

    @property
    def _unit(self) -> str:
        return " points" * is_percentage(self.first.score)

    def _text(self, gap: float) -> str:
        return f"{100 * gap:+.1f}" if self._unit else f"{gap:+.3f}"


@dataclass(frozen=True)
class Correlation:
    """Pearson's r, which the paper finds positive."""

    label: str
    xs: Sequence[Sample]
    ys: Sequence[Sample]
    """One sample each, to correlate over its seeds; or several, to correlate their means."""
    paper: float

    @property
    def samples(self) -> Sequence[Sample]:
        return [*self.xs, *self.ys]

    @property
    def theirs(self) -> str:
        return f"r = {self.paper}"

    def points(self) -> tuple[list[float], list[float]]:
        if len(self.xs) == 1:
            return self.xs[0].paired_with(self.ys[0])
        x, y = ([statistics.mean(each.values()) for each in side] for side in (self.xs, self.ys))
        return x, y

    def outcome(self) -> Outcome | None:
        seeds = min(len(sample.values()) for sample in self.samples)
        if not seeds or len(self.points()[0]) < 4:
            return None
        result = stats.pearsonr(*self.points())
        ours = Estimate(result.statistic, *result.confidence_interval(CONFIDENCE))
        text = "r = {:.2f} ({:.2f} to {:.2f})".format(*ours)
        return Outcome(text, str(seeds), judge_effect(ours, self.paper), ours.value - self.paper)
