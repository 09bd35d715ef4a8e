"""Argument checks whose errors name the argument, its value and what is allowed."""

import difflib
import math
from collections.abc import Iterable
from numbers import Integral, Real

MOST_LISTED = 40


def check_count(name: str, value: object, least: int = 1, most: int | None = None) -> None:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not (whole and least <= value and (most is None or value <= most)):  # type: ignore[operator]
        allowed = f"{least} or more" if most is None else f"from {least} to {most:,}"
        raise ValueError(f"{name} must be a whole number, {allowed}; got {value!r}.")


def check_number(name: str, value: object, positive: bool = False) -> None:
    finite = isinstance(value, Real) and math.isfinite(value)
    if not finite or value < 0 or (positive and value == 0):  # type: ignore[operator]
        allowed = "above 0" if positive else "0 or more"
        raise ValueError(f"{name} must be a number, {allowed}; got {value!r}.")


def check_flag(name: str, value: object) -> None:
    if value not in (True, False):
        raise ValueError(f"{name} must be True or False; got {value!r}.")


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    allowed = list(choices)
    if value not in allowed:
        names = [str(choice) for choice in allowed]
        close = [each for each in names if f"/{value}-v" in each]  # the bare name of an id
        close += difflib.get_close_matches(str(value), names, n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        listed = ", ".join(names[:MOST_LISTED])
        if len(allowed) > MOST_LISTED:
            listed += f" and {len(allowed) - MOST_LISTED:,} more"
        raise ValueError(f"Unknown {name} {value!r}.{hint} Choose from: {listed}.")
