"""The clock that the benchmarks share."""

import time
from collections.abc import Callable


def per_second(function: Callable[[], object], seconds: float = 0.3) -> float:
    """Calls per CPU second of this thread, after one call to warm up."""
    function()
    calls, start = 0, time.thread_time()
    while time.thread_time() - start < seconds:
        function()
        calls += 1
    return calls / (time.thread_time() - start)
