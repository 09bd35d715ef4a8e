"""The board as data: CSV with a line for each row, and JSON that adds the summary."""

import json
from collections.abc import Sequence
from typing import Any

from emcomm_benchmarks.leaderboard.standings import Row, Standings
from emcomm_benchmarks.leaderboard.summary import Overall
from emcomm_benchmarks.leaderboard.tasks import TASKS, VERSION
from emcomm_benchmarks.scoring.protocol import RANKED_SPLITS
from emcomm_benchmarks.tabular import as_csv

COLUMNS = (
    *("benchmark_version", "task", "track", "method", "score", "low", "high", "chance", "seeds"),
    *(f"{split}_accuracy" for split in (*RANKED_SPLITS, "shuffled")),
    *dict.fromkeys(metric for task in TASKS.values() for metric in task.metrics),
    *("train_rounds", "train_cpu_seconds", "flagged", "recomputed", "shared_rounds", "tuned"),
    *("pretraining", "further_views", "built_in", "settings", "seed_scores"),
)
CSV_SIGNATURE = ",".join(COLUMNS[:4])
JSON_SIGNATURE = '"generated_by": "emcomm leaderboard"'


def csv_file(board: Sequence[Standings]) -> str:
    rows = (_fields(row) for standings in board for row in standings.rows)
    lines = [[_cell(row.get(name)) for name in COLUMNS] for row in rows]
    return as_csv([COLUMNS, *lines]).decode()


def json_file(board: Sequence[Standings], summary: Sequence[Overall]) -> str:
    content = {
        "generated_by": "emcomm leaderboard",
        "benchmark_version": VERSION,
        "summary": [_overall_fields(overall) for overall in summary],
        "rows": [_fields(row) for standings in board for row in standings.rows],
    }
    return json.dumps(content, indent=1) + "\n"


def _fields(row: Row) -> dict[str, Any]:
    low, high = row.interval or (None, None)
    return {
        "benchmark_version": VERSION,
        "task": row.entry.task.name,
        "track": row.track,
        "method": row.method,
        "score": row.score,
        "low": low,
        "high": high,
        "chance": row.reference.chance,
        "seeds": len(row.entry.record["runs"]),
        **{f"{split}_accuracy": value for split, value in row.accuracies.items()},
        "shuffled_accuracy": row.mean("shuffled_accuracy"),
        **{name: metric.value for name, metric in row.metrics.items()},
        "train_rounds": row.rounds,
        "train_cpu_seconds": row.cpu_seconds,
        "flagged": row.flagged,
        "recomputed": row.recomputed,
        "shared_rounds": bool(row.shared_rounds),
        "tuned": row.tuned,
        **row.aids,
        "settings": {setting.name: setting.value for setting in row.settings},
        "seed_scores": row.seeds,
    }


def _overall_fields(overall: Overall) -> dict[str, Any]:
    low, high = overall.interval
    return {
        "method": overall.method,
        "track": overall.track,
        "finished": not overall.missing,
        "score": overall.score,
        "low": low,
        "high": high,
        "entered": list(overall.rows),
        "missing": overall.missing,
        "unplayable": overall.unplayable,
        "train_rounds": overall.rounds,
        "train_cpu_seconds": overall.cpu_seconds,
    }


def _cell(value: object) -> object:
    return json.dumps(value) if isinstance(value, dict | list) else value
