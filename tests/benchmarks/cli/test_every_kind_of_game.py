"""Dialogues and games without an accuracy go through every command that reads a run."""

import json

import numpy as np
import pytest

import emcomm_envs
from emcomm_benchmarks import collect
from emcomm_benchmarks.cli import main
from emcomm_benchmarks.scoring.language_files.export import as_json_lines
from emcomm_envs import language, make_game, messages_about, scripted


def exported(game, policies):
    return [json.loads(line) for line in as_json_lines(game, policies).splitlines()]


@pytest.mark.parametrize(
    ("env_id", "score", "refusal"),
    [
        ("circle", "test_reward/receiver", "is in no task"),
        ("task_and_talk", "test_accuracy", "is short of seeds: it has 2"),
    ],
)
def test_a_run_goes_through_every_command(
    env_id, score, refusal, tmp_path, monkeypatch, in_process, capsys
):
    monkeypatch.chdir(tmp_path)
    training = ["reinforce", f"emcomm/{env_id}-v0", "--settings", "rounds=256", "--seeds", "0-1"]
    assert main(["sweep", *training, "--grid", "hidden=[4]", "--out", "grid"]) == 0
    assert main(["train", *training[:4], "hidden=4", "--out", "grid/hidden=4"]) == 0
    assert collect("grid")[score].notna().tolist() == [True, True]
    assert main(["compare", "grid/hidden=4", "grid/hidden=4/result.json"]) == 0
    assert main(["analyze", "grid/hidden=4", "--out", "measures.csv"]) == 0
    assert "cross_play/1" in (tmp_path / "measures.csv").read_text("utf-8")
    assert main(["export", "grid/hidden=4", "said.jsonl"]) == 0
    assert main(["leaderboard", "grid/hidden=4"]) == 1
    assert refusal in capsys.readouterr().err


@pytest.mark.parametrize("env_id", ["attributes", "ramp", "task_and_talk", "greg_onehot"])
def test_an_export_says_the_split_and_which_answers_were_right(env_id):
    game = make_game(f"emcomm/{env_id}-v0")
    policies = scripted(game)
    rows = exported(game, policies)
    held_out = game.world.labels.held_out[0]
    assert [row["split"] for row in rows] == np.where(held_out, "test", "train").tolist()
    assert all(row["right"] and row["referent"] in row["referents"] for row in rows)

    [seat] = [seat for seat, role in game.role_of.items() if role.questions]
    rows = exported(game, {**policies, seat: lambda x: 0 * np.array(policies[seat](x))})
    for row in rows:
        asked = {name: x for name, x in row["right_answer"].items() if x is not None}
        assert row["right"] == (asked.items() <= row["answer"].items())
    assert not all(row["right"] for row in rows)


def test_an_exported_dialogue_has_every_turn_as_said_and_as_heard():
    game = make_game("emcomm/attributes-v0", exchanges=2, erasure=0.5)
    rows = exported(game, scripted(game))
    for row in rows:
        first, question, second = row["dialogue"]
        assert (first["seat"], question["seat"], second["turn"]) == ("sender_0", "receiver_0", 2)
        assert first["said"] + second["said"] == row["message"]
        assert all(y in (x, None) for x, y in zip(first["said"], first["heard"], strict=True))
    assert 0.4 < np.mean([x is None for row in rows for x in row["dialogue"][0]["heard"]]) < 0.6


def test_an_export_without_accuracy_has_each_seats_reward():
    game = make_game("emcomm/circle-v0")
    rows, result = exported(game, scripted(game)), emcomm_envs.evaluate(game, scripted(game))
    assert {row["right"] for row in rows} == {None}
    for seat, reward in result.rewards.items():
        assert np.mean([row["rewards"][seat] for row in rows]) == pytest.approx(reward, abs=0.02)


@pytest.mark.parametrize("exchanges", [1, 2])
def test_one_call_gives_the_message_about_a_referent(exchanges):
    game = make_game("emcomm/attributes-v0", exchanges=exchanges)
    policies, name = scripted(game), game.world.labels.attributes[1]
    messages, bins = language(game, policies)
    assert np.array_equal(messages_about(game, policies, 7), messages[[7]])
    assert np.array_equal(messages_about(game, policies, {name: 2}), messages[bins[:, 1] == 2])
    for wrong in (-1, {name: 99}, {"weight": 0}):
        with pytest.raises(ValueError, match=r"referent|bin of|Unknown attribute"):
            messages_about(game, policies, wrong)
