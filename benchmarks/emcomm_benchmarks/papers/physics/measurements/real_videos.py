"""Agents on other people's clips: Physics 101 and CoPhy."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

from emcomm_baselines.analysis import probes
from emcomm_baselines.analysis.interventions import zeroed, zeroing_drops
from emcomm_benchmarks.papers.analyses import AnalysisInput
from emcomm_envs import evaluate, language
from emcomm_envs.datasets.physics101 import ARRAYS
from emcomm_envs.worlds.papers_units import in_papers_units
from emcomm_envs.worlds.physics101 import Names, material_of
from emcomm_envs.worlds.storage import load_world, read_arrays
from emcomm_envs.worlds.world import FeatureTable


def sender_zeroing(given: AnalysisInput) -> dict[str, float]:
    """Zero the sender that matters most on training pairs, the one that matters least, or all."""
    game, policies = given.game, given.policies
    importance = zeroing_drops(game, policies, by="speaker", split="train")[:, 0]
    drops = zeroing_drops(game, policies, by="speaker")[:, 0]
    silent = zeroed(game, policies, np.ones(len(game.senders), bool))
    return {
        "drop_without_main_sender": drops[importance.argmax()],
        "drop_without_other_sender": drops[importance.argmin()],
        "silenced_accuracy": evaluate(game, silent).accuracy,
    }


def weighed_objects(given: AnalysisInput, data: str) -> Names:
    """The object in each of the game's clips."""
    arrays = read_arrays(given.data_folder / data)
    return np.asarray(arrays["object_name"][np.isfinite(arrays[ARRAYS["mass"]])], str)


def mass_and_material(given: AnalysisInput, data: str) -> dict[str, float]:
    """What a message says of an object that neither the sender nor the probe has seen."""
    game, seed = given.game, given.seed
    objects = weighed_objects(given, data)
    heard, labels = probes.heard_messages(game, given.policies), game.world.labels
    materials = [material_of(str(name)) for name in objects]
    varied = [x for x in language(game, given.policies)[0].T if np.ptp(x)]
    correlations = [abs(spearmanr(symbols, labels.values[:, 0]).statistic) for symbols in varied]
    return {
        "mass_bin_accuracy": probes.label_probe(game, heard, labels.bins[:, 0], seed=seed),
        "material_accuracy": probes.label_probe(game, heard, materials, seed=seed),
        "mass_symbol_correlation": max(correlations, default=np.nan),
    }


def mass_topsim(given: AnalysisInput) -> dict[str, float]:
    """The paper's TopSim here, which measures distance in grams and not in bins."""
    messages, _ = language(given.game, given.policies)
    grams = given.game.world.labels.values[:, :1]
    return {"mass_topsim": spearmanr(pdist(grams), pdist(messages, "hamming")).statistic}


def zero_shot(given: AnalysisInput, data: str) -> dict[str, float]:
    """Show the frozen senders other clips, and read their first attribute from the messages."""
    clips, steps = load_world(given.data_folder / data), given.game.world.frames
    in_time = make_interp_spline(np.linspace(0, 1, clips.frames), clips.features, k=1, axis=1)
    stretched = in_time(np.linspace(0, 1, steps)).astype(np.float32)
    # The frozen senders take these features in the units that they learned in.
    world = FeatureTable(clips.labels, stretched)
    game = replace(given.game, world=in_papers_units(world, given.game.world.in_papers_units))
    high = clips.labels.values[:, 0] > np.median(clips.labels.values[:, 0])
    train, test = (game.on(split).referents.own for split in ("train", "test"))
    heard = probes.heard_messages(game, given.policies)
    return {
        "zero_shot_accuracy": probes.label_probe(game, heard, high, seed=given.seed),
        "majority_accuracy": float(np.mean(high[test] == (high[train].mean() > 0.5))),
        "constant_positions": float(np.sum(np.ptp(language(game, given.policies)[0], axis=0) == 0)),
    }
