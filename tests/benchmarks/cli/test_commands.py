import json
import re
from contextlib import suppress
from dataclasses import asdict, replace

import pytest
from filelock import FileLock

import emcomm_baselines
import emcomm_envs
from emcomm_baselines import METHODS
from emcomm_benchmarks.cli import main
from emcomm_benchmarks.papers import EXPERIMENTS
from emcomm_benchmarks.papers.graphical import figures as graphical
from emcomm_benchmarks.papers.graphical.paper import PAPER as GRAPHICAL_PAPER
from emcomm_benchmarks.papers.physics import figures as physics
from emcomm_benchmarks.runs.plans import differences, make_plan
from emcomm_benchmarks.runs.records import (
    committed_record,
    finished_runs,
    headline_scores,
    read_json,
    values_of,
    write_json,
)
from emcomm_benchmarks.scoring.labels import label_of

GAME = ["emcomm/ramp-v0", "--options", "observation=trajectory", "frames=2", "senders_per_scene=1"]
TRAIN = ["train", "gumbel-il", *GAME, "--settings", "epochs=4", "oracle_epochs=1"]
COMMITTED = [name for name in EXPERIMENTS if committed_record(name)]


def scores(folder):
    return {run["seed"]: run["scores"] for run in read_json(folder / "result.json")["runs"]}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "with a space"
    assert main([*TRAIN, "--seeds", "0-1", "--out", str(folder)]) == 0
    return folder


def test_the_record_can_be_recomputed_from_the_saved_agents(finished):
    record = json.loads((finished / "result.json").read_text())
    assert record["format"] == 1 and record["config"]["epochs"] == 4
    for run in record["runs"]:
        policies = emcomm_baselines.load(finished, run["seed"])
        options = record["eval_options"] | {"seed": run["eval_seed"]}
        result = emcomm_envs.evaluate(record["env_id"], policies, **options)
        assert result.accuracy == run["scores"]["test_accuracy"]
    assert [run["eval_seed"] for run in record["runs"]] == [0, 1_000]
    assert (finished / "figure.png").read_bytes().startswith(b"\x89PNG")


def test_a_rerun_trains_nothing_and_loses_nothing(finished, capsys):
    before = (finished / "result.json").read_bytes()
    assert main([*TRAIN, "--seeds", "1", "--out", str(finished)]) == 0
    assert (finished / "result.json").read_bytes() == before
    assert "PosDis" in capsys.readouterr().out


def test_adding_a_seed_leaves_a_record_that_predates_a_setting_as_it_was(finished, tmp_path):
    older = read_json(finished / "result.json")
    del older["config"]["weight_decay"]
    write_json(tmp_path / "result.json", older)
    assert main([*TRAIN, "--seeds", "2", "--out", str(tmp_path)]) == 0
    grown = read_json(tmp_path / "result.json")
    assert grown["runs"].pop()["seed"] == 2 and grown == older


def test_a_record_alone_is_continued(finished, tmp_path):
    (tmp_path / "result.json").write_bytes((finished / "result.json").read_bytes())
    assert main([*TRAIN, "receivers=1", "--out", str(tmp_path)]) == 1
    assert main([*TRAIN, "--seeds", "1-2", "--out", str(tmp_path)]) == 0
    assert list(scores(tmp_path)) == [0, 1, 2]
    assert [folder.name for folder in tmp_path.glob("seed-*")] == ["seed-2"]
    write_json(tmp_path / "result.json", committed_record("ramp-four-senders"))
    assert main([*TRAIN, "--out", str(tmp_path)]) == 1


def test_a_damaged_seed_is_named(tmp_path, capsys):
    (tmp_path / "seed-0").mkdir()
    (tmp_path / "seed-0" / "run.json").write_text('{"format": 1}')
    assert main([*TRAIN, "--out", str(tmp_path)]) == 1
    assert "run.json is damaged" in capsys.readouterr().err


def test_another_configuration_or_process_is_kept_out(finished, capsys):
    before = (finished / "result.json").read_bytes()
    assert main([*TRAIN, "receivers=1", "--out", str(finished)]) == 1
    assert "other config" in capsys.readouterr().err
    with FileLock(finished / ".locks" / "driver"):
        assert main([*TRAIN, "--out", str(finished), "--overwrite"]) == 1
    assert main([*TRAIN, "epochs=0", "--out", str(finished), "--overwrite"]) == 1
    assert (finished / "result.json").read_bytes() == before


