"""What a user's column is: an attribute or an identifier, a class or a quantity.

Worlds and language files share these rules. Where a column can mean two things, they ask.
"""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from emcomm_envs.checks import check_choice

QUANTILE_BINS = 5
MAX_LEVELS = 10
LEAST_SHARE_OF_CODES = 0.8
"""Whole numbers are codes if they take this share of the values from 0 or 1 up to the highest."""


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"(.* )?({'|'.join(words.split())})(e?s)?( \d+)?")


_CLASS = _any_of("class superclass subclass category categories species synset type kind")
_QUANTITY = re.compile(
    r"\b(mass|weight|size|length|width|height|depth|area|volume|radius|diameter|distance|speed"
    r"|velocity|angle|age|year|duration|temperature|price|count|number of|num|numerosity|score"
    r"|rating|brightness|density|force|percent|g|kg|mm|cm|ml|ms)(e?s)?\b"
)
_SERIAL = _any_of("id uid uuid idx index indices no nr row unnamed")
_ID = _any_of("id uid uuid")
_FILE = _any_of("file filename path filepath url name clip video image img photo")
_OBJECT = _any_of("group object obj subject participant individual specimen item instance")
_BOOKKEEPING = _any_of("split fold seed epoch train test heldout held.out trial take repetition")
_NUMBER = re.compile(r"\s*[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?\s*", re.IGNORECASE)
_FILE_NAME = re.compile(r".+\.[a-z][a-z\d]{1,3}", re.IGNORECASE)


class UnclearColumnError(ValueError):
    """A column can mean two things, and the user has to say which."""


@dataclass(frozen=True)
class Attribute:
    values: NDArray[np.float64]
    """The numbers as given, or each word's place in ``class_names``."""
    bins: NDArray[np.int64]
    class_names: tuple[str, ...] = ()
    """The name of each bin, if this is a class: an attribute whose values have no order."""


def read_attributes(
    columns: Mapping[str, ArrayLike],
    classes: Collection[str] = (),
    quantities: Collection[str] = (),
) -> dict[str, Attribute]:
    """Give each column its levels. ``classes`` and ``quantities`` name those of either kind.

    Words are classes. Numbers keep every level if there are at most ten, or if they are codes:
    whole numbers that count from 0 or 1 and repeat. Measurements become quintiles.
    """
    for name in (*classes, *quantities):
        check_choice("attribute", name, columns)
        if name in classes and name in quantities:
            raise ValueError(f"{name!r} is named both as a class and as a quantity.")
    return {
        name: _attribute(name, as_column(name, column), name in classes, name in quantities)
        for name, column in columns.items()
    }


def without_identifiers(columns: Mapping[str, ArrayLike], named: Collection[str] = ()) -> list[str]:
    """The columns that are attributes, and not the rows' ids or file names.

    Those in ``named`` are attributes on the user's word, as is a table's only column.
    """
    kept = []
    for name, cells in columns.items():
        if name not in named and len(columns) > 1:
            column = np.asarray(cells)
            if is_identifier(name, column):
                continue
            if doubt := reason_to_doubt(name, column):
                raise UnclearColumnError(
                    f"{name!r} {doubt}, so it may be no attribute. Leave it out, or say that it is "
                    "one: name it in classes or in quantities."
                )
        kept.append(name)
    return kept


def is_identifier(name: str, column: NDArray[Any]) -> bool:
    """Whether a column clearly names the rows, or their files, and does not describe them."""
    if says_class(name):
        return False
    if all(_FILE_NAME.fullmatch(str(cell)) for cell in column):
        return True
    if column.dtype.kind == "f" and (column % 1).any():  # such as a refractive index
        return False
    named_so = _SERIAL.fullmatch(_words(name)) or _FILE.fullmatch(_words(name))
    return bool(named_so) and len(set(map(str, column.tolist()))) == len(column)


def says_class(name: str) -> bool:
    return bool(_CLASS.fullmatch(_stem(name)))


def says_object(name: str) -> bool:
    """Whether a column's name says that it tells which rows show one object."""
    return bool(_OBJECT.fullmatch(_stem(name))) or _words(name) in ("id", "ids", "name", "names")


def says_id(name: str) -> bool:
    """Whether a column's name says that its numbers only tell things apart."""
    return bool(_ID.fullmatch(_words(name)))


def says_record(name: str) -> bool:
    """Whether a column's name is one that ids, files or an experiment's bookkeeping have."""
    return any(pattern.fullmatch(_words(name)) for pattern in (_SERIAL, _FILE, _BOOKKEEPING))


def may_be_class(name: str, column: NDArray[np.float64]) -> bool:
    """Whether numbers are too many for plain levels, and yet not clearly measurements."""
    levels = np.unique(column)
    if len(levels) <= MAX_LEVELS or (levels % 1).any() or _QUANTITY.search(_words(name)):
        return False
    return 2 * len(levels) <= len(column) or (_are_codes(levels) and len(levels) < len(column))


def named_columns(attributes: Any) -> dict[str, ArrayLike]:
    """The columns of a mapping, a data frame or a ``(referents, attributes)`` table."""
    if hasattr(attributes, "items") and getattr(attributes, "ndim", 2) == 2:
        return {str(name): column for name, column in attributes.items()}
    table = np.asarray(attributes)
    if table.dtype.names:
        return {name: table[name] for name in table.dtype.names}
    if table.ndim not in (1, 2):
        raise ValueError(f"attributes must be (referents, attributes); got {table.shape}.")
    return {f"attribute_{i}": column for i, column in enumerate(np.atleast_2d(table.T))}


