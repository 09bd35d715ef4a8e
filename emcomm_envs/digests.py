"""Checksums of data and settings."""

import copyreg
import dataclasses
import hashlib
from collections.abc import Mapping
from functools import cached_property
from operator import methodcaller
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def digest(*parts: object) -> str:
    """A short name for arrays and for values with a faithful ``repr``.

    An array of objects, or a value whose ``repr`` has an address, counts by its description.
    """
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray) and not part.dtype.hasobject:
            hasher.update(f"{part.dtype.str}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        else:
            text = repr(part)
            unfaithful = " at 0x" in text or isinstance(part, np.ndarray)
            hasher.update((description(part) if unfaithful else text).encode())
    return hasher.hexdigest()[:24]


def file_checksum(path: Path) -> str:
    """The SHA-256 of its content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def description(value: object, within: tuple[int, ...] = ()) -> str:
    """All that a value holds, as text that is the same in every process.

    An object counts by its class's name and by the state that a copy of it would get, so its
    ``__getstate__`` can leave out what changes in use.
    """
    if value is None or type(value) in (bool, int, float, complex, str, bytes):
        return repr(value)
    if id(value) in within:
        return f"cycle {within.index(id(value))}"
    texts = [description(part, (*within, id(value))) for part in _parts(value)]
    unordered = isinstance(value, set | frozenset)
    return f"{type(value).__name__}({', '.join(sorted(texts) if unordered else texts)})"


def _parts(value: Any) -> list[object]:
    if isinstance(value, type | ModuleType):
        return [value.__name__]
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return [digest(value)]
    if hasattr(value, "tolist"):  # such as a tensor, whose state holds an address
        return [value.tolist()]
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, tuple | list | set | frozenset):
        return list(value)
    if isinstance(value, FunctionType):
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, enclosed]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    return _state(value)


def _state(value: Any) -> list[object]:
    reducer: Any = copyreg.dispatch_table.get(type(value), methodcaller("__reduce_ex__", 4))
    try:
        recipe = reducer(value)
    except TypeError, RuntimeError:  # such as a lock or an open file, which is no parameter
        return []
    if isinstance(recipe, str):
        return [recipe]
    padded = [*recipe, None]  # a recipe may end before the state
    _, arguments, state, *items = padded
    if isinstance(state, dict):
        state = sorted((name, x) for name, x in state.items() if _is_parameter(value, name, x))
    return [arguments, state, *(list(each) for each in items[:2] if each is not None)]


def _is_parameter(owner: Any, name: str, value: object) -> bool:
    """Not so a cached property, nor a field that its dataclass hides while it has its default."""
    if isinstance(getattr(type(owner), name, None), cached_property):
        return False
    fields = dataclasses.fields(owner) if dataclasses.is_dataclass(owner) else ()
    hidden = (x.default for x in fields if x.name == name and not x.repr)
    return not any(type(value) is type(default) and value == default for default in hidden)
