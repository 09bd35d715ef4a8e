"""The survey's steps of making a data set, and its readers of users' files."""

import json
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import av
import numpy as np
from PIL import Image
from survey_case import Call, Case

import emcomm_envs
from emcomm_benchmarks.scoring.language_files import read_language
from emcomm_envs import World
from emcomm_envs.datasets.backbones import Backbone, load_backbone
from emcomm_envs.datasets.own_data import read_own_data
from emcomm_envs.datasets.published.image_attributes import image_attributes
from emcomm_envs.datasets.scene_sets import RAMP
from emcomm_envs.datasets.simulation import bullet
from emcomm_envs.worlds.storage import load_world, save_world

ROWS = 2_000


def data_cases(scratch: Path) -> Iterator[Case]:
    rng = np.random.default_rng(0)

    def scenes(step: Callable[[Any], object], scale: int) -> Call:
        return lambda: [step(RAMP.scene(index)) for index in range(scale)]

    def extraction(scale: int) -> Call:
        backbone, frames = load_backbone("dinov2-small"), _noise(rng, 8 * scale, 128)
        backbone.encode(frames[:8])
        return partial(backbone.encode, frames)

    def stored(loading: bool, scale: int) -> Call:
        features = rng.standard_normal((300 * scale, 8, 384), np.float32)
        world = World.from_arrays(features, rng.random((len(features), 2)))
        path = scratch / "world.npz"
        save = partial(save_world, path, world.labels, lambda: world.features[:, None])
        save()
        return partial(load_world, path) if loading else save

    def procedural(name: str, scale: int) -> Call:
        return partial(emcomm_envs.make_game, f"emcomm/{name}-v0", count=300 * scale)

    def own_clips(scale: int) -> Call:
        os.environ["EMCOMM_CACHE"] = mkdtemp(dir=scratch)
        folder = Path(mkdtemp(dir=scratch))
        table = _write_clips(folder, 12 * scale, rng)
        mean_colours = Backbone(lambda frames: frames.mean(axis=(1, 2)), key="mean")
        return lambda: read_own_data(folder, table).world(mean_colours)

    def photographs(scale: int) -> Call:
        return partial(image_attributes, _noise(rng, 600 * scale, 32))

    def picture_folders(scale: int) -> Call:
        folder = write_pictures(Path(mkdtemp(dir=scratch)), 200 * scale)
        return partial(read_own_data, folder)

    def arrays(scale: int) -> Call:
        features = rng.standard_normal((ROWS * scale, 384), np.float32)
        return partial(World.from_arrays, features, rng.random((len(features), 2)))

    def language(suffix: str, scale: int) -> Call:
        return partial(read_language, write_language(scratch / f"said{suffix}", ROWS * scale))

    yield Case("read picture folders", "200 pictures", picture_folders, warm_up=False)
    yield Case("read arrays", f"{ROWS} rows", arrays)
    for suffix in (".csv", ".jsonl", ".npz"):
        yield Case(f"read language{suffix}", f"{ROWS} messages", partial(language, suffix))
    yield Case("data simulate", "1 scene", partial(scenes, bullet.simulate))
    yield Case("data film", "1 scene", partial(scenes, bullet.film), warm_up=False)
    yield Case("data extract", "8 frames", extraction, warm_up=False)
    yield Case("data save", "300 scenes", partial(stored, False))
    yield Case("data load", "300 scenes", partial(stored, True))
    for name in ("spring_mass", "abstract_scenes"):
        yield Case(f"data make {name}", "300 scenes", partial(procedural, name))
    yield Case("data check and decode", "12 videos", own_clips, warm_up=False)
    yield Case("data measure photographs", "600 images", photographs)


def _noise(rng: np.random.Generator, count: int, side: int) -> Any:
    return rng.integers(256, size=(count, side, side, 3), dtype=np.uint8)


def _write_clips(folder: Path, count: int, rng: np.random.Generator) -> Path:
    """Videos of 24 frames, and their table."""
    for index in range(count):
        with av.open(folder / f"{index}.mp4", "w") as container:
            stream = container.add_stream("mpeg4", rate=12, width=128, height=128)
            for frame in _noise(rng, 24, 8).repeat(16, axis=1).repeat(16, axis=2):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
            container.mux(stream.encode())
    table = folder / "clips.csv"
    table.write_text("clip,mass\n" + "".join(f"{n}.mp4,{n + 0.5}\n" for n in range(count)))
    return table


def write_pictures(folder: Path, count: int) -> Path:
    """A subfolder of pictures for each of ten classes."""
    for index, pixels in enumerate(_noise(np.random.default_rng(0), count, 32)):
        (folder / f"class{index % 10}").mkdir(exist_ok=True)
        Image.fromarray(pixels).save(folder / f"class{index % 10}" / f"{index}.png")
    return folder


def write_language(path: Path, count: int) -> Path:
    """Messages of eight symbols about two attributes, in the format that the suffix names."""
    rng = np.random.default_rng(0)
    messages, meanings = rng.integers(1, 9, (count, 8)), rng.integers(5, size=(count, 2))
    rows = list(zip(messages.tolist(), meanings.tolist(), strict=True))
    if path.suffix == ".npz":
        np.savez(path, messages=messages, attributes=meanings)
    elif path.suffix == ".jsonl":
        lines = ({"message": said, "attributes": {"a": a, "b": b}} for said, (a, b) in rows)
        path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    else:
        cells = (f"{' '.join(map(str, said))},{a},{b}\n" for said, (a, b) in rows)
        path.write_text("message,a,b\n" + "".join(cells))
    return path
