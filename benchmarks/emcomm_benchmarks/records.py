"""The result record: the one source of every table and figure."""

import json
from importlib import resources
from pathlib import Path
from typing import Any

from emcomm_envs.evaluation import beats_chance
from emcomm_envs.files import atomic_write

RECORD_FORMAT = 1
MAX_RECORD_BYTES = 2**30
RESULTS = Path(str(resources.files("emcomm_benchmarks.results")))
"""The committed records, which ship with the package."""

Record = dict[str, Any]


def write_json(path: Path, content: Record) -> None:
    """A line for each field and for each run, which keeps the differences in git readable."""

    def field(name: str, value: Any) -> str:
        if name != "runs":
            return f' "{name}": {json.dumps(value, allow_nan=False)}'
        runs = ",\n".join(f"  {json.dumps(run, allow_nan=False)}" for run in value)
        return f' "runs": [\n{runs}\n ]'

    fields = ",\n".join(field(*item) for item in {"format": RECORD_FORMAT, **content}.items())
    with atomic_write(path) as file:
        file.write(f"{{\n{fields}\n}}\n".encode())


def read_json(path: Path) -> Record:
    if path.stat().st_size > MAX_RECORD_BYTES:
        raise ValueError(f"{path} is larger than {MAX_RECORD_BYTES >> 30} GiB, so is no record.")
    try:
        content: Record = json.loads(path.read_bytes())
        version = content.pop("format")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"{path} is damaged or was not written by emcomm ({error}).") from error
    if version != RECORD_FORMAT:
        raise ValueError(f"{path} has format {version}, which needs a newer emcomm-envs.")
    return content


def committed_record(experiment: str) -> Record | None:
    """The record of an experiment that ships with the package, if it has been run."""
    path = RESULTS / f"{experiment}.json"
    return read_json(path) if path.exists() else None


def title_of(record: Record) -> str:
    options = "".join(f", {name}={value}" for name, value in record["train_options"].items())
    method = record["method"] or ", ".join(record["analyses"])
    return f"{record['experiment']}: {method} on {record['env_id']}{options}"


def finished_runs(record: Record) -> list[Record]:
    return [run for run in record["runs"] if run["status"] == "finished"]


def values_of(record: Record, name: str, kind: str = "scores") -> list[float]:
    """One score, or its null, in each finished run where it is defined."""
    found = (run[kind].get(name) for run in finished_runs(record))
    return [value for value in found if value is not None]


def leaks(record: Record, chance: float | None = None) -> bool:
    """Whether a seed beats chance with shuffled messages. By default chance is the record's."""
    controls = values_of(record, "shuffled_accuracy")
    if not controls:
        return False
    chance = values_of(record, "test_accuracy", "nulls")[0] if chance is None else chance
    return beats_chance(max(controls), chance, record["eval_options"]["rounds"])
