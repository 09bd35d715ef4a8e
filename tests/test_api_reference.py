"""Every public name is in the API reference, with its arguments and an example that runs."""

import doctest
import inspect
import re
from annotationlib import Format
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import numpy as np
import pytest
import torch
from samples.manual import ROOT
from sphinx.application import Sphinx
from sphinx.pycode import ModuleAnalyzer

PACKAGES = ("emcomm_envs", "emcomm_baselines", "emcomm_benchmarks")
PUBLIC_MODULES = (
    *PACKAGES,
    "emcomm_envs.metrics",
    "emcomm_envs.drawing",
    "emcomm_baselines.agents",
)
DIRECTIVE = re.compile(r"^\.\. (\w+):: (\S+)\n((?:\n|   .*\n)*)", re.MULTILINE)


def entries():
    """The text of each, by its module and name."""
    for page in sorted((ROOT / "docs" / "api").glob("*.md")):
        for kind, name, body in DIRECTIVE.findall(page.read_text("utf-8")):
            if kind == "currentmodule":
                module = name
            elif kind == "data":
                yield f"{module}:{name}", body
            elif kind != "automodule":
                yield f"{module}:{name}", getattr(import_module(module), name).__doc__ or ""


ENTRIES = dict(entries())


def unexplained_arguments(thing, module):
    """An argument is explained under Args, as a field, or for all of its module at once."""
    if isinstance(thing, type) and (
        issubclass(thing, Exception) or vars(thing).get("_is_protocol")
    ):
        return []
    explained = set(re.findall(r"^    (\w+): ", thing.__doc__ or "", re.MULTILINE))
    if module.__name__ in PUBLIC_MODULES:
        explained |= set(re.findall(r"``(\w+)``", module.__doc__))
    for owner in getattr(thing, "__mro__", ()):
        if owner.__module__.startswith(PACKAGES):
            fields = ModuleAnalyzer.for_module(owner.__module__).find_attr_docs()
            explained |= {field for name, field in fields if name == owner.__name__}
    arguments = inspect.signature(thing, annotation_format=Format.STRING).parameters
    return [name for name in arguments if name not in explained]


class OutputIfShown(doctest.OutputChecker):
    """An example may leave out what it prints, such as a progress bar."""

    def check_output(self, want, got, optionflags):
        return not want or super().check_output(want, got, optionflags)


def test_every_public_name_has_an_entry():
    public = [f"{x}:{name}" for x in PUBLIC_MODULES for name in import_module(x).__all__]
    assert [name for name in public if name not in ENTRIES] == []


@pytest.mark.parametrize("entry", ENTRIES)
def test_an_entry_has_its_arguments_and_an_example_that_runs(entry, tmp_path, monkeypatch):
    module_name, name = entry.split(":")
    module = import_module(module_name)
    if inspect.isfunction(thing := getattr(module, name)) or inspect.isclass(thing):
        assert unexplained_arguments(thing, module) == []

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("emcomm_benchmarks.runs.runner.process_pool", ThreadPoolExecutor)
    monkeypatch.setattr("emcomm_baselines.methods.registry._registered", {})
    own = (x.partition(":")[2] for x in ENTRIES if x.startswith(f"{module_name}:"))
    imported = {x: getattr(module, x) for x in own} | {x: import_module(x) for x in PACKAGES}
    imported |= {"np": np, "torch": torch, "__name__": "__main__"}
    example = doctest.DocTestParser().get_doctest(ENTRIES[entry], imported, entry, None, None)
    failed, attempted = doctest.DocTestRunner(OutputIfShown()).run(example)
    assert attempted and not failed


def test_an_argument_without_an_explanation_is_noticed():
    def add(first, second):
        """Add.

        Args:
            first: A number.
        """

    assert unexplained_arguments(add, import_module("emcomm_envs")) == ["second"]


def test_a_colon_does_not_cut_a_fields_description_in_two(tmp_path):
    (tmp_path / "role.rst").write_text(".. autoclass:: emcomm_envs.Role\n", "utf-8")
    settings = {"root_doc": "role"}
    site = Sphinx(tmp_path, ROOT / "docs", tmp_path / "out", tmp_path / "trees", "text", settings)
    site.builder.build_all()  # which leaves out the leaderboard
    text = (tmp_path / "out" / "role.txt").read_text("utf-8")
    assert 'Further columns: the "candidates"' in text and "Type:" not in text
