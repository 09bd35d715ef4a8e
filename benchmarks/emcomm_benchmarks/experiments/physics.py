"""The physics paper's experiments."""

from emcomm_benchmarks.experiments.experiment import Experiment, PaperValue

EXPERIMENTS = (
    Experiment(
        "ramp-four-senders",
        "emcomm/ramp-v0",
        "gumbel-il",
        seeds=80,
        source="physics, Table 2",
        paper={
            "test_accuracy": PaperValue(0.983, 0.016),
            "posdis": PaperValue(0.93, recomputed=True),
            "posdis_eq2": PaperValue(0.749, recomputed=True),
            "best_sender_posdis_eq2": PaperValue(0.999, 0.001),
            "topsim_manhattan": PaperValue(0.792),
        },
    ),
    Experiment(
        "ramp-one-sender",
        "emcomm/ramp-v0",
        "gumbel-il",
        {"senders_per_scene": 1},
        seeds=80,
        source="physics, Table 1",
        paper={
            "test_accuracy": PaperValue(0.777, 0.059, recomputed=True),
            "posdis": PaperValue(0.28, recomputed=True),
            "posdis_eq2": PaperValue(0.444),
        },
    ),
    Experiment(
        "ramp-no-iterated-learning",
        "emcomm/ramp-v0",
        "gumbel",
        {"senders_per_scene": 1},
        seeds=20,
        source="physics, Table 2",
        paper={
            "test_accuracy": PaperValue(0.777, 0.072),
            "train_accuracy": PaperValue(0.936),
            "posdis_eq2": PaperValue(0.311),
        },
    ),
)
