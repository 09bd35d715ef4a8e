"""Time the language metrics beside plain implementations of their definitions.

    OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python benchmarks/speed/metrics.py

Times are CPU seconds. Wherever both versions run, their values must agree. Needs Linux or macOS.
"""

import itertools
import math
import resource
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

from emcomm_envs import metrics

Table: TypeAlias = NDArray[Any]
Metric: TypeAlias = Callable[[Table, Table], float]


def plain_edit_distance(a: Sequence[int], b: Sequence[int]) -> float:
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b):
            row.append(min(above[j] + (x != y), above[j + 1] + 1, row[j] + 1))
    return 2 * row[-1] / (len(a) + len(b))


def plain_topsim_edit(messages: Table, attributes: Table) -> float:
    edits = [plain_edit_distance(a, b) for a, b in itertools.combinations(messages.tolist(), 2)]
    return float(spearmanr(edits, pdist(attributes, "hamming")).statistic)


def plain_topsim(messages: Table, attributes: Table, distance: str = "hamming") -> float:
    return float(spearmanr(pdist(messages, distance), pdist(attributes, "hamming")).statistic)


def plain_entropy(values: Iterable[object]) -> float:
    counts = Counter(values)
    total = counts.total()
    return -sum(count / total * math.log2(count / total) for count in counts.values())


def plain_posdis(messages: Table, attributes: Table) -> float:
    gaps = []
    for position in messages.T.tolist():
        entropy = plain_entropy(position)
        *_, second, first = sorted(
            entropy + plain_entropy(values) - plain_entropy(zip(position, values, strict=True))
            for values in attributes.T.tolist()
        )
        if entropy > 0:
            gaps.append((first - second) / entropy)
    return sum(gaps) / len(gaps)


def language(rows: int, vocab_size: int = 20, length: int = 8) -> tuple[Table, Table]:
    """Random messages, which hardly ever repeat, about four attributes of ten values."""
    rng = np.random.default_rng(0)
    return rng.integers(vocab_size, size=(rows, length)), rng.integers(10, size=(rows, 4))


def timed(metric: Metric, messages: Table, attributes: Table) -> tuple[float, float]:
    """Return the value and the median time of up to five runs, stopping after two seconds."""
    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < 2:
        start = time.process_time()
        value = metric(messages, attributes)
        seconds.append(time.process_time() - start)
    return value, float(np.median(seconds))


def report(case: str, data: tuple[Table, Table], ours: Metric, plain: Metric | None = None) -> None:
    value, seconds = timed(ours, *data)
    line = f"{case:<40}{len(data[0]):>8,}{seconds:>10.4f}"
    if plain is not None:
        plain_value, plain_seconds = timed(plain, *data)
        if not math.isclose(value, plain_value, abs_tol=1e-9):
            raise SystemExit(f"{case}: ours gives {value}, the plain version {plain_value}")
        line += f"{plain_seconds:>10.4f}{plain_seconds / seconds:>9.1f}x"
    print(line, flush=True)


def peak_megabytes() -> float:
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e6


def main() -> None:
    edit = partial(metrics.topsim, message_distance="edit")
    print(f"{'case':<40}{'rows':>8}{'ours':>10}{'plain':>10}{'speed-up':>10}")

    # The peak is the whole process's, so this goes before the plain versions raise it.
    report("topsim, edit", language(50_000), edit)
    print(f"  peak resident memory: {peak_megabytes():.0f} MB")

    for rows in (25, 1_000):
        report("topsim, edit", language(rows), edit, plain_topsim_edit)
    report("topsim, edit", language(5_000), edit)
    for vocab_size in (2, 1_000, 10**9):
        report(f"topsim, edit, {vocab_size:,} symbols", language(5_000, vocab_size), edit)
    report("topsim, edit, cut at an end symbol", language(5_000), partial(edit, eos=0))
    report("topsim, edit, length 30", language(5_000, length=30), edit)

    for rows in (25, 5_000):
        report("topsim, hamming", language(rows), metrics.topsim, plain_topsim)
    symbols, attributes = language(2_000)
    report(
        "topsim, euclidean, continuous",
        (np.random.default_rng(0).normal(symbols), attributes),
        partial(metrics.topsim, message_distance="euclidean"),
        partial(plain_topsim, distance="euclidean"),
    )

    for rows in (25, 5_000):
        report("posdis", language(rows), metrics.posdis, plain_posdis)


if __name__ == "__main__":
    main()
