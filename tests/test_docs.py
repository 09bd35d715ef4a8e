import json
import re
import runpy
from statistics import mean, stdev

import pytest
from samples.manual import PAGES, ROOT, check_commands_parse, run_examples, snippets_by_page

from emcomm_benchmarks.runs.records import RESULTS
from emcomm_envs import ids, metrics

EXAMPLES = snippets_by_page()
del EXAMPLES["tutorial"]  # it has tests of its own


@pytest.mark.parametrize("page", EXAMPLES)
def test_the_examples_run(page, tmp_path, monkeypatch):
    run_examples(page, EXAMPLES[page], tmp_path, monkeypatch)


def test_the_commands_parse(monkeypatch):
    check_commands_parse("\n".join(snippets_by_page("(?:ba)?sh").values()), monkeypatch)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def test_links_lead_somewhere():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\((?!http)([^)#]+)", prose(page))
    ]
    assert links and [link for link in links if not link.exists()] == []


def test_the_results_pages_are_fresh():
    for path, text in runpy.run_path(str(ROOT / "scripts" / "results_page.py"))["pages"]().items():
        assert path.read_text("utf-8") == text, "run scripts/results_page.py"


def test_the_citations_are_fresh_and_cover_every_game_and_metric():
    script = runpy.run_path(str(ROOT / "scripts" / "citations_page.py"))
    page = script["PAGE"].read_text("utf-8")
    assert page == script["page"](), "run scripts/citations_page.py"
    games = [x.removeprefix("emcomm/").removesuffix("-v0") for x in ids()]
    functions = [name for name in metrics.__all__ if name.islower()]
    assert [name for name in games + functions if f"`{name}`" not in page] == []


def test_the_readmes_results_are_those_of_committed_records():
    recorded = []
    for path in RESULTS.glob("*.json"):
        runs = json.loads(path.read_text("utf-8"))["runs"]
        scores = [run.get("scores", {}).get("test_accuracy") for run in runs]
        if len(scores) > 1 and None not in scores:
            recorded.append([100 * mean(scores), 100 * stdev(scores), len(scores)])
    rows = re.findall(r"^\|[^|]+\| ([\d.]+) ± ([\d.]+)% \| (\d+) \|", prose(PAGES[0]), re.MULTILINE)
    assert rows
    for row in rows:
        assert pytest.approx([float(x) for x in row], abs=0.0501) in recorded, row
