import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

SCRIPT = Path(__file__).parent.parent / "scripts" / "game_pages.py"
game_pages = SimpleNamespace(**runpy.run_path(str(SCRIPT)))
each_page = pytest.mark.parametrize("page", game_pages.pages(), ids=lambda page: page.stem)


@each_page
def test_tables_are_fresh(page):
    text = page.read_text("utf-8")
    assert text.count("<!-- tables") == len(game_pages.TABLES.findall(text)), "a marker is broken"
    try:
        assert game_pages.refreshed(text) == text, "run `python scripts/game_pages.py`"
    except game_pages.NEEDS_OUTSIDE_DATA as error:
        pytest.skip(str(error))


@each_page
def test_pictures_exist_and_are_small(page):
    for link in re.findall(r"!\[[^]]*]\(([^)]+\.png)\)", page.read_text("utf-8")):
        assert (page.parent / link).stat().st_size < 100_000


def test_the_gallery_is_fresh():
    assert game_pages.GALLERY.read_text("utf-8") == game_pages.gallery()


def test_a_stale_table_is_replaced_and_the_prose_is_kept():
    page = "before\n<!-- tables: emcomm/ramp-v0 -->\nstale\n<!-- end of tables -->\nafter"
    lines = game_pages.refreshed(page).splitlines()
    assert (lines[0], lines[-1]) == ("before", "after")
    assert "stale" not in lines
    assert "| `test` | 60 | 30.0% |" in lines
    assert "| `receiver_0` | 81 | `turn` 1, `messages` 8×2×5 | `MultiDiscrete([2 2])` |" in lines
