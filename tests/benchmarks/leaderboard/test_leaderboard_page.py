"""The page in headless Chromium, opened as a file."""

import csv
import json
import os
import re
import shutil
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import markdown
import pytest
from selenium import webdriver
from selenium.webdriver.support.select import Select

from emcomm_baselines import METHODS
from emcomm_benchmarks import TASKS
from emcomm_benchmarks.cli import main
from emcomm_benchmarks.runs.records import RESULTS

DOCS = Path(__file__).parents[3] / "docs"
MANUAL = "file:///manual/"
HOSTILE = "=<img src=x onerror=alert(1)></script> | *a* [b](c) {{1}} &amp; `d` " + "w" * 11
FLAGS = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    record = json.loads((RESULTS / "ramp-plus.json").read_text())
    record |= {"method": HOSTILE, "hardware": HOSTILE, "aids": {"built_in": HOSTILE}}
    record["config"] = {HOSTILE: HOSTILE}
    record["runs"][0]["scores"]["shuffled_accuracy"] = 0.9
    (folder / "entry.json").write_text(json.dumps(record))
    unflagged = json.loads((RESULTS / "signal-ppo.json").read_text()) | {"method": HOSTILE}
    (folder / "other.json").write_text(json.dumps(unflagged))
    entries = map(str, sorted(folder.iterdir()))
    assert main(["leaderboard", *entries, "--out", str(folder), "--manual", MANUAL]) == 0
    return folder


@pytest.fixture(scope="module")
def chromium():
    programs = shutil.which("chromium"), shutil.which("chromedriver")
    if not all(programs):
        pytest.skip("needs chromium and chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = programs[0]
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*FLAGS.split(), "disable-component-update", *["no-sandbox"] * as_root]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(programs[1])) as browser:
        yield browser


@pytest.fixture
def page(chromium, site):
    resize(chromium, 1200)
    chromium.get((site / "index.html").as_uri())
    yield chromium
    assert chromium.get_log("browser") == []


def resize(browser, width):
    size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)


def find(page, selector):
    return page.find_element("css selector", selector)


def shown(page, selector):
    script = (
        "return [...document.querySelectorAll(arguments[0])].filter((x) => x.checkVisibility())"
    )
    return page.execute_script(script + ".map((x) => x.textContent)", selector)


def each(page, selector, expression):
    script = f"return [...document.querySelectorAll(arguments[0])].map((x) => {expression})"
    return page.execute_script(script, selector)


def choose(page, **filters):
    for name, value in filters.items():
        Select(find(page, f"[name={name}]")).select_by_visible_text(value)


def view(page):
    """What the address says, what the controls say, and the rows that are shown."""
    address = dict(parse_qsl(urlsplit(page.current_url).query))
    controls = {name: x for name, x in each(page, "form [name]", "[x.name, x.value]") if x}
    return address, controls, shown(page, ".entry button")


def opened(page, task, method):
    """The selector of the details of a row, which this opens."""
    button = find(page, f"#{task} .entry[data-method={method}] button")
    button.click()
    return f"#{button.get_attribute('aria-controls')}"


def test_it_loads_nothing_and_a_name_stays_text(page, site):
    assert shown(page, ".standings h2") == list(TASKS)
    assert shown(page, ".flagged button") == [HOSTILE]
    assert f"{HOSTILE} reward" in shown(page, ".overall th")
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert page.execute_script("return document.images.length") == 0
    rendered = markdown.markdown(
        (site / "leaderboard.md").read_text("utf-8"), extensions=["tables"]
    )
    (site / "table.html").write_text(f"<meta charset=utf-8>{rendered}", "utf-8")
    page.get((site / "table.html").as_uri())
    assert HOSTILE in shown(page, "td:nth-child(2)") and HOSTILE in shown(page, "td strong")


