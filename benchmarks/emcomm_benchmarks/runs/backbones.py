"""One study's backbones in one table, each with its difference from the first, seed by seed."""

from collections.abc import Mapping

from rich.table import Table

from emcomm_benchmarks.runs.records import Record, finished_runs, leaks, main_scores
from emcomm_benchmarks.runs.tables import gap_as_text, over_seeds
from emcomm_benchmarks.runs.verdicts import CONFIDENCE, mean_of
from emcomm_benchmarks.scoring.labels import label_of
from emcomm_benchmarks.tabular import terminal_table


def paired_difference(first: Record, other: Record, score: str) -> list[float]:
    """The other's mean lead in the seeds that both have, then any ends of Student's interval."""
    a, b = ({x["seed"]: x["scores"].get(score) for x in finished_runs(y)} for y in (first, other))
    leads = [b[seed] - a[seed] for seed in a if None not in (a[seed], b.get(seed))]
    return leads[:1] if len(set(leads)) < 2 else list(mean_of(leads))


def backbones_table(records: Mapping[str, Record]) -> Table:
    (reference, first), rows = next(iter(records.items())), []
    for score in main_scores(first):
        for name, record in records.items():
            found = [] if record is first else paired_difference(first, record, score)
            texts = [gap_as_text(score, x) for x in found]
            cells = [over_seeds(record, score), "".join(texts[:1]), " to ".join(texts[1:])]
            rows.append([label_of(score) * (record is first), name, *cells])
    covers = (
        "Each seed holds out another fold."
        if "fold" in first.get("seeded_options", ())
        else "All seeds hold out the same referents, so the interval says nothing of others; "
        "with --cross-validate it does."
    )
    notes = [
        f"Mean ± s.d. over seeds. Each difference is from {reference}, in pairs of one seed, which "
        "share their split; percentages differ by points. The interval is Student's, and needs "
        f"two seeds whose differences vary. {covers}",
        *(
            f"FLAGGED: with shuffled messages, {name} still beats chance."
            for name, record in records.items()
            if leaks(record)
        ),
    ]
    header = ["", "Backbone", "Score", "Difference", f"{CONFIDENCE:.0%} interval"]
    return terminal_table("Backbones compared", header, rows, notes, min_width=70)
