"""The layouts of a language file: JSON Lines, a table, arrays, and what EGG writes."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from emcomm_envs.checks import check_choice, check_count
from emcomm_envs.datasets.reading.clip_folder import folded
from emcomm_envs.datasets.reading.csv_rows import MAX_COLUMNS, read_grids, read_text
from emcomm_envs.datasets.reading.table import TABLE_SUFFIXES, Table, table_with_column
from emcomm_envs.metrics.inputs import as_numbers
from emcomm_envs.metrics.messages import as_padded
from emcomm_envs.metrics.one_hot import as_columns
from emcomm_envs.worlds.storage import MAX_DATA_BYTES, blamed_on

LANGUAGE_FORMAT = 2
"""Version 1 had no split, and nothing of the round. Both are read alike."""
MESSAGE_NAMES = ("message", "messages", "sender_message")
LENGTH_ARRAYS = ("message_length", "message_lengths", "lengths")
MEANING_ARRAYS = ("attributes", "sender_input", "labels")
"""The first that a file has is measured against. The last two are fields of EGG's Interaction."""
DUMP_HEADER = ["input", "message", "output", "label"]
"""The fields that EGG's external game writes, with semicolons and no header."""

_DUMP_INPUT = re.compile(r"(sender_)?input(_vector)?")
_DUMP_OUTPUT = re.compile(r"(receiver_)?output")
_NUMBERS = re.compile(r"[-+\d.e, ]+")
_ROW_EXAMPLE = '{"message": [3, 1], "attributes": {"size": 2}}'


@dataclass(frozen=True)
class Contents:
    """A file's messages as they are written, and the columns that were asked for."""

    path: Path
    messages: list[Any] | NDArray[Any]
    columns: dict[str, NDArray[Any]]
    place: Callable[[int], str]
    """Where a message stands in the file."""
    from_egg: bool = False
    exported: bool = False
    eos: str | None = None
    """As ``--eos`` would give it, if the file states it."""
    senders: int = 1
    classes: Collection[str] = ()
    """The columns of an export whose bins have no order."""


def read_contents(
    path: Path, wanted: Sequence[str], decimal: str | None, as_words: Collection[str]
) -> Contents:
    suffix = path.suffix.lower()
    check_choice("kind of file", suffix, (".jsonl", ".npz", *TABLE_SUFFIXES))
    if suffix == ".npz":
        return _from_arrays(path, wanted)
    if suffix == ".jsonl":
        return _from_json_lines(path, wanted)
    table = table_with_column(path, MESSAGE_NAMES) or _headerless_dump(path)
    if len(table.anchors) > 1:
        raise ValueError(f"{path} has several columns of messages.")
    messages = [row[table.anchors[0]] for row in table.rows]
    inputs = [name for name in table.names if _DUMP_INPUT.fullmatch(name)]
    from_egg = bool(inputs) and any(map(_DUMP_OUTPUT.fullmatch, table.names))
    if from_egg and all(map(_NUMBERS.fullmatch, table.cells(inputs[0]))):
        columns = _dump_columns(table, inputs[0], wanted)
    else:
        columns = table.columns(wanted or (inputs if from_egg else table.names), decimal, as_words)
    return Contents(path, messages, columns, lambda row: table.place(table.rows[row]), from_egg)


def matching(present: Collection[str], wanted: Sequence[str]) -> list[str]:
    """The columns that a user names, in any case. ``input`` names ``input_0``, ``input_1``..."""
    found = []
    for name in wanted:
        pattern = re.compile(rf"{re.escape(folded(name))}(_\d+)?")
        alike = [each for each in present if pattern.fullmatch(folded(each))]
        if name in present or not alike:
            check_choice("attribute", name, present)
        found += [name] if name in present else alike
    return found


def _chosen(columns: Mapping[str, Any], wanted: Sequence[str]) -> dict[str, Any]:
    return {name: columns[name] for name in matching(columns, wanted) or columns}


def _spread(name: str, values: Any) -> dict[str, NDArray[Any]]:
    """A column for each entry of the rows of ``values``."""
    if isinstance(values, list) and len({np.shape(row) for row in values}) > 1:
        raise ValueError(f"the rows of {name} differ in length.")
    table = np.asarray(values)
    if table.ndim == 1:
        return {name: table}
    table = as_columns(name, table) if table.ndim > 2 else table
    check_count(f"the number of columns of {name}", table.shape[1], most=MAX_COLUMNS)
    stem = "attribute" if name == "attributes" else name
    return {f"{stem}_{index}": column for index, column in enumerate(table.T)}


def _from_arrays(path: Path, wanted: Sequence[str]) -> Contents:
    arrays = _named_arrays(path, (*MESSAGE_NAMES, *MEANING_ARRAYS, *LENGTH_ARRAYS))
    spoken = [name for name in MESSAGE_NAMES if name in arrays]
    meant = [name for name in MEANING_ARRAYS if name in arrays]
    if len(spoken) != 1 or not meant:
        raise ValueError(
            f"{path} needs the arrays messages and attributes, or EGG's message and sender_input."
        )
    messages = arrays[spoken[0]]
    columns: dict[str, NDArray[Any]] = {}
    with blamed_on(path):
        for name in [x for x in meant if any(y.startswith(x) for y in wanted)] or meant[:1]:
            if len(arrays[name]) != len(messages):
                raise ValueError(f"it has {len(messages)} messages but {len(arrays[name])} {name}.")
            values = arrays[name]
            try:
                columns |= _spread(name, values[:, None] if values.ndim == 1 else values)
            except ValueError as error:
                others = [f"--columns {other}" for other in meant if other != name]
                raise ValueError(f"{error} Or choose {others[0]}." if others else error) from error
        columns = _chosen(columns, wanted)
        lengths = next((arrays[name] for name in LENGTH_ARRAYS if name in arrays), np.ones(1))
        said = _cut(messages, lengths)
    from_egg = spoken == ["message"] and "attributes" not in meant
    return Contents(path, said, columns, lambda row: f"{path}, row {row}", from_egg)


