"""A record as a table, beside the paper's numbers."""

import statistics
from collections.abc import Mapping

from rich import box
from rich.table import Table
from rich.text import Text

from emcomm_benchmarks.experiments import PaperValue
from emcomm_benchmarks.records import Record, finished_runs, title_of, values_of

TOLERANCE = 0.03
LABELS = {
    "test_accuracy": "Held-out accuracy",
    "mixed_accuracy": "Held-out against training",
    "train_accuracy": "Training accuracy",
    "auto_accuracy": "… listening to itself",
    "discriminative_accuracy": "Held-out, discriminative",
    "discriminative_auto_accuracy": "… listening to itself",
    "paper_search_accuracy": "Held-out, paper's search",
    "paper_search_auto_accuracy": "… listening to itself",
    "one_feature_accuracy": "Naming one feature only",
    "topographic_score": "Topographic score",
    "length_by_type": "Message length, by type",
    "optimal_length_by_type": "… of the optimal code",
    "length_by_token": "Message length, by token",
    "optimal_length_by_token": "… of the optimal code",
    "posdis": "PosDis",
    "posdis_eq2": "PosDis, Eq. 2",
    "best_sender_posdis_eq2": "PosDis, Eq. 2, best sender",
    "bosdis": "BosDis",
    "specialisation": "Specialisation",
    "topsim": "TopSim",
    "topsim_manhattan": "TopSim, Manhattan",
    "entropy": "Entropy, bits",
}


def score_rows(record: Record, paper: Mapping[str, PaperValue]) -> list[list[str]]:
    """For each score: its label, ours, chance or the permutation null, and the paper's."""
    rows = []
    runs = finished_runs(record)
    for name in dict.fromkeys(name for run in runs for name in run["scores"]):
        ours, nulls = values_of(record, name), values_of(record, name, "nulls")
        if not ours:  # such as PosDis, in a world with one attribute
            continue
        spread = statistics.stdev(ours) if len(ours) > 1 else None
        measured = _figure(name, statistics.mean(ours), spread)
        if len(ours) < len(runs):
            measured += f" (n={len(ours)})"
        null = _figure(name, statistics.mean(nulls)) if nulls else ""
        quoted = ""
        if value := paper.get(name):
            quoted = _figure(name, value.mean, value.std) + "*" * value.recomputed
        label = LABELS.get(name) or f"… on {name.partition('/')[2]}"
        rows.append([label, measured, null, quoted])
    return rows


def verdict(record: Record, paper: Mapping[str, PaperValue]) -> str:
    """Whether held-out accuracy is within 3 points or one of the paper's deviations."""
    theirs = paper["test_accuracy"]
    gap = statistics.mean(values_of(record, "test_accuracy")) - theirs.mean
    word = "Reproduced" if abs(gap) <= max(TOLERANCE, theirs.std or 0) else "Differs"
    return f"{word}: held-out accuracy is {100 * gap:+.1f} points from the paper's."


def columns(paper: Mapping[str, PaperValue]) -> list[str]:
    return ["", "Ours", "Chance", "Paper"][: 4 if paper else 3]


def notes(record: Record, paper: Mapping[str, PaperValue]) -> list[str]:
    runs, lines = finished_runs(record), []
    if runs:
        seconds = statistics.mean(run["train_cpu_seconds"] for run in runs)
        seeds = f"Mean ± s.d. of {len(runs)} seeds, each" if runs[1:] else "A single seed,"
        lines.append(f"{seeds} trained in {seconds:.0f} CPU s.")
    if failed := len(record["runs"]) - len(runs):
        lines.append(f"{failed} seed(s) failed and are left out.")
    if "test_accuracy" in paper and runs:
        lines.append(verdict(record, paper))
    if any(value.recomputed for value in paper.values()):
        lines.append("* Computed from the authors' stored results.")
    return lines


def closing_table(record: Record, paper: Mapping[str, PaperValue]) -> Table:
    # As Text, a user's names are never read as markup.
    title, caption = Text(title_of(record)), Text("\n".join(notes(record, paper)), justify="left")
    headers = columns(paper)
    table = Table(*headers, title=title, caption=caption, box=box.SIMPLE_HEAD, min_width=70)
    for row in score_rows(record, paper):
        table.add_row(*map(Text, row[: len(headers)]))
    return table


def _figure(name: str, mean: float, spread: float | None = None) -> str:
    numbers = [mean] if spread is None else [mean, spread]
    if "accuracy" in name:
        return " ± ".join(f"{100 * number:.1f}" for number in numbers) + "%"
    return " ± ".join(f"{number:.3f}" for number in numbers)
