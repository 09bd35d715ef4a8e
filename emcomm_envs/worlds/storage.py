"""The data set file: one ``.npz`` that holds a whole world, with no pickle in it."""

import math
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from emcomm_envs.files import atomic_write
from emcomm_envs.worlds.attributes import MAX_LEVELS, UnclearColumnError
from emcomm_envs.worlds.labels import Labels, label
from emcomm_envs.worlds.papers_units import in_papers_units
from emcomm_envs.worlds.splits import FOLDS, grid_folds
from emcomm_envs.worlds.world import FeatureTable, World

DATA_FORMAT = 2
"""Version 2 adds classes, pixels and worlds without labels. Others are written as version 1."""
MAX_DATA_BYTES = 16 * 2**30
"""Of what is read into memory."""
LEAST_MAPPED_BYTES = 256 * 2**20
"""Larger features are written uncompressed, and are memory-mapped if they are found so."""
BLOCK_BYTES = 32 * 2**20
FEATURES = "features.npy"

Blocks = Callable[[], Iterable[NDArray[Any]]]
"""Each call yields the features anew, in blocks of shape ``(referents, frames, channels)``."""


def save_world(path: Path, labels: Labels, blocks: Blocks, quantise: bool = True) -> None:
    """Write a world a block at a time, as int8 with a range for each channel or as float32.

    Unless they are quantised, uint8 pixels stay as they are.
    """
    row = next(iter(blocks()))[0]
    pixels = not quantise and row.dtype == np.uint8
    newer = pixels or labels.classes or labels.ood is not None or not labels.attributes
    arrays = {"format": DATA_FORMAT if newer else 1, **_arrays_of(labels)}
    mapped = not quantise and len(labels) * row.size * (1 if pixels else 4) >= LEAST_MAPPED_BYTES
    compression = zipfile.ZIP_STORED if mapped else zipfile.ZIP_DEFLATED
    if quantise:
        low, high = _channel_ranges(blocks)
        scale, offset = np.where(high > low, (high - low) / 254, 1), (high + low) / 2
        arrays |= {"scale": scale, "offset": offset}
        stored = (np.rint((block - offset) / scale).astype(np.int8) for block in blocks())
    else:
        step = max(1, BLOCK_BYTES // row.nbytes)
        pieces = (x[start : start + step] for x in blocks() for start in range(0, len(x), step))
        stored = (piece.astype(np.uint8 if pixels else np.float32) for piece in pieces)
    with atomic_write(path) as file, zipfile.ZipFile(file, "w", compression) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                npy.write_array(member, np.asarray(array), allow_pickle=False)
        with archive.open(FEATURES, "w", force_zip64=True) as member:
            for index, block in enumerate(stored):
                if index == 0:
                    header = npy.header_data_from_array_1_0(np.ascontiguousarray(block))
                    shape = (len(labels), *block.shape[1:])
                    npy.write_array_header_1_0(member, {**header, "shape": shape})
                member.write(block.tobytes())


def load_world(path: str | Path) -> FeatureTable:
    """Open a file that ``emcomm dataset`` wrote, or a plain ``.npz`` of features and labels.

    A plain one holds ``features``, optionally ``groups`` or ``held_out``, and perhaps
    ``labels`` as a table or one array for each attribute, under the attribute's name. The
    names in ``class_attributes`` and ``quantity_attributes`` say which of them are which.

    Args:
        path: The file.

    >>> np.savez("mine.npz", features=np.eye(20), mass=np.linspace(1, 2, 20))
    >>> load_world("mine.npz").labels.attributes
    ('mass',)
    """
    arrays = read_arrays(Path(path).expanduser())
    with blamed_on(path):
        return world_of(arrays)


def load_world_of_first_release(path: str | Path) -> FeatureTable:
    """A plain file as the runs of release 0.1.0 saw it: every array a quantity, every row apart."""
    arrays = read_arrays(Path(path).expanduser(), unless="format")
    with blamed_on(path):
        features = arrays.pop("features")
        groups, held_out = arrays.pop("groups", None), arrays.pop("held_out", None)
        labels = label(arrays.get("labels", arrays), groups, held_out)
        # That release gave a single bin to a measurement that is mostly at its highest value.
        lumped = [
            len(np.unique(x)) > MAX_LEVELS and np.quantile(x, 0.2) == x.max()
            for x in labels.values.T
        ]
        labels = replace(labels, bins=np.where(lumped, 0, labels.bins))
        features = features.astype(np.float32, copy=False)
        return FeatureTable(labels, features[:, None] if features.ndim == 2 else features)


def world_of(arrays: dict[str, NDArray[Any]]) -> FeatureTable:
    """The world in the arrays of a file that :func:`load_world` accepts."""
    if "format" in arrays:
        return _from_stored(arrays)
    if "features" not in arrays and "dinov2" in arrays:
        return _from_published(arrays)
    return _from_plain(arrays)


@contextmanager
def blamed_on(path: str | Path) -> Iterator[None]:
    """Name the file in errors about what it holds."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{path} has no array named {error}.") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def read_arrays(path: Path, unless: str = "") -> dict[str, NDArray[Any]]:
    """All arrays of an ``.npz`` file; or none, if it has one named ``unless``.

    Large ``features`` that are not compressed stay on disk.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            mapped = [member for member in archive.infolist() if _can_be_mapped(member)]
            if sum(x.file_size for x in archive.infolist() if x not in mapped) > MAX_DATA_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_DATA_BYTES >> 30} GiB")
        with np.load(path, allow_pickle=False) as arrays:
            if unless in arrays.files:
                return {}
            return {
                name: _mapped(path, mapped[0]) if mapped and name == "features" else arrays[name]
                for name in arrays.files
            }
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} cannot be read as an .npz of plain arrays: {error}.") from error


