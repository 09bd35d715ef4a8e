"""Run the manual's shell commands at small sizes: `pytest tests/check_commands.py`.

This is a step of its own in CI, as it takes too long for the other tests. Each page runs in order
in an empty folder, with stand-ins for the reader's files, the camera and the pretrained models.
"""

import dataclasses
import glob
import re
import shlex
import shutil
import tarfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from pathlib import Path

import numpy as np
import pygame
import pytest
from PIL import Image
from samples import cifar
from samples.manual import ROOT, snippets_by_page
from samples.videos import greys, write_video

from emcomm_baselines.training.method import BaseMethod
from emcomm_benchmarks import cli
from emcomm_benchmarks.scoring.protocol import Deal

CANNOT_RUN = {
    r"scripts/|source |pip install ": "CI itself installs and tests in this way",
    r"export GLIBC_TUNABLES": "it only sets a variable",
    r".*python benchmarks/speed/": "a benchmark takes minutes, and has no small size",
    r"python scripts/install-kubric|.* --renderer kubric": "Blender is a download of 1.6 GB",
    r"emcomm dataset cifar100$": "it downloads CIFAR-100. The form with --source runs",
    r"emcomm reproduce all": "it trains over a hundred experiments. Named ones run",
    r"emcomm reproduce --report --out": "it draws over a hundred figures, and the tests draw some",
    r"dask ": "it stays in the background on a fixed port. The tests start a cluster of their own",
}
SMALL_FLAGS = {
    "dataset (ramp|collision)": {"--count": "25", "--workers": "1"},
    "benchmark ": {"--tasks": "signal"},
    "reproduce [a-z]": {"--seeds": "0"},
    ".*--seeds ": {"--seeds": "0-1"},
}
PAGES = {
    page: [
        " ".join(words)
        for line in shell.replace("\\\n", " ").splitlines()
        if (words := re.sub(r"\s#.*", "", line).split())
    ]
    for page, shell in snippets_by_page("(?:ba)?sh").items()
}


def can_run(command):
    return not any(re.match(pattern, command) for pattern in CANNOT_RUN)


def test_each_reason_for_not_running_applies_to_a_command():
    commands = [command for page in PAGES.values() for command in page]
    assert [x for x in CANNOT_RUN if not any(re.match(x, command) for command in commands)] == []


@pytest.mark.parametrize("page", [page for page in PAGES if any(map(can_run, PAGES[page]))])
def test_the_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    use_stand_ins(monkeypatch)
    shutil.copytree(ROOT / "examples", "examples")
    if page in READERS_FILES:
        READERS_FILES[page]()
    for command in filter(can_run, PAGES[page]):
        assert command.startswith("emcomm "), f"Add {command!r} to CANNOT_RUN, with its reason."
        assert cli.main(small_arguments(command.removeprefix("emcomm "))) == 0, command


def small_arguments(command):
    words = []
    for word in shlex.split(command):
        words += sorted(glob.glob(word)) or [word]  # noqa: PTH207, as bash expands it
    for pattern, flags in SMALL_FLAGS.items():
        for flag, value in flags.items() if re.match(pattern, command) else ():
            at = words.index(flag) if flag in words else len(words)
            given = list(takewhile(lambda word: not word.startswith("--"), words[at + 1 :]))
            words[at : at + 1 + len(given)] = flag, value
    return words


def use_stand_ins(monkeypatch):
    configured, deal_of = BaseMethod.configured, Deal.of
    monkeypatch.setattr(Deal, "of", lambda *given: dataclasses.replace(deal_of(*given), rounds=100))
    monkeypatch.setattr("emcomm_benchmarks.scoring.symbols.PERMUTATIONS", 2)
    monkeypatch.setattr("emcomm_benchmarks.runs.sheets.ROUNDS", 100)
    monkeypatch.setattr(BaseMethod, "configured", lambda *given: shortened(configured(*given)))
    monkeypatch.setattr("emcomm_envs.datasets.features.pretrained.PretrainedEncoder", TinyModel)
    monkeypatch.setattr("emcomm_envs.datasets.simulation.bullet.film", film_noise)
    monkeypatch.setattr("pygame.event.wait", lambda _: pygame.event.Event(pygame.QUIT))
    # A worker process would import torch anew, and would not have these stand-ins.
    threads = lambda _: ThreadPoolExecutor(1)  # noqa: E731
    monkeypatch.setattr("emcomm_benchmarks.runs.runner.process_pool", threads)


