"""CPU time and peak memory of everything that users call, at a usual size and at ten times it.

python benchmarks/speed/survey.py [--only PATTERN] [--data FOLDER]
"""

import multiprocessing
import re
import resource
import sys
import time
from pathlib import Path

import torch
import tyro
from survey_cases import Case, all_cases

SCALES = (1, 10)
LEAST_SECONDS = 0.05


def measure(case: Case, scale: int) -> tuple[float, float]:
    """Seconds a call, and the megabytes by which setting it up and calling it raised the peak."""
    before = _peak_megabytes()
    call = case.prepare(scale)
    if case.warm_up:
        call()
    calls, start = 0, time.process_time()
    while (seconds := time.process_time() - start) < LEAST_SECONDS:
        call()
        calls += 1
    return seconds / calls, _peak_megabytes() - before


def measure_apart(case: Case, scale: int) -> tuple[float, float]:
    """In a fork, which has a peak of its own and need not import anything again."""
    context = multiprocessing.get_context("fork")
    results, sender = context.Pipe(duplex=False)
    process = context.Process(target=lambda: sender.send(measure(case, scale)))
    process.start()
    sender.close()
    seconds, megabytes = results.recv()
    process.join()
    return seconds, megabytes


def _peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def main(only: str = "", data: Path = Path()) -> None:
    """Print a row for each case.

    Args:
        only: A regular expression that picks cases by name.
        data: As for `emcomm reproduce`. Games whose data is not there are left out.
    """
    torch.set_num_threads(1)
    print("| Case | Usual size | ms | ms at 10× | Growth | MB | MB at 10× |")
    print("|---" * 7 + "|")
    for case in all_cases(data):
        if re.search(only, case.name):
            (usual, memory), (large, more_memory) = (measure_apart(case, x) for x in SCALES)
            print(
                f"| {case.name} | {case.size} | {1e3 * usual:.4g} | {1e3 * large:.4g} "
                f"| {large / usual:.1f} | {memory:.0f} | {more_memory:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    tyro.cli(main)