def _can_be_mapped(member: zipfile.ZipInfo) -> bool:
    plain = member.filename == FEATURES and member.compress_type == zipfile.ZIP_STORED
    return plain and member.file_size >= LEAST_MAPPED_BYTES


def _mapped(path: Path, member: zipfile.ZipInfo) -> NDArray[Any]:
    with path.open("rb") as file:
        # A member's header ends with the lengths of two fields, after which its contents begin.
        file.seek(member.header_offset + 26)
        start = file.seek(sum(struct.unpack("<HH", file.read(4))), 1)
        first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        shape, by_column, dtype = read_header(file)
        offset = file.tell()
    if dtype.hasobject or offset - start + math.prod(shape) * dtype.itemsize != member.file_size:
        raise ValueError("its features are objects, or are not of the size that they state")
    return np.memmap(path, dtype, "r", offset, shape, "F" if by_column else "C")


def _arrays_of(labels: Labels) -> dict[str, Any]:
    arrays = {name: value for name, value in vars(labels).items() if value is not None}
    for name, class_names in arrays.pop("classes").items():
        arrays[f"classes_{labels.attributes.index(name)}"] = class_names
    return arrays


def _from_stored(arrays: dict[str, NDArray[Any]]) -> FeatureTable:
    if arrays["format"] not in range(1, DATA_FORMAT + 1):
        raise ValueError(f"data format {arrays['format']} needs a newer emcomm-envs.")
    features = arrays["features"]
    if arrays["format"] == 1 or features.dtype != np.uint8 or "scale" in arrays:
        features = features.astype(np.float32, copy="scale" in arrays)
    if "scale" in arrays:
        features *= arrays["scale"]
        features += arrays["offset"]
    names = tuple(arrays["attributes"].tolist())
    gaps = tuple(arrays["gaps"].tolist()) if "gaps" in arrays else ()
    stored = ((name, arrays.get(f"classes_{i}")) for i, name in enumerate(names))
    classes = {name: tuple(x.tolist()) for name, x in stored if x is not None}
    tables = arrays["values"], arrays["bins"], arrays["held_out"]
    groups, ood = arrays.get("groups"), arrays.get("ood")
    return FeatureTable(Labels(names, *tables, gaps, classes, groups, ood), features)


def _from_published(arrays: dict[str, NDArray[Any]]) -> FeatureTable:
    """The physics paper's own features of a ball, which get its split and keep their units."""
    labels = label({name: arrays[name] for name in ("elasticity", "friction")})
    if (levels := (labels.bins.max(axis=0) + 1).tolist()) != [FOLDS, FOLDS]:
        raise ValueError(f"elasticity and friction must have five levels each; got {levels}.")
    labels = replace(labels, held_out=grid_folds(labels.bins))
    return in_papers_units(FeatureTable(labels, arrays["dinov2"].astype(np.float32)))


def _from_plain(arrays: dict[str, NDArray[Any]]) -> FeatureTable:
    features = arrays.pop("features")
    classes, quantities = (
        np.ravel(arrays.pop(f"{kind}_attributes", [])).tolist() for kind in ("class", "quantity")
    )
    groups, held_out = arrays.pop("groups", None), arrays.pop("held_out", None)
    if groups is None and held_out is None and "group" not in (*classes, *quantities):
        groups = arrays.pop("group", None)
    attributes = arrays.pop("labels", arrays)
    if attributes is not arrays and arrays:
        raise ValueError(f"beside labels, only groups or held_out may stand; got {list(arrays)}.")
    try:
        return World.from_arrays(
            features,
            attributes,
            groups=groups,
            held_out=held_out,
            classes=classes,
            quantities=quantities,
        )
    except UnclearColumnError as error:
        raise ValueError(
            f"{error} In an .npz, those are lists of names, saved as class_attributes and "
            "quantity_attributes."
        ) from error


def _channel_ranges(blocks: Blocks) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    low, high = np.array(np.inf, np.float32), np.array(-np.inf, np.float32)
    for block in blocks():
        low = np.minimum(low, block.min(axis=(0, 1)), dtype=np.float32)
        high = np.maximum(high, block.max(axis=(0, 1)), dtype=np.float32)
    return low, high