def shortened(config):
    """The same settings, for a training of a few batches."""
    batch = min(getattr(config, "batch_size", 1), 16)
    most = {"batch_size": batch, "rounds": 6 * batch, "epochs": 2, "oracle_epochs": 1}
    most |= dict.fromkeys(["reset_senders_every", "reset_receivers_every"], 3 * batch)
    most |= dict.fromkeys(["imitation_rounds", "warm_up_rounds"], batch)
    changes = {x: min(value, most[x]) for x, value in vars(config).items() if x in most and value}
    return dataclasses.replace(config, **changes)


def film_noise(scene):
    """Rendering the fewest scenes that a data set may have would take minutes."""
    return np.random.default_rng(zlib.crc32(repr(scene).encode())).integers(
        256, size=(scene.frames, 8, 8, 3), dtype=np.uint8
    )


class TinyModel:
    """Stands for any pretrained model. Its features are each frame's mean colour."""

    frames = None

    def __init__(self, name, _device, _threads):
        self.name, self.video = name, "vjepa" in name

    def checksum(self):
        return self.name.replace("/", "-")

    def __call__(self, frames):
        return cifar.mean_colours(frames)


# What each page takes its reader to have


def write_clip(path, level):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write_video(Path(path), greys(range(level, level + 4)))


def write_clips_and_tables():
    balls, cophy = ["clip,object,mass,bounce"], ["clip,mass"]
    for n in range(20):
        write_clip(f"clips/throw_{n}.mp4", 10 * n)
        write_clip(f"collisionCF/{n}/cd/rgb.mp4", 10 * n)
        balls.append(f"throw_{n}.mp4,ball {n},{40.5 + n},{7 * n % 20 / 20}")
        cophy.append(f"{n}/cd/rgb.mp4,{1.5 + n}")
    Path("balls.csv").write_text("\n".join(balls))
    Path("cophy.csv").write_text("\n".join(cophy))


def write_photos():
    images = np.random.default_rng(0).integers(256, size=(10, 4, 8, 8, 3), dtype=np.uint8)
    for kind, number in np.ndindex(images.shape[:2]):
        Path(f"photos/kind-{kind}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(images[kind, number]).save(f"photos/kind-{kind}/{number}.png")


def write_physics101():
    names = [f"w_block_{n:02}" for n in range(10)]
    for n, name in enumerate(names):
        write_clip(f"phys101/scenarios/spring/{name}/loose/01/Camera_1.mp4", 10 * n)
    Path("phys101/objects").mkdir()
    for file in ("mass", "vol"):
        lines = (f"{name} {10 + 3 * n}\n" for n, name in enumerate(names))
        Path("phys101/objects", file).write_text("".join(lines))


def write_cifar_archive():
    images, classes, superclasses = vars(cifar.photographs()).values()
    planes = images.transpose(0, 3, 1, 2).reshape(len(images), -1)
    records = np.column_stack([superclasses, classes, planes]).astype(np.uint8)
    with tarfile.open("cifar-100-binary.tar.gz", "w:gz") as archive:
        for name, part in ("train.bin", records[:250]), ("test.bin", records[250:]):
            part.tofile(name)
            archive.add(name, f"cifar-100-binary/{name}")


def write_agents_and_method():
    page = (ROOT / "docs" / "benchmark.md").read_text("utf-8")
    Path("agents.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    shutil.copy("examples/own_method.py", "mine.py")


def write_egg_interaction():
    objects = np.array(list(np.ndindex(4, 4)))
    messages = np.column_stack([1 + objects, np.zeros(16, int)])
    np.savez("egg.npz", message=messages, sender_input=np.eye(4)[objects].reshape(16, 8))


def train_a_run():
    training = "train reinforce emcomm/attributes-v0 --seeds 0-1 --out runs/mine"
    assert cli.main(training.split()) == 0


READERS_FILES = {
    "analysis": train_a_run,
    "benchmark": write_agents_and_method,
    "cifar_attributes": write_cifar_archive,
    "from-egg": write_egg_interaction,
    "own-data": write_clips_and_tables,
    "physics101": write_physics101,
    "pictures": write_photos,
}
