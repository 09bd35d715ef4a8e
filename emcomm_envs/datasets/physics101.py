"""From the Physics 101 data set's own folder to a file of features and labels."""

import math
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emcomm_envs.checks import check_choice
from emcomm_envs.datasets.backbones import Backbone, Encoder, folder_state, load_backbone
from emcomm_envs.datasets.features.cache import Entry
from emcomm_envs.datasets.published import bounces
from emcomm_envs.datasets.reading.videos import (
    VIDEO_MODEL_FRAMES,
    UnreadableClipError,
    VideoClip,
    check_frames,
    clip_features,
    grey_pictures,
)
from emcomm_envs.digests import digest
from emcomm_envs.files import atomic_write, check_writable
from emcomm_envs.progress import with_progress
from emcomm_envs.worlds.simulated import dataset_path

SCENARIOS = ("spring", "fall", "ramp")
CAMERA = "Camera_1.mp4"
PAPER_SCENARIO, PAPER_BACKBONE = "spring", "vjepa2"
# Each property's array in a file of features.
ARRAYS = {"mass": "mass_g", "volume": "volume", "restitution": "restitution_object_mean"}


@dataclass(frozen=True)
class Scenario:
    """The clips of one scenario, each with its object and that object's measurements."""

    name: str
    paths: list[Path]
    objects: list[str]
    measured: dict[str, list[float]]
    """By property; NaN where the data set has no measurement."""

    @classmethod
    def read(cls, folder: Path, name: str) -> Scenario:
        check_choice("scenario", name, SCENARIOS)
        root = folder / "scenarios" / name
        homes = sorted(root.glob("*/"))
        found = [(path, home.name) for home in homes for path in sorted(home.rglob(CAMERA))]
        if not found:
            raise FileNotFoundError(
                f"There is no {root / 'OBJECT' / '…' / CAMERA}. The Physics 101 folder is the one "
                "that holds objects/ and scenarios/."
            )
        paths, objects = [path for path, _ in found], [owner for _, owner in found]
        measured = {}
        for attribute, file in (("mass", "mass"), ("volume", "vol")):
            by_object = _read_measurements(folder / "objects" / file)
            measured[attribute] = [by_object.get(owner, math.nan) for owner in objects]
        if np.isnan(list(measured.values())).all():
            raise ValueError(f"{folder / 'objects'} measures none of the objects in {root}.")
        return cls(name, paths, objects, measured)

    def features_path(self, backbone: str) -> Path:
        """Where its latest features are cached. The name changes when any source file does."""
        files = [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, self.paths)]
        state = digest(self.objects, self.measured, files)
        weights = folder_state(backbone)
        return dataset_path(f"physics101-{self.name}", backbone, of=state, weights=weights)

    def readable_clips(self) -> dict[int, VideoClip]:
        """By position. The real ramp scenario has a corrupt clip, which the paper skips too."""
        clips, errors = {}, []
        for index, path in enumerate(with_progress(self.paths, "Checking clips", len(self.paths))):
            try:
                # The paper spaces its frames by their number, whatever their times.
                clips[index] = replace(VideoClip.checked(path), steady=True)
            except UnreadableClipError as error:
                errors.append(error)
        if not clips:
            raise ValueError(f"No clip of {self.name} can be used. {errors[0]}")
        if errors:
            heading = f"Skipping {len(errors):,} of {len(self.paths):,} clips:"
            print(heading, *errors, sep="\n  ", file=sys.stderr)
        return clips


def make_physics101(
    folder: str | Path,
    scenario: str = PAPER_SCENARIO,
    backbone: str | Path | Encoder | Backbone = PAPER_BACKBONE,
    *,
    frames: int | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    device: str | None = None,
    threads: int | None = None,
) -> Path:
    """Extract one scenario, and return the file that ``data=`` takes. A rerun resumes.

    As in the paper, a video model sees 16 frames and any other the middle one, unless ``frames``
    says otherwise. Clips that cannot be read are skipped and named. Without ``out``, the file goes
    to the cache, where ``data=folder`` finds each backbone's latest.
    """
    check_frames(frames)
    source = Scenario.read(Path(folder).expanduser(), scenario)
    name = str(backbone) if isinstance(backbone, str | Path) else "features"
    path, latest = Path(out).expanduser() if out else None, source.features_path(name)
    if path:
        check_writable(path, overwrite)
    readable = source.readable_clips()
    kept, clips = list(readable), list(readable.values())
    model = load_backbone(backbone, device, threads)
    model.check_frames(frames)
    objects = np.take(source.objects, kept)
    arrays: dict[str, Any] = {ARRAYS[key]: np.take(x, kept) for key, x in source.measured.items()}
    if scenario == "fall":
        arrays[ARRAYS["restitution"]] = bounces.object_means(objects, _restitutions(clips))
    arrays["object_name"] = objects
    if skipped := [clip for index, clip in enumerate(source.paths) if index not in readable]:
        root = Path(folder).expanduser()
        arrays["skipped_clips"] = np.array([clip.relative_to(root).as_posix() for clip in skipped])
    arrays[name] = clip_features(clips, model, frames or (VIDEO_MODEL_FRAMES if model.video else 1))
    # Named by its content, so that other frames or another function never replace it.
    path = path or latest.with_stem(f"{latest.stem}-{digest(*arrays.values())}")
    with atomic_write(path) as file:
        np.savez_compressed(file, **arrays)
    if not out:
        with path.open("rb") as written, atomic_write(latest) as file:
            shutil.copyfileobj(written, file)
    return path


def _read_measurements(path: Path) -> dict[str, float]:
    measurements: dict[str, float] = {}
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                name, value = line.split()
                measurements[name] = float(value)
            except ValueError as error:
                raise ValueError(
                    f"{path}, line {number}: expected a name and a number; got {line[:80]!r}."
                ) from error
    return measurements


def _restitutions(clips: Sequence[VideoClip]) -> NDArray[np.float64]:
    tracked = with_progress(clips, "Tracking bounces", len(clips))
    return np.array([bounces.restitution(_track(clip)) for clip in tracked])


def _track(clip: VideoClip) -> NDArray[np.float64]:
    key = digest(clip.content, bounces.CHANGE_THRESHOLD, bounces.NOISE_PIXELS)
    entry = Entry.named("tracks", key)
    entry.fill(lambda: bounces.track_rows(grey_pictures(clip.path)))
    return entry.read()
