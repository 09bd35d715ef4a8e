"""The settings of ``curves`` and ``curves-plus``."""

from dataclasses import dataclass, replace

from emcomm_baselines.methods.precisions import PRECISIONS
from emcomm_envs.checks import check_choice, check_count, check_number
from emcomm_envs.worlds.compositions import DigitGrids
from emcomm_envs.worlds.world import FeatureTable, World


@dataclass(frozen=True)
class Search:
    """How a speaker finds an utterance: it refines the best few of some starts with Adam."""

    remembered: int
    """Starts from the agent's latest commands."""
    random: int
    """Uniform starts."""
    keep: int
    steps: int
    rate: float
    """For commands that span [-1, 1]."""


SEARCHES = {
    "paper": Search(remembered=0, random=64, keep=64, steps=100, rate=0.02),
    "quick": Search(remembered=32, random=16, keep=2, steps=5, rate=0.04),
    "fresh": Search(remembered=0, random=64, keep=1, steps=6, rate=0.1),
    "careful": Search(remembered=32, random=256, keep=8, steps=60, rate=0.04),
    "thorough": Search(remembered=32, random=4_096, keep=24, steps=50, rate=0.04),
}
# From remembered pixels, agents meet only a handful of pictures and agree on no others.
PIXEL_SEARCHES = SEARCHES | dict.fromkeys(
    SEARCHES.keys() - {"paper"}, Search(remembered=0, random=1, keep=1, steps=10, rate=0.2)
)
MEMORY = max(search.remembered for search in SEARCHES.values())
FEW_REFERENTS = 100
FIRST_DEFAULTS = {"training_search": "quick", "scoring_search": "careful"}
"""Those of release 0.1.0, with which its run folders go on."""


@dataclass(frozen=True)
class CurvesConfig:
    """Apart from the searches, the defaults are those of the authors' code."""

    rounds: int | None = None
    """Each plays every target of one context. By default 10,000 on digits, and else 1,000."""
    population: int = 2
    rate: float = 1e-4
    perspectives: int = 32
    """Fresh ones of each referent for an update, in worlds that have more than one."""
    training_search: str = "auto"
    scoring_search: str = "auto"
    digit_encoder: str = "grid"
    """``"grid"`` convolves the whole image; ``"cells"`` sums over the occupied cells."""
    pixel_scale: float = 255.0
    """Digit pixels run from 0 to this."""
    distortion: float = 0.0
    """How far the ``"cells"`` encoder's digits are shifted, turned and sheared for an update."""
    perception_rate: float = 0.0
    """If above 0, the referent encoder learns at this rate, falling to 0, and from looking
    alone: views of one referent are drawn together and referents pushed evenly apart."""
    precision: str = "auto"
    """Of the encoders: ``"float32"``, ``"bfloat16"``, or the latter where it is fast."""

    def __post_init__(self) -> None:
        if self.rounds is not None:
            check_count("rounds", self.rounds, most=10**8)
        check_count("population", self.population, least=2, most=1_000)
        check_count("perspectives", self.perspectives, most=1_024)
        check_number("rate", self.rate, positive=True)
        check_number("pixel_scale", self.pixel_scale, positive=True)
        check_number("distortion", self.distortion)
        check_number("perception_rate", self.perception_rate)
        check_choice("training_search", self.training_search, [*SEARCHES, "auto"])
        check_choice("scoring_search", self.scoring_search, [*SEARCHES, "auto"])
        check_choice("digit_encoder", self.digit_encoder, ("grid", "cells"))
        check_choice("precision", self.precision, PRECISIONS)

    def settled_for(self, world: World) -> CurvesConfig:
        """With the settings that depend on the world filled in."""
        # With one view of each of a few referents, remembered starts would have the agents meet
        # the same few drawings ever again. Their targets repeat, so a wide search costs little.
        few = isinstance(world, FeatureTable) and len(world.labels) <= FEW_REFERENTS
        training, scoring = ("fresh", "thorough") if few else ("quick", "careful")
        return replace(
            self,
            rounds=self.rounds or (10_000 if isinstance(world, DigitGrids) else 1_000),
            training_search=training if self.training_search == "auto" else self.training_search,
            scoring_search=scoring if self.scoring_search == "auto" else self.scoring_search,
        )
