"""Run the examples of a manual, with stand-ins for what they need."""

import functools
import os
import re
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from types import ModuleType, SimpleNamespace

import dask
from samples import cifar, kubric

from emcomm_benchmarks import cli
from emcomm_envs.worlds.simulated import dataset_path

ROOT = Path(__file__).parent.parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMAND = re.compile(r"^emcomm (?:.*\\\n)*.*", re.MULTILINE)


def snippets_by_page(language="python"):
    block = re.compile(rf"```{language}\n(.*?)```", re.DOTALL)
    found = {page.stem: "\n".join(block.findall(page.read_text("utf-8"))) for page in PAGES}
    assert len(found) == len(PAGES), "two pages share a name, so one would go unchecked"
    return {name: code for name, code in found.items() if code}


def run_examples(page, code, folder, monkeypatch):
    monkeypatch.chdir(folder)
    if page == "kubric":
        kubric.link_or_skip()
    if page.startswith("cifar"):
        path = dataset_path("cifar100", "dinov2-small")
        path.parent.mkdir(parents=True)
        Path(cifar.options(folder)["data"]).rename(path)
    if page in ("running", "sweeps"):  # each worker would take seconds to import torch
        monkeypatch.setattr("emcomm_benchmarks.runs.runner.process_pool", ThreadPoolExecutor)
    logged = wandb_stand_in(monkeypatch) if "import wandb" in code else None
    with slurm_stand_in(folder, monkeypatch) if "SLURMCluster" in code else nullcontext():
        exec(code, {})
    assert logged is None or {"round", "test_accuracy"} <= logged[0].keys()


def wandb_stand_in(monkeypatch):
    """It keeps what is logged in a list, and reaches no server."""
    logged, wandb = [], ModuleType("wandb")
    wandb.init = lambda project: SimpleNamespace(log=logged.append)
    monkeypatch.setitem(sys.modules, "wandb", wandb)
    return logged


@contextmanager
def slurm_stand_in(folder, monkeypatch):
    """A queue that takes jobs and never starts them, and an `emcomm` that notes its arguments."""
    scripts = {"sbatch": "echo 1", "scancel": "true", "emcomm": 'echo "$@" > called'}
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    import_module("dask_jobqueue")  # or its defaults would go with the setting below
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with dask.config.set({"jobqueue.slurm.scheduler-options": loopback}):
        yield
    assert "--scheduler tcp://127.0.0.1:" in (folder / "called").read_text()


def check_commands_parse(shell, monkeypatch):
    """Most would run for minutes or hours, so only their arguments are read."""
    called = []
    for name, command in cli.COMMANDS.items():
        note = functools.wraps(command)(lambda *_, **__: called.append(True))
        monkeypatch.setitem(cli.COMMANDS, name, note)
    lines = COMMAND.findall(shell)
    for line in lines:
        assert cli.main(shlex.split(line.replace("\\\n", " "), comments=True)[1:]) == 0
    assert len(called) == len(lines) > 20
