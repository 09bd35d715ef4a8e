"""Sphinx's settings. The pages are plain Markdown, so that they also read well in a repository."""

import re
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

import emcomm_envs
from emcomm_benchmarks import cli

README = Path(__file__).parent.parent / "README.md"

project = html_title = "emcomm-envs"
release = emcomm_envs.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_copybutton"]
myst_heading_anchors = 4

autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
autodoc_inherit_docstrings = add_module_names = napoleon_numpy_docstring = False
default_role = "py:obj"
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_copy_source = html_show_copyright = False
copybutton_exclude = ".gp, .go"  # the prompts and the output of an example


def adapt_page(app: Sphinx, page: str, source: list[str]) -> None:
    """Make the README the home page, and HTML anchors into targets that the build can check."""
    text = source[0]
    if page == "index":
        app.env.note_dependency(README)
        from_docs = re.sub(r"\]\((?!http|#)", "](../", README.read_text("utf-8"))
        text = from_docs.replace("](../docs/", "](") + "\n" + text
    source[0] = re.sub(r'<a id="(.+?)"></a>', r"(\1)=", text).replace("```csv", "```text")


def keep_colons(app: Sphinx, kind: str, name: str, thing: Any, _: Any, lines: list[str]) -> None:
    """Napoleon takes all before a field's first colon for its type, so give it an empty one."""
    if kind in ("attribute", "data", "property") and lines and lines[0]:
        lines[0] = f": {lines[0]}"


def write_leaderboard(app: Sphinx, error: Exception | None) -> None:
    """The sortable board takes the place of its plain table, so every link leads to it."""
    if error is None:
        folder = app.outdir / "leaderboard"
        (folder / "index.html").unlink(missing_ok=True)
        if cli.main(["leaderboard", "--out", str(folder)]) != 0:
            raise RuntimeError("The leaderboard could not be built.")


def setup(app: Sphinx) -> None:
    app.connect("source-read", adapt_page)
    app.connect("autodoc-process-docstring", keep_colons, priority=400)  # before Napoleon
    app.connect("build-finished", write_leaderboard)