def test_it_links_to_the_manual_and_to_each_game_method_and_metric(page):
    def text_at(address):
        name, _, anchor = address.removeprefix(MANUAL).partition("#")
        text = (DOCS / f"{name.rstrip('/') or 'index'}.md").read_text("utf-8")
        headings = [re.sub(r"[^\w -]", "", x) for x in re.findall("^#+ (.*)", text, re.MULTILINE)]
        assert not anchor or anchor in [x.lower().replace(" ", "-") for x in headings], address
        return text

    texts = {x: text_at(x) for x in set(each(page, f"a[href^='{MANUAL}']", "x.href"))}
    assert {"Manual", "How to submit"} <= set(shown(page, f"nav a[href^='{MANUAL}']"))
    for task, address in zip(TASKS.values(), each(page, ".game", "x.href"), strict=True):
        assert task.env_id.removeprefix("emcomm/") in texts[address].splitlines()[0]
    methods = dict(each(page, ".overall tbody a", "[x.textContent, x.href]"))
    assert all(f"`{name}`" in texts[methods[name]].splitlines()[0] for name in METHODS)
    metrics = dict(each(page, "[data-key] a", "[x.parentElement.dataset.key, x.href]"))
    assert metrics.keys() >= {metric for task in TASKS.values() for metric in task.metrics}
    assert "`posdis`" in texts[metrics["posdis"]]


def test_the_downloads_hold_the_pages_rows(page, site):
    as_csv, as_json = (site / x for x in each(page, "[download]", "x.getAttribute('href')"))
    with as_csv.open(newline="", encoding="utf-8") as file:
        lines = list(csv.DictReader(file))
    content = json.loads(as_json.read_text("utf-8"))
    scores = sorted(map(float, each(page, ".entry td:nth-child(2)", "x.dataset.value")))
    assert sorted(float(x["score"]) for x in lines) == scores
    assert sorted(x["score"] for x in content["rows"]) == scores
    assert [x["method"] for x in content["summary"]] == each(
        page, ".overall tbody tr", "x.dataset.method"
    )
    assert f"'{HOSTILE}" in [x["method"] for x in lines], "or a spreadsheet would run it"


def test_the_summary_marks_what_is_unfinished_and_plots_each_method(page):
    rows = each(page, ".overall tbody tr", "[...x.cells].map((cell) => cell.textContent)")
    for _, overall, count, _, _, *tasks in rows:
        entered = sum(map(str.isdecimal, tasks))
        assert count == f"{entered} of {len(TASKS)}"
        assert (overall == "too few tasks") == (entered <= len(TASKS) / 4)
        assert overall.startswith("≥") == ("·" in tasks and entered > len(TASKS) / 4)
    ranked = [row for row in rows if row[1] != "too few tasks"]
    assert len(each(page, ".plot circle", "1")) == 2 * len(ranked) < 2 * len(rows)
    heights = each(page, ".plot:first-child circle", "x.cy.baseVal.value")
    assert heights == sorted(heights) and heights[0] < heights[-1]
    find(page, "[name=method]").send_keys("rnn-g")
    assert shown(page, ".overall tbody a") == ["rnn-gumbel"]
    assert shown(page, ".overall td.task").count("×") == 3


def test_sorting_keeps_tracks_apart_says_so_and_leaves_flagged_rows_last(page):
    def order():
        names = shown(page, "#ramp [data-track=gradients] .entry button")
        assert names[-1] == HOSTILE
        return [name for name in names if name.startswith("gumbel")]

    assert "sorted within each track" in find(page, "#ramp caption").text
    by_cost = find(page, "#ramp [data-key=cpu] button")
    by_cost.click()
    assert order() == ["gumbel-il-plus", "gumbel-il"]
    by_cost.click()
    assert order() == ["gumbel-il", "gumbel-il-plus"]
    details = opened(page, "ramp", "gumbel-il")
    assert find(page, f"[data-method=gumbel-il] + {details}").is_displayed()
    page.get(page.current_url)
    assert order() == ["gumbel-il", "gumbel-il-plus"] and find(page, details).is_displayed()


