"""Worlds, tasks, channels and ids from outside the package, with public names only."""

import json
import runpy
from dataclasses import dataclass
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.spaces import MultiDiscrete

import emcomm_baselines
import emcomm_envs
from emcomm_benchmarks.cli import main
from emcomm_envs import Channel, Labels, Recogniser, World

EXAMPLE = Path(__file__).parent.parent.parent / "examples" / "own_game.py"
ID = "lab/dials-v0"


class Dials(World):
    """One of a few dials is turned up, by a different amount each time."""

    frames, bounds = 1, (0.0, 1.0)

    def __init__(self, dials=4):
        bins = np.arange(dials)[:, None]
        self.labels = Labels(("dial",), bins.astype(float), bins, np.zeros((1, dials), bool))
        self.frame_shape = (dials,)

    def perspectives(self, rng, referents, split):
        return np.stack([referents, rng.integers(5, 11, referents.shape)], axis=-1)

    def look(self, perspectives, frames):
        seen = np.eye(len(self.labels))[perspectives[..., 0]] * perspectives[..., 1:] / 10
        return np.float32(seen[..., None, :].take(frames, axis=-2))

    def recogniser(self, frames, fold):
        return Recogniser(lambda seen: seen[:, 0].argmax(1), np.arange(len(self.labels)))

    def contents(self):
        return ()


@dataclass(frozen=True)
class Lamps(Channel):
    """A row of lamps, seen twice in a mirror."""

    lamps: int = 2

    @property
    def percept_shape(self):
        return 2, self.lamps

    def action_space(self):
        return MultiDiscrete([2] * self.lamps)

    def transmit(self, actions):
        return np.stack([actions, actions[..., ::-1]], axis=-2, dtype=np.float32)


@pytest.fixture(autouse=True)
def registered():
    emcomm_envs.register(ID, Dials, "reconstruction", Lamps, summary="Name the dial")


def test_they_take_options_conform_and_render():
    env = emcomm_envs.make(ID, dials=6, lamps=3, noise=0.1, render_mode="rgb_array")
    emcomm_envs.check_game(env.game, exchanges=2)
    assert env.game.layout("receiver_0")["messages"] == (1, 2, 3)
    env.reset(seed=0)
    silent = env.render()
    env.step({"sender_0": np.ones(3, int)})
    assert (env.render() != silent).any() and "says" in env.render("ansi")


@pytest.mark.parametrize(("lamps", "accuracy"), [(2, 1), (1, 0.5)])
def test_scripted_players_use_all_the_room_there_is(lamps, accuracy):
    game = emcomm_envs.make_game(ID, lamps=lamps)
    result = emcomm_envs.evaluate(game, emcomm_envs.scripted(game))
    assert result.accuracy == pytest.approx(accuracy, abs=0.03)


def test_a_method_learns_them():
    game = emcomm_envs.make_game(ID, lamps=4)
    trained = emcomm_baselines.train("reinforce", game, rounds=25_000)
    assert emcomm_envs.evaluate(game, trained.policies).accuracy > 0.7


def test_an_id_works_in_both_registries_and_in_their_workers():
    assert ID in emcomm_envs.ids()
    assert pettingzoo.make("aec", ID, dials=3).action_space("receiver_0").n == 3
    assert pettingzoo.make("parallel", ID).action_space("receiver_0").n == 4
    assert gymnasium.make(ID, dials=3).action_space.n == 3
    assert gymnasium.make_vec(ID, 2).reset(seed=0)[0].shape == (2, 5)
    runpy.run_path(str(EXAMPLE))
    emcomm_envs.register(
        "lab/three-v0", emcomm_envs.make_game("lab/swap-v0").world, "reconstruction"
    )
    envs = gymnasium.make_vec("lab/three-v0", 1, "async", {"context": "spawn"})
    assert envs.reset(seed=0)[0].shape == (1, 11) and envs.single_action_space.n == 3
    envs.close()


