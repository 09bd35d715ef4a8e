"""Users' arrays: classes and quantities, images, identifiers, copies and read-only labels."""

import copy

import numpy as np
import pytest

import emcomm_envs
from emcomm_envs import World
from emcomm_envs.worlds.storage import load_world, load_world_of_first_release, save_world

RNG = np.random.default_rng(0)
ROWS = np.arange(1000)
FEATURES, MASS, IDS = RNG.normal(size=(1000, 4)), RNG.random(1000), ROWS % 100


def labels_of(attributes, **options):
    return World.from_arrays(FEATURES, attributes, **options).labels


def is_parted(labels, objects):
    return any(set(objects[fold]) & set(objects[~fold]) for fold in labels.held_out)


@pytest.mark.parametrize(
    ("name", "column", "levels", "is_class"),
    [
        ("class", IDS, 100, True),
        ("classID", 7 * IDS, 100, True),
        ("animal", np.char.add("kind ", IDS.astype(str)), 100, True),
        ("y", IDS, 100, False),
        ("y", IDS.astype(float) + 1, 100, False),
        ("y", 7 * ROWS, 5, False),
        ("y", MASS, 5, False),
        ("y", ROWS % 7 / 10, 7, False),
        ("mass", RNG.integers(10, 200, 1000), 5, False),
    ],
)
def test_a_column_gets_its_levels(name, column, levels, is_class):
    labels = labels_of({name: column})
    assert len(np.unique(labels.bins)) == levels
    assert (name in labels.classes) == is_class


def test_a_hundred_classes_are_a_hundred_answers():
    world = World.from_arrays(FEATURES, IDS)
    env = emcomm_envs.make("own-data", data=world, task="reconstruction", senders_per_scene=1)
    assert env.action_space("receiver_0").n == 100


def test_unclear_numbers_are_asked_about(tmp_path):
    columns = {"y": 7 * IDS}
    with pytest.raises(ValueError, match=r"'y' holds 100 whole numbers.*classes or in quantities"):
        labels_of(columns)
    assert labels_of(columns, classes="y").bins.max() == 99
    assert labels_of(columns, quantities=["y"]).bins.max() == 4
    np.savez(tmp_path / "x.npz", features=FEATURES, **columns)
    with pytest.raises(ValueError, match="class_attributes"):
        load_world(tmp_path / "x.npz")
    assert load_world_of_first_release(tmp_path / "x.npz").labels.bins.max() == 4
    np.savez(tmp_path / "x.npz", features=FEATURES, class_attributes=["y"], **columns)
    assert load_world(tmp_path / "x.npz").labels.classes["y"][:2] == ("0", "7")


