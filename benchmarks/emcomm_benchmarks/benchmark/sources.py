"""Find the agents that a command line names."""

import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from emcomm_baselines.methods import load_pairings
from emcomm_benchmarks.benchmark.submission import Agents


@contextmanager
def agents_from(source: str) -> Iterator[Agents]:
    """An error in the user's own code keeps its traceback, which our own errors do not need."""
    try:
        yield _find_agents(source)
    except (ValueError, OSError) as error:
        file = Path(source.rpartition(":")[0]).expanduser()
        if any(Path(frame.filename) == file for frame in traceback.extract_tb(error.__traceback__)):
            raise RuntimeError(f"The error above passed through {file}.") from error
        raise


def _find_agents(source: str) -> Agents:
    """A run folder; or ``FILE.py:FUNCTION``, which runs that file."""
    if Path(source).expanduser().is_dir():
        return partial(load_pairings, source)
    file, _, name = source.rpartition(":")
    path = Path(file).expanduser()
    if path.suffix != ".py":
        raise ValueError(f"{source} is neither a run folder nor FILE.py:FUNCTION.")
    sys.path.insert(0, str(path.resolve().parent))
    function: Agents | None = runpy.run_path(str(path)).get(name)
    if not callable(function):
        raise ValueError(f"{path} has no function {name!r}.")
    return function
