import ast
import subprocess
import sys
from importlib import resources
from pathlib import Path

import pytest

LAYERS = ["emcomm_envs", "emcomm_baselines", "emcomm_benchmarks"]
HEAVY = ["torch", "numba", "pybullet", "pygame", "transformers", "matplotlib", "scipy", "av"]


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (node.module or "").partition(".")[0]


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


@pytest.mark.parametrize("level", [0, 1])
def test_imports_point_down(level):
    files = list(Path(str(resources.files(LAYERS[level]))).rglob("*.py"))
    upward = [path for path in files if set(imported_packages(path)) & set(LAYERS[level + 1 :])]
    assert len(files) > 5 and upward == []


def test_playing_and_listing_load_nothing_heavy():
    result = python(
        "import sys, emcomm_envs, emcomm_benchmarks.cli as cli\n"
        "emcomm_envs.make('emcomm/ramp-v0').reset(), cli.main(['list'])\n"
        f"print([name for name in {HEAVY} if name in sys.modules])"
    )
    assert result.stdout.endswith("[]\n"), result


def test_a_missing_extra_is_named():
    result = python(
        "import sys, emcomm_benchmarks.cli as cli\n"
        "class NoTorch:\n"
        "    def find_spec(name, *_):\n"
        "        if name == 'torch': raise ModuleNotFoundError(name=name)\n"
        "sys.meta_path.insert(0, NoTorch)\n"
        "cli.main(['train', 'gumbel', 'emcomm/ramp-v0'])"
    )
    assert "[train] extra" in result.stderr and "Traceback" not in result.stderr
