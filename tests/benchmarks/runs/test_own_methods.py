"""A user's method, in a file or a notebook, goes through every command."""

import json
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from samples.manual import ROOT
from samples.methods import GRADIENTS, from_answers, through_channel
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import emcomm_baselines
import emcomm_benchmarks
from emcomm_baselines import Trial
from emcomm_baselines.training.programs import program_of
from emcomm_benchmarks.cli import main
from emcomm_benchmarks.runs import own_methods, seeds
from emcomm_benchmarks.runs.records import read_json
from emcomm_envs import evaluate, language, message_format, metrics

SIGNAL = "emcomm/signal-v0"
EXAMPLE = (ROOT / "examples" / "own_method.py").read_text("utf-8")
CELL = EXAMPLE.partition("if __name__")[0]
TRAIN = ["train", "mine.py:method", SIGNAL, "--workers", "1", "--settings"]
CODE = ["--code", "mine.py"]
SAVING_OFTEN = """
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from emcomm_benchmarks.cli import main
from emcomm_benchmarks.runs import runner, seeds

runner.process_pool, seeds.Trial = ThreadPoolExecutor, partial(seeds.Trial, checkpoint_seconds=0)
main(sys.argv[1:])
"""


@pytest.fixture(autouse=True)
def beside_the_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("mine.py").write_text(EXAMPLE, "utf-8")


@pytest.fixture
def quickly(in_process, monkeypatch):
    monkeypatch.setattr("emcomm_benchmarks.runs.training.draw_record", lambda *_: None)
    monkeypatch.setattr("emcomm_benchmarks.runs.figures.sweep.save_sweep_figure", lambda *_: None)


def runs_in(folder):
    return read_json(Path(folder, "result.json"))["runs"]


def edit(old, new):
    assert old in EXAMPLE
    Path("mine.py").write_text(EXAMPLE.replace(old, new), "utf-8")


def interrupted(command):
    class Stopping(Trial):
        def rng(self, *name):
            if self.checkpoint.exists():
                raise KeyboardInterrupt
            return super().rng(*name)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(seeds, "Trial", partial(Stopping, checkpoint_seconds=0))
        assert main(command) == 130


def killed(command):
    with subprocess.Popen([sys.executable, "-c", SAVING_OFTEN, *command]) as process:
        while not list(Path().rglob("checkpoint.safetensors")):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()


@pytest.mark.parametrize(
    ("stop", "rounds"),
    [(interrupted, 2_560), pytest.param(killed, 100_000, marks=pytest.mark.slow)],
)
def test_the_example_goes_through_every_command(stop, rounds, request, forget_methods, monkeypatch):
    if stop is interrupted:
        request.getfixturevalue("quickly")
        monkeypatch.setattr("emcomm_benchmarks.cli.analyze_run._probe", lambda *_: {})

    def emcomm(*words):
        forget_methods()  # as in a new process
        return main(words)

    train = [*TRAIN, f"rounds={rounds}", "--out", "run"]
    stop([*train, "--measure-every", "1000"])
    assert not Path("run", "seed-0", "run.json").exists()
    assert emcomm(*train, "--seeds", "0-4") == 0
    runs = runs_in("run")
    assert "measured" in runs[0], "only its checkpoint knew of that, so it did not start again"
    accuracies = [run["scores"]["test_accuracy"] for run in runs]
    assert np.mean(accuracies) > (0.9 if stop is killed else 0.3)

    grid = ["--grid", "hidden=[8,64]", "--out", "grid"]
    assert emcomm("sweep", *TRAIN[1:], f"rounds={rounds}", *grid) == 0
    [unbroken] = runs_in("grid/hidden=64")
    assert (unbroken["scores"], unbroken["curve"]) == (runs[0]["scores"], runs[0]["curve"])

    assert emcomm("analyze", "run", "--seeds", "0-1", "--out", "measures.csv", *CODE) == 0
    assert f"0,cross_play/0,{accuracies[0]}" in Path("measures.csv").read_text("utf-8")
    assert emcomm("export", "run", "said.jsonl", *CODE) == 0
    rows = [json.loads(line) for line in Path("said.jsonl").read_bytes().splitlines()]
    assert np.mean([row["right"] for row in rows]) == pytest.approx(accuracies[0], abs=0.03)

    stated = f"--method Theirs --track gradients --train-rounds {rounds} --train-cpu-seconds 1"
    assert emcomm("evaluate", "signal", "run", "--out", "entry.json", *stated.split(), *CODE) == 0
    assert [x["scores"] for x in read_json(Path("entry.json"))["runs"]] == [
        run["scores"] for run in runs
    ]
    assert emcomm("leaderboard", "entry.json", "run") == 0
    board = Path("leaderboard", "leaderboard.md").read_text("utf-8").splitlines()
    for name in ("Theirs", "mine"):
        [row] = [line for line in board if f"| {name} |" in line]
        assert f"{100 * np.mean(accuracies):.1f}" in row


