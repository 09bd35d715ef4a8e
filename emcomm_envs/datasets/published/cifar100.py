"""From CIFAR-100 (Krizhevsky, 2009) to one data set file of features, attributes and classes."""

import tarfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emcomm_envs.datasets.backbones import Backbone
from emcomm_envs.datasets.features.extraction import check_varied, extract
from emcomm_envs.datasets.published import downloads
from emcomm_envs.datasets.published.image_attributes import image_attributes
from emcomm_envs.digests import digest, file_checksum
from emcomm_envs.worlds.cifar import CLASSES, SUPERCLASSES
from emcomm_envs.worlds.labels import label
from emcomm_envs.worlds.storage import blamed_on, read_arrays, save_world

ARCHIVE = "cifar-100-binary.tar.gz"
URL = f"https://www.cs.toronto.edu/~kriz/{ARCHIVE}"
ARCHIVE_SHA256 = "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec"
PARTS = ("train.bin", "test.bin")
RECORD = np.dtype([("superclass", "u1"), ("class", "u1"), ("planes", "u1", (3, 32, 32))])
MAX_IMAGES = 60_000
IMAGES_PER_CLIP = 48


@dataclass(frozen=True)
class Photographs:
    images: NDArray[np.uint8]
    classes: NDArray[np.integer[Any]]
    superclasses: NDArray[np.integer[Any]]

    def __post_init__(self) -> None:
        images = self.images
        if images.dtype != np.uint8 or images.shape[1:] != (32, 32, 3):
            raise ValueError(
                f"images must be uint8 of shape (images, 32, 32, 3); got {images.dtype} of "
                f"shape {images.shape}"
            )
        if not 0 < len(images) <= MAX_IMAGES:
            raise ValueError(f"it holds {len(images):,} images, not 1 to {MAX_IMAGES:,}")
        kinds = {"fine": (self.classes, CLASSES), "coarse": (self.superclasses, SUPERCLASSES)}
        for kind, (labels, count) in kinds.items():
            if labels.shape != (len(images),) or not np.isin(labels, range(count)).all():
                raise ValueError(f"each image needs one {kind} label from 0 to {count - 1}")


@dataclass(frozen=True)
class ImageClip:
    """Unrelated images, which an image model encodes together and the cache keeps together."""

    images: NDArray[np.uint8]

    @property
    def key(self) -> str:
        return digest(self.images)

    def read(self) -> NDArray[np.uint8]:
        return self.images


def download() -> Path:
    """The official archive (169 MB), which is fetched once into the cache."""
    instead = "pass a copy as --source"
    return downloads.download(URL, f"sha256:{ARCHIVE_SHA256}", "cifar", "datasets", instead)


def source_tag(source: Path) -> str | None:
    """A short name for the file's content, or ``None`` if it is the official archive."""
    checksum = file_checksum(source)
    return None if checksum == ARCHIVE_SHA256 else checksum[:12]


def read_photographs(source: Path) -> Photographs:
    """Read the binary archive, or an ``.npz`` of images, fine_labels and coarse_labels."""
    if source.suffix == ".npz":
        arrays = read_arrays(source)
        with blamed_on(source):
            return Photographs(arrays["images"], arrays["fine_labels"], arrays["coarse_labels"])
    try:
        return _from_archive(source)
    except (ValueError, tarfile.TarError, zlib.error) as error:
        raise ValueError(f"{source} cannot be read as CIFAR-100: {error}.") from error


def make_features(
    photographs: Photographs, backbone: Backbone, out: Path, quantise: bool = True
) -> None:
    """Write the file that both CIFAR-100 games read."""
    if backbone.video:
        raise ValueError("CIFAR-100 needs an image backbone, but this one is a video model.")
    images = photographs.images
    kinds = {"superclass": photographs.superclasses, "class": photographs.classes}
    labels = label({**image_attributes(images), **kinds})
    starts = range(0, len(images), IMAGES_PER_CLIP)
    clips = [ImageClip(images[start : start + IMAGES_PER_CLIP]) for start in starts]

    def encode_each(frames: NDArray[np.uint8]) -> NDArray[Any]:
        features = backbone.encode(frames)
        if len(features) != len(frames):
            raise ValueError(
                f"The backbone must return one row an image; got {len(features)} for {len(frames)}."
            )
        return features

    entries = extract(clips, replace(backbone, encoder=encode_each))
    check_varied(row for entry in entries for row in entry.read())
    save_world(out, labels, lambda: (entry.read()[:, None] for entry in entries), quantise)


def _from_archive(path: Path) -> Photographs:
    parts = {}
    with tarfile.open(path, "r|*") as archive:
        for member in archive:
            name = PurePosixPath(member.name).name
            if name in PARTS and member.isfile() and (file := archive.extractfile(member)):
                count, rest = divmod(member.size, RECORD.itemsize)
                if rest or count > MAX_IMAGES:
                    raise ValueError(
                        f"{name} is not up to {MAX_IMAGES:,} records of {RECORD.itemsize:,} bytes"
                    )
                parts[name] = np.frombuffer(file.read(), RECORD)
    if missing := [name for name in PARTS if name not in parts]:
        raise ValueError(f"it holds no {' or '.join(missing)}; use the binary version, {ARCHIVE}")
    records = np.concatenate([parts[name] for name in PARTS])
    images = np.moveaxis(records["planes"], 1, -1)
    return Photographs(images, records["class"], records["superclass"])
