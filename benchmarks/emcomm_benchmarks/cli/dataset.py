"""``emcomm dataset``."""

from dataclasses import dataclass, replace
from pathlib import Path

from emcomm_envs.checks import check_choice, check_count
from emcomm_envs.datasets.backbones import Backbone, folder_state, load_backbone
from emcomm_envs.datasets.scene_sets import SCENE_SETS
from emcomm_envs.files import check_writable
from emcomm_envs.processes import available_cores
from emcomm_envs.worlds.cifar import DATA_SET as CIFAR
from emcomm_envs.worlds.simulated import DEFAULT_BACKBONE, dataset_path


def dataset(
    name: str,
    /,
    backbone: str = DEFAULT_BACKBONE,
    source: Path | None = None,
    frames: int | None = None,
    count: int | None = None,
    seed: int | None = None,
    renderer: str | None = None,
    float32: bool = False,
    out: Path | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    device: str | None = None,
) -> None:
    """Make a data set: simulate and film, or read images; then extract features. A rerun resumes.

    Args:
        name: ramp, ramp_damping, flat_drop, collision or cifar100.
        backbone: dinov2-small, dinov2-large, vjepa2, or a Hugging Face name or folder; or
            "trajectory" for the simulator's own positions and velocities.
        source: For cifar100, its binary archive, or an .npz of images, fine_labels and
            coarse_labels. By default the archive is downloaded.
        frames: Use this many evenly spaced frames, not the paper's choice.
        count: The number of scenes, if not the paper's.
        seed: Of the scenes, if not the paper's.
        renderer: pybullet (the default) or kubric.
        float32: Store the features as floats, not as int8.
        out: The file to write; by default one in the cache.
        overwrite: Replace the file given as --out.
        workers: Cores to use; by default all.
        device: Where the backbone runs; by default a GPU if there is one.
    """
    check_choice("data set", name, [*SCENE_SETS, CIFAR])
    workers = available_cores() if workers is None else workers
    check_count("workers", workers)
    if out:
        check_writable(out, overwrite)
    job = Job(name, backbone, float32, out, workers, device)
    if name == CIFAR:
        _refuse(name, frames=frames, count=count, seed=seed, renderer=renderer)
        out = _make_cifar(job, source)
    else:
        _refuse(name, source=source)
        out = _make_scenes(job, frames, count, seed, renderer)
    print(f"Wrote {out}\nA game plays it with the option data={out}")


@dataclass(frozen=True)
class Job:
    """The flags that every kind of data set takes."""

    name: str
    backbone: str
    float32: bool
    out: Path | None
    workers: int
    device: str | None

    def path(self, **changes: object) -> Path:
        """With no changes, this is the file that the data set's games look for."""
        stored = "float32" if self.float32 else None
        changes |= {"stored": stored, "weights": folder_state(self.backbone)}
        return self.out or dataset_path(self.name, self.backbone, **changes)

    def load_backbone(self) -> Backbone:
        return load_backbone(self.backbone, self.device, threads=self.workers)


def _make_scenes(
    job: Job, frames: int | None, count: int | None, seed: int | None, renderer: str | None
) -> Path:
    from emcomm_envs.datasets.simulated import make_features, make_trajectories
    from emcomm_envs.datasets.simulation.filming import RENDERERS, load_renderer

    check_choice("renderer", renderer or "pybullet", RENDERERS)
    load_renderer(renderer or "pybullet")  # a missing one is named before a backbone downloads
    out = job.path(frames=frames, count=count, seed=seed, renderer=renderer)
    scenes = SCENE_SETS[job.name]
    scenes = replace(
        scenes,
        count=scenes.count if count is None else count,
        seed=scenes.seed if seed is None else seed,
        renderer=renderer or scenes.renderer,
    )
    if job.backbone == "trajectory":
        make_trajectories(scenes, out, frames)
    else:
        model = job.load_backbone()
        make_features(scenes, model, out, frames, job.workers, quantise=not job.float32)
    return out


def _make_cifar(job: Job, source: Path | None) -> Path:
    from emcomm_envs.datasets.published import cifar100

    if job.backbone == "trajectory":
        raise ValueError(f"{job.name} is not simulated, so it has no trajectories.")
    source = source.expanduser() if source else cifar100.download()
    out = job.path(source=cifar100.source_tag(source))
    photographs = cifar100.read_photographs(source)
    cifar100.make_features(photographs, job.load_backbone(), out, quantise=not job.float32)
    return out


def _refuse(name: str, **flags: object) -> None:
    for flag, value in flags.items():
        if value is not None:
            raise ValueError(f"--{flag} does not apply to {name}.")