def test_a_channel_or_a_task_serves_any_id_by_name_by_class_or_ready_made():
    emcomm_envs.register_channel("lamps", Lamps)
    emcomm_envs.register_task("swap", runpy.run_path(str(EXAMPLE))["Swap"])
    for channel, options in ("lamps", {"lamps": 3}), (Lamps, {"lamps": 3}), (Lamps(3), {}):
        assert emcomm_envs.make_game("emcomm/ramp-v0", channel=channel, **options).channel == Lamps(
            3
        )
    ready = emcomm_envs.Symbols(2, 7)
    assert emcomm_envs.make_game("emcomm/zipf-v0", channel=ready).channel == ready
    game = emcomm_envs.make_game("emcomm/signal-v0", task="swap", bob_remembers=False)
    assert game.seats == ["alice_0", "bob_0"] and "step" not in game.layout("bob_0")
    asking = emcomm_envs.make_game(ID, exchanges=2, back_channel="lamps", back_lamps=5)
    assert asking.layout("sender_0")["messages"] == (1, 2, 5)


@pytest.mark.parametrize(
    ("arguments", "defaults", "message"),
    [
        (("emcomm/signal-v0", Dials, "reconstruction"), {}, "namespace of yours"),
        (("dials", Dials, "reconstruction"), {}, "like 'lab/mine-v0'"),
        (("lab/x-v0", Dials, "reconstrution"), {}, "Did you mean 'reconstruction'"),
        (("lab/x-v0", Dials, "reconstruction"), {"vocab_sise": 3}, "Did you mean 'vocab_size'"),
        (("lab/x-v0", Dials, emcomm_envs.Dealer), {}, "is a Dealer. Give the task"),
        (("lab/x-v0", "Dials", "reconstruction"), {}, "world must be"),
    ],
)
def test_a_wrong_registration_is_named(arguments, defaults, message):
    with pytest.raises(ValueError, match=message):
        emcomm_envs.register(*arguments, **defaults)
    assert "lab/x-v0" not in emcomm_envs.ids()


def test_a_task_in_the_place_of_the_world_is_named():
    emcomm_envs.register("lab/x-v0", emcomm_envs.Reconstruction, Dials)
    with pytest.raises(ValueError, match="got a Reconstruction for the world"):
        emcomm_envs.make("lab/x-v0")


def test_the_example_is_short_public_and_conforms():
    text = EXAMPLE.read_text("utf-8")
    assert len(text.splitlines()) < 60 and "from emcomm_envs." not in text
    page = (EXAMPLE.parent.parent / "docs" / "own-games.md").read_text("utf-8")
    assert text[text.index("from dataclasses") : text.index("\nif __name__")] in page
    runpy.run_path(str(EXAMPLE))
    for exchanges in (1, 3):
        emcomm_envs.check_game("lab/swap-v0", exchanges=exchanges, bob_remembers=exchanges == 1)
    with pytest.raises(ValueError, match=r"players\(\) method"):
        emcomm_envs.scripted("lab/swap-v0")


def test_the_example_trains_in_a_worker_and_its_folder_runs_no_code(tmp_path, capsys, forget_games):
    run, said, code = str(tmp_path / "run"), str(tmp_path / "said.jsonl"), ["--code", str(EXAMPLE)]
    assert main(["train", "reinforce", "lab/swap-v0", "--out", run, *code, "--workers", "1"]) == 0
    scores = json.loads((tmp_path / "run" / "result.json").read_text())["runs"][0]["scores"]
    assert scores["test_accuracy"] == 1 and scores["shuffled_accuracy/alice"] < 0.4
    forget_games()
    assert main(["export", run, said]) == 1 and "--code FILE.py" in capsys.readouterr().err
    assert main(["export", run, said, *code]) == main(["analyze", run, *code]) == 0
    assert main(["list", *code]) == 0 and "lab/swap-v0" in capsys.readouterr().out
