"""The data set file: one ``.npz`` that holds a whole world, with no pickle in it."""

import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from emcomm_envs.files import atomic_write
from emcomm_envs.worlds.labels import Labels
from emcomm_envs.worlds.world import FeatureTable, World

DATA_FORMAT = 1
MAX_DATA_BYTES = 16 * 2**30

Blocks = Callable[[], Iterable[NDArray[Any]]]
"""Each call yields the features anew, in blocks of shape ``(referents, frames, channels)``."""


def save_world(path: Path, labels: Labels, blocks: Blocks, quantise: bool = True) -> None:
    """Write a world a block at a time, as int8 with a range for each channel or as float32."""
    arrays: dict[str, Any] = {"format": DATA_FORMAT, **vars(labels)}
    if quantise:
        low, high = _channel_ranges(blocks)
        scale, offset = np.where(high > low, (high - low) / 254, 1), (high + low) / 2
        arrays |= {"scale": scale, "offset": offset}
        stored = (np.rint((block - offset) / scale).astype(np.int8) for block in blocks())
    else:
        stored = (block.astype(np.float32) for block in blocks())
    with atomic_write(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                npy.write_array(member, np.asarray(array), allow_pickle=False)
        with archive.open("features.npy", "w", force_zip64=True) as member:
            for index, block in enumerate(stored):
                if index == 0:
                    header = npy.header_data_from_array_1_0(np.ascontiguousarray(block))
                    shape = (len(labels), *block.shape[1:])
                    npy.write_array_header_1_0(member, {**header, "shape": shape})
                member.write(block.tobytes())


def own_world(data: World | str | Path | None = None) -> World:
    if data is None:
        raise ValueError("This game needs data=, a World or the path of an .npz file.")
    return data if isinstance(data, World) else load_world(str(data))


def load_world(path: str | Path) -> FeatureTable:
    """Open a file that ``emcomm dataset`` wrote, or a plain ``.npz`` of features and labels.

    A plain one holds ``features``, optionally ``groups`` or ``held_out``, and then either
    ``labels`` as a table or one array for each attribute, under the attribute's name.
    """
    arrays = read_arrays(Path(path).expanduser())
    with blamed_on(path):
        return world_of(arrays)


def world_of(arrays: dict[str, NDArray[Any]]) -> FeatureTable:
    """The world in the arrays of a file that :func:`load_world` accepts."""
    return _from_stored(arrays) if "format" in arrays else _from_plain(arrays)


@contextmanager
def blamed_on(path: str | Path) -> Iterator[None]:
    """Name the file in errors about what it holds."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{path} has no array named {error}.") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """All arrays of an ``.npz`` file."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_DATA_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_DATA_BYTES >> 30} GiB")
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} cannot be read as an .npz of plain arrays: {error}.") from error


def _from_stored(arrays: dict[str, NDArray[Any]]) -> FeatureTable:
    if arrays["format"] != DATA_FORMAT:
        raise ValueError(f"data format {arrays['format']} needs a newer emcomm-envs.")
    features = arrays["features"].astype(np.float32)
    if "scale" in arrays:
        features *= arrays["scale"]
        features += arrays["offset"]
    names = tuple(arrays["attributes"].tolist())
    gaps = tuple(arrays["gaps"].tolist()) if "gaps" in arrays else ()
    labels = Labels(names, arrays["values"], arrays["bins"], arrays["held_out"], gaps)
    return FeatureTable(labels, features)


def _from_plain(arrays: dict[str, NDArray[Any]]) -> FeatureTable:
    features = arrays.pop("features")
    groups, held_out = arrays.pop("groups", None), arrays.pop("held_out", None)
    attributes = arrays.pop("labels", arrays)
    if attributes is not arrays and arrays:
        raise ValueError(f"beside labels, only groups or held_out may stand; got {list(arrays)}.")
    return World.from_arrays(features, attributes, groups=groups, held_out=held_out)


def _channel_ranges(blocks: Blocks) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    low, high = np.array(np.inf, np.float32), np.array(-np.inf, np.float32)
    for block in blocks():
        low = np.minimum(low, block.min(axis=(0, 1)), dtype=np.float32)
        high = np.maximum(high, block.max(axis=(0, 1)), dtype=np.float32)
    return low, high
