"""The result record: the one source of every table and figure."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from pathlib import Path

from emcomm_baselines.training.json_files import Record as Record
from emcomm_baselines.training.json_files import read_json as read_json
from emcomm_baselines.training.json_files import write_json as write_json
from emcomm_baselines.training.programs import UNRECORDED
from emcomm_benchmarks.scoring.protocol import with_score
from emcomm_envs.evaluation import beats_chance

RESULTS = Path(str(resources.files("emcomm_benchmarks.results")))
"""The committed records, which ship with the package."""
LANGUAGE_HEADLINES = ("topsim", "topsim_edit", "posdis")
_OF_PLAY = re.compile("accuracy|reward|^score$")

CellRecords = Sequence[tuple[Mapping[str, object], Record]]
"""For each cell of a sweep, its values in the grid and its record."""


def committed_record(experiment: str) -> Record | None:
    """The record of an experiment that ships with the package, if it has been run."""
    path = RESULTS / f"{experiment}.json"
    return read_json(path) if path.exists() else None


def with_scores(record: Record) -> Record:
    """With the ``score`` of each run that was stored without one."""
    return record | {"runs": [with_score(run) for run in record["runs"]]}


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


def score_names(record: Record) -> list[str]:
    """Those that some seed has."""
    return list(dict.fromkeys(name for run in finished_runs(record) for name in run["scores"]))


def own_metrics(record: Record) -> Record:
    """By name, the ``label`` and ``percent`` of each score that a user defined."""
    return {name: x for run in record["runs"] for name, x in run.get("metrics", {}).items()}


def main_scores(record: Record) -> list[str]:
    """The few that sum a run up: how well the agents play, how they speak, and the user's own."""
    played = (name for run in finished_runs(record) for name in headline_scores(run))
    names = dict.fromkeys([*played, *LANGUAGE_HEADLINES, *own_metrics(record)])
    return [name for name in names if values_of(record, name)]


def headline_scores(run: Record) -> list[str]:
    """The accuracy or, in a game that has none, each role's reward."""
    rewards = [name for name in run["scores"] if name.startswith("test_reward/")]
    return ["test_accuracy"] if "test_accuracy" in run["scores"] else rewards


def leaks(record: Record, chance: float | None = None) -> bool:
    """Whether a seed beats chance with shuffled messages. By default chance is the record's."""
    controls = values_of(record, "shuffled_accuracy")
    if not controls:
        return any(run.get("leaks") for run in record["runs"])
    chance = values_of(record, "test_accuracy", "nulls")[0] if chance is None else chance
    return beats_chance(max(controls), chance, record["eval_options"]["rounds"])


def distinct_seeds(record: Record) -> int:
    """How many seeds differ in some score, or in what they say."""
    distinct: list[Record] = []
    for run in finished_runs(record):
        if not any(_repeats(record, run, earlier) for earlier in distinct):
            distinct.append(run)
    return len(distinct)


def _repeats(record: Record, run: Record, other: Record) -> bool:
    """On rounds of their own, the same agents score alike only up to the luck of the deal."""
    scores, language = run["scores"], run.get("language")
    if language != other.get("language") or scores.keys() != other["scores"].keys():
        return False
    undealt = [name for name in scores if not _OF_PLAY.search(name)]
    if "own_rounds" not in record or not (language or undealt):
        return bool(scores == other["scores"])
    gap = abs(scores.get("test_accuracy", 0) - other["scores"].get("test_accuracy", 0))
    luck = 4 * math.sqrt(0.5 / record["eval_options"]["rounds"])  # four of its largest errors
    return gap <= luck and all(scores[name] == other["scores"][name] for name in undealt)


def ignores_seeds(record: Record) -> bool:
    """Whether half of the seeds or more repeat another. A few may do so by luck."""
    return 0 < 2 * distinct_seeds(record) <= len(finished_runs(record))


def seeds_by_code(runs: Iterable[Record]) -> dict[str, list[int]]:
    """By the checksum of a method's code, the seeds that it trained in whole or in part."""
    seeds = defaultdict(list)
    for run in runs:
        for checksum in run.get("code", [UNRECORDED]):
            seeds[checksum].append(run["seed"])
    return dict(seeds)