def as_column(name: str, cells: ArrayLike) -> NDArray[Any]:
    """Finite numbers as float64, or else words."""
    column = np.array(cells, ndmin=1)
    if column.ndim > 1:
        raise ValueError(f"Attribute {name!r} has shape {column.shape}, not one value a row.")
    if np.ma.is_masked(cells):
        raise ValueError(f"Attribute {name!r} is masked in row {np.ma.getmask(cells).argmax()}.")
    try:
        numbers = column.astype(np.float64)
    except TypeError, ValueError:
        # Among words, NumPy would spell a missing value as the word "nan".
        pairs = zip(np.array(cells, object, ndmin=1).tolist(), column.tolist(), strict=True)
        read = [x if isinstance(x, float) and math.isnan(x) else word for x, word in pairs]
        words = [cell.decode() if isinstance(cell, bytes) else cell for cell in read]
        for row, word in enumerate(words):
            if not isinstance(word, str) or not word:
                message = f"Attribute {name!r} is {word!r} in row {row}, among words."
                raise ValueError(message) from None
        return np.array(words, np.dtypes.StringDType())
    if (missing := np.flatnonzero(~np.isfinite(numbers))).size:
        raise ValueError(f"Attribute {name!r} is {numbers[missing[0]]} in row {missing[0]}.")
    return numbers


def to_bins(column: NDArray[np.float64]) -> NDArray[np.int64]:
    """The rank of each value among a few distinct levels, or else its quintile."""
    levels, ranks = np.unique(column, return_inverse=True)
    if len(levels) <= MAX_LEVELS:
        return ranks
    edges = np.quantile(column, np.linspace(0, 1, QUANTILE_BINS + 1)[1:-1])
    # Ties go to the lower bin, which would be the only one if most rows had the highest value.
    return np.searchsorted(edges, column, side="right" if edges[0] == levels[-1] else "left")


def class_attribute(words: ArrayLike) -> Attribute:
    """Each different word is a class, even if it reads as a number."""
    names, ranks = np.unique(words, return_inverse=True)
    return Attribute(ranks.astype(np.float64), ranks, tuple(names.tolist()))


def two_spellings(words: Iterable[str]) -> tuple[str, str] | None:
    """The first two that differ only in case, spaces or closing punctuation."""
    spellings: dict[str, str] = {}
    for word in words:
        plain = word.strip().casefold()
        if (first := spellings.setdefault(plain.rstrip(".,;\0") or plain, word)) != word:
            return first, word
    return None


def _attribute(name: str, column: NDArray[Any], is_class: bool, is_quantity: bool) -> Attribute:
    levels, ranks = np.unique(column, return_inverse=True)
    if column.dtype.kind != "f":
        if is_quantity:
            raise ValueError(f"The quantity {name!r} must hold numbers; got {levels[-1]!r:.100}.")
        if not (is_class or says_class(name) or says_id(name)):
            _check_not_numbers(name, column, levels.tolist())
        if not is_class and (pair := two_spellings(levels.tolist())):
            raise UnclearColumnError(
                f"{name!r} holds both {pair[0]!r:.100} and {pair[1]!r:.100}. Spell them alike or, "
                "if they are two classes, name the column in classes."
            )
        return class_attribute(column)
    named_as_class = not (levels % 1).any() and (says_class(name) or says_id(name))
    if is_class or (named_as_class and not is_quantity):
        return Attribute(column, ranks, tuple(str(x).removesuffix(".0") for x in levels.tolist()))
    if is_quantity or not may_be_class(name, column):
        return Attribute(column, to_bins(column))
    if _are_codes(levels):
        return Attribute(column, ranks)
    raise UnclearColumnError(
        f"{name!r} holds {len(levels):,} whole numbers from {levels[0]:.0f} to {levels[-1]:.0f}, "
        "which may be classes, each a level, or measurements, to be binned. Name it in classes or "
        "in quantities."
    )


def _check_not_numbers(name: str, column: NDArray[Any], levels: list[str]) -> None:
    """One "n/a" among measurements would make each of them a class."""
    words = [level for level in levels if not _NUMBER.fullmatch(level)]
    if words and len(levels) - len(words) > max(MAX_LEVELS, len(words)):
        raise UnclearColumnError(
            f"{name!r} is {words[0]!r:.100} in row {column.tolist().index(words[0])}, among "
            "numbers. Correct it, or name the column in classes."
        )


def reason_to_doubt(name: str, column: NDArray[Any]) -> str:
    """Why a column may be no attribute, if it may not."""
    cells = [str(cell).removesuffix(".0") for cell in column.tolist()]
    if _BOOKKEEPING.fullmatch(_stem(name)) or _words(name) in ("id", "ids", "index", "idx"):
        return "is named like a record of the experiment"
    if len(cells) <= MAX_LEVELS or says_class(name) or _QUANTITY.search(_words(name)):
        return ""
    if any(cells == [str(row + first) for row in range(len(cells))] for first in (0, 1)):
        return "counts the rows"
    if len(set(cells)) == len(cells) and any(cell[:1].isalpha() for cell in cells):
        return "has a different word in every row"
    return ""


def _are_codes(levels: NDArray[np.float64]) -> bool:
    return bool(levels[0] >= 0 and len(levels) >= LEAST_SHARE_OF_CODES * levels[-1])


def _words(name: str) -> str:
    """``objectID`` and ``Object_id`` are both "object id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200])
    return " ".join(re.findall(r"[^\W\d_]+|\d+", spaced.lower()))


def _stem(name: str) -> str:
    return re.sub(r" (id|idx|index|name|label|no|nr|number|code)s?$", "", _words(name))
