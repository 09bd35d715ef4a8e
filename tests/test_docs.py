import doctest
import importlib
import pkgutil
import re
import runpy
from pathlib import Path

import pytest

from emcomm_envs import metrics

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# Their examples need downloads, Blender or the reader's own files.
NOT_RUNNABLE = {"cifar_attributes", "cifar_categories", "physics101", "kubric", "own-data"}


def snippets(page):
    return re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if p.stem not in NOT_RUNNABLE and snippets(p)], ids=lambda p: p.stem
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(snippets(page)), {})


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
