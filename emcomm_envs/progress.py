"""Progress bars, on standard error so that results can be piped."""

from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")


def with_progress(items: Iterable[Item], description: str, total: int) -> Iterable[Item]:
    """Yield ``items`` under a bar, which is left out when there is nothing to do."""
    console = Console(stderr=True)
    return track(items, description, total, console=console, disable=total == 0)
