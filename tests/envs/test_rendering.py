import pickle
import subprocess
import sys

import numpy as np
import pytest
from pettingzoo.test import render_test
from samples.games import grid_world

import emcomm_envs
from emcomm_envs import Transcript, World, make, make_game
from emcomm_envs.extras import MissingExtraError
from emcomm_envs.rendering import render_round
from emcomm_envs.rendering.canvas import CHOSEN, INK, RIGHT, WRONG, Canvas
from emcomm_envs.rendering.referents import draw_referent
from emcomm_envs.rendering.strobe import strobe_of
from emcomm_envs.worlds.world import FeatureTable

NEED_DOWNLOADS = ("cifar", "physics101")
PHOTOGRAPHS = np.random.default_rng(0).integers(256, size=(100, 20, 6, 8, 3), dtype=np.uint8)
GAMES = [
    *((id_, {}) for id_ in emcomm_envs.ids() if not any(name in id_ for name in NEED_DOWNLOADS)),
    *(("emcomm/ramp-v0", {"channel": name}) for name in ("continuous", "drawing", "pixels")),
    ("emcomm/ramp-v0", {"task": "discrimination", "sender_sees_context": True}),
    ("emcomm/ramp-v0", {"task": "reconstruction", "observation": "trajectory", "frames": 5}),
    ("emcomm/ramp-v0", {"data": FeatureTable(grid_world().labels, PHOTOGRAPHS)}),
    ("emcomm/spring_mass-v0", {"senders_per_scene": 20, "views": "whole", "max_len": 70}),
    ("emcomm/ramp-v0", {"exchanges": 3, "erasure": 0.5, "back_channel": "continuous"}),
    ("emcomm/greg_onehot-v0", {"exchanges": 12, "erasure": 0.5}),
    ("emcomm/zipf-v0", {"inputs": 1_000, "vocab_size": 10_000}),
    ("emcomm/attributes-v0", {"n_attributes": 12, "n_values": 2}),
    ("emcomm/greg_onehot-v0", {"features": 22, "split": "test", "sender_sees_context": True}),
]


