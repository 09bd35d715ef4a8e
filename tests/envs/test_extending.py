"""A new world or channel is one module and one line in the catalogue."""

import sys
from dataclasses import dataclass

import numpy as np
import pytest
from gymnasium.spaces import MultiDiscrete
from pettingzoo.test import parallel_api_test

import emcomm_baselines
import emcomm_envs
from emcomm_envs import World, registry
from emcomm_envs.catalogue import CHANNELS, Recipe
from emcomm_envs.channels.channel import Channel
from emcomm_envs.worlds.labels import Labels
from emcomm_envs.worlds.recognition import Recogniser

ID = "emcomm/dials-v0"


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
def registered(monkeypatch):
    for package in ("worlds", "channels"):
        monkeypatch.setitem(sys.modules, f"emcomm_envs.{package}.new", sys.modules[__name__])
    monkeypatch.setitem(CHANNELS, "lamps", "new:Lamps")
    recipe = Recipe("Name the dial", "new:Dials", task="reconstruction", channel="lamps")
    monkeypatch.setitem(registry._RECIPES, ID, recipe)


def test_they_take_options_conform_and_render():
    env = emcomm_envs.make(ID, dials=6, lamps=3, noise=0.1, render_mode="rgb_array")
    parallel_api_test(env, num_cycles=10)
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
