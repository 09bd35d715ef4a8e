"""Damaged run folders, edited methods, and the advice that goes with them."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import emcomm_baselines
from emcomm_baselines import METHODS
from emcomm_baselines.training.programs import program_of
from emcomm_baselines.training.trial import Trial
from emcomm_benchmarks.cli import main
from emcomm_benchmarks.runs import own_methods
from emcomm_benchmarks.runs.records import read_json, write_json

MINE = """
from emcomm_baselines.methods.reinforce.training import Agents, check, train
from my_helpers import BONUS
"""


def train(out, seeds="0-2", *settings, method="reinforce"):
    command = ["train", method, "emcomm/signal-v0", "--settings", "rounds=512", *settings]
    return main([*command, "--seeds", seeds, "--workers", "1", "--out", str(out)])


def cut(path, share=0.5):
    content = path.read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    return content


@pytest.fixture(scope="module", autouse=True)
def quickly():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("emcomm_benchmarks.runs.runner.process_pool", ThreadPoolExecutor)
        patch.setattr("emcomm_benchmarks.runs.training.draw_record", lambda *_: None)
        patch.setattr(own_methods, "loaded_program", program_of)  # as in a new process
        yield


@pytest.fixture(scope="module")
def finished(tmp_path_factory, quickly):
    folder = tmp_path_factory.mktemp("finished")
    assert train(folder) == 0
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


@pytest.fixture
def helpers(tmp_path, monkeypatch):
    """A file that an outsider's method imports."""
    (tmp_path / "my_method.py").write_text(MINE)
    (tmp_path / "my_helpers.py").write_text("BONUS = 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(
        METHODS, "mine", replace(METHODS["reinforce"], name="mine", module="my_method")
    )
    yield tmp_path / "my_helpers.py"
    del sys.modules["my_method"], sys.modules["my_helpers"]


@pytest.mark.parametrize("share", [0, 0.05, 0.7])
def test_a_cut_record_is_rebuilt_from_the_seeds(folder, share, capsys):
    whole = cut(folder / "result.json", share)
    assert main(["export", str(folder), str(folder / "said.jsonl")]) == 0
    assert main(["leaderboard", str(folder)]) == 1
    assert "keeps every seed" in capsys.readouterr().err
    assert train(folder, "0") == 0 and (folder / "result.json").read_bytes() == whole
    assert whole.startswith((folder / "result.damaged-1.json").read_bytes())
    assert "overwrite" not in capsys.readouterr().err


def test_a_cut_record_alone_keeps_its_whole_lines(folder, tmp_path):
    runs = read_json(folder / "result.json")["runs"]
    cut(folder / "result.json", 0.9)
    shutil.copy(folder / "result.json", tmp_path)
    assert train(tmp_path, "0", "hidden=3") == 1
    assert train(tmp_path) == 0 and read_json(tmp_path / "result.json")["runs"][:2] == runs[:2]
    assert [seed.name for seed in tmp_path.glob("seed-*")] == ["seed-2"]


def test_another_runs_cut_record_lends_no_seeds(folder, tmp_path):
    assert train(tmp_path, "7-8", "hidden=3") == 0
    cut(tmp_path / "result.json", 0.9)
    shutil.copy(tmp_path / "result.json", folder)
    assert train(folder) == 1


@pytest.mark.parametrize("name", ["plan.json", "seed-1/run.json"])
def test_the_record_stands_in_for_another_damaged_file(folder, name):
    before = (folder / "result.json").read_bytes()
    cut(folder / name)
    assert train(folder, "0", "hidden=3") == 1
    assert train(folder) == 0 and (folder / "result.json").read_bytes() == before


def test_the_advice_keeps_seeds_whose_plan_and_record_are_both_lost(folder, tmp_path, capsys):
    cut(folder / "plan.json")
    whole = cut(folder / "result.json", 0)
    assert train(folder) == 1
    advice = capsys.readouterr().err
    assert "copy the plan.json" in advice and "overwrite" not in advice
    assert train(tmp_path / "other", "0") == 0
    shutil.copy(tmp_path / "other" / "plan.json", folder)
    assert train(folder) == 0 and (folder / "result.json").read_bytes() == whole


