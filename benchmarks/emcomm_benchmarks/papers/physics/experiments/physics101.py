"""The physics paper's experiments on Physics 101. Each seed has the authors' split."""

from typing import Any

from emcomm_benchmarks.papers.physics.experiments.recipes import (
    CHOSEN_ON_HOLDOUT,
    CPU_TIME,
    NO_PRETRAINING,
    ONE_SENDER,
)
from emcomm_benchmarks.runs.experiment import Experiment, PaperValue, paper_values

VIDEOS = "Physics 101's videos"
SPRING = {"data": "physics101_spring.npz", "backbone": "vjepa2"}
STILL = ONE_SENDER | {"backbone": "dinov2-small"}
DEFAULT_RATES = NO_PRETRAINING | {"train_on_ties": False}
LOW_RATES = DEFAULT_RATES | {"sender_rate": 3e-4, "receiver_rate": 1e-3, "weight_decay": 1e-5}
ON_FALLS = LOW_RATES | {"weight_decay": 1e-4, "start_temperature": 1.0, "end_temperature": 0.5}


def _filmed(scenario: str) -> dict[str, Any]:
    """What ``emcomm physics101`` makes of the videos, and the authors' features lack."""
    return {"data": f"physics101_{scenario}_vjepa2.npz"}


def _real(name: str, source: str, about: str, options: dict[str, Any], **more: Any) -> Experiment:
    needs = VIDEOS * options["data"].endswith("_vjepa2.npz")
    defaults: dict[str, Any] = {"method": "gumbel-il", "seeds": 10, "needs": needs}
    return Experiment(
        f"physics101-{name}",
        "emcomm/physics101-v0",
        options=options,
        source=f"physics, {source}",
        about=about,
        seeded_options=("fold",),
        **defaults | more,
    )


def _spring(
    name: str, about: str, options: dict[str, Any], settings: dict[str, Any], accuracy: float
) -> Experiment:
    return _real(
        f"spring-{name}",
        "Section 4.10",
        f"{about} {CHOSEN_ON_HOLDOUT}",
        SPRING | options,
        settings=settings,
        paper=paper_values(test_accuracy=accuracy),
    )


def _larger_vocabulary(word: str, symbols: int, accuracy: PaperValue) -> Experiment:
    return _real(
        f"spring-{word}-symbols",
        "Section 4.10",
        f"Two senders, 2×{symbols}, which the paper finds worse than 2×5. {CHOSEN_ON_HOLDOUT}",
        SPRING | {"vocab_size": symbols},
        settings=LOW_RATES,
        seeds=5,
        paper={"test_accuracy": accuracy},
        needs=CPU_TIME,
    )


def _probes(scenario: str, video: float, still: float, volume: float) -> list[Experiment]:
    def probe(name: str, about: str, options: Any, auc: float, analysis: Any = None) -> Experiment:
        return _real(
            f"{scenario}-{name}-probe",
            "Table 11",
            f"Mass in the {scenario} scenario, from {about}.",
            ONE_SENDER | options | {"holdout": "probe_objects"},
            method=None,
            seeds=5,
            analyses=analysis or {"pair_probe": {"hidden": [64]}},
            paper=paper_values(auc=auc),
        )

    return [
        probe("video", "V-JEPA 2", SPRING if scenario == "spring" else _filmed(scenario), video),
        probe("still", "the middle frame", STILL | {"data": f"physics101_{scenario}.npz"}, still),
        probe(
            "volume",
            "volume alone",
            _filmed(scenario) | {"properties": ["mass", "volume"]},
            volume,
            {"one_attribute": {"known": "volume", "asked": "mass"}},
        ),
    ]


def _fall(senders: int, accuracy: float, posdis: float) -> Experiment:
    return _real(
        f"fall-{senders}",
        "Table 12",
        f"Mass and restitution, with {senders} sender(s) a clip. {CHOSEN_ON_HOLDOUT}",
        _filmed("fall") | {"properties": ["mass", "restitution"], "senders_per_scene": senders},
        settings=ON_FALLS,
        paper=paper_values(test_accuracy=accuracy, posdis_eq2=posdis),
    )


EXPERIMENTS = (
    *_probes("spring", 0.905, 0.819, 0.761),
    *_probes("fall", 0.657, 0.718, 0.531),
    *_probes("ramp", 0.727, 0.817, 0.733),
    _real(
        "spring",
        "Section 4.10",
        "Two senders compare masses on springs. We name the main sender on training pairs, and "
        "test the probes on unseen objects; the paper picks both its seeds and that sender by the "
        f"result. {CHOSEN_ON_HOLDOUT}",
        SPRING,
        settings=LOW_RATES,
        analyses={"sender_zeroing": {}, "mass_and_material": {"data": SPRING["data"]}},
        paper=paper_values(
            {"mass_symbol_correlation": 0.835},
            test_accuracy=(0.856, 0.058),
            drop_without_main_sender=(0.078, 0.037),
            drop_without_other_sender=(0.021, 0.023),
            silenced_accuracy=0.5,
            mass_bin_accuracy=0.699,
            material_accuracy=0.154,
        ),
    ),
    _real(
        "spring-leaking-probe",
        "Section 4.10",
        "The same senders, with the mass probed on unseen objects, and on the authors' five "
        "splits, whose test objects the sender has mostly trained on. That is no fair score.",
        SPRING,
        settings=LOW_RATES,
        analyses={
            "mass_and_material": {"data": SPRING["data"]},
            "mass_of_seen_objects": {"data": SPRING["data"]},
            "mass_topsim": {},
        },
        paper=paper_values({"mass_topsim": 0.538}, leaking_mass_bin_accuracy=0.699),
        needs=CPU_TIME,
    ),
    _spring("default-rates", "The same at the ramp's learning rates.", {}, DEFAULT_RATES, 0.841),
    _spring("four-senders", "Four senders.", {"senders_per_scene": 4}, DEFAULT_RATES, 0.834),
    _spring(
        "three-symbols",
        "Two senders, 2×3, at the ramp's learning rates; the paper's run had the lower ones.",
        {"vocab_size": 3},
        DEFAULT_RATES,
        0.811,
    ),
    _larger_vocabulary("eight", 8, PaperValue(0.779, 0.109, recomputed=True)),
    _larger_vocabulary("ten", 10, PaperValue(0.758, 0.136, recomputed=True)),
    _spring("still", "One sender that sees only the middle frame.", STILL, LOW_RATES, 0.729),
    _spring(
        "within-material",
        "One object of each material is held out, which the paper's run did not do.",
        {"holdout": "within_material"},
        LOW_RATES,
        0.85,
    ),
    _spring(
        "residual-mass",
        "Mass, less what volume predicts.",
        _filmed("spring") | {"properties": "residual_mass"},
        LOW_RATES,
        0.801,
    ),
    _fall(1, 0.508, 0.294),
    _fall(2, 0.55, 0.325),
    _fall(4, 0.528, 0.483),
)
