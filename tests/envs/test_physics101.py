import av
import numpy as np
import pytest
from samples.physics101 import options

import emcomm_envs
from emcomm_benchmarks.cli import main
from emcomm_envs.datasets.backbones import Backbone
from emcomm_envs.datasets.physics101 import make_physics101
from emcomm_envs.datasets.published import bounces
from emcomm_envs.worlds.physics101 import physics101

ID = "emcomm/physics101-v0"
MATERIALS = ("foam", "h_rubber", "w_block")
OBJECTS = [f"{material}_0{number}" for material in MATERIALS for number in (1, 2, 3)]
RESTITUTIONS = dict(zip(OBJECTS, np.linspace(0.45, 0.85, len(OBJECTS)), strict=True))


def falling_square(restitution):
    """An empty scene, then a drop of 100 pixels and one bounce."""
    time = np.arange(0, 1 + 2 * restitution, 1 / 30)
    heights = 100 * np.where(time < 1, 1 - time**2, restitution**2 - (time - 1 - restitution) ** 2)
    frames = np.zeros((1 + len(heights), 128, 16, 3), np.uint8)
    for frame, top in zip(frames[1:], np.rint(110 - heights).astype(int), strict=True):
        frame[top : top + 10, 3:13] = 255
    return frames


def write_video(path, frames):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "ultrafast"})
        stream.cctx.height, stream.cctx.width = frames.shape[1:3]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame)))
        container.mux(stream.encode())


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "phys101"
    for name, restitution in RESTITUTIONS.items():
        clip = root / "scenarios/fall" / name / "table/01/Camera_1.mp4"
        write_video(clip, falling_square(restitution))
        clip.with_name("Camera_2.mp4").write_text("another camera, which is never opened")
    (root / "objects").mkdir()
    masses = [f"{name} {10 + 3 * index}" for index, name in enumerate(OBJECTS[:-1])]
    (root / "objects/mass").write_text("\n".join(masses) + "\n\n")
    (root / "objects/vol").write_text("".join(f"{n}\t{9 - i}\r\n" for i, n in enumerate(OBJECTS)))
    return root


def brightness_by_row(frames):
    return frames.mean(axis=(2, 3))


def test_a_folder_becomes_a_game_with_measured_and_tracked_labels(folder):
    path = make_physics101(folder, "fall", brightness_by_row, frames=4)
    game = emcomm_envs.make_game(ID, data=path, properties=["mass", "volume", "restitution"])
    mass, volume, restitution = game.world.labels.values.T
    assert game.world.features.shape == (8, 4, 128)  # the ninth object has no mass
    assert mass.tolist() == list(range(10, 34, 3))
    assert volume.tolist() == list(range(9, 1, -1))
    # Smoothing blunts the impact, so the paper's estimate is a little low.
    assert restitution == pytest.approx(list(RESTITUTIONS.values())[:-1], abs=0.05)
    assert game.world.labels.gaps == (0.5, 0, 0.02)
    assert len(physics101(path, properties="volume").labels) == 9


def test_make_never_extracts_but_finds_the_features_of_an_unchanged_folder(folder):
    choice = {"data": folder, "scenario": "fall", "backbone": "features"}
    with pytest.raises(FileNotFoundError, match=r"emcomm physics101 .* --scenario fall"):
        emcomm_envs.make(ID, **choice)
    make_physics101(folder, "fall", brightness_by_row)
    assert physics101(**choice).frames == 1
    write_video(next(folder.rglob("Camera_1.mp4")), falling_square(0.2))
    with pytest.raises(FileNotFoundError, match="as it is now"):
        physics101(**choice)


def test_a_corrupt_clip_is_skipped_and_named(folder, capsys):
    whole = np.load(make_physics101(folder, "fall", brightness_by_row))
    name = "scenarios/fall/foam_02/table/01/Camera_1.mp4"
    (folder / name).write_bytes((folder / name).read_bytes()[:900])
    rest = np.load(make_physics101(folder, "fall", brightness_by_row))
    assert f"Skipping 1 of 9 clips:\n  {folder / name} cannot be read" in capsys.readouterr().err
    assert rest["skipped_clips"].tolist() == [name]
    for array in whole:
        np.testing.assert_array_equal(rest[array], np.delete(whole[array], 1, axis=0))
    assert len(physics101(folder, "fall", "features").labels) == 7


def test_other_features_never_replace_a_file_that_was_returned(folder):
    one, four = (make_physics101(folder, "fall", brightness_by_row, frames=n) for n in (1, 4))
    assert (physics101(one).frames, physics101(four).frames) == (1, 4)
    assert physics101(folder, "fall", "features").frames == 4


