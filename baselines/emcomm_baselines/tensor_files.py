"""Checkpoints and trained agents on disk: safetensors with a versioned JSON header."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from emcomm_envs.files import atomic_write

TENSOR_FORMAT = 1


class DamagedFileError(ValueError):
    """No version of emcomm-envs could read the file."""


def save_tensors(path: Path, tensors: Mapping[str, Tensor], header: Mapping[str, Any]) -> None:
    metadata = {"emcomm": json.dumps({"format": TENSOR_FORMAT, **header})}
    with atomic_write(path) as file:
        file.write(save({name: tensor.cpu() for name, tensor in tensors.items()}, metadata))


def load_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["emcomm"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, KeyError, ValueError) as error:
        raise DamagedFileError(
            f"{path} is damaged or was not written by emcomm ({error})."
        ) from error
    if header["format"] != TENSOR_FORMAT:
        raise ValueError(f"{path} has format {header['format']}, which needs a newer emcomm-envs.")
    return tensors, header