def test_a_newer_record_is_neither_rebuilt_nor_to_be_discarded(folder, capsys):
    write_json(folder / "result.json", read_json(folder / "result.json") | {"format": 2})
    before = (folder / "result.json").read_bytes()
    assert train(folder) == 1 and (folder / "result.json").read_bytes() == before
    assert capsys.readouterr().err.endswith("needs a newer emcomm-envs.\n")


def test_a_refusal_names_the_setting_and_what_is_at_stake(folder, capsys):
    assert train(folder, "0", "hidden=3") == 1
    advice, hidden = capsys.readouterr().err, METHODS["reinforce"].config.hidden
    assert f"hidden is {hidden} there and 3 here" in advice and "its 3 finished seed(s)" in advice


def test_an_outsiders_edited_method_adds_no_seeds(helpers, tmp_path, capsys):
    out = tmp_path / "run"
    assert train(out, "0", method="mine") == 0
    helpers.write_text('"""Tidied."""\nBONUS = (1)  # one\nif __name__ == "__main__":\n    pass\n')
    assert train(out, "1", method="mine") == 0 and "MIXED" not in capsys.readouterr().out
    helpers.write_text("BONUS = 2\n")
    assert train(out, "2", method="mine") == 1
    assert "The code of mine has changed since it trained 2 seed(s)" in capsys.readouterr().err
    assert train(out, "0-1", method="mine") == 0 and "other code" in capsys.readouterr().err
    assert [run["seed"] for run in read_json(out / "result.json")["runs"]] == [0, 1]


def test_nor_does_it_finish_a_seed(helpers, tmp_path):
    trial = Trial(checkpoint=tmp_path / "checkpoint", checkpoint_seconds=0)
    emcomm_baselines.train("mine", "emcomm/signal-v0", trial, rounds=512)
    helpers.write_text("BONUS = 2\n")
    with pytest.raises(ValueError, match="code has changed"):
        emcomm_baselines.train("mine", "emcomm/signal-v0", trial, rounds=512)


def test_nor_does_a_worker_that_loaded_the_old_code(helpers, tmp_path, monkeypatch, capsys):
    old = program_of("mine")
    monkeypatch.setattr(own_methods, "loaded_program", lambda _: old)
    helpers.write_text("BONUS = 2\n")
    assert train(tmp_path / "run", method="mine") == 1
    assert "restart the workers" in capsys.readouterr().err


def test_an_upgraded_bundled_method_continues_and_says_so(folder, monkeypatch, capsys):
    old = program_of("reinforce")
    assert old.checksum != program_of("ppo").checksum
    trial = Trial(3, checkpoint=folder / "seed-3" / "checkpoint.safetensors", checkpoint_seconds=0)
    emcomm_baselines.train("reinforce", "emcomm/signal-v0", trial, rounds=512)
    for name in ("own_methods.program_of", "own_methods.loaded_program"):
        monkeypatch.setattr(
            f"emcomm_benchmarks.runs.{name}", lambda _: replace(old, checksum="new")
        )
    assert train(folder, "0-4") == 0
    codes = [run["code"] for run in read_json(folder / "result.json")["runs"]]
    assert codes == [[old.checksum]] * 3 + [[old.checksum, "new"], ["new"]]
    shown = capsys.readouterr().out
    assert "MIXED: 2 versions" in shown and "new: seed(s) 3, 4" in shown


def test_seeds_that_were_added_in_another_precision_are_named(tmp_path, monkeypatch, capsys):
    for seed, fast in ("0", False), ("1", True):
        assert "MIXED" not in capsys.readouterr().out
        monkeypatch.setattr(
            "emcomm_baselines.methods.stacked.bfloat16_is_fast", lambda _, x=fast: x
        )
        assert train(tmp_path, seed, method="rnn-gumbel") == 0
    assert "MIXED: Seed(s) 1 were trained in bfloat16, and 0 in float32" in capsys.readouterr().out


def test_seeds_that_state_no_code_are_continued_and_told_apart(helpers, tmp_path, capsys):
    assert train(tmp_path / "first", "0", method="mine") == 0
    record = read_json(tmp_path / "first" / "result.json")
    del record["runs"][0]["code"]
    write_json(tmp_path / "run" / "result.json", record)
    assert train(tmp_path / "run", "1", method="mine") == 0
    assert "unrecorded: seed(s) 0" in capsys.readouterr().out