def test_a_run_folder_makes_no_code_run(quickly, forget_methods, capsys):
    edit("import math\n", "import math\nopen('ran', 'w').close()\n")
    assert main([*TRAIN, "rounds=256", "--out", "run"]) == 0
    Path("ran").unlink()
    forget_methods()
    assert not any(b"mine.py" in x.read_bytes() for x in Path("run").rglob("*") if x.is_file())
    for command in ("export run said.jsonl", "analyze run", "evaluate signal run"):
        assert main(command.split()) == 1 and "--code FILE.py" in capsys.readouterr().err
    assert main(["compare", "run", "run"]) == 0 and len(emcomm_benchmarks.collect("run")) == 1
    assert not Path("ran").exists()


def test_edited_code_loads_agents_only_if_they_play_as_before(quickly, capsys):
    assert main([*TRAIN, "rounds=5120", "--out", "run"]) == 0
    edit("temperature=1.0", "temperature=2.0")
    assert main(["export", "run", "said.jsonl", *CODE]) == 0
    edit("return self.guess(", "return -self.guess(")
    for command, out in ("export", "other.jsonl"), ("sheet", "sheet.png"):
        assert main([command, "run", out, *CODE]) == 1
        assert "Use the code that trained it" in capsys.readouterr().err


def test_an_error_names_the_users_line(quickly, capsys):
    edit("hard=True)", "hard=int('yes'))")
    line = EXAMPLE[: EXAMPLE.index("hard=True")].count("\n") + 1
    assert main([*TRAIN, "rounds=256"]) == 1
    assert f"mine.py, line {line}: invalid literal" in capsys.readouterr().err
    edit("hard=True)", "hard={8: True}[step.config.hidden])")
    table = emcomm_benchmarks.sweep(
        "mine.py:method", SIGNAL, {"hidden": [4, 8]}, settings={"rounds": 256}
    )
    assert table.error[0] == f"KeyError: 4 (mine.py, line {line})" and table.status[1] == "finished"


def test_a_notebooks_edited_cell_adds_no_seeds(quickly):
    def train(cell, seeds):
        exec(cell, notebook := {"__name__": "__main__"})
        how = {"seeds": seeds, "settings": {"rounds": 256}, "out": "run"}
        return emcomm_benchmarks.train(notebook["method"], SIGNAL, **how)

    train(CELL, [0])
    assert len(train(f"# Tidied\nunrelated = 1\n{CELL}", [1])["runs"]) == 2
    for old, new in ("nn.ReLU", "nn.Tanh"), ("temperature=1.0", "temperature=2.0"):
        with pytest.raises(ValueError, match="code of mine has changed"):
            train(CELL.replace(old, new), [2])


def test_what_cannot_reach_a_worker_is_named(quickly):
    with Path("log").open("w") as log, pytest.raises(ValueError, match="cannot be sent"):
        metric = emcomm_benchmarks.Metric(lambda *_: log.write("a"), name="written")
        emcomm_benchmarks.train("reinforce", SIGNAL, metrics=[metric])


@pytest.mark.slow
@pytest.mark.parametrize("where", ["script", "notebook"])
def test_workers_need_no_main_guard(where):
    code = f"""{CELL}
import emcomm_benchmarks
def one(game, policies):
    return math.cos(0)
print("started")
record = emcomm_benchmarks.train(method, "{SIGNAL}", out="run", workers=1, metrics=[one])
"""
    Path("script.py").write_text(code, "utf-8")
    source = ["script.py"] if where == "script" else ["-c", code]
    assert subprocess.check_output([sys.executable, *source]).count(b"started") == 1
    [run] = runs_in("run")
    assert run["scores"]["test_accuracy"] > 0.7 and run["scores"]["one"] == 1


