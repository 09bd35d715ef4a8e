import runpy
from pathlib import Path

import pytest

EXAMPLES = sorted((Path(__file__).parent.parent / "examples").glob("*.py"))


@pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL")
@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_learns(path):
    # Chance is 0.2. A run may end with two of the five objects sharing a symbol, which is 0.8.
    assert runpy.run_path(str(path))["main"]() > 0.75
