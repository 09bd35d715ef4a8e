"""Frozen models that turn frames into features."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from emcomm_envs.digests import digest
from emcomm_envs.extras import needs_extra

SHORT_NAMES = {
    "dinov2-small": "facebook/dinov2-small",
    "dinov2-large": "facebook/dinov2-large",
    "vjepa2": "facebook/vjepa2-vitl-fpc64-256",
}

Encoder = Callable[[NDArray[np.uint8]], ArrayLike]
"""Maps RGB frames ``(frames, height, width, 3)`` to ``(steps, channels)`` or ``(channels,)``."""


@dataclass(frozen=True)
class Backbone:
    """A frozen model or a function that turns a clip's frames into features.

    >>> backbone = Backbone(lambda frames: frames.mean(axis=(1, 2)), key="mean-colour-v1")
    >>> backbone.encode(np.zeros((8, 32, 32, 3), np.uint8)).shape
    (8, 3)
    """

    encoder: Encoder
    """Maps RGB frames, ``(frames, height, width, 3)`` as uint8, to ``(steps, channels)``."""
    video: bool = False
    """Whether it looks at a clip as a whole. If so, it is given more of the frames."""
    key: str | None = None
    """Names it in the cache, so it must change when the encoder does. Without one, nothing is
    cached."""
    frames: int | None = None
    """The number of frames that it takes, if it takes only one."""

    def check_frames(self, frames: int | None) -> None:
        if frames and self.frames and frames != self.frames:
            raise ValueError(f"This backbone takes {self.frames} frames a clip; got {frames=}.")

    def encode(self, frames: NDArray[np.uint8]) -> NDArray[Any]:
        features = np.atleast_2d(np.asarray(self.encoder(frames))).copy()  # it may reuse a buffer
        if features.ndim != 2 or features.dtype.kind not in "fiu":
            raise ValueError(
                "A backbone must return numbers of shape (steps, channels); "
                f"got {features.dtype} of shape {features.shape}."
            )
        if not np.isfinite(features).all():
            raise ValueError("The backbone returned a NaN or an infinity.")
        return features


def load_backbone(
    source: str | Path | Encoder | Backbone, device: str | None = None, threads: int | None = None
) -> Backbone:
    """Load a :class:`Backbone`.

    Args:
        source: A short name such as ``"dinov2-small"``, a Hugging Face name, a model's folder, or a
            function.
        device: Where a model runs; by default on a GPU if there is one.
        threads: How many CPU threads a model may use.

    >>> load_backbone(lambda frames: frames.mean(axis=(1, 2))).video
    False
    """
    if isinstance(source, Backbone):
        return source
    if callable(source):
        return Backbone(source)
    with needs_extra("datasets"):
        from emcomm_envs.datasets.features.pretrained import PretrainedEncoder

    encoder = PretrainedEncoder(SHORT_NAMES.get(str(source), str(source)), device, threads)
    return Backbone(encoder, encoder.video, encoder.checksum(), encoder.frames)


def model_files(folder: Path) -> list[Path]:
    """The files that decide a model's features."""
    return sorted([*folder.glob("*config.json"), *folder.glob("*.safetensors")])


def folder_state(source: str) -> str | None:
    """If the backbone is a folder, a quickly found name that changes when its files do."""
    folder = Path(source).expanduser()
    if source in SHORT_NAMES or not folder.is_dir():
        return None
    stats = [(file, file.stat()) for file in model_files(folder.resolve())]
    return digest([(str(file), stat.st_size, stat.st_mtime_ns) for file, stat in stats])
