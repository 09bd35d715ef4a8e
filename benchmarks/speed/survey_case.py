"""One thing that ``survey.py`` times."""

from collections.abc import Callable
from dataclasses import dataclass

Call = Callable[[], object]


@dataclass(frozen=True)
class Case:
    name: str
    size: str
    prepare: Callable[[int], Call]
    """From how many times the usual size, to the call that is timed."""
    warm_up: bool = True
    apart: bool = False
    """The call runs in other processes, and returns the peak ``ru_maxrss`` among them."""
    grows: bool = True
    """If not, it has only its usual size."""