def test_features_of_a_model_folder_are_not_found_once_its_weights_change(folder, monkeypatch):
    weights = folder / "model/model.safetensors"
    weights.parent.mkdir()
    weights.write_bytes(b"weights")
    loader = "emcomm_envs.datasets.physics101.load_backbone"
    monkeypatch.setattr(loader, lambda *_: Backbone(brightness_by_row))
    make_physics101(folder, "fall", weights.parent)
    assert physics101(folder, "fall", str(weights.parent)).frames == 1
    weights.write_bytes(b"other weights")
    with pytest.raises(FileNotFoundError, match="have not been extracted"):
        physics101(folder, "fall", str(weights.parent))


def test_the_command_names_what_is_wrong_before_it_loads_a_model(folder, tmp_path, capsys):
    def error(*arguments):
        assert main(["physics101", str(folder), "--backbone", "no/model", *arguments]) == 1
        return capsys.readouterr().err

    assert "scenarios/spring/OBJECT" in error()
    (tmp_path / "mine.npz").write_text("finished work")
    assert "--overwrite" in error("--scenario", "fall", "--out", str(tmp_path / "mine.npz"))
    for clip in folder.rglob("Camera_1.mp4"):
        clip.write_bytes(b"")
    assert "No clip of fall can be used" in error("--scenario", "fall")
    (folder / "objects/mass").write_text("foam_01 3\nfoam_02 heavy")
    assert "mass, line 2" in error("--scenario", "fall")


def test_without_data_the_error_says_how_to_get_it():
    with pytest.raises(FileNotFoundError, match="emcomm physics101 FOLDER"):
        emcomm_envs.make(ID)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"properties": "restitution"}, "Choose from: mass"),
        ({"backbone": "dinov2-large"}, "Choose from: vjepa2"),
        ({"holdout": "material"}, "within_material"),
        ({"scenario": "fall"}, "no effect"),
    ],
)
def test_options_that_the_file_cannot_meet_are_refused(tmp_path, option, message):
    with pytest.raises(ValueError, match=message):
        physics101(**options(tmp_path), **option)


@pytest.mark.parametrize("holdout", ["objects", "probe_objects", "within_material"])
@pytest.mark.parametrize("fold", [0, 1])
def test_no_object_is_in_both_splits(tmp_path, holdout, fold):
    game = emcomm_envs.make_game(ID, **options(tmp_path), holdout=holdout, fold=fold)
    masses = {
        split: set(
            game.world.labels.values[
                game.on(split).deal(np.random.default_rng(0), 500).referents
            ].flat
        )
        for split in ("train", "test", "mixed")
    }
    assert not masses["train"] & masses["test"]
    assert masses["mixed"] == masses["train"] | masses["test"]


@pytest.mark.parametrize("rows", [[], [5, 90], [50, 52, 55, 51], [90, 60, 30, 10]])
def test_a_track_without_a_drop_has_no_restitution(rows):
    assert np.isnan(bounces.restitution(np.array(rows, float)))


def test_the_spring_splits_are_the_papers(reference_data):
    path = reference_data / "physics101_spring.npz"
    world, objects = physics101(path), np.load(path)["object_name"]
    assert world.features.shape == (206, 8, 1024)
    assert {len(set(objects[fold])) for fold in world.labels.held_out} == {5}
    clips = world.labels.held_out[:10].sum(axis=1)
    assert (clips.min(), clips.max()) == (34, 44)
    assert physics101(path, backbone="dinov2-small").features.shape == (206, 1, 384)


def test_masses_within_half_a_gram_are_never_dealt(reference_data):
    path = reference_data / "physics101_fall.npz"
    game = emcomm_envs.make_game(ID, data=path, senders_per_scene=1)
    pairs = game.deal(np.random.default_rng(0), 20_000).referents
    assert 0.5 < np.abs(np.diff(game.world.labels.values[pairs, 0])).min() < 1


def test_within_material_keeps_every_held_out_material_in_training(reference_data):
    path = reference_data / "physics101_spring.npz"
    materials = np.load(path)["material"]
    for fold in physics101(path, holdout="within_material").labels.held_out:
        assert set(materials[fold]) == set(materials[~fold]) == set(materials)


def test_restitution_labels_are_the_authors(reference_data):
    path = reference_data / "physics101_fall.npz"
    stored = np.load(path)
    tracked = stored["track_object_name"]
    ours = dict(
        zip(tracked, bounces.object_means(tracked, stored["track_restitution"]), strict=True)
    )
    np.testing.assert_allclose(
        [ours.get(name, np.nan) for name in stored["object_name"]],
        stored["restitution_object_mean"],
    )
    assert len(physics101(path, properties=["mass", "restitution"]).labels) == 645
    assert len(physics101(reference_data / "physics101_ramp.npz").labels) == 739
