"""A pool of single-threaded worker processes that never outlive their parent."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType

MAX_WINDOWS_WORKERS = 61
"""There, ``ProcessPoolExecutor`` refuses more."""


class _Worker(SpawnProcess):
    """It does not import the caller's script again, which therefore needs no ``__main__`` guard.

    So what that script defines must reach it through ``cloudpickle``.
    """

    def start(self) -> None:
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            super().start()
        finally:
            sys.modules["__main__"] = script


class _Context(SpawnContext):
    Process = _Worker


def available_cores() -> int:
    """The cores that this process may use, which under a scheduler are not all of them."""
    return os.process_cpu_count() or 1


@contextmanager
def process_pool(workers: int) -> Iterator[Executor]:
    """Workers that stop at once when the block raises or the parent is killed."""
    if sys.platform == "win32":
        workers = min(workers, MAX_WINDOWS_WORKERS)
    context = _Context()  # forking is unsafe once torch has threads
    lifeline, parent_end = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(workers, context, _start_worker, (lifeline,))
    with lifeline, parent_end, pool:
        try:
            yield pool
        except BaseException:
            parent_end.close()
            raise


def _start_worker(lifeline: Connection) -> None:
    def exit_when_cut() -> None:
        with suppress(BrokenPipeError):  # on Windows, if it is cut already
            lifeline.poll(None)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=exit_when_cut, daemon=True).start()
