"""CPU time and peak memory of everything that users call, at a usual size and at ten times it.

python benchmarks/speed/survey.py [--only PATTERN] [--data FOLDER]
"""

import multiprocessing
import re
import resource
import sys
from importlib import import_module
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
import tyro
from survey_case import Case
from survey_commands import command_cases
from survey_data import data_cases
from survey_play import play_cases

from emcomm_envs import drawing

LEAST_SECONDS = 0.05


def measure(case: Case, scale: int) -> tuple[float, float]:
    """Seconds a call, and the megabytes by which setting it up and calling it raised the peak.

    For a command, those are the peak of its largest process.
    """
    before = _own_peak()
    call = case.prepare(scale)
    if case.warm_up:
        call()
    calls, start = 0, _cpu_seconds()
    while (seconds := _cpu_seconds() - start) < LEAST_SECONDS:
        result: Any = call()
        calls += 1
    peak = result if case.apart else _own_peak() - before
    return seconds / calls, peak / (2**20 if sys.platform == "darwin" else 2**10)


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


def _cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def _own_peak() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main(only: str = "", data: Path = Path()) -> None:
    """Print a row for each case.

    Args:
        only: A regular expression that picks cases by name.
        data: As for `emcomm reproduce`. Games whose data is not there are left out.
    """
    torch.set_num_threads(1)
    print("| Case | Usual size | ms | ms at 10× | Growth | MB | MB at 10× |")
    print("|---" * 7 + "|")
    # Once here, and not in every fork.
    drawing.draw(np.zeros(20))
    import_module("stable_baselines3")
    with TemporaryDirectory() as scratch:
        for case in chain(
            play_cases(data), data_cases(Path(scratch)), command_cases(Path(scratch))
        ):
            if re.search(only, case.name):
                print(_row(case), flush=True)


def _row(case: Case) -> str:
    usual, memory = measure_apart(case, 1)
    if not case.grows:
        return f"| {case.name} | | {1e3 * usual:.4g} | | | {memory:.0f} | |"
    large, more_memory = measure_apart(case, 10)
    return (
        f"| {case.name} | {case.size} | {1e3 * usual:.4g} | {1e3 * large:.4g} "
        f"| {large / usual:.1f} | {memory:.0f} | {more_memory:.0f} |"
    )


if __name__ == "__main__":
    tyro.cli(main)
