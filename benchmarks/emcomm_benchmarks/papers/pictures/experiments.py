"""The games of ``emcomm study photos/`` on CIFAR-100's photographs, and shapes from pixels."""

from typing import Any

from emcomm_baselines.methods.curves.config import FIRST_DEFAULTS
from emcomm_benchmarks.runs.experiment import Experiment
from emcomm_envs.building import OWN_DATA

# Chaabouni et al. (2022) pick among 1,024 photographs with this channel.
PICTURE_CHANNEL = {"max_len": 10, "vocab_size": 20}
MANY_CANDIDATES, FEW_CANDIDATES = 1_024, 10
PICTURE_METHOD = "hybrid-plus"
CLASS_SETTINGS: dict[str, Any] = {"rate": 0.01}
"""Two pictures of a class share little, so gradients are noisy. Chosen on fold 1."""

SEEDS, ROUNDS = 5, {"rounds": 256_000}
PHOTOS = {"data": "photos.npz", "task": "discrimination", "candidates": FEW_CANDIDATES}


def _classes(name: str, about: str, **options: Any) -> tuple[Experiment, Experiment]:
    """The agents, and a nearest neighbour that sees the sender's features."""
    options = PHOTOS | PICTURE_CHANNEL | {"match": "class"} | options
    settings = ROUNDS | CLASS_SETTINGS
    return (
        Experiment(name, OWN_DATA, PICTURE_METHOD, options, settings, SEEDS, about=about),
        Experiment(f"{name}-nearest", OWN_DATA, None, options, analyses={"nearest_neighbour": {}}),
    )


EXPERIMENTS = (
    Experiment(
        "photos-same",
        OWN_DATA,
        PICTURE_METHOD,
        PHOTOS | PICTURE_CHANNEL | {"candidates": MANY_CANDIDATES},
        ROUNDS,
        SEEDS,
        about="The same photograph, among 1,024 unseen ones.",
    ),
    *_classes("photos-class", "Another photograph of its class, among ten."),
    *_classes("photos-unseen-classes", "The same with unseen classes.", hold_out="class"),
    Experiment(
        "photos-drawings",
        OWN_DATA,
        "curves",
        PHOTOS | {"channel": "drawing"},
        FIRST_DEFAULTS,
        seeds=SEEDS,
        about="The sender draws, and the receiver picks the same photograph among ten.",
    ),
    Experiment("shapes-hybrid-plus", "emcomm/shapes-v0", PICTURE_METHOD, {}, ROUNDS, SEEDS),
)
