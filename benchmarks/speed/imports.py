"""CPU time of `import emcomm_envs` beside `import pettingzoo`, each in fresh interpreters.

python benchmarks/speed/imports.py
"""

import statistics
import subprocess
import sys

REPEATS = 15


def import_seconds(module: str) -> float:
    code = f"import time; t = time.thread_time(); import {module}; print(time.thread_time() - t)"
    return float(subprocess.check_output([sys.executable, "-c", code]))


if __name__ == "__main__":
    pairs = [(import_seconds("pettingzoo"), import_seconds("emcomm_envs")) for _ in range(REPEATS)]
    theirs, ours = (statistics.median(column) for column in zip(*pairs, strict=True))
    print(f"pettingzoo {theirs:.3f} s, emcomm_envs {ours:.3f} s, ratio {ours / theirs:.2f}")
