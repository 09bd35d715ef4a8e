"""The score is the accuracy on the worst split, in new records and in stored ones."""

import json
import shutil
from pathlib import Path

import pytest

import emcomm_benchmarks
from emcomm_benchmarks.scoring.protocol import with_score

RELEASED = Path(__file__).parents[2] / "released" / "0.1.0" / "runs"
SPLITS = ("test_accuracy", "mixed_accuracy", "train_accuracy")


@pytest.mark.parametrize("worst", SPLITS)
def test_any_split_can_set_the_score(worst):
    scores = dict.fromkeys(SPLITS, 0.9) | {worst: 0.4, "shuffled_accuracy": 0.1}
    assert with_score({"scores": scores})["scores"]["score"] == 0.4


def test_the_held_out_split_alone_gives_no_score():
    run = {"scores": {"test_accuracy": 0.9}, "nulls": {"test_accuracy": 0.3}}
    assert with_score(run) == run


def test_a_stored_run_gains_its_score_when_read_and_new_seeds_store_theirs(tmp_path, in_process):
    folder = shutil.copytree(RELEASED / "ppo", tmp_path / "run")
    record = emcomm_benchmarks.train(
        "ppo",
        "emcomm/spring_mass-v0",
        out=folder,
        options={"encoder": "raw"},
        settings={"rounds": 1024, "hidden": 4},
    )
    new, old = json.loads((folder / "result.json").read_text("utf-8"))["runs"]
    lowest = [min(run["scores"][name] for name in SPLITS) for run in (new, old)]
    assert new["scores"]["score"] == lowest[0] and "score" not in old["scores"]
    assert new["nulls"]["score"] == new["nulls"]["train_accuracy"] < new["nulls"]["test_accuracy"]
    assert [run["scores"]["score"] for run in record["runs"]] == lowest
    assert list(emcomm_benchmarks.collect(folder)["score"]) == lowest
    assert emcomm_benchmarks.compare(folder, folder).loc["score", "seeds_a"] == 2
