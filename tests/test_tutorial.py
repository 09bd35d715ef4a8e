import json
import runpy
from types import SimpleNamespace

import numpy as np
import pytest
from samples.manual import ROOT, snippets_by_page

from emcomm_envs import evaluate, language, metrics

tutorial = SimpleNamespace(**runpy.run_path(str(ROOT / "scripts" / "tutorial.py")))
PAGE = tutorial.PAGE.read_text("utf-8")


def test_the_notebook_is_the_page():
    notebook = tutorial.NOTEBOOK.read_text("utf-8")
    assert notebook == tutorial.notebook(PAGE), "run scripts/tutorial.py"
    cells = [x for x in json.loads(notebook)["cells"] if x["cell_type"] == "code"]
    code = "\n\n".join("".join(cell["source"]) for cell in cells)
    assert code == snippets_by_page()["tutorial"].strip()


def test_the_tutorial_runs_and_shows_what_it_says(tmp_path):
    variables = {}
    fresh = tutorial.run(PAGE, tmp_path, variables)
    assert fresh.partition("## Train")[0] == PAGE.partition("## Train")[0]  # on any processor
    pictures = sorted(path.name for path in (tmp_path / "images").iterdir())
    assert pictures == sorted(path.name for path in (ROOT / "docs" / "images").glob("tutorial-*"))

    after = SimpleNamespace(**variables)
    assert after.measured["train_accuracy"][-1] > 0.6 > 0.3 > after.measured["test_accuracy"][-1]
    linear = evaluate(after.game, after.linear.policies)
    assert linear.accuracy > 0.9 and not linear.leaks
    bits = metrics.mutual_information(*language(after.game, after.linear.policies))
    assert np.diag(bits).min() > 2.2
    clear, noisy = after.accuracies.values()
    assert clear[0] < 0.5 < noisy[-1] < clear[-1]
    assert after.infos["receiver_0"]["success"]  # of the scripted drawing
    assert after.result.accuracy > 3 * after.result.chance


def test_an_output_that_the_page_lacks_is_noticed(tmp_path):
    with pytest.raises(ValueError, match="does not show"):
        tutorial.run("```python\nprint(1)\n```\n", tmp_path, {})
