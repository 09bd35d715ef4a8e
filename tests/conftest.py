import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["SDL_VIDEODRIVER"] = "dummy"  # tests open no windows
os.environ["OMP_NUM_THREADS"] = "1"  # small networks gain nothing from more, and crawl under load
settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")


def pytest_terminal_summary(terminalreporter, config):
    """Pytest lists the skipped tests with their reasons, but not those that a marker leaves out."""
    if config.option.markexpr == "not slow":
        terminalreporter.line("The tests marked `slow` were left out. Run them with `-m slow`.")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of outside reference data."""
    if "EMCOMM_TEST_DATA" not in os.environ:
        pytest.skip("not compared with outside reference data, as EMCOMM_TEST_DATA is not set")
    return Path(os.environ["EMCOMM_TEST_DATA"])


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EMCOMM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(autouse=True)
def forget_games():
    """What a test registers is gone after it, or when it calls this."""
    from emcomm_envs.catalogue import BUILT_IN, CATALOGUE, CHANNELS, TASKS

    def forget():
        for kind, table in ("id", CATALOGUE), ("task", TASKS), ("channel", CHANNELS):
            for name in set(table) - set(BUILT_IN[kind]):
                del table[name]

    yield forget
    forget()
