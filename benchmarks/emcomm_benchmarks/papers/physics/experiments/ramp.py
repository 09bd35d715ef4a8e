"""The physics paper's experiments on the ramp, and ``gumbel-il-plus`` on the same game."""

from typing import Any

from emcomm_benchmarks.papers.physics.experiments.recipes import (
    CHECKED_OFTEN,
    CHOSEN_ON_HOLDOUT,
    CPU_TIME,
    LONG_PRETRAINING,
    NO_PRETRAINING,
    ONE_SENDER,
    OTHER_DOMAINS,
    TABLE_13,
)
from emcomm_benchmarks.runs.experiment import NEEDS_GPU, Experiment, PaperValue, paper_values

HOLISTIC = ONE_SENDER | {"max_len": 1, "vocab_size": 25}
CROSSED = {"questions": ["elasticity>friction"]}
VJEPA = {"backbone": "vjepa2"}
AUTHORS_DROPS = {"data": "flat_drop_dinov2.npz"}
FRAMES = ONE_SENDER | {"observation": "frames"}
PLUS_FOR_ONE_SENDER = {
    "ordered_symbols": True,
    "variety_bonus": 0.2,
    "variety_cost": None,
    "components": 200,
    "whitening": 0.5,
    "jitter": 0.1,
    "epochs": 240,
    "reset_every": 60,
}


def _ramp(name: str, source: str, about: str, **fields: Any) -> Experiment:
    defaults: dict[str, Any] = {"env_id": "emcomm/ramp-v0", "method": "gumbel-il", "seeds": 20}
    source = source and f"physics, {source}"
    return Experiment(name, source=source or "ours", about=about, **defaults | fields)


def _overcomplete(length: int, symbols: int, accuracy: float, **more: float) -> Experiment:
    return _ramp(
        f"ramp-overcomplete-{length}x{symbols}",
        "Appendix C",
        f"One sender, {length}×{symbols}, not pretrained. {CHOSEN_ON_HOLDOUT}",
        options=ONE_SENDER | {"max_len": length, "vocab_size": symbols},
        settings=NO_PRETRAINING,
        paper=paper_values({"test_accuracy": accuracy, **more}),
    )