def test_a_stranger_result_goes_only_when_asked_and_divergence_is_recorded(tmp_path):
    (tmp_path / "result.json").write_text("mine")
    (tmp_path / "seed-0-backup").mkdir()
    (tmp_path / "seed-0-backup" / "run.json").write_text("mine")
    diverging = [*TRAIN, "sender_rate=1e30", "--out", str(tmp_path)]
    assert main(diverging) == 1 and (tmp_path / "result.json").read_text() == "mine"
    assert main([*diverging, "--overwrite"]) == 1
    assert read_json(tmp_path / "result.json")["runs"][0]["status"] == "failed"
    assert (tmp_path / "seed-0-backup" / "run.json").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["reproduce", "ramp-four-sender"], "Did you mean 'ramp-four-senders'"),
        ([*TRAIN, "--seeds", "-1"], "A seed is a number"),
        ([*TRAIN, "--device", "gpu"], "device 'gpu'"),
        ([*TRAIN, "epochs"], "NAME=VALUE"),
        (["train", "gumbel", *GAME, "split=test"], "split is not an option"),
        (["train", "reinforce", *GAME, "rounds=256"], "give it as a setting"),
        ([*TRAIN, "vocab_size=3"], "an option of the game"),
        (["reproduce", "cifar-two"], "--data has no cifar100.npz"),
        (["reproduce", "collision-large"], "emcomm dataset collision --backbone dinov2-large"),
        ([*TRAIN, "--scheduler", "127.0.0.1:1", "--workers", "2"], "drop --workers"),
        (["dataset", "ramp", "--count", "3"], "count of ramp scenes"),
    ],
)
def test_a_mistake_gets_one_line(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(arguments) == 1
    errors = capsys.readouterr().err
    assert message in errors and errors.count("\n") == 1
    assert not (tmp_path / "runs").exists()


def test_one_table_can_be_listed_alone(capsys):
    assert main(["list", "methods"]) == 0
    listed = capsys.readouterr().out
    assert all(name in listed for name in METHODS) and "emcomm/" not in listed


def test_the_help_names_a_commands_arguments(capsys):
    with pytest.raises(SystemExit):
        main(["evaluate", "--help"])
    assert "TASK AGENTS" in capsys.readouterr().out


def test_a_made_data_set_can_be_played_and_is_not_overwritten(tmp_path):
    path = tmp_path / "small.npz"
    arguments = ["dataset", "ramp", "--backbone", "trajectory", "--count", "50", "--out", str(path)]
    assert main(arguments) == 0 and main(arguments) == 1
    assert emcomm_envs.make_game("emcomm/ramp-v0", data=path).world.features.shape == (50, 24, 6)


@pytest.mark.slow
def test_a_drawing_run_is_scored_and_drawn(tmp_path):
    arguments = ["train", "curves", "emcomm/greg_onehot-v0", "--settings", "rounds=300"]
    assert main([*arguments, "--out", str(tmp_path)]) == 0
    assert scores(tmp_path)[0]["auto_accuracy"] > 0.8 > scores(tmp_path)[0]["one_feature_accuracy"]


@pytest.mark.parametrize("name", COMMITTED)
def test_a_committed_record_is_of_todays_experiment_and_data(name, capsys):
    record, experiment = committed_record(name), EXPERIMENTS[name]
    plan = None
    if experiment.options.get("observation") != "frames":  # which take minutes to film
        with suppress(FileNotFoundError):
            plan = make_plan(replace(experiment, own_rounds="own_rounds" in record))
    if plan:
        assert differences(record, plan) == []
    else:  # its data does not ship, so only the checksum cannot be compared
        config = (
            METHODS[experiment.method].configured(experiment.settings) if record["config"] else None
        )
        today = {"train_options": experiment.options, "config": asdict(config) if config else {}}
        assert differences(record, record | today) == []
        assert record.get("analyses", {}) == experiment.analyses
    assert main(["reproduce", name, "--report"]) == 0
    score = headline_scores(finished_runs(record)[0])[0]
    values, scale = values_of(record, score), 100 if score == "test_accuracy" else 1
    shown = re.search(rf"{label_of(score)} +(-?[\d.]+)", capsys.readouterr().out)[1]
    assert float(shown) / scale == pytest.approx(sum(values) / len(values), abs=0.00051)


def test_each_kind_of_record_has_a_figure(tmp_path):
    names = ["ramp-plus", "zipf-lazimpa", "greg-onehot", "greg-onehot-pixels", "ramp-drawings-ppo"]
    assert main(["reproduce", *names, "--report", "--out", str(tmp_path)]) == 0
    assert {path.stem for path in tmp_path.glob("*.png")} == set(names)


def test_the_papers_figures_are_drawn_from_the_records(tmp_path):
    drawn = [path.name for path in physics.save_paper_figures(tmp_path) if path.stat().st_size]
    assert drawn == [f"physics-figure-{number}.png" for number in (1, 2, 3, 4)]


@pytest.mark.slow
def test_every_figure_on_the_graphical_papers_page_is_drawn_from_the_records(tmp_path):
    drawn = {path.name for path in graphical.save_paper_figures(tmp_path) if path.stat().st_size}
    assert drawn == set(GRAPHICAL_PAPER.figures)


def test_a_newer_setting_at_its_default_does_not_part_a_folder_from_its_run():
    plan = make_plan(EXPERIMENTS["ramp-plus"])
    older = plan | {"config": {k: v for k, v in plan["config"].items() if k != "jitter"}}
    assert differences(older, plan) == []
    assert differences(older, plan | {"config": plan["config"] | {"jitter": 1.0}}) == ["config"]
