"""Video and image files as clips. An image is a video of one frame."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from emcomm_envs.checks import check_count
from emcomm_envs.datasets.backbones import Backbone
from emcomm_envs.datasets.features.cache import Entry
from emcomm_envs.datasets.features.extraction import extract, stack_features
from emcomm_envs.datasets.reading.clip_folder import IMAGE_SUFFIXES
from emcomm_envs.digests import digest, file_checksum
from emcomm_envs.extras import needs_extra
from emcomm_envs.progress import with_progress
from emcomm_envs.views import evenly_spaced

if TYPE_CHECKING:
    from emcomm_envs.datasets.reading.frames import Frame

# A change in what a clip's frames look like needs a new version, or the cache would be stale.
DECODER_VERSION = 2
VIDEO_MODEL_FRAMES = 16
LONGEST_SIDE = 1024
MAX_FILE_BYTES = 16 * 2**30
MAX_LENGTH = 1_000_000
MAX_PIXELS = 2**27
MAX_SAMPLED_FRAMES = 256


class UnreadableClipError(ValueError):
    """A file is damaged, too large, or cannot be shown without a guess."""


@dataclass(frozen=True)
class VideoClip:
    """Frames of a file at even times, upright and at most ``LONGEST_SIDE`` pixels a side."""

    path: Path
    content: str
    """A checksum of the file and of what decodes it."""
    length: int
    """The frames in the file."""
    frames: int = 1
    """The frames that :meth:`read` returns. A short file repeats some."""
    steady: bool = True
    """Whether the frame rate is constant, so that counting frames measures time."""

    @classmethod
    def checked(cls, path: Path) -> "VideoClip":
        """The file is decoded to its end, once, so that damage shows before any model runs."""
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UnreadableClipError(f"{path} is larger than {MAX_FILE_BYTES >> 30} GiB.")
        content = digest(file_checksum(path), DECODER_VERSION, _decoder(path).library_version())
        times = _frame_times(path, content)
        drift = np.abs(times - np.linspace(0, times[-1], len(times))).max()
        steady = drift < np.diff(times).min(initial=math.inf) / 2
        return cls(path, content, len(times), steady=bool(steady))

    @property
    def key(self) -> str:
        return digest(self.content, self.frames, self.steady, LONGEST_SIDE)

    def read(self) -> NDArray[np.uint8]:
        wanted = Counter(self._sampled_indices())
        sampled: list[NDArray[np.uint8]] = []
        for index, frame in enumerate(_decode(self.path, LONGEST_SIDE)):
            if index in wanted:
                sampled += [frame.render()] * wanted[index]
            if len(sampled) == self.frames:
                return np.stack(sampled)
        raise ValueError(f"{self.path} has changed since it was checked.")

    def _sampled_indices(self) -> Sequence[int]:
        if self.steady:
            return evenly_spaced(self.frames, among=self.length)
        times = _frame_times(self.path, self.content)
        shares = np.linspace(0, 1, self.frames) if self.frames > 1 else np.array([0.5])
        # The frame on the screen just after each moment, since files round their time stamps.
        return list(np.searchsorted(times, shares * times[-1] + np.diff(times).min() / 10) - 1)


def check_clips(paths: Sequence[Path], places: Sequence[str] = ()) -> list[VideoClip]:
    """``places`` say where each path was named, for the error if its file cannot be used."""
    clips = []
    for index, path in enumerate(with_progress(paths, "Checking clips", len(paths))):
        try:
            clips.append(VideoClip.checked(path))
        except (ValueError, OSError) as error:
            if not places:
                raise
            raise ValueError(f"{places[index]}: {error}") from error
    return clips


def check_frames(frames: int | None) -> None:
    if frames is not None:
        check_count("frames", frames, most=MAX_SAMPLED_FRAMES)


def clip_features(
    clips: Sequence[VideoClip], backbone: Backbone, frames: int
) -> NDArray[np.float32]:
    """``(clips, steps, channels)``, from ``frames`` frames unless the model takes a set number."""
    sampled = [replace(clip, frames=backbone.frames or frames) for clip in clips]
    return stack_features(extract(sampled, backbone), [clip.path for clip in clips])


def grey_pictures(video: Path) -> Iterator[NDArray[np.uint8]]:
    """All frames at their full size, one at a time."""
    return (frame.render() for frame in _decode(video, math.inf, grey=True))


def _frame_times(path: Path, content: str) -> NDArray[np.float64]:
    """The seconds from the first frame to each."""

    def measure() -> NDArray[np.float64]:
        gaps = np.diff([frame.time for frame in _decode(path, LONGEST_SIDE)])
        # Time stamps may be missing, or start again where two recordings were joined.
        known = gaps > 0
        usual = np.median(gaps[known]) if known.any() else 1
        return np.concatenate([[0.0], np.where(known, gaps, usual).cumsum()])

    entry = Entry.named("times", content)
    entry.fill(measure)
    return entry.read()


def _decoder(path: Path) -> ModuleType:
    kind = "image" if path.suffix.lower() in IMAGE_SUFFIXES else "video"
    with needs_extra("datasets"):
        return import_module(f"emcomm_envs.datasets.reading.{kind}_frames")


def _decode(path: Path, longest_side: float, **options: Any) -> Iterator["Frame"]:
    frames = _decoder(path).decode(path, longest_side, _check_size, **options)
    try:
        for count, frame in enumerate(frames, 1):
            _check_size(pixels=0, length=count)
            yield frame
    except ValueError as error:
        raise UnreadableClipError(
            f"{path} cannot be read as a video or an image: {error}."
        ) from error


def _check_size(pixels: int, length: int) -> None:
    if pixels > MAX_PIXELS:
        raise ValueError(f"a frame has more than {MAX_PIXELS:,} pixels")
    if length > MAX_LENGTH:
        raise ValueError(f"it has more than {MAX_LENGTH:,} frames")
