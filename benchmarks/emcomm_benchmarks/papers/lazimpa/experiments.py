"""LazImpa and its three ablations at a laptop's size, and LazImpa at the paper's."""

from emcomm_baselines.lazimpa.config import PAPER_SETTINGS
from emcomm_benchmarks.runs.experiment import Experiment, PaperValue

SEEDS = 5
SHORT_RUN = 5_000
SMALL_RUN: dict[str, float] = {"steps": 2_000, "entropy_warmup": 1_000, "batch_size": 64}
VARIANTS: dict[str, dict[str, bool]] = {
    "zipf-lazimpa": {},
    "zipf-standard": {"lazy": False, "impatient": False},
    "zipf-lazy-speaker": {"impatient": False},
    "zipf-impatient-listener": {"lazy": False},
}


def _small(name: str, forget_bias: float) -> Experiment:
    """Where standard agents put their information, which decides if laziness alone can work."""
    return Experiment(
        name,
        "emcomm/zipf-v0",
        "lazimpa",
        {"inputs": 20, "max_len": 16},
        SMALL_RUN | VARIANTS["zipf-standard"] | {"forget_bias": forget_bias},
        SEEDS,
        analyses={"cut_messages": {"kept": 4}},
    )


EXPERIMENTS = (
    # The paper's lengths are for 1,000 inputs, so they do not stand beside these.
    *(
        Experiment(name, "emcomm/zipf-v0", "lazimpa", {}, {"steps": SHORT_RUN, **settings}, SEEDS)
        for name, settings in VARIANTS.items()
    ),
    Experiment(
        "zipf-lazimpa-paper-size",
        "emcomm/zipf-v0",
        "lazimpa",
        {"inputs": 1_000},
        PAPER_SETTINGS,
        source="LazImpa, read from a figure",
        paper={"length_by_type": PaperValue(5.5)},
    ),
    Experiment("zipf-lazimpa-long", "emcomm/zipf-v0", "lazimpa", seeds=SEEDS, on_leaderboard=True),
    _small("zipf-small-standard", forget_bias=2.0),
    _small("zipf-small-standard-forgetful", forget_bias=0.0),
)
