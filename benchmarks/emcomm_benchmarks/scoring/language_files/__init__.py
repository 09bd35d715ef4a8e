"""Languages on disk: a message and its attributes a row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emcomm_benchmarks.scoring.language_files.formats import matching, read_contents
from emcomm_benchmarks.scoring.language_files.symbols import Spelling, read_messages
from emcomm_envs.checks import check_count
from emcomm_envs.metrics.one_hot import one_hot_runs
from emcomm_envs.worlds.attributes import (
    Attribute,
    as_column,
    read_attributes,
    without_identifiers,
)
from emcomm_envs.worlds.storage import blamed_on

MAX_ATTRIBUTES = 100


@dataclass(frozen=True)
class Language:
    messages: NDArray[np.int64]
    """What was said, as numbered symbols. ``eos`` pads each sender's part."""
    eos: int | None
    senders: int
    bins: NDArray[np.int64]
    attributes: Sequence[str]
    ordered: bool
    """Whether the levels of every attribute have an order, as words do not."""
    notes: Sequence[str]
    """How the file was read, in sentences."""


def read_language(
    path: Path,
    columns: Sequence[str] = (),
    *,
    eos: str | None = None,
    senders: int | None = None,
    symbols: Spelling | None = None,
    classes: Sequence[str] = (),
    quantities: Sequence[str] = (),
    decimal: str | None = None,
) -> Language:
    """The options are those of ``emcomm analyze``. One that the file leaves open is asked for."""
    contents = read_contents(path, columns, decimal, classes)
    check_count(f"the number of messages in {path}", len(contents.messages), least=2)
    senders = contents.senders if senders is None else senders
    messages, padding, notes = read_messages(contents, eos, senders, symbols)
    with blamed_on(path):
        table = contents.columns
        classes, quantities = (matching(table, names) for names in (classes, quantities))
        if contents.exported:
            found = {name: _as_binned(as_column(name, cells)) for name, cells in table.items()}
        else:
            kept = without_identifiers(table, [*(table if columns else ()), *classes, *quantities])
            if left_out := [name for name in table if name not in kept]:
                notes.append(f"Left out, as they only name the rows: {', '.join(left_out)}.")
            found = _attributes({name: table[name] for name in kept}, classes, quantities)
            # Beside a constant, a single attribute would seem perfectly disentangled.
            if constant := [name for name, each in found.items() if not each.bins.any()]:
                notes.append(f"Left out, as they have a single level: {', '.join(constant)}.")
            found = {name: each for name, each in found.items() if name not in constant}
        check_count("the number of attributes that vary", len(found), most=MAX_ATTRIBUTES)
    bins = np.column_stack([each.bins for each in found.values()])
    stated = [*classes, *contents.classes]
    ordered = not any(each.class_names or name in stated for name, each in found.items())
    return Language(messages, padding, senders, bins, list(found), ordered, notes)


def _attributes(
    table: Mapping[str, NDArray[Any]], classes: Sequence[str], quantities: Sequence[str]
) -> dict[str, Attribute]:
    """Each column by the rule for worlds; and the columns of a one-hot code as one attribute."""
    read, names = read_attributes(table, classes, quantities), list(table)
    if not read:
        return {}
    values = np.column_stack([each.values for each in read.values()])
    values[:, [as_column(name, table[name]).dtype.kind != "f" for name in names]] = np.nan  # words
    found = {}
    for run in one_hot_runs(values):
        first, *others = names[run]
        if others:
            found[f"{first} to {others[-1]}"] = _as_binned(values[:, run].argmax(axis=1))
        else:
            found[first] = read[first]
    return found


def _as_binned(column: NDArray[Any]) -> Attribute:
    ranks = np.unique(column, return_inverse=True)[1]
    return Attribute(ranks.astype(np.float64), ranks)
