"""From an outsider's file to a row on the board."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import emcomm_benchmarks
import emcomm_envs
from emcomm_baselines import METHODS
from emcomm_benchmarks import TASKS
from emcomm_benchmarks.cli import main
from emcomm_benchmarks.leaderboard.aids import aids_of
from emcomm_benchmarks.leaderboard.entries import committed_entries, read_entry
from emcomm_benchmarks.leaderboard.languages import drawing_topsims, pictures_of
from emcomm_benchmarks.leaderboard.standings import standings
from emcomm_benchmarks.runs.records import RESULTS, values_of

DOCS = Path(__file__).parents[3] / "docs"
ABOUT = {"method": "mine", "track": "reward", "train_rounds": 10, "train_cpu_seconds": 1.5}
AGENTS = """
def load(seed):
    return {
        "sender_0": lambda seen: seen[:, 1:].argmax(1)[:, None] % (5 - seed % 2),
        "receiver_0": lambda heard: heard[:, 1:6].argmax(1),
    }
"""


def record_of(name):
    return json.loads((RESULTS / f"{name}.json").read_text())


@pytest.fixture
def only_given_entries(monkeypatch):
    monkeypatch.setattr("emcomm_benchmarks.cli.benchmark.committed_entries", list)
    monkeypatch.setattr("emcomm_benchmarks.leaderboard.standings.TASKS", {"": TASKS["signal"]})


def test_the_manual_leads_from_a_blank_file_to_a_row_without_torch(tmp_path):
    page = (DOCS / "benchmark.md").read_text("utf-8")
    (tmp_path / "agents.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError(name='torch')")
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).replace("\\\n", "")
    commands = [shlex.split(line, comments=True)[1:] for line in script.splitlines()]
    code = f"from emcomm_benchmarks.cli import main; assert not any(map(main, {commands}))"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    table = (tmp_path / "leaderboard" / "leaderboard.md").read_text("utf-8")
    assert re.search(r"\| reward \| Urns \| \d.* self-reported \|", table)


def test_the_committed_table_is_fresh(tmp_path):
    assert main(["leaderboard", "--out", str(tmp_path)]) == 0
    fresh, committed = (x / "leaderboard.md" for x in (tmp_path, DOCS))
    assert fresh.read_bytes() == committed.read_bytes(), (
        "emcomm leaderboard --table docs/leaderboard.md"
    )


def test_five_tasks_have_no_row_above_90_percent():
    board = standings(committed_entries(), set())
    assert sum(bool(x.rows) and all(row.score <= 0.9 for row in x.rows) for x in board) >= 5


def test_every_task_has_two_methods_and_every_method_a_row():
    rows = {(entry.task.name, entry.record["method"]) for entry in committed_entries()}
    assert all(sum(task == name for task, _ in rows) >= 2 for name in TASKS)
    assert {method for _, method in rows} >= set(METHODS)


def test_the_python_form_plays_the_tasks_own_rounds():
    game = TASKS["ramp-one-sender"].game()
    perfect = emcomm_envs.scripted(game)
    half = perfect | {"receiver_0": lambda heard: perfect["receiver_0"](heard) * [1, 0]}
    record = emcomm_benchmarks.evaluate("ramp-one-sender", [perfect, half].__getitem__, seeds=2)
    own = emcomm_envs.evaluate(game, half, seed=record["runs"][1]["eval_seed"]).accuracy
    assert values_of(record, "test_accuracy") == [1, own]
    assert own != emcomm_envs.evaluate(game, half).accuracy
    assert values_of(record, "posdis") == [1, 1] and not record["flagged"]


def test_each_seating_of_a_population_plays_its_share():
    perfect = emcomm_envs.scripted("emcomm/greg_onehot-v0")
    lost = perfect | {"receiver_0": lambda heard: (perfect["receiver_0"](heard) + 1) % 10}
    record = emcomm_benchmarks.evaluate("greg-onehot", lambda _: [perfect, lost], seeds=1)
    assert values_of(record, "test_accuracy") == [0.5]


def test_agents_that_replay_the_answers_are_flagged(tmp_path, only_given_entries):
    honest, answers = emcomm_envs.scripted("emcomm/signal-v0"), []

    def note(heard):
        answers.append(honest["receiver_0"](heard))
        return answers[-1]

    emcomm_benchmarks.evaluate("signal", lambda _: honest | {"receiver_0": note})

    def cheats(seed):
        own = np.split(np.array(answers), 5)[seed]
        memory = iter(np.repeat(own[::2], 2, axis=0))
        mute = lambda seen: np.zeros((len(seen), 1), int)  # noqa: E731
        return {"sender_0": mute, "receiver_0": lambda _: next(memory)}

    record = emcomm_benchmarks.evaluate("signal", cheats, out=tmp_path / "x.json", **ABOUT)
    assert record["flagged"] and values_of(record, "test_accuracy") == [1] * 5
    assert main(["leaderboard", str(tmp_path / "x.json"), "--out", str(tmp_path)]) == 0
    assert "**flagged**" in (tmp_path / "leaderboard.md").read_text("utf-8")


def perfect_code(seed):
    code = np.random.default_rng(seed).permutation(10)
    return {
        "sender_0": lambda seen: code[seen[:, 1:].argmax(1)][:, None],
        "receiver_0": lambda heard: heard[:, 1:][:, code[:5]].argmax(1),
    }


@pytest.mark.parametrize(
    ("codes", "cells"),
    [
        ([0, 0, 0, 0, 0], "| 100.0 | 5, 1 distinct **flagged** |"),
        ([0, 1, 0, 1, 0], "| 100.0 | 5, 2 distinct **flagged** |"),
        ([0, 1, 2, 3, 0], "| 100.0 (100.0–100.0) | 5, 4 distinct |"),
        ([0, 1, 2, 3, 4], "| 100.0 (100.0–100.0) | 5 |"),
    ],
)
def test_agents_that_ignore_their_seed_are_flagged(codes, cells, tmp_path, only_given_entries):
    path, flagged = tmp_path / "x.json", "flagged" in cells
    record = emcomm_benchmarks.evaluate(
        "signal", lambda x: perfect_code(codes[x]), out=path, **ABOUT
    )
    assert record["flagged"] == flagged
    path.write_text(json.dumps(record | {"format": 1, "flagged": False}))  # the board decides anew
    assert main(["leaderboard", str(path), "--out", str(tmp_path)]) == 0
    assert cells in (tmp_path / "leaderboard.md").read_text("utf-8")
    assert ("<mark>flagged" in (tmp_path / "index.html").read_text("utf-8")) == flagged


def test_the_command_says_that_seeds_repeat(tmp_path, capsys):
    (tmp_path / "agents.py").write_text(AGENTS.replace("seed % 2", "1"))
    assert main(["evaluate", "signal", f"{tmp_path}/agents.py:load"]) == 0
    assert "FLAGGED: the 5 seeds give only 1 distinct" in capsys.readouterr().out


def test_a_row_says_that_its_seeds_are_of_two_programs(tmp_path, only_given_entries):
    record = record_of("signal-ppo")
    record["runs"][0]["code"] = ["edited"]
    (tmp_path / "x.json").write_text(json.dumps(record))
    assert main(["leaderboard", str(tmp_path / "x.json"), "--out", str(tmp_path)]) == 0
    assert "| 10, from 2 programs |" in (tmp_path / "leaderboard.md").read_text("utf-8")


def rows_of(*paths):
    assert main(["leaderboard", *map(str, paths), "--out", str(paths[0].parent)]) == 0
    return json.loads((paths[0].parent / "leaderboard.json").read_text("utf-8"))["rows"]


def test_a_row_states_what_an_outsiders_training_used(tmp_path, only_given_entries):
    (tmp_path / "agents.py").write_text(AGENTS)
    flags = [x for name, value in ABOUT.items() for x in (f"--{name}", str(value))]
    stated = ["--pretraining", "On the labels", "--built-in", "None.", "--settings", "rate=0.5"]
    command = ["evaluate", "signal", f"{tmp_path}/agents.py:load", "--out", f"{tmp_path}/x.json"]
    assert main([*command, *flags, *stated]) == 0
    [row] = rows_of(tmp_path / "x.json")
    aids = row["pretraining"], row["further_views"], row["built_in"]
    assert aids == ("On the labels", None, "none") and row["settings"] == {"rate": 0.5}
    assert "| pretraining, aids not stated |" in (tmp_path / "leaderboard.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "used"),
    [
        ("attributes-gumbel-il", ["pretraining"]),
        ("ramp-plus", ["built_in"]),
        ("greg-unshared", ["further_views"]),
        ("greg-unshared-plus", ["further_views", "built_in"]),
        ("signal-rnn-hybrid", []),
    ],
)
def test_a_bundled_methods_aids_follow_from_its_record(name, used):
    record = record_of(name) | {"aids": {"pretraining": "none", "built_in": "none"}}
    assert [aid for aid, text in aids_of(record).items() if text != "none"] == used


def test_an_entry_of_version_1_is_ranked_only_if_it_has_every_split(tmp_path, only_given_entries):
    record = json.loads((DOCS.parent / "tests/released/0.1.0/entry.json").read_text())
    record["runs"][0]["scores"]["train_accuracy"] = 0.5
    (tmp_path / "whole.json").write_text(json.dumps(record))
    del record["runs"][0]["scores"]["train_accuracy"]
    (tmp_path / "short.json").write_text(json.dumps(record | {"method": "Short"}))
    whole, short = rows_of(tmp_path / "short.json", tmp_path / "whole.json")
    assert whole["seed_scores"][0] == 0.5 and whole["shared_rounds"]
    assert read_entry(tmp_path / "whole.json").record["runs"][0]["scores"]["score"] == 0.5
    assert short["score"] is None and short["test_accuracy"] == whole["test_accuracy"]
    table = (tmp_path / "leaderboard.md").read_text("utf-8")
    assert "| Short | unranked |" in table and "**Short**" not in table and "**Urns**" in table


def test_an_entry_that_appears_during_the_scoring_is_kept(tmp_path):
    def slow(seed):
        (tmp_path / "x.json").write_text("another command's")
        return perfect_code(seed)

    with pytest.raises(FileExistsError):
        emcomm_benchmarks.evaluate("signal", slow, out=tmp_path / "x.json", **ABOUT)
    assert (tmp_path / "x.json").read_text() == "another command's"


def test_only_a_replay_makes_a_row_recomputed(tmp_path, monkeypatch, capsys, only_given_entries):
    monkeypatch.chdir(tmp_path)
    Path("agents.py").write_text(AGENTS)
    flags = [x for name, value in ABOUT.items() for x in (f"--{name}", str(value))]
    evaluate = ["evaluate", "signal", "agents.py:load", "--out", "x.json", *flags]
    assert main(evaluate) == 0 and main(evaluate) == 1
    recompute = ["recompute", "x.json", "agents.py:load"]
    monkeypatch.setattr("emcomm_benchmarks.leaderboard.recomputation.LEDGER", tmp_path / "ledger")

    def row():
        assert main(["leaderboard", "x.json"]) == 0
        return re.search(r"\| mine .*", Path("leaderboard/leaderboard.md").read_text("utf-8"))[0]

    assert "self-reported" in row() and main(recompute) == 0 and "recomputed" in row()
    record = json.loads(Path("x.json").read_text())
    assert main([*evaluate[:3], "--out", "six.json", "--seeds", "0-5", *flags]) == 0
    record["runs"].append(json.loads(Path("six.json").read_text())["runs"][5])
    Path("x.json").write_text(json.dumps(record))
    assert "self-reported" in row()
    assert main(recompute) == 0 and "1 seed(s) replayed now, 5 earlier" in capsys.readouterr().out
    assert "recomputed" in row()
    record["runs"][1]["scores"]["test_accuracy"] += 0.005
    record["recomputed"] = True
    Path("x.json").write_text(json.dumps(record))
    assert main(recompute) == 1 and "Seed 1 of x.json states" in capsys.readouterr().err
    assert "self-reported" in row()


def test_an_error_in_the_users_code_keeps_its_traceback(tmp_path):
    (tmp_path / "agents.py").write_text(AGENTS.replace(".argmax(1)[:, None]", ".reshape(7, 3)"))
    with pytest.raises(RuntimeError, match=r"agents\.py") as caught:
        main(["evaluate", "signal", f"{tmp_path}/agents.py:load"])
    assert "cannot reshape" in str(caught.value.__cause__)


@pytest.mark.parametrize("name", ["index.html", "leaderboard.csv", "leaderboard.json"])
def test_another_file_is_not_taken_for_an_old_leaderboard(name, tmp_path, only_given_entries):
    (tmp_path / name).write_text("my site")
    assert main(["leaderboard", "--out", str(tmp_path)]) == 1
    assert [path.read_text() for path in tmp_path.glob("*.*")] == ["my site"]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda x: x.pop("runs"), "malformed: runs"),
        (lambda x: x.update(benchmark_version=3), "benchmark version 3"),
        (lambda x: x.update(format=2), "newer emcomm-envs"),
        (lambda x: x.update(runs=x["runs"][:4]), "short of seeds: it has 4"),
        (lambda x: x["runs"].pop(2), "none left out"),
        (lambda x: x["runs"][3].update(status="failed"), "unfinished: seed 3"),
        (lambda x: x["runs"][0].update(train_rounds=None), "train_rounds"),
        (lambda x: x["runs"][0]["scores"].update(test_accuracy=1.2), "from 0 to 1"),
        (lambda x: x["runs"][0]["scores"].update(posdis=float("nan")), "finite"),
        (lambda x: x["runs"][0]["scores"].pop("shuffled_accuracy"), "shuffled_accuracy"),
        (lambda x: x["runs"][0]["scores"].update(train_accuracy=-1), "from 0 to 1"),
        (lambda x: x["runs"][0]["scores"].update(score=1), "not its lowest accuracy"),
        (
            lambda x: x.update(own_rounds=True) or x["runs"][1]["scores"].pop("mixed_accuracy"),
            "mixed_accuracy of seed 1",
        ),
        (lambda x: x.update(aids={"pretraining": 3}), "pretraining must be a text"),
        (lambda x: x.update(aids={"luck": "some"}), "aids may state only"),
        (lambda x: x.update(data_checksum="0" * 24), "other data"),
        (lambda x: x["train_options"].update(data="mine.npz"), "other data"),
        (lambda x: x["train_options"].update(fold=1), "train_options"),
        (lambda x: x["train_options"].update(max_len=9), "train_options"),
        (lambda x: x["eval_options"].update(rounds=50), "eval_options"),
        (lambda x: x.update(env_id="emcomm/spring_mass-v0"), "in no task"),
        (lambda x: x.update(track="reward"), "of the track 'gradients'"),
        (lambda x: x.update(method="two\nlines"), "printable"),
    ],
)
def test_a_bad_record_is_refused_with_the_reason(spoil, reason, tmp_path, capsys):
    record = record_of("ramp-plus")
    spoil(record)
    (tmp_path / "bad.json").write_text(json.dumps(record))
    assert main(["leaderboard", str(tmp_path / "bad.json"), "--out", str(tmp_path / "site")]) == 1
    errors = capsys.readouterr().err
    assert "bad.json" in errors and reason in errors and not (tmp_path / "site").exists()


def test_a_default_that_is_spelt_out_is_the_same_task(tmp_path):
    record = record_of("ramp-plus")
    for name in ("train_options", "eval_options"):
        record[name]["senders_per_scene"] = 4
    (tmp_path / "result.json").write_text(json.dumps(record))
    assert read_entry(tmp_path).task.name == "ramp"


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=5,
)


@pytest.mark.parametrize("name", ["signal-ppo", "greg-onehot-ppo"])
@given(data=st.data())
def test_any_damage_is_refused_or_harmless(name, tmp_path_factory, data):
    record = record_of(name)
    run = record["runs"][0]
    part = data.draw(st.sampled_from([record, run, run["scores"], run["language"]]))
    part[data.draw(st.sampled_from(sorted(part)))] = data.draw(ANY_JSON)
    path = tmp_path_factory.mktemp("damaged") / "entry.json"
    path.write_text(json.dumps(record))
    try:
        entry = read_entry(path)
        pictures_of(entry)
        assert "greg" not in name or len(drawing_topsims(entry)) <= len(record["runs"])
    except ValueError as error:
        assert "entry.json" in str(error)
    else:
        assert all(0 <= value <= 1 for value in values_of(entry.record, "test_accuracy"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["signall", "agents.py:load"], "Did you mean 'signal'"),
        (["signal", "agents.py"], "FILE.py:FUNCTION"),
        (["signal", "agents.py:lod"], "no function 'lod'"),
        (["signal", "absent.py:load"], "absent.py"),
        (["signal", "agents.py:load", "--out", "x.json"], "must state its method, track"),
        (["signal", "agents.py:load", "--seeds", "1-5"], "from 0 up"),
        (["signal", "agents.py:load", "--train-rounds", "1", "2"], "each of the 5 seeds"),
        (["ramp", "agents.py:load"], "no callable for sender_a_0"),
    ],
)
def test_a_mistake_gets_one_line(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("agents.py").write_text(AGENTS)
    assert main(["evaluate", *arguments]) == 1
    errors = capsys.readouterr().err
    assert message in errors and errors.count("\n") == 1
