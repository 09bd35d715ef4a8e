"""The graphical paper's experiments, and ``curves-plus`` on the same games."""

from dataclasses import replace

from emcomm_baselines.methods.curves.config import FIRST_DEFAULTS
from emcomm_benchmarks.runs.experiment import Experiment, PaperValue

SUCCESSES = (
    "test_accuracy",
    "auto_accuracy",
    "discriminative_accuracy",
    "discriminative_auto_accuracy",
)


def _main_row(world: str, *values: tuple[float, float]) -> Experiment:
    return Experiment(
        f"greg-{world}",
        f"emcomm/greg_{world}-v0",
        "curves",
        seeds=10,
        source="graphical, Tables 1, 5, 6",
        paper={name: PaperValue(*value) for name, value in zip(SUCCESSES, values, strict=True)},
        settings=FIRST_DEFAULTS,
        paper_search_seeds=(0,),
        on_leaderboard=world != "shared",
    )


def _without_pen(world: str, test: PaperValue) -> Experiment:
    return Experiment(
        f"greg-{world}-pixels",
        f"emcomm/greg_{world}-v0",
        "curves",
        {"channel": "pixels"},
        FIRST_DEFAULTS,
        seeds=10,
        source="graphical, Table 2",
        paper={"test_accuracy": test, "train_accuracy": PaperValue(0.99, 0.01)},
    )


SCORED_CAREFULLY = {"search_depth": {"searches": ["careful"]}}
ONE_HOT = _main_row("onehot", (0.991, 0.015), (0.997, 0.005), (0.992, 0.009), (0.997, 0.005))

EXPERIMENTS = (
    replace(ONE_HOT, seeds=20, settings={}, paper_search_seeds=(), analyses=SCORED_CAREFULLY),
    replace(
        ONE_HOT,
        name="greg-onehot-remembered",
        paper={},
        on_leaderboard=False,
        source="ours",
        about="Training and scoring both start their searches from an agent's latest drawings.",
    ),
    _main_row("shared", (0.559, 0.027), (0.862, 0.034), (0.567, 0.034), (0.812, 0.019)),
    _main_row("unshared", (0.388, 0.020), (0.425, 0.016), (0.404, 0.019), (0.466, 0.019)),
    _without_pen("onehot", PaperValue(0.96, 0.02)),
    _without_pen("unshared", PaperValue(0.41, 0.02)),
    replace(
        ONE_HOT,
        name="greg-onehot-paper-search",
        settings={"training_search": "paper", "scoring_search": "paper"},
        paper_search_seeds=(),
        on_leaderboard=False,
    ),
    Experiment(
        "greg-unshared-objectives",
        "emcomm/greg_unshared-v0",
        "curves",
        settings={"rounds": 2_500, "rate": 4e-4, "training_search": "quick"},
        seeds=3,
        analyses={"search_objectives": {"contexts": 10}},
        about="A quarter of the paper's rounds at four times its rate. The same agents then name "
        "200 held-out targets under each objective, from the same 32 random starts a target.",
    ),
    Experiment("greg-shared-plus", "emcomm/greg_shared-v0", "curves-plus", {}, FIRST_DEFAULTS, 10),
    Experiment(
        "greg-unshared-plus",
        "emcomm/greg_unshared-v0",
        "curves-plus",
        settings=FIRST_DEFAULTS,
        seeds=10,
        on_leaderboard=True,
    ),
)
