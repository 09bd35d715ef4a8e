"""``emcomm dataset``."""

from dataclasses import replace
from pathlib import Path

from emcomm_envs.checks import check_choice, check_count
from emcomm_envs.datasets.backbones import load_backbone
from emcomm_envs.datasets.scene_sets import SCENE_SETS
from emcomm_envs.processes import available_cores
from emcomm_envs.worlds.simulated import DEFAULT_BACKBONE, dataset_path


def dataset(
    name: str,
    /,
    backbone: str = DEFAULT_BACKBONE,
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
    """Make a data set: simulate, film, and extract frozen features. A rerun resumes.

    Args:
        name: ramp, ramp_damping, flat_drop or collision.
        backbone: dinov2-small, dinov2-large, vjepa2, or a Hugging Face name or folder; or
            "trajectory" for the simulator's own positions and velocities.
        frames: Use this many evenly spaced frames, not the paper's choice.
        count: The number of scenes, if not the paper's.
        seed: Of the scenes, if not the paper's.
        renderer: pybullet (the default) or kubric.
        float32: Store the features whole, not as int8.
        out: The file to write; by default one in the cache.
        overwrite: Replace the file given as --out.
        workers: Cores to use; by default all.
        device: Where the backbone runs; by default a GPU if there is one.
    """
    from emcomm_envs.datasets.filming import RENDERERS
    from emcomm_envs.datasets.simulated import make_features, make_trajectories

    check_choice("data set", name, SCENE_SETS)
    check_choice("renderer", renderer or "pybullet", RENDERERS)
    workers = available_cores() if workers is None else workers
    check_count("workers", workers)
    if out and out.exists() and not overwrite:
        raise FileExistsError(f"{out} exists. Pass --overwrite to replace it.")
    changes = {"frames": frames, "count": count, "seed": seed, "renderer": renderer}
    out = out or dataset_path(name, backbone, **changes, stored="float32" if float32 else None)
    scenes = SCENE_SETS[name]
    scenes = replace(
        scenes,
        count=scenes.count if count is None else count,
        seed=scenes.seed if seed is None else seed,
        renderer=renderer or scenes.renderer,
    )
    if backbone == "trajectory":
        make_trajectories(scenes, out, frames)
    else:
        model = load_backbone(backbone, device, threads=workers)
        make_features(scenes, model, out, frames, workers, quantise=not float32)
    print(f"Wrote {out}\nA game plays it with the option data={out}")
