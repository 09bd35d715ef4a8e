"""The physics paper's other domains: springs, abstract scenes and CIFAR-100."""

from typing import Any

from emcomm_benchmarks.papers.physics.experiments.recipes import (
    CHOSEN_ON_HOLDOUT,
    ONE_SENDER,
    OTHER_DOMAINS,
)
from emcomm_benchmarks.runs.experiment import (
    Experiment,
    PaperValue,
    paper_values,
    per_question,
)

CIFAR = {"data": "cifar100.npz"}
SIX = CIFAR | {"properties": 6, "min_decided": 3, "max_len": 6}
RANDOM_DISTRACTORS = CIFAR | {"similar_in": None}
ON_TWO = OTHER_DOMAINS | {
    "epochs": 200,
    "reset_every": 30,
    "select_every": 20,
    "encoder_widths": (128,),
}
ON_SIX = OTHER_DOMAINS | {"receiver_widths": (256, 128)}
OWN_SCENES = ("scene_seed",)
OWN_SCENES_AND_ENCODER = (*OWN_SCENES, "encoder_seed")
DRAWN_ANEW = "Each seed draws its own scenes and random encoder; the paper drew them once."
SUBSET = "Ours is on 6,000 of the 60,000 images."


def _trained(name: str, world: str, source: str, about: str, **fields: Any) -> Experiment:
    defaults: dict[str, Any] = {"settings": OTHER_DOMAINS, "seeds": 15}
    return Experiment(
        name,
        f"emcomm/{world}-v0",
        "gumbel-il",
        source=f"physics, {source}",
        about=f"{about} {CHOSEN_ON_HOLDOUT}",
        **defaults | fields,
    )


def _six(name: str, about: str, accuracy: float, changes: dict[str, int]) -> Experiment:
    return _trained(
        f"cifar-six-{name}",
        "cifar_attributes",
        "Table 8",
        f"Six attributes, {about}. {SUBSET}",
        options=SIX | changes,
        settings=ON_SIX,
        seeds=10,
        paper=paper_values(test_accuracy=accuracy),
    )


def _categories(name: str, about: str, options: dict[str, Any], paper: PaperValue) -> Experiment:
    return Experiment(
        f"cifar-categories{name}",
        "emcomm/cifar_categories-v0",
        "gumbel-il",
        options,
        ON_TWO,
        seeds=10,
        source="physics, Table 6",
        about=f"{about} {SUBSET}",
        paper={"test_accuracy": paper},
    )


def _unaided(
    name: str, world: str, source: str, options: dict[str, Any], analysis: str, paper: PaperValue
) -> Experiment:
    is_oracle = analysis == "oracle"
    about = "No channel; we use one oracle for all games." if is_oracle else "The nearest features."
    return Experiment(
        name,
        f"emcomm/{world}-v0",
        None,
        options,
        seeds=10,
        source=f"physics, {source}",
        about=f"{about} {SUBSET}" if "data" in options else about,
        analyses={analysis: {"batch_size": 64} if is_oracle else {}},
        paper={"test_accuracy": paper},
        seeded_options=() if "data" in options else OWN_SCENES,
    )


RAW = ONE_SENDER | {"encoder": "raw"}

EXPERIMENTS = (
    _trained(
        "spring-mass",
        "spring_mass",
        "Tables 5, 15",
        f"Four senders with one moment each. {DRAWN_ANEW}",
        seeded_options=OWN_SCENES_AND_ENCODER,
        paper=paper_values(test_accuracy=(0.938, 0.012), specialisation=0.946),
    ),
    _trained(
        "spring-mass-tiling",
        "spring_mass",
        "Appendix C",
        "The same with the tiling encoder.",
        options={"encoder": "tiling"},
        seeded_options=OWN_SCENES,
        paper=paper_values(test_accuracy=0.894, specialisation=0.52),
    ),
    _unaided("spring-mass-oracle", "spring_mass", "Table 5", RAW, "oracle", PaperValue(0.957)),
    _trained(
        "abstract-scenes",
        "abstract_scenes",
        "Tables 5, 15",
        f"Four senders with one quadrant each. {DRAWN_ANEW}",
        seeded_options=OWN_SCENES_AND_ENCODER,
        paper=paper_values(
            test_accuracy=(0.504, 0.044),
            specialisation=0.582,
            **per_question(numerosity=0.879, size=0.57),
        ),
    ),
    _unaided(
        "abstract-scenes-oracle", "abstract_scenes", "Table 5", RAW, "oracle", PaperValue(0.947)
    ),
    _trained(
        "cifar-two",
        "cifar_attributes",
        "Tables 5, 6, 8, 15",
        f"Brightness and saturation; two senders, 2×5. {SUBSET}",
        options=CIFAR,
        settings=ON_TWO,
        paper=paper_values(test_accuracy=(0.759, 0.01), specialisation=0.5),
    ),
    _trained(
        "cifar-two-holistic",
        "cifar_attributes",
        "Table 8",
        f"The same with 1×25. {SUBSET}",
        options=CIFAR | {"max_len": 1, "vocab_size": 25},
        settings=ON_TWO,
        paper=paper_values(test_accuracy=0.749),
    ),
    _unaided(
        "cifar-two-oracle",
        "cifar_attributes",
        "Table 5",
        CIFAR | ONE_SENDER,
        "oracle",
        PaperValue(0.757),
    ),
    _six("symbols", "6×5", 0.405, {}),
    _six("holistic", "1×100", 0.355, {"max_len": 1, "vocab_size": 100}),
    _six("short", "4×5", 0.388, {"max_len": 4}),
    _six("long", "8×5", 0.405, {"max_len": 8}),
    _trained(
        "cifar-six-reweighted",
        "cifar_attributes",
        "Appendix C",
        f"Six attributes, 6×5, with more weight on the hard ones. {SUBSET}",
        options=SIX,
        settings=ON_SIX | {"favour_hard_questions": True},
        seeds=10,
        paper=paper_values(test_accuracy=0.4),
    ),
    _unaided(
        "cifar-six-oracle",
        "cifar_attributes",
        "Section 4.4",
        SIX | ONE_SENDER,
        "oracle",
        PaperValue(0.396, recomputed=True),
    ),
    _categories("", "Unseen classes, among others of their superclass.", CIFAR, PaperValue(0.275)),
    _categories(
        "-holistic",
        "The same with 1×100, of which the paper says only that it is near 27%.",
        CIFAR | {"max_len": 1, "vocab_size": 100},
        PaperValue(0.27),
    ),
    _categories(
        "-random",
        "The same with random distractors, which the paper omits.",
        RANDOM_DISTRACTORS,
        PaperValue(0.5, recomputed=True),
    ),
    _unaided(
        "cifar-categories-nearest",
        "cifar_categories",
        "Table 6",
        CIFAR,
        "nearest_neighbour",
        PaperValue(0.502),
    ),
    _unaided(
        "cifar-categories-random-nearest",
        "cifar_categories",
        "Table 6",
        RANDOM_DISTRACTORS,
        "nearest_neighbour",
        PaperValue(0.722, recomputed=True),
    ),
)
