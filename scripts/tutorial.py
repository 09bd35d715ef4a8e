"""Run docs/tutorial.md, and rewrite its outputs, its pictures and its notebook.

    python scripts/tutorial.py

What a block of code prints goes into the ``text`` block after it, and what it shows goes into the
picture after that.
"""

import io
import json
import posixpath
import re
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any
from unittest.mock import patch

import matplotlib.pyplot as plt

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "tutorial.md"
NOTEBOOK = ROOT / "examples" / "tutorial.ipynb"
CELL = re.compile(
    r"```python\n(?P<code>.*?)```\n"
    r"(?:\n```text\n(?P<output>.*?)```\n)?"
    r"(?:\n!\[[^]]*]\((?P<picture>[^)]+)\)\n)?",
    re.DOTALL,
)


def run(page: str, folder: Path, variables: dict[str, Any]) -> str:
    """The page with fresh outputs. Its pictures are saved within ``folder``."""

    def run_cell(cell: re.Match[str]) -> str:
        with redirect_stdout(io.StringIO()) as printed, patch.object(plt, "show") as show:
            exec(cell["code"], variables)
        output, picture = printed.getvalue(), cell["picture"]
        if bool(output) != (cell["output"] is not None) or show.called != bool(picture):
            raise ValueError(f"The page does not show what this prints or draws:\n{cell['code']}")
        if picture:
            (folder / picture).parent.mkdir(exist_ok=True)
            plt.savefig(folder / picture, dpi=120, bbox_inches="tight")
            plt.close()
        if not output:
            return cell[0]
        return (
            page[cell.start() : cell.start("output")]
            + output
            + page[cell.end("output") : cell.end()]
        )

    plt.switch_backend("agg")
    return CELL.sub(run_cell, page)


def notebook(page: str) -> str:
    """The page's text and code, without outputs."""
    cells, end = [], 0
    for cell in CELL.finditer(page):
        cells += [_text_cell(page[end : cell.start()]), _code_cell(cell["code"])]
        end = cell.end()
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells = [cell for cell in (*cells, _text_cell(page[end:])) if cell["source"]]
    content = {
        "cells": cells,
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    return json.dumps(content, indent=1, ensure_ascii=False) + "\n"


def _text_cell(text: str) -> dict[str, Any]:
    def from_examples(link: re.Match[str]) -> str:
        return f"]({posixpath.normpath(f'../docs/{link[1]}')})"

    source = re.sub(r"\]\((?!http|#)([^)]+)\)", from_examples, text.strip())
    return {"cell_type": "markdown", "metadata": {}, "source": source.splitlines(keepends=True)}


def _code_cell(code: str) -> dict[str, Any]:
    unrun = {"execution_count": None, "metadata": {}, "outputs": []}
    return {"cell_type": "code", **unrun, "source": code.strip().splitlines(keepends=True)}


if __name__ == "__main__":
    text = run(PAGE.read_text("utf-8"), PAGE.parent, {})
    PAGE.write_text(text, "utf-8")
    NOTEBOOK.write_text(notebook(text), "utf-8")
