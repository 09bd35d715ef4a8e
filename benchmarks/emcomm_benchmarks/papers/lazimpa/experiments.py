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


def _small(speaker: str, memory: str, forget_bias: float) -> Experiment:
    """To show why a lazy speaker needs no impatient listener here, as it does in the paper."""
    return Experiment(
        f"zipf-small-{speaker}{memory}",
        "emcomm/zipf-v0",
        "lazimpa",
        {"inputs": 20, "max_len": 16},
        SMALL_RUN | VARIANTS[f"zipf-{speaker}"] | {"forget_bias": forget_bias},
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
    *(
        _small(speaker, memory, forget_bias)
        for speaker in ("standard", "lazy-speaker")
        for memory, forget_bias in (("", 2.0), ("-forgetful", 0.0))
    ),
)
