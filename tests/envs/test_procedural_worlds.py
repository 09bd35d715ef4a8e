import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from emcomm_envs import evaluate, make_game
from emcomm_envs.worlds import encoders
from emcomm_envs.worlds.abstract_scenes import Shapes, abstract_scenes, summarise_quadrants
from emcomm_envs.worlds.spring_mass import spring_mass

WORLDS = [spring_mass, abstract_scenes]


@pytest.mark.parametrize(
    ("name", "encoder", "checksum"),
    [
        ("spring_mass", "mlp", "2f93031aed5e68a58a449201"),
        ("spring_mass", "tiling", "c850b0c25113d446e7a9d2f9"),
        ("abstract_scenes", "mlp", "455d1b79f5502cfb0a612736"),
        ("abstract_scenes", "tiling", "26e6a06ca86da49f29a684d9"),
    ],
)
def test_an_id_is_one_exact_data_set(name, encoder, checksum):
    assert make_game(f"emcomm/{name}-v0", encoder=encoder).world.checksum == checksum


def test_the_mlp_equals_whole_number_arithmetic_and_so_does_not_depend_on_blas():
    numbers = spring_mass("raw", count=25).features.astype(np.float64)
    unit, rng = 2**20, np.random.default_rng(0)
    activations = np.rint(numbers * unit).astype(np.int64)
    for inputs, outputs in [(2, 128), (128, 256), (256, 384)]:
        drawn = rng.uniform(-1, 1, (inputs + 1, outputs)) / math.sqrt(inputs)
        layer = np.rint(drawn * unit).astype(np.int64)
        sums = activations @ layer[:-1] + layer[-1] * unit
        activations = np.rint(np.maximum(sums, 0) / unit).astype(np.int64)
    np.testing.assert_array_equal(encoders.encode(numbers, "mlp"), np.float32(sums / unit**2))


def test_tiling_scales_each_number_over_the_data_set_and_repeats():
    numbers = np.array([[[0.0, 10.0], [1.0, 30.0]], [[4.0, 20.0], [2.0, 10.0]]])
    tiled = encoders.encode(numbers, "tiling")
    assert tiled[0, 1].tolist() == [0.25, 1.0] * 192
    assert tiled[1, 0].tolist() == [1.0, 0.5] * 192


@pytest.mark.parametrize("make_world", WORLDS)
def test_twelve_scenes_a_cell_and_the_papers_cells_held_out(make_world):
    world = make_world()
    assert world.features.shape == (300, 4, 384)
    assert np.unique(world.labels.bins, axis=0, return_counts=True)[1].tolist() == [12] * 25
    held_out = np.unique(world.labels.bins[world.labels.held_out[0]], axis=0)
    assert held_out.tolist() == [[0, 1], [1, 3], [2, 0], [3, 4], [4, 2]]


@pytest.mark.parametrize("make_world", WORLDS)
def test_count_and_seed_change_the_scenes(make_world):
    first, second = (make_world("raw", count=60, scene_seed=seed) for seed in (1, 2))
    assert len(first.labels) == 60
    assert len(np.unique(first.labels.bins, axis=0)) == 25
    assert not np.array_equal(first.features, second.features)


@pytest.mark.parametrize("make_world", WORLDS)
def test_another_encoder_shows_the_same_scenes(make_world):
    first, second = (make_world(count=25, encoder_seed=seed) for seed in (0, 1))
    assert np.array_equal(first.labels.values, second.labels.values)
    assert not np.array_equal(first.features, second.features)


@pytest.mark.parametrize("make_world", WORLDS)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoder": "tile"}, "Did you mean 'tiling'"),
        ({"count": 24}, "count must be a whole number, from 25 to 50,000"),
        ({"count": 10**9}, "count must be"),
        ({"scene_seed": None}, "scene_seed must be"),
        ({"encoder_seed": -1}, "encoder_seed must be"),
        ({"encoder": "raw", "encoder_seed": 1}, "encoder_seed has no effect"),
    ],
)
def test_bad_options_are_named(make_world, options, message):
    with pytest.raises(ValueError, match=message):
        make_world(**options)


def test_springs_lie_in_their_bins():
    labels = spring_mass("raw").labels
    np.testing.assert_array_equal((labels.values - [1, 0.1]) // [1.8, 0.38], labels.bins)


@pytest.mark.parametrize("index", [0, 55, 170, 299])
def test_springs_obey_their_equation_of_motion(index):
    world = spring_mass("raw")
    stiffness, damping = world.labels.values[index]

    def rates(_, state):
        return state[1], -stiffness * state[0] - damping * state[1]

    solved = solve_ivp(rates, (0, 1.5), (1, -damping / 2), t_eval=(0, 0.5, 1, 1.5), rtol=1e-9)
    np.testing.assert_allclose(world.features[index], solved.y.T, atol=1e-5)


def test_the_first_sender_alone_can_tell_damping():
    def say_damping(observations):
        level = (-2 * observations[:, 2] - 0.1) // 0.38
        return np.column_stack([level, level]).astype(int).clip(0, 4)

    def compare(observations):
        symbols = observations[:, 1:].reshape(-1, 8, 2, 5).argmax(axis=-1)
        return (symbols[:, 0] > symbols[:, 4]).astype(int)

    game = make_game("emcomm/spring_mass-v0", encoder="raw")
    policies = dict.fromkeys(game.senders, say_damping) | {"receiver_0": compare}
    assert evaluate(game, policies, rounds=500).question_accuracy["damping"] == 1


def test_quadrant_summaries_by_hand():
    shapes = Shapes(
        present=np.array([[True, True, True, False]]),
        centres=np.array([[[0.1, 0.2], [0.3, 0.4], [0.6, 0.1], [0.9, 0.9]]]),
        radii=np.array([[0.1, 0.2, 0.3, 0.1]]),
        colours=np.array([[4, 4, 1, 0]]),
        forms=np.array([[0, 2, 1, 0]]),
    )
    empty = [0, 0, 0, 0, 0, 0.5, 0.5, 0, 0]
    expected = [
        [2 / 6, 1 / 5, 1, 0, 1, 0.4, 0.6, 0.05 * math.pi, 0.15],
        [1 / 6, 1 / 5, 0, 1, 0, 0.2, 0.2, 0.09 * math.pi, 0.3],
        empty,
        empty,
    ]
    np.testing.assert_allclose(summarise_quadrants(shapes)[0], expected)


def test_quadrants_add_up_to_the_scenes_labels():
    world = abstract_scenes("raw")
    numerosity, size = world.labels.values.T
    counts, radii = 6 * world.features[..., 0], world.features[..., 8]
    np.testing.assert_allclose(counts.sum(axis=1), numerosity, atol=1e-4)
    errors = ((counts * radii).sum(axis=1) / numerosity - size) * np.sqrt(numerosity)
    assert errors.std() == pytest.approx(0.015, rel=0.15)
