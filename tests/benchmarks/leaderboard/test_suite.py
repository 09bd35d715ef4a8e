"""`emcomm benchmark`: one method on many tasks."""

import json
from pathlib import Path

import pytest

from emcomm_benchmarks import TASKS
from emcomm_benchmarks.cli import main
from emcomm_benchmarks.leaderboard.entries import read_entry
from emcomm_benchmarks.leaderboard.suite import entries_at
from emcomm_benchmarks.runs import seeds

EXAMPLE = Path(__file__).parents[3] / "examples" / "own_method.py"
BRIEFLY = ["--workers", "1", "--out", "out", "--settings", "rounds=256", "hidden=8"]


@pytest.fixture(autouse=True)
def three_tasks(tmp_path, monkeypatch, in_process):
    monkeypatch.chdir(tmp_path)
    tasks = {name: TASKS[name] for name in ("signal", "greg-onehot", "attributes")}
    monkeypatch.setattr("emcomm_benchmarks.cli.suite.TASKS", tasks)
    monkeypatch.setattr("emcomm_benchmarks.scoring.symbols.PERMUTATIONS", 2)


def written():
    return {path.stem: read_entry(path) for path in Path("out", "entries").iterdir()}


def test_it_goes_on_past_a_failure_and_a_rerun_trains_only_what_is_lacking(monkeypatch, capsys):
    trained, train = [], seeds._train_and_score

    def fails_once(job, trial):
        trained.append((job.plan["experiment"], job.seed))
        if len(trained) == 3:
            raise RuntimeError("a passing fault")
        return train(job, trial)

    monkeypatch.setattr(seeds, "_train_and_score", fails_once)
    assert main(["benchmark", "rnn-hybrid", *BRIEFLY]) == 1
    errors = capsys.readouterr().err
    assert "Skipping greg-onehot: The rnn- methods send symbols" in errors
    assert "signal has no entry: seed 2: a passing fault" in errors
    assert list(written()) == ["attributes-rnn-hybrid"]

    assert main(["benchmark", "rnn-hybrid", *BRIEFLY]) == 0
    assert trained[10:] == [("signal-rnn-hybrid", 2)]
    assert {x.task.name for x in written().values()} == {"signal", "attributes"}
    runs = json.loads(Path("out/entries/signal-rnn-hybrid.json").read_text())["runs"]
    assert len({run["eval_seed"] for run in runs}) == 5 and "score" in runs[0]["scores"]


def test_an_outsiders_entry_holds_its_settings_and_aids():
    command = ["benchmark", f"{EXAMPLE}:method", "--tasks", "signal", "--built-in", "A prior"]
    assert main([*command, *BRIEFLY]) == 0
    [entry] = written().values()
    assert entry.record["aids"] == {"built_in": "A prior"} and entry.record["config"]["hidden"] == 8
    for path in "out", "out/entries", entry.path:
        assert [each.record for each in entries_at(Path(path))] == [entry.record]
    assert [each.path for each in entries_at(Path("out/signal"))] == [
        Path("out/signal/result.json")
    ]


def test_missing_leaves_out_what_is_committed(capsys):
    assert main(["benchmark", "rnn-hybrid", "--missing", "--tasks", "signal", *BRIEFLY]) == 0
    assert "No task is left" in capsys.readouterr().out and not Path("out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rnn-hybird"], "Did you mean 'rnn-hybrid'"),
        (["rnn-hybrid", "--tasks", "signall"], "Did you mean 'signal'"),
        (["rnn-hybrid", "--tasks", "signal", "greg-onehot"], "cannot play greg-onehot"),
        (["rnn-hybrid", "--seeds", "0-2"], "an entry's seeds"),
        (["rnn-hybrid", "--settings", "rat=1"], "Did you mean 'rate'"),
        (["rnn-hybrid", "--pretraining", "none"], "bundled method"),
    ],
)
def test_a_mistake_is_named_before_any_training(arguments, message, capsys):
    assert main(["benchmark", *arguments]) == 1
    assert message in capsys.readouterr().err and not Path("runs").exists()
