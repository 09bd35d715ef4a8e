"""The survey's commands, each as a process of its own, so with all that it imports."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from survey_case import Call, Case
from survey_data import write_language, write_pictures

SHORT = "--settings rounds=2560 --workers 1"
TRAIN = f"train reinforce-plus emcomm/signal-v0 {SHORT}"
STUDY = f"study pictures --backbone pixels --out run {SHORT}"
SCRIPTED = "import emcomm_envs\nload = lambda seed: emcomm_envs.scripted('emcomm/ramp-v0')\n"
# A process inherits its parent's peak memory, so a small one starts each command.
LAUNCHER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
# The usual size, what must have run before, and the command. {last} is the last of the seeds.
COMMANDS = {
    "list": ("none", "", "list"),
    "train": ("1 seed", "", f"{TRAIN} --seeds 0-{{last}}"),
    "sweep": (
        "1 seed of 2 cells",
        "",
        f"sweep reinforce-plus emcomm/signal-v0 {SHORT} --grid vocab_size=5,10 "
        "--seeds 0-{last} --out grid",
    ),
    "compare": ("none", "", "compare attributes-ppo attributes-reinforce"),
    "reproduce --report": ("none", "", "reproduce --report"),
    "benchmark": (
        "5 seeds",
        "",
        f"benchmark reinforce-plus --tasks signal {SHORT} --seeds 0-{{last_of_five}}",
    ),
    "evaluate": ("1 seed", "", "evaluate ramp agents.py:load --seeds 0-{last}"),
    "leaderboard": ("none", "", "leaderboard"),
    "analyze a run": ("1 seed", f"{TRAIN} --seeds 0-{{last}} --out run", "analyze run"),
    "analyze a file": ("500 messages", "", "analyze said.csv"),
    "export": ("none", f"{TRAIN} --out run", "export run said.jsonl"),
    "study": ("200 pictures", "", STUDY),
    "sheet": ("200 pictures", STUDY, "sheet run sheet.png"),
}


def command_cases(scratch: Path) -> Iterator[Case]:
    for name, (size, before, command) in COMMANDS.items():
        prepare: Callable[[int], Call] = partial(_prepared, scratch, before, command)
        yield Case(
            f"command {name}", size, prepare, warm_up=False, apart=True, grows=size != "none"
        )


def _prepared(scratch: Path, before: str, command: str, scale: int) -> Call:
    folder = Path(mkdtemp(dir=scratch))
    (folder / "agents.py").write_text(SCRIPTED)
    (folder / "pictures").mkdir()
    write_pictures(folder / "pictures", 200 * scale)
    write_language(folder / "said.csv", 500 * scale)

    def run(line: str) -> int:
        words = line.format(last=scale - 1, last_of_five=5 * scale - 1).split()
        call = [sys.executable, "-c", LAUNCHER, sys.executable, "-m", "emcomm_benchmarks", *words]
        done = subprocess.run(call, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return int(done.stdout.split()[-1])

    if before:
        run(before)
    return partial(run, command)