def _cut(messages: NDArray[Any], lengths: NDArray[Any]) -> list[Any] | NDArray[Any]:
    """EGG gives 1 as the length of any fixed message, and a fraction for a relaxed one."""
    if messages.dtype.kind == "U":
        return list(messages.tolist())
    lengths = as_numbers("message_length", lengths).ravel()
    if (lengths == 1).all() or (lengths % 1).any():
        return messages
    symbols, _ = as_padded(messages)
    if len(lengths) != len(symbols) or lengths.min() < 0 or lengths.max() > symbols.shape[1]:
        raise ValueError(f"message_length must be from 0 to {symbols.shape[1]} for each message.")
    return [row[: int(length)] for row, length in zip(symbols.tolist(), lengths, strict=True)]


def _named_arrays(path: Path, names: Collection[str]) -> dict[str, NDArray[Any]]:
    """Only those, as EGG's other fields, and any that it leaves at None, are pickled."""
    arrays = {}
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                if (name := member.filename.removesuffix(".npy")) not in names:
                    continue
                check_count(f"the size of {name}", member.file_size, most=MAX_DATA_BYTES)
                with archive.open(member) as file:
                    npy.read_magic(file)
                    if npy.read_array_header_1_0(file)[0]:  # None has no axes
                        file.seek(0)
                        arrays[name] = npy.read_array(file, allow_pickle=False)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} cannot be read as an .npz of plain arrays: {error}.") from error
    return arrays


def _from_json_lines(path: Path, wanted: Sequence[str]) -> Contents:
    lines = [(n, line) for n, line in enumerate(io.StringIO(read_text(path)), 1) if line.strip()]

    def place(row: int) -> str:
        return f"{path}, line {lines[row][0]}"

    rows = [_json_row(line, place(row)) for row, (_, line) in enumerate(lines)]
    check_count(f"the number of messages in {path}", len(rows))
    heads = [{key: row[key] for key in ("format", "eos", "senders") if key in row} for row in rows]
    if other := next((row for row, head in enumerate(heads) if head != heads[0]), 0):
        raise ValueError(f"{place(other)} states {heads[other]}, and the first line {heads[0]}.")
    present = dict.fromkeys(name for row in rows for name in row["attributes"])
    check_count(f"the number of attributes in {path}", len(present), most=MAX_COLUMNS)
    columns: dict[str, NDArray[Any]] = {}
    for name in _chosen(present, wanted):
        cells = [row["attributes"].get(name) for row in rows]
        for row, cell in enumerate(cells):
            if cell in (None, "") or isinstance(cell, dict) or _is_not_finite(cell):
                raise ValueError(f"{place(row)} has no value for {name}.")
            if isinstance(cell, str) != isinstance(cells[0], str):
                raise ValueError(
                    f"{place(row)}: {name} is {cell!r:.100}, and was {cells[0]!r:.100}."
                )
        with blamed_on(path):
            columns |= _spread(name, [folded(x) if isinstance(x, str) else x for x in cells])
    head, messages = heads[0], [row["message"] for row in rows]
    eos = str(head["eos"]) if "eos" in head else None
    senders, exported = head.get("senders", 1), "format" in head
    classes = stated if exported and isinstance(stated := rows[0].get("classes"), list) else ()
    return Contents(path, messages, columns, place, False, exported, eos, senders, classes)


def _is_not_finite(cell: object) -> bool:
    return isinstance(cell, float) and not np.isfinite(cell)


def _json_row(line: str, place: str) -> dict[str, Any]:
    try:
        row: dict[str, Any] = json.loads(line)
        meant = row["attributes"]
        if isinstance(meant, list):
            meant = {f"attribute_{index}": value for index, value in enumerate(meant)}
        row |= {"message": row["message"], "attributes": {**meant}}
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"{place} is not like {_ROW_EXAMPLE} ({error!r:.100}).") from error
    if row.get("format") not in (None, 1, LANGUAGE_FORMAT):
        raise ValueError(f"{place} has format {row['format']}, which needs a newer emcomm-envs.")
    return row


def _headerless_dump(path: Path) -> Table:
    rows = [row for grid in read_grids(path) if grid.separator == ";" for row in grid.rows()]
    fitting = [
        len(row.cells) in (3, 4) and bool(_NUMBERS.fullmatch(row[0] + row[1])) for row in rows
    ]
    if not any(fits and re.search("[ ,]", row[1]) for row, fits in zip(rows, fitting, strict=True)):
        raise ValueError(f"{path} needs a header with a message and attributes: message,size,shape")
    if not all(fitting):
        number = rows[fitting.index(False)].number
        raise ValueError(f"{path}, row {number} is not like the others, input;message;output.")
    return Table(path, DUMP_HEADER[: len(rows[0].cells)], rows, [1], ";")


def _dump_columns(table: Table, name: str, wanted: Sequence[str]) -> dict[str, NDArray[Any]]:
    """The entries of the sender's input; and another field, such as the label, if it is wanted."""
    others = [each for each in wanted if folded(each) in table.names and folded(each) != name]
    with blamed_on(table.path):
        rows = [list(map(float, cell.replace(",", " ").split())) for cell in table.cells(name)]
        columns = _spread(name, rows)
    return _chosen(columns | table.columns(others), wanted)
