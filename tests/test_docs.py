import doctest
import functools
import importlib.util
import os
import pkgutil
import re
import runpy
import shlex
from pathlib import Path

import dask
import pytest
from samples import cifar

from emcomm_benchmarks import cli
from emcomm_envs import metrics
from emcomm_envs.worlds.simulated import dataset_path

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMAND = re.compile(r"^emcomm (?:.*\\\n)*.*", re.MULTILINE)


def snippets(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.fixture
def cifar_stand_in(tmp_path):
    path = dataset_path("cifar100", "dinov2-small")
    path.parent.mkdir(parents=True)
    Path(cifar.options(tmp_path)["data"]).rename(path)


@pytest.fixture
def slurm_stand_in(tmp_path, monkeypatch):
    """A queue that takes jobs and never starts them, and an `emcomm` that notes its arguments."""
    scripts = {"sbatch": "echo 1", "scancel": "true", "emcomm": 'echo "$@" > called'}
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with dask.config.set({"jobqueue.slurm.scheduler-options": loopback}):
        yield
    assert "--scheduler tcp://127.0.0.1:" in (tmp_path / "called").read_text()


@pytest.fixture
def kubric():
    if not importlib.util.find_spec("bpy"):
        pytest.skip("Kubric is not installed")


NEEDS = {
    "cifar_attributes": "cifar_stand_in",
    "cifar_categories": "cifar_stand_in",
    "kubric": "kubric",
    "running": "slurm_stand_in",
}


@pytest.mark.parametrize("page", list(filter(snippets, PAGES)), ids=lambda page: page.stem)
def test_the_examples_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    if page.stem in NEEDS:
        request.getfixturevalue(NEEDS[page.stem])
    exec("\n".join(snippets(page)), {})


def test_the_commands_parse(monkeypatch):
    """Most would run for minutes or hours, so only their arguments are read."""
    called = []
    for name, command in cli.COMMANDS.items():
        note = functools.wraps(command)(lambda *_, **__: called.append(True))
        monkeypatch.setitem(cli.COMMANDS, name, note)
    shell = "\n".join(block for page in PAGES for block in snippets(page, "(?:ba)?sh"))
    lines = COMMAND.findall(shell)
    for line in lines:
        assert cli.main(shlex.split(line.replace("\\\n", " "), comments=True)[1:]) == 0
    assert len(called) == len(lines) > 20


def test_the_examples_in_the_metrics_docstrings_hold():
    names = [x.name for x in pkgutil.iter_modules(metrics.__path__, f"{metrics.__name__}.")]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(x.attempted for x in results) > 10 and not any(x.failed for x in results)


def test_links_lead_somewhere():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    ]
    assert links and [link for link in links if not link.exists()] == []


def test_the_results_pages_are_fresh():
    for path, text in runpy.run_path(str(ROOT / "scripts" / "results_page.py"))["pages"]().items():
        assert path.read_text("utf-8") == text, "run scripts/results_page.py"
