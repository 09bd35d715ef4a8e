"""Records as tables: one beside the paper's numbers, or a sweep's with a row for each cell."""

import statistics
from collections.abc import Mapping, Sequence

from rich.table import Table

from emcomm_benchmarks.runs.experiment import PaperValue
from emcomm_benchmarks.runs.held_out import describe_test_set, interval
from emcomm_benchmarks.runs.records import (
    CellRecords,
    Record,
    finished_runs,
    leaks,
    main_scores,
    own_metrics,
    score_names,
    title_of,
    values_of,
)
from emcomm_benchmarks.runs.verdicts import verdict
from emcomm_benchmarks.scoring.labels import OwnMetrics, as_text, is_percentage, label_of
from emcomm_benchmarks.tabular import terminal_table


def over_seeds(record: Record, name: str) -> str:
    """A score's mean and deviation, with the number of seeds if some lack it."""
    if not (values := values_of(record, name)):
        return ""
    spread = statistics.stdev(values) if values[1:] else None
    text = as_text(name, statistics.mean(values), spread, own_metrics(record))
    return text + f" (n={len(values)})" * (len(values) < len(finished_runs(record)))


def gap_as_text(name: str, gap: float, own: OwnMetrics | None = None) -> str:
    """A difference between two values of a score. Percentages differ by points."""
    return f"{100 * gap:+.1f}" if is_percentage(name, own) else f"{gap:+.3f}"


def score_rows(record: Record, paper: Mapping[str, PaperValue]) -> list[list[str]]:
    """For each score: its label, ours, chance or the permutation null, and the paper's."""
    rows = []
    for name in score_names(record):
        ours, nulls = values_of(record, name), values_of(record, name, "nulls")
        if not ours:  # such as PosDis, in a world with one attribute
            continue
        measured = over_seeds(record, name)
        if name == "test_accuracy" and (ends := interval(record, statistics.mean(ours))):
            measured += " ({:.0f} to {:.0f}%)".format(*(100 * end for end in ends))
        null = as_text(name, statistics.mean(nulls)) if nulls else ""
        quoted = ""
        if value := paper.get(name):
            quoted = as_text(name, value.mean, value.std) + "*" * value.recomputed
        rows.append([label_of(name, own_metrics(record)), measured, null, quoted])
    return rows


def columns(paper: Mapping[str, PaperValue]) -> list[str]:
    return ["", "Ours", "Chance", "Paper"][: 4 if paper else 3]


def notes(record: Record, paper: Mapping[str, PaperValue]) -> list[str]:
    runs, lines = finished_runs(record), []
    if runs:
        seconds = [run["train_cpu_seconds"] for run in runs]
        cost = "" if None in seconds else f", trained in {statistics.mean(seconds):.0f} CPU s"
        seeds = f"Mean ± s.d. of {len(runs)} seeds" if runs[1:] else "A single seed"
        lines.append(f"{seeds}{cost}{' each' if cost and runs[1:] else ''}.")
    if values_of(record, "test_accuracy") and (test_set := describe_test_set(record)):
        lines.append(test_set)
    if leaks(record):
        lines.append("FLAGGED: with shuffled messages, these agents still beat chance.")
    if failed := len(record["runs"]) - len(runs):
        lines.append(f"{failed} seed(s) failed and are left out.")
    if "test_accuracy" in paper and runs:
        lines.append(verdict(record, paper))
    if any(value.recomputed for value in paper.values()):
        lines.append("* Computed from the authors' stored results.")
    return lines


def closing_table(record: Record, paper: Mapping[str, PaperValue]) -> Table:
    headers = columns(paper)
    rows = [row[: len(headers)] for row in score_rows(record, paper)]
    lines = notes(record, paper)
    if any("cross_play" in run for run in finished_runs(record)):
        lines.append(
            "A population's accuracy is the mean over its pairings, and its language is that of "
            "its first sender."
        )
    return terminal_table(title_of(record), headers, rows, lines, min_width=70)


def sweep_table(title: str, cells: CellRecords, failures: Mapping[str, Sequence[str]]) -> Table:
    pooled = {"runs": [run for _, record in cells for run in record["runs"]]}
    scores, own = main_scores(pooled), own_metrics(pooled)
    rows = [
        [
            *map(str, values.values()),
            str(len(finished_runs(record))) + " FLAGGED" * leaks(record),
            *(over_seeds(record, name) for name in scores),
        ]
        for values, record in cells
    ]
    lines = ["Mean ± s.d. over the seeds that finished."]
    if any(leaks(record) for _, record in cells):
        lines.append("FLAGGED: with shuffled messages, these agents still beat chance.")
    lines += [f"{len(x)} seed(s) of {name} failed: {x[0]}" for name, x in failures.items()]
    header = [*cells[0][0], "Seeds", *(label_of(name, own) for name in scores)]
    return terminal_table(title, header, rows, lines, min_width=70)
