"""Which columns of a table of clips are classes, for games that compare nothing."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from emcomm_envs.datasets.reading.clip_folder import folded
from emcomm_envs.datasets.reading.table import Table
from emcomm_envs.worlds.attributes import (
    Attribute,
    class_attribute,
    may_be_class,
    read_attributes,
    says_class,
    says_id,
    says_object,
    says_record,
    two_spellings,
)

LABEL_NAMES = ("label", "labels")
# What R, pandas, databases and spreadsheets write for a missing value.
_MISSING = re.compile(r"#?n/?a|<na>|nan|null|#(value|ref|num|div/0)!|#name\?")


def class_columns(table: Table, group: str | None) -> list[str]:
    """Those named like a class, and those of words that most rows have and share with another."""
    found = []
    for name in table.names:
        counts = Counter(filter(None, map(folded, table.cells(name))))
        if name == folded(group or "") or len(counts) < 2:
            continue
        shared = 2 * sum(count for count in counts.values() if count > 1) > len(table.rows)
        words = not (table.is_numeric(name) or says_object(name) or says_record(name))
        if says_class(name) or name in LABEL_NAMES or (words and shared):
            found.append(name)
    return found


def read_columns(table: Table, names: Sequence[str], decimal: str | None) -> dict[str, Attribute]:
    """Words are classes, as are whole numbers that may name them. Other numbers get levels."""
    attributes = {}
    for name, column in table.columns(names, decimal).items():
        if column.dtype.kind != "f":
            _check_words(table, name, column.tolist())
            attributes[name] = class_attribute(column)
            continue
        named = says_class(name) or says_id(name) or name in LABEL_NAMES
        is_class = not np.any(column % 1) and (named or may_be_class(name, column))
        attributes |= read_attributes({name: column}, [name] * is_class, [name] * (not is_class))
    return attributes


def _check_words(table: Table, name: str, words: list[str]) -> None:
    """A slip would become a class, and so make a right candidate count as a wrong one."""
    first, second = two_spellings(words) or (None, None)
    for row, word in zip(table.rows, words, strict=True):
        if word == second or _MISSING.fullmatch(word):
            doubt = f"an earlier row has {first!r:.100}" if word == second else "that means missing"
            raise ValueError(
                f"{table.place(row)}: {name} is {word!r:.100}, but {doubt}. Correct it, or choose "
                "other --columns."
            )
