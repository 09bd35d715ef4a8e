"""The files of a run."""

import itertools
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from emcomm_baselines.training.agent_files import AGENTS_FILE
from emcomm_baselines.training.json_files import salvage_json
from emcomm_baselines.training.stored_games import PLAN_FILE, RESULT_FILE, data_places, read_plan
from emcomm_benchmarks.runs.plans import DATA_FILE
from emcomm_benchmarks.runs.records import Record, read_json, write_json
from emcomm_envs.files import DamagedFileError, atomic_write, remove, remove_drafts
from emcomm_envs.worlds.storage import load_world, save_world
from emcomm_envs.worlds.world import FeatureTable

ORIGIN = ("package_version", "hardware")
"""Known for each run, and stated once in the record."""


@dataclass(frozen=True)
class SeedFiles:
    folder: Path

    @property
    def run(self) -> Path:
        """Written last, so it marks the seed as done."""
        return self.folder / "run.json"

    @property
    def agents(self) -> Path:
        return self.folder / AGENTS_FILE

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint.safetensors"

    @property
    def progress(self) -> Path:
        return self.folder / "progress"

    @property
    def tensorboard(self) -> Path:
        return self.folder / "tensorboard"

    def read_run(self) -> Record:
        run = read_json(self.run)
        if not _is_run(run) or not _states_origin(run):
            raise DamagedFileError(self.run, "it is no seed's run")
        return run

    def share_done(self) -> float:
        with suppress(OSError, ValueError):  # not begun, or caught being written or deleted
            return float(self.progress.read_bytes())
        return float(self.run.exists())

    def remove_scratch(self) -> None:
        for path in (self.checkpoint, self.progress, *self.folder.glob(".*.part")):
            remove(path)


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def plan(self) -> Path:
        return self.path / PLAN_FILE

    @property
    def result(self) -> Path:
        return self.path / RESULT_FILE

    @property
    def figure(self) -> Path:
        return self.path / "figure.png"

    @property
    def sheet(self) -> Path:
        return self.path / "sheet.png"

    @property
    def data(self) -> Path:
        return self.path / DATA_FILE

    def holds_a_run(self) -> bool:
        return self.plan.exists() or self.result.exists()

    def seed(self, seed: int) -> SeedFiles:
        return SeedFiles(self.path / f"seed-{seed}")

    def runs(self) -> dict[int, Record]:
        """By seed. Each is in its own folder and in ``result.json``, and either will do."""
        record = self._record()
        origin = {name: record.get(name, "unknown") for name in ORIGIN}
        runs = {run["seed"]: run | origin for run in record["runs"]}
        for seed, files in self._seeds().items():
            try:
                with suppress(FileNotFoundError):
                    run = files.read_run()
                    runs[run["seed"]] = run
            except DamagedFileError as error:
                if seed not in runs:
                    raise ValueError(f"{error} Delete it, and only this seed is redone.") from error
        return dict(sorted(runs.items()))

    def run(self, seed: int) -> Record | None:
        """That of one seed, if it is done."""
        files = self.seed(seed)
        return self.runs().get(seed) if files.run.exists() or files.agents.exists() else None

    def saved_seeds(self) -> list[int]:
        """Those that are done, and whose agents it holds."""
        return [seed for seed in self.runs() if self.seed(seed).agents.exists()]

    def stated_plans(self) -> list[Record]:
        """What ``plan.json`` and ``result.json`` say the folder is for, if they still do."""
        record = self._record()
        with suppress(FileNotFoundError, DamagedFileError):
            plan = read_json(self.plan)
            return [plan, plan | record]  # a field that is lost contradicts nothing
        return [record] if _states_origin(record) else []  # the origin is written last

    def write_result(self, plan: Record) -> Record:
        runs = list(self.runs().values())
        origin = {
            name: "; ".join(sorted({part for run in runs for part in run.pop(name).split("; ")}))
            for name in ORIGIN
        }
        # Spelling out newer defaults would change the fingerprints of its recomputed seeds.
        config = self._record().get("config", plan["config"])
        record = {**plan, "config": config, **origin, "runs": runs}
        self._keep_damaged_result()
        write_json(self.result, record)
        return record

    def adopt(self, plan: Record, data: FeatureTable | None, data_folder: Path) -> None:
        """Make this the folder of ``plan``. It must be locked, and of that plan or cleared."""
        for path in (self.data, self.plan, self.result, self.figure, self.sheet):
            remove_drafts(path)
        if data is not None:
            data_folder = self.path
            if self.attributes_of(data.checksum) != data.labels.attributes:
                save_world(self.data, data.labels, lambda: [data.features], quantise=False)
        places = data_places(plan["train_options"], data_folder, self.path)
        write_json(self.plan, plan | ({"data_places": places} if places else {}))

    def attributes_of(self, checksum: str) -> tuple[str, ...] | None:
        """The names in the folder's own data, which no checksum covers, if it has that checksum."""
        with suppress(FileNotFoundError, ValueError):
            if (stored := load_world(self.data)).checksum == checksum:
                return stored.labels.attributes
        return None

    def clear(self) -> None:
        # The plan goes last, so that an interrupted clearing cannot pass old seeds off as new.
        for seed in self._seeds().values():
            remove(seed.run)
            remove(seed.agents)
            seed.remove_scratch()
            shutil.rmtree(seed.tensorboard, ignore_errors=True)
            with suppress(OSError):  # it also holds files of the user's
                seed.folder.rmdir()
        for path in (self.result, self.figure, self.sheet, self.plan):
            remove(path)

    def _seeds(self) -> dict[int, SeedFiles]:
        named = {x.name.removeprefix("seed-"): x for x in self.path.glob("seed-*") if x.is_dir()}
        return {int(name): SeedFiles(path) for name, path in named.items() if name.isdecimal()}

    def _whole_record(self) -> Record:
        record = read_json(self.result)
        runs = record.get("runs")
        if not (_states_origin(record) and isinstance(runs, list) and all(map(_is_run, runs))):
            raise DamagedFileError(self.result, "it is no record")
        return record

    def _record(self) -> Record:
        """As much of ``result.json`` as can be read."""
        try:
            return self._whole_record()
        except FileNotFoundError:
            return {"runs": []}
        except DamagedFileError:
            salvaged = salvage_json(self.result)
            return salvaged | {"runs": list(filter(_is_run, salvaged["runs"]))}

    def _keep_damaged_result(self) -> None:
        try:
            with suppress(FileNotFoundError):
                self._whole_record()
        except DamagedFileError:
            copies = (self.path / f"result.damaged-{x}.json" for x in itertools.count(1))
            copy = next(path for path in copies if not path.exists())
            with atomic_write(copy) as file:
                file.write(self.result.read_bytes())
            print(f"Rebuilding {self.result}; the damaged one is {copy.name}.", file=sys.stderr)


def plan_and_seeds(path: Path) -> tuple[Record, list[int]]:
    """A run folder's plan, and the seeds whose agents it holds."""
    if not (saved := RunFolder(path).saved_seeds()):
        raise FileNotFoundError(
            f"{path} is no run folder with trained agents, as `emcomm train --out` makes."
        )
    return read_plan(path), saved


def _is_run(run: object) -> bool:
    return isinstance(run, dict) and type(run.get("seed")) is int and "status" in run


def _states_origin(content: Record) -> bool:
    return all(isinstance(content.get(name), str) for name in ORIGIN)