EXPERIMENTS = (
    _ramp(
        "ramp-four-senders",
        "Tables 2, 7, 9",
        "Four senders a scene, with two consecutive frames each.",
        seeds=80,
        paper=paper_values(
            {"posdis": 0.93, "posdis_eq2": 0.749},
            test_accuracy=(0.983, 0.016),
            best_sender_posdis_eq2=(0.999, 0.001),
            topsim_manhattan=0.792,
        ),
        on_leaderboard=True,
    ),
    _ramp(
        "ramp-one-sender",
        "Tables 1, 2, 7, 9",
        'The paper\'s "2 agents": one sender, 2×5, applied to both scenes.',
        options=ONE_SENDER,
        seeds=80,
        paper={"test_accuracy": PaperValue(0.777, 0.059, recomputed=True)}
        | paper_values({"posdis": 0.28}, posdis_eq2=0.444),
        on_leaderboard=True,
    ),
    _ramp(
        "ramp-holistic",
        "Tables 1, 8",
        "One sender, 1×25.",
        options=HOLISTIC,
        settings=CHECKED_OFTEN,
        paper=paper_values(test_accuracy=(0.712, 0.035)),
    ),
    _ramp(
        "ramp-no-iterated-learning",
        "Table 2",
        "One sender, and one receiver that is never replaced. Seeds 0 to 19 multiplied in "
        "bfloat16 on an AMD EPYC, as did those with iterated learning. The later ones multiplied "
        "in float32 on an Intel Xeon, which took five times as long.",
        method="gumbel",
        seeds=80,
        options=ONE_SENDER,
        paper=paper_values(test_accuracy=(0.777, 0.072), train_accuracy=0.936, posdis_eq2=0.311),
        on_leaderboard=True,
    ),
    _ramp(
        "ramp-200-epochs",
        "Table 2",
        "One sender, for half as long. The paper prints 74.5% and 0.295, from five seeds; "
        "these are its authors' twenty.",
        options=ONE_SENDER,
        settings={"epochs": 200},
        paper={"test_accuracy": PaperValue(0.777, 0.061, recomputed=True)}
        | paper_values({"posdis_eq2": 0.397}),
    ),
    _ramp(
        "ramp-lazimpa",
        "Table 2",
        "One lazy sender and an impatient receiver. Two of the paper's seeds failed, at 28%.",
        method="lazimpa-gumbel",
        options=ONE_SENDER,
        paper=paper_values(test_accuracy=(0.703, 0.149), posdis_eq2=0.165),
        on_leaderboard=True,
    ),
    _ramp(
        "ramp-fine-tuned",
        "Table 2, Appendix C",
        "One sender that fine-tunes the last two blocks of DINOv2-S.",
        options=FRAMES,
        settings=NO_PRETRAINING | {"eyes": "dinov2-small", "encoder_rate": 1e-5},
        paper=paper_values(test_accuracy=(0.678, 0.093), posdis_eq2=0.415, elasticity_r2=0.988),
        analyses={"feature_r2": {}},
        needs=NEEDS_GPU,
    ),
    _ramp(
        "ramp-cnn",
        "Section 4.1",
        "One sender with a shallow CNN, 2×8. The paper's 60.6% is training accuracy on both "
        "properties.",
        options=FRAMES | {"vocab_size": 8},
        settings=NO_PRETRAINING | {"eyes": "cnn", "epochs": 200},
        seeds=5,
        paper=paper_values(
            {"test_accuracy/elasticity": 0.934, "test_accuracy/friction": 0.319},
            train_accuracy=0.606,
        ),
    ),
    _ramp(
        "ramp-reuse",
        "Tables 3, 4, Section 4.2, Appendix C",
        "The single sender, frozen, with new receivers. We use every seed's sender; the paper "
        "picks a compositional one, and its best held-out check.",
        options=ONE_SENDER,
        analyses={"reuse": {}, "flat_drop_transfer": {}, "feature_r2": {}, "symbol_use": {}},
        paper=paper_values(
            cross_property_accuracy=(0.938, 0.007),
            drop_without_elasticity_of_a=(0.147, 0.016),
            drop_without_friction_of_a=(0.004, 0.019),
            drop_without_elasticity_of_b=(0.029, 0.017),
            drop_without_friction_of_b=(0.152, 0.008),
            new_receiver_accuracy=0.818,
            new_crossed_receiver_accuracy=0.898,
            elasticity_r2=0.953,
            single_message_accuracy=0.23,
            flat_drop_accuracy=0.423,
            untrained_sender_accuracy=0.327,
        ),
    ),
    _ramp(
        "ramp-cross-property",
        "Table 3",
        f"A fresh 2×5 sender on A's elasticity against B's friction. {CHOSEN_ON_HOLDOUT}",
        options=ONE_SENDER | CROSSED,
        settings=NO_PRETRAINING,
        paper=paper_values(test_accuracy=(0.922, 0.024)),
    ),
    _ramp(
        "ramp-cross-property-holistic",
        "Table 3",
        f"The same with 1×25. {CHOSEN_ON_HOLDOUT}",
        options=HOLISTIC | CROSSED,
        settings=NO_PRETRAINING,
        paper=paper_values(test_accuracy=(0.875, 0.095)),
    ),
    _ramp(
        "ramp-two-senders",
        "",
        "Two senders a scene, which the paper does not run.",
        options={"senders_per_scene": 2},
    ),
    _ramp(
        "ramp-three-senders",
        "Table 7",
        "Three senders a scene.",
        options={"senders_per_scene": 3},
        settings=LONG_PRETRAINING,
        paper=paper_values(
            {"posdis": 0.95, "posdis_eq2": 0.664},
            test_accuracy=(0.981, 0.009),
            best_sender_posdis_eq2=0.998,
        ),
    ),
    _ramp(
        "ramp-random-frames",
        "Table 7",
        "Four senders, whose frames are drawn anew for each seed.",
        options={"views": "random"},
        seeded_options=("view_seed",),
        settings=LONG_PRETRAINING,
        paper=paper_values(
            {"posdis": 0.75, "posdis_eq2": 0.778},
            test_accuracy=(0.973, 0.021),
            best_sender_posdis_eq2=0.998,
        ),
    ),
    _ramp(
        "ramp-four-symbols",
        "Table 7",
        'One sender, 4×5: the paper\'s "matched bandwidth", which is half that of four senders.',
        options=ONE_SENDER | {"max_len": 4},
        settings=LONG_PRETRAINING,
        paper=paper_values(test_accuracy=(0.871, 0.044), posdis_eq2=0.345),
    ),
    _ramp(
        "ramp-eight-symbols",
        "",
        "One sender, 8×5: the control that truly matches the bandwidth of four senders.",
        options=ONE_SENDER | {"max_len": 8},
    ),
    _ramp(
        "ramp-table-13",
        "Table 13",
        "One sender, with the batch size and temperatures as printed, and not as run.",
        options=ONE_SENDER,
        settings=TABLE_13,
        paper=paper_values(test_accuracy=(0.767, 0.065), posdis_eq2=0.486),
    ),
    _ramp(
        "ramp-vjepa2-one-sender",
        "Table 9",
        'One sender on V-JEPA 2. The paper\'s "frames" are half-images; ours are time steps.',
        options=ONE_SENDER | VJEPA,
        settings=LONG_PRETRAINING,
        paper=paper_values(test_accuracy=(0.748, 0.068), posdis_eq2=0.402),
    ),
    _ramp(
        "ramp-vjepa2-four-senders",
        "Table 9",
        "Four senders on V-JEPA 2.",
        options=VJEPA,
        settings=LONG_PRETRAINING,
        paper=paper_values(
            {"posdis": 0.86, "posdis_eq2": 0.662},
            test_accuracy=(0.951, 0.033),
            best_sender_posdis_eq2=0.999,
        ),
    ),
    _ramp(
        "ramp-oracle",
        "Tables 5, 9",
        "No channel, DINOv2-S. We found no held-out measurement behind the paper's figure.",
        method=None,
        options=ONE_SENDER,
        analyses={"oracle": {}},
        paper=paper_values(test_accuracy=0.9),
    ),
    _ramp(
        "ramp-vjepa2-oracle",
        "Table 9",
        "No channel, V-JEPA 2.",
        method=None,
        options=ONE_SENDER | VJEPA,
        analyses={"oracle": {"oracle_epochs": 200}},
        paper=paper_values(test_accuracy=(0.865, 0.021)),
    ),
    _ramp(
        "ramp-first-frames",
        "Tables 5, 15",
        f"Four senders with one of the first four frames each. {CHOSEN_ON_HOLDOUT}",
        options={"views": [[0], [1], [2], [3]]},
        settings=OTHER_DOMAINS,
        seeds=15,
        paper=paper_values(test_accuracy=(0.884, 0.016), specialisation=0.688),
    ),
    _ramp(
        "ramp-adaptation",
        "Appendix C",
        "The same, with a question about the sum of both properties from epoch 200. "
        f"{CHOSEN_ON_HOLDOUT}",
        options={
            "views": [[0], [1], [2], [3]],
            "questions": ["elasticity", "friction", "elasticity+friction"],
        },
        settings=OTHER_DOMAINS | {"last_question_from": 200},
        seeds=15,
        paper={
            "test_accuracy/elasticity+friction": PaperValue(0.924),
            "test_accuracy/elasticity": PaperValue(0.964),
            "test_accuracy/friction": PaperValue(0.91),
        },
    ),
    _overcomplete(2, 5, 0.764),
    _ramp(
        "ramp-overcomplete-held-out-choice",
        "Appendix C",
        "The same training, scored by our rule and by the paper's, which chooses the snapshot and "
        "the receiver on the held-out pairs. The second figure is no fair score.",
        method=None,
        options=ONE_SENDER,
        analyses={"held_out_choice": {}},
        paper=paper_values({"held_out_choice_accuracy": 0.764}),
        needs=CPU_TIME,
    ),
    _overcomplete(4, 5, 0.824, topsim_manhattan=0.73),
    _overcomplete(2, 10, 0.701),
    _overcomplete(6, 3, 0.768, topsim_manhattan=0.767),
    _ramp(
        "ramp-damping",
        "Section 4.4, Table 14",
        "One sender, 3×5, with damping as a third property.",
        env_id="emcomm/ramp_damping-v0",
        settings={"batch_size": 64},
        paper=paper_values({"test_accuracy": 0.633, "posdis_eq2": 0.38}),
        on_leaderboard=True,
    ),
    _ramp(
        "ramp-damping-oracle",
        "Section 4.4",
        "No channel. The paper's figures are training accuracies; ours are held out.",
        env_id="emcomm/ramp_damping-v0",
        method=None,
        analyses={"oracle": {"batch_size": 64}},
        paper={"test_accuracy/damping": PaperValue(0.986)},
    ),
    _ramp(
        "flat-drop",
        "Appendix C",
        "One sender, trained on flat drops themselves.",
        env_id="emcomm/flat_drop-v0",
        paper=paper_values({"test_accuracy": 0.512}),
        on_leaderboard=True,
    ),
    _ramp(
        "flat-drop-oracle",
        "Appendix C",
        "No channel. The paper ran one seed.",
        env_id="emcomm/flat_drop-v0",
        method=None,
        analyses={"oracle": {}},
        paper=paper_values(test_accuracy=0.526),
    ),
    _ramp(
        "flat-drop-authors",
        "Appendix C",
        "One sender, trained on the features that the authors published.",
        env_id="emcomm/flat_drop-v0",
        options=AUTHORS_DROPS,
        paper={"test_accuracy": PaperValue(0.512, 0.02, recomputed=True)},
        needs=CPU_TIME,
    ),
    _ramp(
        "flat-drop-authors-oracle",
        "Appendix C",
        "No channel, on the same features.",
        env_id="emcomm/flat_drop-v0",
        method=None,
        options=AUTHORS_DROPS,
        analyses={"oracle": {}},
        paper=paper_values(test_accuracy=0.526),
    ),
    _ramp(
        "flat-drop-authors-transfer",
        "Appendix C",
        "The senders of `ramp-reuse`, frozen, with a new receiver on the same features. They "
        "learned on our ramp, as the authors' is not published.",
        options=ONE_SENDER,
        analyses={"flat_drop_transfer": AUTHORS_DROPS},
        paper=paper_values(flat_drop_accuracy=0.423, untrained_sender_accuracy=0.327),
    ),
    _ramp(
        "ramp-plus",
        "",
        "Our recipe. Its aim is 98.5% in 4 CPU s, with the PosDis of ramp-four-senders.",
        method="gumbel-il-plus",
        on_leaderboard=True,
    ),
    _ramp(
        "ramp-one-sender-plus",
        "",
        "Our recipe, with its settings for a single sender. Its aim is 90%.",
        method="gumbel-il-plus",
        options=ONE_SENDER,
        settings=PLUS_FOR_ONE_SENDER,
        on_leaderboard=True,
    ),
)
