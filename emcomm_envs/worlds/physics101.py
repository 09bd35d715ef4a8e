"""Real objects on film: Physics 101 (Wu et al., 2016), as the physics paper uses it."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emcomm_envs.checks import check_choice, check_count
from emcomm_envs.datasets.physics101 import ARRAYS, PAPER_BACKBONE, PAPER_SCENARIO, Scenario
from emcomm_envs.worlds.labels import label
from emcomm_envs.worlds.papers_units import in_papers_units, is_papers_backbone
from emcomm_envs.worlds.storage import blamed_on, read_arrays, world_of
from emcomm_envs.worlds.world import FeatureTable, World

FOLDS = 20
LEAST_HELD_OUT = 4
GAPS = {"mass": 0.5, "residual_mass": 0.5, "volume": 0.0, "restitution": 0.02}
AUTHORS_ARRAYS = {"dinov2-small": "dinov2_mid_frame"}

Names = NDArray[np.str_]


def physics101(
    data: str | Path | World | None = None,
    scenario: str | None = None,
    backbone: str | None = None,
    properties: str | Sequence[str] | None = None,
    holdout: str | None = None,
) -> World:
    """Clips of real objects, labelled with the objects' measurements.

    Args:
        data: The data set's folder, once ``emcomm physics101`` has run on it, or a file of its
            features. Any other world, or file of one, is played as it is.
        scenario: For a folder: ``"spring"`` (the default), ``"fall"`` or ``"ramp"``.
        backbone: Whose features; by default ``"vjepa2"``, or the only ones in the file.
        properties: Any of ``"mass"`` (the default), ``"volume"`` and, for falls,
            ``"restitution"``. Clips that lack one of them are left out. ``"residual_mass"`` is
            what a linear fit on volume leaves of the mass.
        holdout: ``"objects"`` (the default), for which fold k is the split of the paper's seed k;
            ``"probe_objects"``, the other splits that its Table 11 drew; or ``"within_material"``,
            one object of each material that has several.
    """
    if data is None:
        raise FileNotFoundError(
            "Physics 101 does not ship with the package. Download it from phys101.csail.mit.edu, "
            "run `emcomm physics101 FOLDER` once, and pass data=FOLDER."
        )
    choices = {"backbone": backbone, "properties": properties, "holdout": holdout}
    if isinstance(data, World):
        _refuse(scenario=scenario, **choices)
        return data
    path = Path(data).expanduser()
    if path.is_dir():
        path = _extracted(path, scenario or PAPER_SCENARIO, backbone or PAPER_BACKBONE)
    else:
        _refuse(scenario=scenario)
    arrays = read_arrays(path)
    with blamed_on(path):
        if "object_name" not in arrays:
            _refuse(**choices)
            return world_of(arrays)
        asked = [properties] if isinstance(properties, str) else properties
        return _world(arrays, backbone, ["mass"] if asked is None else asked, holdout or "objects")


def _refuse(**options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise ValueError(f"{name}={value!r} has no effect on this data.")


def _extracted(folder: Path, scenario: str, backbone: str) -> Path:
    path = Scenario.read(folder, scenario).features_path(backbone)
    if not path.exists():
        arguments = shlex.join([str(folder), "--scenario", scenario, "--backbone", backbone])
        raise FileNotFoundError(
            f"The {backbone} features of {folder}, as it is now, have not been extracted. "
            f"Run `emcomm physics101 {arguments}`."
        )
    return path


def _world(
    arrays: dict[str, NDArray[Any]], backbone: str | None, properties: Sequence[str], holdout: str
) -> FeatureTable:
    check_choice("holdout", holdout, HOLDOUTS)
    check_count("the number of properties", len(properties))
    known = {name: arrays[array].astype(float) for name, array in ARRAYS.items() if array in arrays}
    if "residual_mass" in properties and {"mass", "volume"} <= known.keys():
        known["residual_mass"] = _residual(known["mass"], known["volume"])
    for name in properties:
        check_choice("property", name, known)
    table = _features_name(arrays, backbone)
    objects, features = arrays["object_name"].astype(str), arrays[table]
    columns = {name: known[name] for name in properties}
    for name, array in (("features", features), *columns.items()):
        if array.shape[:1] != objects.shape:
            raise ValueError(f"{name} has shape {array.shape}; object_name has {objects.shape}.")

    measured = ~np.isnan(list(columns.values())).any(axis=0)
    objects = objects[measured]
    names = np.unique(objects)
    check_count("the number of measured objects", len(names), least=LEAST_HELD_OUT + 2)
    # The authors' generator and seeds, so that the splits are theirs.
    seeds = (fold if holdout == "probe_objects" else 1000 * fold + 42 for fold in range(FOLDS))
    generators = map(np.random.RandomState, seeds)
    held_out = [np.isin(objects, HOLDOUTS[holdout](names, rng)) for rng in generators]
    labels = label({name: column[measured] for name, column in columns.items()}, held_out=held_out)
    labels = replace(labels, gaps=tuple(GAPS[name] for name in columns))
    features = features[measured].astype(np.float32)
    world = FeatureTable(labels, features[:, None] if features.ndim == 2 else features)
    return in_papers_units(world, is_papers_backbone(table) or table in AUTHORS_ARRAYS.values())


def _residual(mass: NDArray[np.float64], volume: NDArray[np.float64]) -> NDArray[np.float64]:
    measured = np.isfinite(mass + volume)
    return np.asarray(mass - np.polyval(np.polyfit(volume[measured], mass[measured], 1), volume))


def material_of(object_name: str) -> str:
    return re.sub(r"_\d+$", "", object_name)


def _features_name(arrays: dict[str, NDArray[Any]], backbone: str | None) -> str:
    tables = [name for name, array in arrays.items() if array.ndim > 1]
    if backbone is None:
        return tables[0] if len(tables) == 1 else PAPER_BACKBONE
    name = backbone if backbone in tables else AUTHORS_ARRAYS.get(backbone, backbone)
    check_choice("backbone", name, tables)
    return name


def any_objects(names: Names, rng: np.random.RandomState) -> Names:
    return rng.choice(names, max(LEAST_HELD_OUT, len(names) // 5), replace=False)


def _one_of_each_material(names: Names, rng: np.random.RandomState) -> Names:
    materials = np.array([material_of(name) for name in names])
    families = [names[materials == material] for material in np.unique(materials)]
    chosen = [rng.choice(family) for family in families if len(family) > 1]
    check_count("the number of materials with several objects", len(chosen), least=2)
    return np.array(chosen)


HOLDOUTS: dict[str, Callable[[Names, np.random.RandomState], Names]] = {
    "objects": any_objects,
    "probe_objects": any_objects,
    "within_material": _one_of_each_material,
}