def test_filters_combine_and_clear(page):
    everything = view(page)
    find(page, "[name=method]").send_keys("CURVES-")
    assert view(page)[2] == ["curves-plus"] and shown(page, ".standings h2") == ["greg-unshared"]
    choose(page, track="reward")
    assert shown(page, "section") == [] and find(page, "#nothing").is_displayed()
    find(page, "[type=reset]").click()
    assert view(page) == everything
    choose(page, task="ramp", scores="self-reported")
    assert HOSTILE in view(page)[2] and set(shown(page, ".entry td:last-child")) == {
        "self-reported"
    }


def test_the_address_is_the_view(page, site):
    views = [view(page)]
    for change in ({"task": "ramp"}, {"track": "reward"}):
        choose(page, **change)
        views.append(view(page))
    find(page, "[name=method]").send_keys("ppo")
    wanted = {"task": "ramp", "track": "reward", "method": "ppo"}
    assert view(page) == (wanted, wanted, ["ppo"])
    for earlier in reversed(views):
        page.back()
        assert view(page) == earlier
    page.forward()
    assert view(page) == views[1]
    page.get("about:blank")
    page.back()
    assert view(page) == views[1]
    page.get(f"{(site / 'index.html').as_uri()}?task=gone&sort=x&order=y&open=z&track=")
    assert view(page)[1:] == views[0][1:]


def test_every_row_opens_its_seeds_and_settings_and_tuned_ones_are_marked(page):
    assert shown(page, ".details") == []
    assert all("=" in text for text in each(page, ".settings", "x.textContent"))
    marks = "[x.querySelector('.tags').textContent, x.nextElementSibling.querySelector('dd mark')]"
    assert all(each(page, ".entry", f"(([a, b]) => a.includes('tuned') === !!b)({marks})"))
    details = opened(page, "signal", "ppo")
    assert shown(page, f"{details} mark") == ["rate=0.003", "layers=2", "weight_decay=0.0"]
    assert len(re.findall(r"\d+\.\d", shown(page, f"{details} .each-seed")[0])) == 10
    details = opened(page, "ramp", "gumbel-il")
    assert "100 epochs" in shown(page, f"{details} [data-aid=pretraining]")[0]


def test_a_lexicon_names_its_keys_keeps_senders_apart_and_says_where_it_is_cut(page):
    details = opened(page, "ramp", "ppo")
    senders = [f"Sender {n}" for n in (1, 2, 3, 4)]
    assert shown(page, f"{details} .lexicon th") == ["elasticity", "friction", *senders]
    assert each(page, f"{details} .word .said", "x.children.length") == [2] * 4 * 25
    assert shown(page, f"{details} .word small") == ["held out"] * 5
    assert "Only" not in shown(page, details)[0]
    assert "Only 25 of 125 are shown" in shown(page, opened(page, "attributes", "ppo"))[0]
    assert "red" in shown(page, f"{opened(page, 'task-and-talk', 'reinforce')} .word td")


def test_a_lexicon_of_drawings_shows_held_out_ones(page):
    for method in ("curves", "ppo"):
        meanings = shown(page, f"{opened(page, 'greg-onehot', method)} .signs span:has(polyline)")
        assert meanings[:5] == list("01234") and sum("+" in x for x in meanings) == 10


def test_each_description_stands_alone(page):
    descriptions = shown(page, ".standings h2 + p")
    assert len(descriptions) == len(TASKS) and not any("The same" in x for x in descriptions)


@pytest.mark.parametrize(("width", "layout"), [(360, "grid"), (800, "grid"), (1100, "table-row")])
def test_nothing_scrolls_sideways_and_only_narrow_windows_get_cards(page, width, layout):
    assert each(page, ".entry", "getComputedStyle(x).display")[0] == "table-row"
    resize(page, width)
    each(page, ".details", "x.hidden = false")
    assert page.execute_script("return document.documentElement.scrollWidth") <= width
    assert set(each(page, ".entry", "getComputedStyle(x).display")) == {layout}