@pytest.fixture(autouse=True)
def no_screen(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


def renders_of_a_round(env, mode):
    env.reset(seed=0)
    renders = [env.render(mode)]
    while env.agents:
        for number, seat in enumerate(env.agents):
            env.action_space(seat).seed(number)
        env.step({seat: env.action_space(seat).sample() for seat in env.agents})
        renders.append(env.render(mode))
    return renders


def played(mode, game, dealt, messages, answer):
    said = game.advance(Transcript(dealt), dict(zip(game.senders, messages, strict=True)))
    answer = np.reshape(answer, game.action_space("receiver_0").shape)
    return render_round(mode, game, game.advance(said, {"receiver_0": answer}))


def has_colour(frame, colour):
    return (frame == colour).all(axis=-1).any()


@pytest.mark.parametrize(("env_id", "options"), GAMES)
def test_each_step_adds_to_the_picture_and_the_text(env_id, options):
    env = make(env_id, **options)
    frames, texts = (renders_of_a_round(env, mode) for mode in ("rgb_array", "ansi"))
    assert {(frame.shape, frame.dtype.name) for frame in frames} == {((416, 848, 3), "uint8")}
    assert len({frame.tobytes() for frame in frames}) == len(set(texts)) == 1 + len(env.game.turns)


def test_the_picture_and_the_text_tell_right_from_wrong():
    game = make_game("emcomm/signal-v0", channel="continuous")
    dealt, message = game.deal(np.random.default_rng(0), 1).rows(0), np.ones((1, 10))
    right, wrong = dealt.answers, (dealt.answers + 1) % 5
    won, lost = (played("rgb_array", game, dealt, message, a) for a in (right, wrong))
    assert has_colour(won, RIGHT) and has_colour(won, CHOSEN) and not has_colour(won, WRONG)
    assert has_colour(lost, RIGHT) and has_colour(lost, WRONG)
    assert played("ansi", game, dealt, message, wrong).endswith(
        f"object: answer {wrong[0]}, right answer {right[0]}\nWrong, reward 0.00"
    )


def test_text_stops_at_the_end_symbol_and_names_the_scenes():
    game = make_game("emcomm/ramp-v0", senders_per_scene=1, max_len=3, eos=0)
    dealt = game.deal(np.random.default_rng(0), 1).rows(0)
    text = played("ansi", game, dealt, np.array([[3, 0, 2], [1, 2, 4]]), np.array([1, 0]))
    assert "sender_a_0 says 3 0\nsender_b_0 says 1 2 4\nelasticity: answer A," in text
    assert "friction: answer B," in text


def test_only_a_shipped_scene_set_is_drawn_from_its_trajectories():
    ramp = make_game("emcomm/ramp-v0").world
    assert strobe_of(ramp).scenes.name == "ramp"
    assert strobe_of(pickle.loads(pickle.dumps(ramp))).world_frames == strobe_of(ramp).world_frames
    # These two have the ramp's very labels.
    assert strobe_of(make_game("emcomm/flat_drop-v0").world).scenes.name == "flat_drop"
    assert strobe_of(FeatureTable(ramp.labels, ramp.features[::-1])) is None
    few = make_game("emcomm/ramp-v0", observation="trajectory", frames=4).world
    assert tuple(strobe_of(few).world_frames)[::3] == (0, 23)


def card(world, referent, frames=None):
    canvas = Canvas(300, 200)
    draw_referent(canvas, canvas.area, world, np.array([referent]), frames)
    return canvas.frame()


def test_a_spring_is_drawn_where_its_mass_is():
    world, depths = make_game("emcomm/spring_mass-v0").world, []
    for referent, frame in np.ndindex(len(world.labels) // 100, world.frames):
        rows, _ = (card(world, 100 * referent, [frame]) == CHOSEN).all(axis=-1).nonzero()
        depths.append(rows.mean())
    positions = make_game("emcomm/spring_mass-v0", encoder="raw").world.features[::100, :, 0]
    assert np.corrcoef(depths, positions.ravel())[0, 1] > 0.999


def test_a_quadrant_of_a_scene_shows_shapes_only_if_its_features_count_some():
    world = make_game("emcomm/abstract_scenes-v0", encoder="raw").world
    counts = world.features[:5, :, 0]
    coloured = [np.ptp(card(world, x, [y]), axis=-1).max() > 50 for x, y in np.ndindex(5, 4)]
    assert coloured == (counts > 0).ravel().tolist() and 0 < sum(coloured) < 20


def test_names_are_plain_text():
    name = "$x^2$ [red]\x1b[2J\n質量" + "long" * 5_000
    values = np.arange(20.0)
    env = make("emcomm/ramp-v0", data=World.from_arrays(np.eye(20), {name: values}), views="whole")
    text = renders_of_a_round(env, "ansi")[0]
    assert "$x^2$ [red] [2J 質量long" in text and len(text.splitlines()) == 2
    assert len(renders_of_a_round(env, "rgb_array")) == 3

    canvas = Canvas(300, 20)
    canvas.text(canvas.area._replace(width=100), "long" * 5_000, 16, INK, "l")
    inked = np.flatnonzero((canvas.frame() < 128).any(axis=(0, 2)))
    assert 80 < inked.max() <= 100


def test_a_batch_shows_its_first_round():
    envs = emcomm_envs.make_batched("emcomm/zipf-v0", 64, render_mode="ansi")
    observations, _ = envs.reset(seed=0)
    assert envs.render() == f"sender sees object {observations['sender_0'][0, 1:].argmax()}"


def test_the_window_shows_the_frame_until_it_is_closed():
    import pygame

    render_test(lambda **options: emcomm_envs.make_aec("emcomm/signal-v0", **options))
    env = make("emcomm/signal-v0", render_mode="human")
    env.reset(seed=0)
    assert env.render() is None
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert np.array_equal(shown, pickle.loads(pickle.dumps(env)).render("rgb_array"))
    env.close()
    assert pygame.display.get_surface() is None


def test_the_window_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    with pytest.raises(MissingExtraError, match=r"\[play\] extra"):
        renders_of_a_round(make("emcomm/signal-v0"), "human")


def test_a_plain_install_draws_and_only_drawing_loads_pillow():
    code = (
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['pygame', 'torch', 'matplotlib', 'pybullet']))\n"
        "import emcomm_envs\n"
        "env = emcomm_envs.make('emcomm/ramp-v0')\n"
        "env.reset(), env.render('ansi'), env.close()\n"
        "print('PIL' in sys.modules, env.render('rgb_array').shape)"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "False (416, 848, 3)\n", result.stderr