def test_measuring_reaches_record_and_tensorboard_and_changes_nothing(quickly):
    Path("words.py").write_text(
        "import numpy, torch, emcomm_envs\n"
        "def words(game, policies):\n"
        "    torch.rand(1), numpy.random.rand()\n"
        "    return len(numpy.unique(emcomm_envs.language(game, policies)[0]))\n"
    )
    flags = ["--measure-every", "512", "--tensorboard", "--metrics", "words.py:words"]
    assert main([*TRAIN, "rounds=1280", "--out", "plain"]) == 0
    assert main([*TRAIN, "rounds=1280", "--out", "watched", *flags]) == 0
    [plain], [watched] = runs_in("plain"), runs_in("watched")
    measured, words = watched["measured"], watched["scores"].pop("words")
    assert (plain["scores"], plain["curve"]) == (watched["scores"], watched["curve"])
    assert measured["round"] == [0, 512, 1024, 1280] and measured["words"][-1] == words
    events = EventAccumulator("watched/seed-0/tensorboard").Reload()
    for name in ("test_accuracy", "entropy", "words"):
        logged = [point.value for point in events.Scalars(f"measured/{name}")]
        assert logged == pytest.approx(measured[name], abs=1e-4)
    assert [point.value for point in events.Scalars("scores/words")] == [words]


def test_a_populations_record_has_every_pairing(in_process):
    settings = {"rounds": 2_560, "senders": 2, "receivers": 3}
    settings |= {"reset_senders_every": 1_280, "imitation_rounds": 256}
    how = {"settings": settings, "measure_every": 1_280, "out": "run"}
    [run] = emcomm_benchmarks.train("mine.py:method", SIGNAL, **how)["runs"]
    pairings = emcomm_baselines.load_pairings("run")
    game = pairings[0].game
    each = np.reshape([evaluate(game, policies).accuracy for policies in pairings], (2, 3))
    assert np.array(run["cross_play"]) == pytest.approx(each, abs=0.05) and np.ptp(each) > 0.1
    assert run["scores"]["test_accuracy"] == pytest.approx(each.mean(), abs=0.02)
    said = [language(game, policies)[0] for policies in pairings[::3]]
    synchrony = metrics.synchrony(*said, **message_format(game))
    assert run["scores"]["synchrony"] == pytest.approx(synchrony, abs=1e-6)
    assert Path("run", "figure.png").read_bytes().startswith(b"\x89PNG")


def test_seeds_may_stop_at_different_times_and_log_at_times(in_process):
    more = "    if step.rng.random() < 0.3:\n        step.log(rare=1.0)\n        step.stop()\n"
    edit("    step.learn(", f"{more}    step.learn(")
    assert main([*TRAIN, "rounds=12800", "--seeds", "0-2", "--tensorboard", "--out", "run"]) == 0
    curves = [run["curve"]["rare"] for run in runs_in("run")]
    assert len(set(map(len, curves))) > 1 and all(x == [*[None] * len(x[1:]), 1] for x in curves)


def test_two_methods_in_a_file_need_two_names(capsys):
    variants = f"{CELL}\nimport dataclasses\nother = dataclasses.replace(method, "
    Path("mine.py").write_text(variants + "config=Settings(hidden=8))", "utf-8")
    assert main(["list", *CODE]) == 0
    Path("mine.py").write_text(variants + "update=lambda step: update(step))", "utf-8")
    assert main([*TRAIN, "rounds=256"]) == 1
    assert "method and other are both named 'mine'" in capsys.readouterr().err


def test_variants_of_a_method_are_other_programs():
    def weighted(step, weight):
        step.learn(weight * step.play().answer_loss().mean())

    def enclosing(weight):
        return lambda step: weighted(step, weight)

    def checksums():
        bound = (partial(weighted, weight=1), partial(weighted, weight=2))
        updates = (through_channel, from_answers, *bound, enclosing(1), enclosing(2))
        return [program_of(replace(GRADIENTS, update=x)).checksum for x in updates]

    assert len(set(checksums())) == 6
    assert checksums() == checksums()


def test_code_takes_a_file_and_no_name(capsys):
    assert main(["list", "--code", "mine.py:method"]) == 1
    assert "as in --code mine.py;" in capsys.readouterr().err


def test_an_entry_cannot_hide_what_its_agents_were_given(quickly, capsys):
    assert main([*TRAIN, "rounds=256", "--out", "first"]) == 0
    assert main(["evaluate", "signal", "first", "--track", "answer", *CODE]) == 1
    assert "trained on the track 'gradients', and not 'answer'" in capsys.readouterr().err
    assert main([*TRAIN, "rounds=256", "start_from=first", "--out", "second"]) == 0
    assert main(["leaderboard", "second"]) == 1
    assert "it started from saved agents" in capsys.readouterr().err


def test_a_worker_takes_another_variant_of_the_code_that_it_has():
    for update in (through_channel, from_answers):
        name = own_methods.method_name(replace(GRADIENTS, name="variants", update=update))
        sent = own_methods.current_program(name)
        assert own_methods.worker_program(name, sent) == sent
