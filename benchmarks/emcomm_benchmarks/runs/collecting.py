"""The seeds of many runs as one table."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from emcomm_baselines.training.stored_games import read_plan
from emcomm_benchmarks.runs.grids import KINDS
from emcomm_benchmarks.runs.plans import with_newer_settings
from emcomm_benchmarks.runs.records import Record
from emcomm_benchmarks.runs.run_folder import RunFolder
from emcomm_benchmarks.runs.sweep_folder import SweepFolder
from emcomm_benchmarks.scoring.protocol import with_score
from emcomm_benchmarks.tabular import Rows, data_frame

if TYPE_CHECKING:
    import pandas as pd

COSTS = ("train_rounds", "train_cpu_seconds")
ABOUT = ("method", "env_id", "error")


class Found(NamedTuple):
    """A run folder, or a cell of a sweep that never got one."""

    plan: Record
    cell: Record
    runs: dict[int, Record]

    def given(self, kind: str) -> Record:
        stated = self.plan.get("train_options" if kind == "options" else "config", {})
        return dict(stated | self.cell.get(kind, {}))


def collect(folder: str | Path) -> "pd.DataFrame":
    """A row for each cell and seed of a sweep, or of any run folders within ``folder``.

    The columns are ``cell``, each option and setting that varies, ``seed``, ``status``, the scores,
    their nulls as ``null/SCORE``, the cost, and the ``error`` of a seed that failed.

    Args:
        folder: That of a sweep, or any that holds run folders.

    >>> record = train("reinforce", "emcomm/signal-v0", settings={"rounds": 256}, out="runs/a")
    >>> collect("runs").status.tolist()
    ['finished']
    """
    return data_frame(seed_rows(Path(folder).expanduser()))


def seed_rows(folder: Path) -> Rows:
    found = dict(_find(folder, folder))
    rows = [
        (each, {"cell": name, "seed": seed, **_measured(with_score(run)), **_about(each.plan, run)})
        for name, each in found.items()
        for seed, run in sorted(each.runs.items())
    ]
    if not rows:
        raise FileNotFoundError(f"{folder} holds no finished seed, nor do the folders within it.")
    seen = dict.fromkeys(name for _, row in rows for name in row)
    last = [*(name for name in seen if name.startswith("null/")), *COSTS, *ABOUT]
    columns = [*(name for name in seen if name not in ("cell", *last)), *last]
    varied = _varied(list(found.values()))
    taken = ["cell", *columns, *(name for _, name in varied)]
    header = [name if taken.count(name) == 1 else f"{kind}.{name}" for kind, name in varied]
    return [
        ["cell", *header, *columns],
        *(
            [row["cell"], *(_plain(each.given(kind).get(name)) for kind, name in varied)]
            + [row.get(name) for name in columns]
            for each, row in rows
        ),
    ]


def _find(folder: Path, top: Path, cell: Record | None = None) -> Iterator[tuple[str, Found]]:
    run, cell = RunFolder(folder), cell or {}
    name = folder.resolve().name if folder == top else folder.relative_to(top).as_posix()
    errors = cell.get("errors", {}).items()
    runs = {int(seed): {"status": "failed", "error": error} for seed, error in errors}
    if run.holds_a_run():
        yield name, Found(with_newer_settings(read_plan(folder)), cell, runs | run.runs())
    elif cell:
        yield name, Found({}, cell, runs)
    else:
        # A link may lead in a circle, so it is followed only to a run.
        within = [
            x.name
            for x in sorted(folder.iterdir())
            if x.is_dir() and (not x.is_symlink() or RunFolder(x).plan.exists())
        ]
        cells = SweepFolder(folder).cells()
        for child in dict.fromkeys([*cells, *within]):
            yield from _find(folder / child, top, cells.get(child))


def _varied(found: list[Found]) -> list[tuple[str, str]]:
    """The options and settings that a grid named, and any others in which the runs differ."""
    varied = [(kind, name) for each in found for kind in KINDS for name in each.cell.get(kind, ())]
    for kind in KINDS:
        given = [each.given(kind) for each in found if each.plan]
        for name in dict.fromkeys(name for each in given for name in each):
            if any(each.get(name) != given[0].get(name) for each in given):
                varied.append((kind, name))
    return list(dict.fromkeys(varied))


def _measured(run: Record) -> Record:
    nulls = {f"null/{name}": value for name, value in run.get("nulls", {}).items()}
    costs = {name: run.get(name) for name in COSTS}
    return {"status": run["status"], **run.get("scores", {}), **nulls, **costs}


def _about(plan: Record, run: Record) -> Record:
    return {name: (plan | run).get(name) for name in ABOUT}


def _plain(value: Any) -> Any:
    """A list becomes text, by which rows can be grouped."""
    return json.dumps(value) if isinstance(value, list | tuple | dict) else value
