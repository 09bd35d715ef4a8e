"""Discrimination of pictures: classes, views, copies, pools, mapped files and the shapes."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

import emcomm_envs
from emcomm_envs import PartsPolicy, Transcript, World, check_game, evaluate, make_game, scripted
from emcomm_envs.trained import TrainedPolicies, Training
from emcomm_envs.worlds import storage
from emcomm_envs.worlds.labels import Labels
from emcomm_envs.worlds.perspectives import LEVELS, augmented
from emcomm_envs.worlds.world import FeatureTable

SHAPES = "emcomm/shapes-v0"


def rng(seed=0):
    return np.random.default_rng(seed)


def photographs(count=600, classes=20, shape=(8,)):
    kinds = np.arange(count) % classes
    names = {"class": [f"c{x:02}" for x in kinds], "family": [f"f{x % 4}" for x in kinds]}
    return World.from_arrays(rng().normal(size=(count, *shape)), names)


def picking(world, **options):
    defaults = {"task": "discrimination", "max_len": 4, "vocab_size": 10}
    return make_game("own-data", data=world, **defaults | options)


def pixels(count=60):
    return World.from_arrays(rng().integers(256, size=(count, 8, 8, 3), dtype=np.uint8))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(*(st.integers(0, n) for n in (40, 5, 1))), min_size=12, max_size=60),
    st.sampled_from([None, "class"]),
    st.sampled_from([None, "kind"]),
    st.booleans(),
)
def test_exactly_one_candidate_is_right(rows, match, similar_in, pooled):
    looks, classes, kinds = np.array(rows).T
    bins = np.column_stack([classes, kinds])
    labels = Labels(("class", "kind"), bins.astype(float), bins, np.zeros((1, len(rows)), bool))
    world = FeatureTable(labels, looks.astype(np.float32)[:, None, None])
    try:
        game = picking(world, match=match, similar_in=similar_in, candidates=4)
    except ValueError as error:
        assert "no distractor" in str(error)
        return
    dealt = game.dealer.deal_pools(rng(), 5, 8).unpooled() if pooled else game.deal(rng(), 40)
    for (target, *shown), (answer,) in zip(dealt.referents, dealt.answers, strict=True):
        shown = np.array([x for x in shown if x >= 0])
        assert len(shown) == round(1 / game.dealer.chance())
        # What is known of a picture includes the labels of its copies.
        fitting = (
            np.isin(looks, looks[classes == classes[target]]) if match else looks == looks[target]
        )
        assert np.flatnonzero(fitting[shown]).tolist() == [answer]
        assert len(set(looks[shown])) == len(shown)
        assert not match or looks[shown[answer]] != looks[target]
        assert not similar_in or (kinds[shown] == kinds[target]).all()


def test_a_large_class_gives_no_hint():
    classes = np.repeat(list("abcd"), [300, 30, 30, 30])
    game = picking(
        World.from_arrays(rng().normal(size=(390, 4)), {"class": classes}),
        match="class",
        candidates=3,
    )
    dealt = game.deal(rng(), 4_000)
    assert chisquare(np.bincount(game.world.labels.bins[dealt.referents[:, 0], 0])).pvalue > 1e-3
    assert set(dealt.referents[:, 0]) > set(game.referents.own[-20:])


@pytest.mark.parametrize(
    ("options", "chance"),
    [
        ({"match": "class", "candidates": 10}, 1 / 10),
        ({"match": "class", "candidates": None}, 1 / 20),
        ({"match": "class", "hold_out": "class", "candidates": 10}, 1 / 4),
        ({"match": "class", "similar_in": "family", "sender_sees_context": True}, 1 / 5),
        ({"perspectives": "frames", "exchanges": 2}, 1 / 5),
    ],
)
def test_scripted_players_win_and_shuffled_ones_guess(options, chance):
    game = picking(photographs(1_500, shape=(3, 4)), **options)
    result = evaluate(game, scripted(game), rounds=2_000)
    assert (result.accuracy, result.chance) == (1, chance)
    assert result.shuffled_accuracy == pytest.approx(chance, abs=0.035)


@pytest.mark.parametrize(
    "make",
    [
        lambda: picking(photographs(), match="class", hold_out="class"),
        lambda: picking(pixels(), perspectives="augmented"),
        pytest.param(lambda: picking(photographs(2_000), candidates=300), marks=pytest.mark.slow),
    ],
)
def test_it_conforms(make):
    check_game(make())


@pytest.mark.parametrize("options", [{"hold_out": "class"}, {"perspectives": "frames"}])
def test_common_referents_stay_common_under_another_split_or_view(options):
    world = World.from_arrays(rng().normal(size=(40, 2, 4)), {"class": np.arange(40) % 10})
    world.frequencies = np.where(np.arange(40) < 20, 99.0, 1.0)
    game = make_game("emcomm/signal-v0", data=world, **options)
    assert (game.deal(rng(), 1_000).referents < 20).mean() > 0.95


def test_held_out_classes_are_whole_and_keep_shared_pictures_on_one_side():
    features, classes = rng().normal(size=(200, 4)), np.arange(200) % 20
    features[1] = features[0]
    world = picking(World.from_arrays(features, {"class": classes}), hold_out="class").world
    assert (world.labels.held_out.sum(axis=0) == 1).all()
    for fold in world.labels.held_out:
        assert not set(classes[fold]) & set(classes[~fold]) and fold[0] == fold[1]


@pytest.mark.parametrize(
    ("world", "options", "message"),
    [
        (photographs, {"match": "clas"}, "Did you mean 'class'"),
        (photographs, {"match": "class", "shared_views": True}, "different referents"),
        (photographs, {"match": "class", "similar_in": "class"}, "no distractor"),
        (photographs, {"hold_out": "family"}, "needs 5 bins .* there are 4"),
        (photographs, {"perspectives": "augmented"}, "needs pictures"),
        (photographs, {"perspectives": "frames"}, "two frames"),
        (photographs, {"candidates": 16_385}, "16,384"),
        (pixels, {"match": "class"}, "no labels"),
        (pixels, {"task": "comparison"}, "no labels"),
        (pixels, {"task": "reconstruction"}, "no labels"),
    ],
)
def test_a_game_that_cannot_be_played_is_refused(world, options, message):
    with pytest.raises(ValueError, match=message):
        picking(world(), **options)


def test_a_world_without_labels_is_saved_and_opened(tmp_path):
    world = pixels()
    storage.save_world(tmp_path / "a.npz", world.labels, lambda: [world.features], quantise=False)
    np.savez(tmp_path / "b.npz", features=world.features)
    assert {storage.load_world(x).checksum for x in tmp_path.iterdir()} == {world.checksum}


def test_the_two_sides_never_see_the_same_frame():
    dealt = picking(photographs(shape=(2, 4)), perspectives="frames").deal(rng(), 200)
    right = dealt.perspectives[np.arange(200), 1 + dealt.answers[:, 0]]
    assert (right == dealt.perspectives[:, 0]).tolist() == [[True, False]] * 200


def test_an_augmented_picture_is_a_crop_a_flip_and_a_change_of_colour():
    picture = rng().random((1, 1, 10, 10, 3), np.float32) / 2
    most, half = LEVELS - 1, LEVELS // 2

    def seen(size=most, top=0, left=0, flip=0, brightness=half, saturation=half):
        return augmented(picture, np.array([[size, top, left, flip, brightness, saturation]]))[0, 0]

    original, close = picture[0, 0], {"atol": 0.01}
    np.testing.assert_allclose(seen(), original, **close)
    np.testing.assert_allclose(seen(flip=most), original[:, ::-1], **close)
    np.testing.assert_allclose(seen(size=0, top=most)[::9, ::9], original[4::5, :6:5], **close)
    np.testing.assert_allclose(seen(brightness=most), 1.4 * original, **close)
    np.testing.assert_allclose(seen(saturation=0).std(-1), 0.6 * original.std(-1), **close)


@pytest.mark.parametrize(
    ("candidates", "count", "pools"), [(10, 256, 32), (400, 256, 1), (10, 7, 1)]
)
def test_a_batch_shows_each_pool_once_and_the_same_as_flat_observations(candidates, count, pools):
    game = picking(photographs(shape=(256,)), candidates=candidates, exchanges=2, split="test")
    pooled = Transcript(game.deal_batch(rng(), count))
    flat, kept, players = Transcript(pooled.rounds.unpooled()), {}, scripted(game)
    while seen := game.observe(flat):
        ((seat, parts),) = game.observe_parts(pooled, kept).items()
        assert list(parts) == list(game.layout(seat))
        for name, expected in game.unflatten(seat, seen[seat]).items():
            assert len(parts[name]) == (pools if name in ("mask", "candidates") else count)
            assert np.array_equal(parts[name].repeat(count // len(parts[name]), axis=0), expected)
        assert np.array_equal(game.observe(pooled)[seat], seen[seat])
        pooled, flat = (game.advance(x, {seat: players[seat](seen[seat])}) for x in (pooled, flat))
    assert game.outcome(pooled).success.all()


def test_a_batch_of_a_small_game_is_a_plain_deal():
    game = make_game("emcomm/repair-v0")
    assert np.array_equal(game.deal_batch(rng(), 64).referents, game.deal(rng(), 64).referents)


def nearest_point_players(game):
    """They speak of two numbers a row, in two symbols of 1,000."""

    def send(parts):
        return np.rint(parts["view"][:, 0] * 999)

    def answer(parts):
        points = parts["candidates"][:, :, 0].astype(float)
        told = parts["messages"][:, 0].argmax(-1).reshape(len(points), -1, 2) / 999
        return (2 * told @ points.mT - np.square(points).sum(-1)[:, None]).argmax(-1).ravel()

    acts = {"sender_0": send, "receiver_0": answer}
    policies = {seat: PartsPolicy(game.layout(seat), act) for seat, act in acts.items()}
    return TrainedPolicies(policies, Training.on(game), game)


@pytest.fixture(scope="module")
def points():
    grid = np.divmod(rng().permutation(10**6)[:90_000], 1_000)
    return picking(World.from_arrays(np.column_stack(grid) / 999), max_len=2, vocab_size=1_000)


def test_agents_of_five_candidates_are_tested_with_the_most(points):
    players = nearest_point_players(points)
    tracemalloc.start()
    result = evaluate(points, players, candidates=16_384, rounds=300)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result.accuracy, result.chance) == (1, 1 / 16_384) and not result.leaks
    assert peak < 64 * 2**20
    with pytest.raises(ValueError, match=r"candidates=5 \(here 300\)"):
        evaluate(make_game(points, candidates=300), players)


def test_flat_policies_are_scored_on_the_same_pools(points):
    players = nearest_point_players(points)
    blurred = players | {"sender_0": lambda x: players["sender_0"](x) // 50 * 50}
    flat = blurred | {"receiver_0": lambda x: players["receiver_0"](x)}
    first, second = (evaluate(points, x, candidates=300, rounds=450) for x in (blurred, flat))
    assert first.accuracy == second.accuracy and 0.2 < first.accuracy < 0.8


def test_shuffled_messages_score_chance_in_a_pool(points):
    game = make_game(points, candidates=257)
    dealt = game.dealer.deal_pools(rng(), 1_000, 100)
    assert (dealt.answers == np.roll(dealt.answers, 1)).mean() == pytest.approx(1 / 257, rel=0.15)
    assert all(len(set(pool)) == 257 for pool in dealt.pools.referents)


def test_an_agent_refuses_another_games_observations(points):
    with pytest.raises(ValueError, match=r"size 2016, not 2017"):
        nearest_point_players(points)["receiver_0"](np.zeros((1, 2_017)))


def test_a_round_with_thousands_of_candidates_is_played_and_drawn(points):
    env, players = emcomm_envs.make(points, candidates=5_000), nearest_point_players(points)
    seen, _ = env.reset(seed=0)
    while env.agents:
        seen, rewards, *_ = env.step({x: players[x](seen[x]) for x in env.active_agents})
    assert rewards["receiver_0"] == 1 and np.ptp(env.render("rgb_array")) > 0


@pytest.mark.parametrize("source", ["memmap", "savez", "save_world"])
def test_large_features_stay_on_disk(source, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "LEAST_MAPPED_BYTES", 2**20)
    features, classes = rng().random((4_000, 1_024), np.float32), np.arange(4_000) % 7
    in_memory, path = World.from_arrays(features, {"class": classes}), tmp_path / "data.npz"
    np.save(tmp_path / "features.npy", features)
    np.savez(path, features=features, **{"class": classes})
    if source == "save_world":
        storage.save_world(path, in_memory.labels, lambda: [in_memory.features], quantise=False)
    tracemalloc.start()
    mapped = np.load(tmp_path / "features.npy", mmap_mode="r")
    world = (
        World.from_arrays(mapped, {"class": classes})
        if source == "memmap"
        else storage.load_world(path)
    )
    seen, checksum = world.look(np.array([[3], [9]]), np.array([0])), world.checksum
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert checksum == in_memory.checksum and np.array_equal(seen[:, 0], features[[3, 9]])
    assert peak < features.nbytes / 4


def test_a_mapped_file_that_overstates_its_size_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "LEAST_MAPPED_BYTES", 1)
    np.savez(path := tmp_path / "data.npz", features=np.ones((5_000, 4), np.float32), a=np.ones(9))
    path.write_bytes(path.read_bytes().replace(b"(5000, 4)", b"(5001, 4)"))
    with pytest.raises(ValueError, match="not of the size"):
        storage.load_world(path)


def test_every_shape_is_whole_and_recognised_in_every_place_and_size():
    game = make_game(SHAPES)
    referents = np.arange(64).repeat(60)
    perspectives = game.perspectives(rng(), referents)
    seen = game.world.look(perspectives, np.array([0]))
    assert len(set(perspectives[:, 0])) > 570
    assert np.array_equal(game.world.recogniser([0], 0).find(seen), referents)
    corner = game.world.look(perspectives * [1, 0, 0], np.array([0]))
    assert np.array_equal(np.count_nonzero(seen, (1, 2, 3)), np.count_nonzero(corner, (1, 2, 3)))
    assert seen[:, 0, 0].any() and seen[:, 0, -1].any()


@pytest.mark.parametrize("attribute", [0, 1])
def test_one_attribute_alone_gets_seventy_percent_of_held_out_shapes(attribute):
    game = make_game(SHAPES, split="test")
    bins = game.world.labels.bins[game.deal(rng(), 4_000).referents, attribute]
    assert (1 / (bins[:, 1:] == bins[:, :1]).sum(1)).mean() == pytest.approx(0.7, abs=0.015)
    assert len(set(game.world.labels.bins[game.on("train").referents.own, attribute])) == 8


def test_a_refused_similar_in_says_how_many_bins_are_too_small():
    names = np.array(["cat"] * 8 + ["dog", "owl"])
    features = np.arange(20.0).reshape(10, 2)
    world = emcomm_envs.World.from_arrays(features, {"class": names}, held_out=np.arange(10) > 5)
    with pytest.raises(ValueError, match="only one there: 2 of 3"):
        emcomm_envs.make_game(
            "own-data", data=world, task="discrimination", similar_in="class", split="test"
        )
