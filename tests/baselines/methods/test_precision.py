"""A record says which precision ran, and a seed keeps its own from machine to machine."""

import pytest
import torch

import emcomm_baselines
from emcomm_baselines.training.trial import Trial
from emcomm_benchmarks.papers.analyses import AnalysisInput, analyse
from emcomm_benchmarks.runs.mixed_seeds import mixtures
from emcomm_envs import make_game

GUMBEL = {"epochs": 3, "oracle_epochs": 2, "batches_per_epoch": 2, "encoder_widths": (8,)}
RUNS = {
    "gumbel-il": ("spring_mass", {"encoder": "raw"}, GUMBEL | {"favour_hard_questions": True}),
    "lazimpa": ("zipf", {"inputs": 10, "max_len": 4}, {"steps": 3, "batch_size": 8}),
    "curves": ("greg_onehot", {"channel": "pixels"}, {"rounds": 3}),
    "rnn-hybrid": ("signal", {}, {"rounds": 48, "batch_size": 16}),
    "hybrid-plus": ("shapes", {"candidates": 2}, {"rounds": 24, "batch_size": 8}),
}


def train(method, monkeypatch, bfloat16_is_fast, trial=0):
    monkeypatch.setattr(
        "emcomm_baselines.methods.stacked.bfloat16_is_fast", lambda _: bfloat16_is_fast
    )
    name, options, settings = RUNS[method]
    game = make_game(f"emcomm/{name}-v0", **options)
    return emcomm_baselines.train(method, game, trial, **settings)


def interrupt(_share):
    raise KeyboardInterrupt


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize("method", RUNS)
def test_a_seed_that_moves_to_another_machine_keeps_its_precision(
    method, fast, monkeypatch, tmp_path
):
    path = tmp_path / "checkpoint"
    trial = Trial(checkpoint=path, checkpoint_seconds=0, on_progress=interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(method, monkeypatch, fast, trial)
    resumed = train(method, monkeypatch, not fast, Trial(checkpoint=path))
    unbroken = train(method, monkeypatch, fast)
    assert resumed.notes["bfloat16"] is unbroken.notes["bfloat16"] is fast
    weights = (run.agents.state_dict() for run in (resumed, unbroken))
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_a_method_without_the_setting_says_that_it_ran_in_float32():
    trained = emcomm_baselines.train("gumbel-il-plus", "emcomm/spring_mass-v0", epochs=1)
    assert trained.notes == {"bfloat16": False}


@pytest.mark.parametrize("fast", [False, True])
def test_the_oracle_says_which_precision_ran(fast, monkeypatch):
    monkeypatch.setattr("emcomm_baselines.methods.stacked.bfloat16_is_fast", lambda _: fast)
    given = AnalysisInput(make_game("emcomm/spring_mass-v0", encoder="raw"), {}, 0)
    analyse(given, {"oracle": GUMBEL})
    assert given.notes == {"bfloat16": fast}


def test_seeds_that_did_not_run_alike_are_named():
    def mixtures_of(*notes):
        runs = [{"seed": x, "status": "finished", "notes": each} for x, each in enumerate(notes)]
        return list(mixtures({"runs": [*runs, {"seed": 9, "status": "failed"}]}))

    assert mixtures_of({"bfloat16": True}, {}, {"bfloat16": True}) == []
    assert mixtures_of({"bfloat16": True}, {"bfloat16": False, "standardised": True}) == [
        "Seed(s) 0 were trained in bfloat16, and 1 in float32.",
        "Seed(s) 1 saw standardised features, and 0 unscaled ones.",
    ]