@pytest.mark.parametrize(
    ("shape", "seen"),
    [((32, 32, 3), (1, 32, 32, 3)), ((28, 28), (1, 28, 28)), ((2, 8, 9, 3), (2, 8, 9, 3))],
)
def test_pixels_are_images_and_are_stored_with_their_class_names(shape, seen, tmp_path):
    images = RNG.integers(256, size=(20, *shape), dtype=np.uint8)
    made = World.from_arrays(images, {"animal": ["owl", "cat"] * 10}, groups=np.arange(20) // 2)
    save_world(tmp_path / "x.npz", made.labels, lambda: [made.features], quantise=False)
    world = load_world(tmp_path / "x.npz")
    assert (world.frames, *world.frame_shape) == seen and world.checksum == made.checksum
    looked = world.look(np.array([3]), np.arange(world.frames))
    np.testing.assert_allclose(looked.ravel(), images[3].ravel() / 255, rtol=1e-6)
    assert world.labels.classes == {"animal": ("cat", "owl")}
    assert world.labels.groups.tolist() == made.labels.groups.tolist()


@pytest.mark.parametrize("shape", [(3, 32, 32), (20, 30)])
def test_what_may_be_an_image_or_frames_is_refused(shape):
    with pytest.raises(ValueError, match="may be an image a row"):
        World.from_arrays(np.full((20, *shape), 9, np.uint8), np.arange(20))


def test_identifiers_are_no_attributes(tmp_path):
    files = [f"{row}.png" for row in ROWS]
    np.savez(tmp_path / "x.npz", features=FEATURES, id=ROWS, source=files, mass=MASS, group=IDS)
    labels = load_world(tmp_path / "x.npz").labels
    assert labels.attributes == ("mass",) and not is_parted(labels, IDS)
    for name in ("object_id", "fold"):
        with pytest.raises(ValueError, match=f"'{name}'.*no attribute"):
            labels_of({name: IDS, "mass": MASS})


def test_a_missing_word_is_no_class():
    features = np.random.default_rng(0).random((20, 3))
    with pytest.raises(ValueError, match="'kind' is nan in row 1, among words"):
        World.from_arrays(features, {"kind": ["naan", np.nan] * 10})
    world = World.from_arrays(features, {"kind": ["naan", "nan"] * 10})
    assert world.labels.classes == {"kind": ("naan", "nan")}


def test_a_measurement_that_is_mostly_at_its_highest_keeps_two_levels(tmp_path):
    capped = np.minimum(MASS, 0.1)
    assert (labels_of({"mass": capped}).bins[:, 0] > 0).tolist() == (capped == 0.1).tolist()
    np.savez(tmp_path / "x.npz", features=FEATURES, mass=capped, size=MASS)
    assert load_world_of_first_release(tmp_path / "x.npz").labels.bins.max(0).tolist() == [0, 4]


def test_a_missing_measurement_is_neither_a_class_nor_a_number():
    column = [*MASS[:7], "n/a", *MASS[8:]]
    with pytest.raises(ValueError, match="'mass' is 'n/a' in row 7, among numbers"):
        labels_of({"mass": column})
    assert "n/a" in labels_of({"mass": column}, classes="mass").classes["mass"]
    with pytest.raises(ValueError, match="'mass' is masked in row 7"):
        labels_of({"mass": np.ma.masked_where(ROWS == 7, MASS)})


def test_repeated_measurements_need_their_groups():
    with pytest.raises(ValueError, match="as groups"):
        labels_of({"mass": MASS[IDS]})
    assert not is_parted(labels_of({"mass": MASS[IDS]}, groups=IDS), IDS)
    assert is_parted(labels_of({"mass": MASS[IDS]}, groups=ROWS), IDS)


def test_a_common_value_is_neither_an_object_nor_a_copy():
    values = RNG.random((1000, 2)) * (RNG.random((1000, 2)) > 0.7)
    assert World.from_arrays(values, values).labels.held_out.sum(axis=1).tolist() == [200] * 5


@pytest.mark.parametrize("groups", [None, ROWS // 2])
def test_copies_of_a_row_stay_in_one_split(groups):
    sources = np.where(ROWS < 900, ROWS, 3 * IDS)
    world = World.from_arrays(FEATURES[sources], MASS[sources], groups=groups)
    assert not is_parted(world.labels, sources)
    assert groups is None or not is_parted(world.labels, groups)
    with pytest.raises(ValueError, match="Row 900 is a copy of row 0"):
        World.from_arrays(FEATURES[sources], MASS[sources], held_out=ROWS >= 900)


@pytest.mark.parametrize("mask", [ROWS < 0, ROWS >= 0, [ROWS < 9, ROWS < 0]])
def test_a_mask_must_leave_rows_on_both_sides(mask):
    with pytest.raises(ValueError, match="nothing is left to"):
        labels_of(MASS, held_out=mask)


def test_a_shared_world_cannot_be_changed():
    game = emcomm_envs.make_game("emcomm/ramp-v0")
    world, copied = game.world, copy.deepcopy(game.world.labels)
    zipf = emcomm_envs.make_game("emcomm/zipf-v0").world
    assert zipf.checksum
    labels = world.labels
    for array in (labels.values, labels.bins, labels.held_out, copied.values, zipf.frequencies):
        with pytest.raises(ValueError, match="read-only"):
            RNG.shuffle(array)
    assert not (world.features.flags.writeable or game.referents.own.flags.writeable)
    with pytest.raises(AttributeError, match="cannot be replaced"):
        world.labels = copied


@pytest.mark.parametrize("other", ["cat ", "CAT", " Cat", "Cat."])
def test_a_class_that_is_spelled_in_two_ways_is_asked_about(other):
    animals = {"animal": np.array(["Cat", "Dog", other])[ROWS % 3]}
    with pytest.raises(ValueError, match="Spell them alike"):
        World.from_arrays(FEATURES, animals)
    assert World.from_arrays(FEATURES, animals, classes=["animal"]).labels.bins.max() == 2
