"""Two runs side by side, with the difference in each score and its interval."""

import math
import statistics
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rich.table import Table

from emcomm_baselines.training.stored_games import read_plan
from emcomm_benchmarks.runs.plans import changes
from emcomm_benchmarks.runs.records import (
    Record,
    committed_record,
    finished_runs,
    leaks,
    own_metrics,
    read_json,
    score_names,
    values_of,
    with_scores,
)
from emcomm_benchmarks.runs.run_folder import RunFolder
from emcomm_benchmarks.runs.tables import gap_as_text
from emcomm_benchmarks.runs.verdicts import CONFIDENCE, difference_of
from emcomm_benchmarks.scoring.labels import as_text, label_of
from emcomm_benchmarks.tabular import data_frame, terminal_table

if TYPE_CHECKING:
    import pandas as pd


class ScoreDifference(NamedTuple):
    score: str
    mean_a: float
    sd_a: float | None
    seeds_a: int
    mean_b: float
    sd_b: float | None
    seeds_b: int
    difference: float
    """B less A."""
    low: float | None
    high: float | None


def compare(a: Record | str | Path, b: Record | str | Path) -> "pd.DataFrame":
    """A row for each score that two runs share: their means, B less A, and its 95% interval.

    Args:
        a: A record, its file, its run folder, or the name of an experiment whose record ships.
        b: The run to set against it, given likewise.

    >>> gaps = compare("attributes-ppo", "attributes-reinforce")
    >>> print(gaps.loc["test_accuracy", ["difference", "low", "high"]])
    """
    found = score_differences(*(x if isinstance(x, dict) else find_record(x) for x in (a, b)))
    return data_frame([ScoreDifference._fields, *found]).set_index("score")


def find_record(source: str | Path) -> Record:
    path = Path(source).expanduser()
    if RunFolder(path).holds_a_run():  # its seeds so far, also while it trains
        record = read_plan(path) | {"runs": list(RunFolder(path).runs().values())}
    elif path.exists() and not path.is_dir():
        record = read_json(path)
    elif path.exists() or not (record := committed_record(str(source)) or {}):
        raise FileNotFoundError(
            f"{source} is no run folder, record or experiment whose record ships.{_hint(path)}"
        )
    if not (isinstance(record.get("runs"), list) and finished_runs(record)):
        raise ValueError(f"{source} holds no finished seed.")
    return with_scores(record)


def _hint(path: Path) -> str:
    """The runs in a sweep's folder or beside a misspelt one, or that of a seed's folder."""
    place = path if path.is_dir() else path.parent
    near = [x for x in (path.parent, *sorted(place.glob("*/"))) if RunFolder(x).holds_a_run()]
    near.sort(key=lambda x: sorted(x.name) != sorted(path.name))  # its names in another order
    return f" Run folders there include {' and '.join(map(str, near[:2]))}." if near else ""


def score_differences(a: Record, b: Record) -> list[ScoreDifference]:
    samples = {name: (values_of(a, name), values_of(b, name)) for name in score_names(a)}
    if not (shared := {name: pair for name, pair in samples.items() if all(pair)}):
        raise ValueError("These runs have no score in common.")
    return [_difference(name, *pair) for name, pair in shared.items()]


def comparison_table(names: tuple[str, str], a: Record, b: Record) -> Table:
    own, rows = own_metrics(a) | own_metrics(b), []
    for x in score_differences(a, b):
        gap, low, high = ("" if y is None else gap_as_text(x.score, y, own) for y in x[-3:])
        sides = [
            as_text(x.score, mean, spread, own) + f" (n={seeds})" * (seeds < len(finished_runs(y)))
            for y, (mean, spread, seeds) in ((a, x[1:4]), (b, x[4:7]))
        ]
        rows.append([label_of(x.score, own), *sides, gap, low and f"{low} to {high}"])
    notes = [line for side in zip("AB", names, (a, b), strict=True) for line in _about(*side)]
    differing = "; ".join(changes(a, b, ("in A", "in B")))
    notes.append(f"They differ: {differing}." if differing else "Their plans are the same.")
    notes.append(
        "Mean ± s.d. over seeds; percentages differ by points. The interval is Welch's, for each "
        "score alone. It needs two seeds on each side, and some spread."
    )
    header = ["", "A", "B", "B − A", f"{CONFIDENCE:.0%} interval"]
    return terminal_table("Two runs compared", header, rows, notes, min_width=70)


def _about(side: str, name: str, record: Record) -> list[str]:
    seeds = len(finished_runs(record))
    failed = len(record["runs"]) - seeds
    lines = [
        f"{side} is {name}: {seeds} seed(s){f', without {failed} that failed' * bool(failed)}."
    ]
    return lines + [f"FLAGGED: with shuffled messages, {side} still beats chance."] * leaks(record)


def _difference(score: str, a: list[float], b: list[float]) -> ScoreDifference:
    gap, *ends = difference_of(b, a)
    sd_a, sd_b = (statistics.stdev(x) if x[1:] else None for x in (a, b))
    low, high = ends if 0 < ends[1] - ends[0] < math.inf else (None, None)
    first, second = (statistics.mean(a), sd_a, len(a)), (statistics.mean(b), sd_b, len(b))
    return ScoreDifference(score, *first, *second, gap, low, high)
