"""Turn what a caller passes into checked two-dimensional tables."""

import reprlib
from collections.abc import Sequence, Sized
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]

# From here on float64 cannot tell neighbouring integers apart.
EXACT_FLOAT_LIMIT = 2**53


def as_numbers(name: str, values: ArrayLike) -> Array:
    """Return ``values`` as a non-empty array of finite numbers, in the shape they came in."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(
            f"{name} must have rows of one length, got {reprlib.repr(values)}. Pad them: "
            "only topsim's edit distance takes rows of different lengths."
        ) from error
    if array.dtype.kind not in "biuf" or array.ndim == 0:
        raise ValueError(
            f"{name} must be an array of floats or of integers that fit in 64 bits, "
            f"got {reprlib.repr(values)}."
        )
    if array.size == 0:
        raise ValueError(f"{name} must have at least one row and column, got shape {array.shape}.")
    if array.dtype.kind == "f":
        check_exact_as_float(name, array)
    return array


def as_symbols(name: str, values: ArrayLike) -> Array:
    """Return ``values`` as a table of integers with one row per example."""
    array = as_numbers(name, values)
    if array.ndim > 2:
        raise ValueError(
            f"{name} must have one or two dimensions, got shape {array.shape}. "
            "Take the argmax of one-hot symbols first."
        )
    if array.dtype.kind == "f":
        fractions = array[array % 1 != 0]
        if fractions.size:
            raise ValueError(
                f"{name} must hold whole numbers, got {fractions[0]}. Bin continuous values first."
            )
        array = array.astype(np.int64)
    return array.reshape(len(array), -1)


def as_language(messages: ArrayLike, attributes: ArrayLike) -> tuple[Array, Array]:
    """Return both as tables of integers with the same number of rows."""
    tables = as_symbols("messages", messages), as_symbols("attributes", attributes)
    check_same_length(*tables)
    return tables


def as_sequences(name: str, values: ArrayLike, eos: int | None) -> Array:
    """Return rows of any lengths, cut before ``eos``, as labels from 1 up, padded with 0."""
    if isinstance(values, Sequence) and _is_ragged(values):
        rows: Sequence[Any] = values
        lengths = np.array([len(row) for row in rows])
        symbols = as_numbers(name, [symbol for row in rows for symbol in row])
        if symbols.ndim > 1:
            raise ValueError(f"{name} must hold flat rows, got {reprlib.repr(values)}.")
    else:
        array = as_numbers(name, values)
        lengths = np.full(len(array), array.size // len(array))
        symbols = array.ravel()

    filled = np.arange(lengths.max()) < lengths[:, None]
    table = np.zeros(filled.shape, np.intp)
    labels = label(symbols).astype(np.intp) + 1
    table[filled] = labels if eos is None else np.where(symbols == eos, 0, labels)
    spoken = np.logical_and.accumulate(table != 0, axis=1)
    return np.where(spoken, table, 0)[:, : max(1, spoken.sum(axis=1).max())]


def label(values: Array) -> Array:
    """Number the distinct values from 0 in rising order, in the narrowest type that holds them."""
    distinct, labels = np.unique(values, return_inverse=True)
    return labels.reshape(values.shape).astype(np.min_scalar_type(len(distinct)))


def label_rows(table: Array) -> Array:
    """Number the distinct rows from 0."""
    # Sorting each row as one string of bytes is far faster than np.unique(axis=0).
    row_type = np.dtype((np.void, table.shape[1] * table.itemsize))
    return label(np.ascontiguousarray(table).view(row_type).ravel())


def check_same_length(messages: Sized, attributes: Sized) -> None:
    if len(messages) != len(attributes):
        raise ValueError(
            "messages and attributes must have the same number of rows, "
            f"got {len(messages)} and {len(attributes)}."
        )


def check_eos(eos: object) -> None:
    if isinstance(eos, bool) or not isinstance(eos, int | np.integer):
        raise ValueError(f"eos must be an integer or None, got {eos!r}.")


def check_exact_as_float(name: str, array: Array) -> None:
    for extreme in array.min(), array.max():
        if not abs(float(extreme)) < EXACT_FLOAT_LIMIT:  # NaN fails this too
            raise ValueError(
                f"{name} must hold finite values smaller than 2**53 in size, got {extreme}."
            )


def _is_ragged(rows: Sequence[Any]) -> bool:
    try:
        return len({len(row) for row in rows}) > 1
    except TypeError:
        return False
