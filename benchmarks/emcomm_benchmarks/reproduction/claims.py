"""The paper's five claims, the tests that each rests on, and its other figures across seeds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from emcomm_benchmarks.experiments import PaperValue
from emcomm_benchmarks.records import Record
from emcomm_benchmarks.reproduction.comparisons import (
    Comparison,
    Correlation,
    Difference,
    Mean,
    Sample,
    Share,
)
from emcomm_envs.worlds.cifar import ATTRIBUTES as CIFAR_ATTRIBUTES

THRESHOLD = 0.4
ONE, FOUR, REUSE = "ramp-one-sender", "ramp-four-senders", "ramp-reuse"
DAMPING_ATTRIBUTES = ("elasticity", "friction", "damping")


@dataclass(frozen=True)
class Claim:
    statement: str
    tests: Sequence[Comparison]


def compositional(run: Record) -> bool:
    """The paper's rule, in simulated scenes: Eq. 2 of the best sender is above 0.4."""
    return bool((run["scores"]["best_sender_posdis_eq2"] or 0) > THRESHOLD)


def holistic(run: Record) -> bool:
    return not compositional(run)


def information(attribute: int, over: Callable[..., float] = np.sum) -> Callable[[Record], float]:
    """In nats, as in the paper, summed or averaged over the positions."""

    def nats(run: Record) -> float:
        return math.log(2) * over([row[attribute] for row in run["language"]["mutual_information"]])

    return nats


def training_accuracy_at_epoch_210(run: Record) -> float:
    return float(run["curve"]["train_accuracy"][run["curve"]["epoch"].index(210)])


def above_chance(run: Record) -> bool:
    return bool(run["scores"]["test_accuracy"] > run["nulls"]["test_accuracy"] + 0.05)


def _rate(experiment: str, *paper: int) -> Share:
    count, seeds = paper
    return Share(
        f"Compositional seeds: {experiment}", Sample(experiment, compositional), (count, seeds)
    )


def _real_rate(senders: int, count: int) -> Share:
    sample = Sample(
        f"physics101-fall-{senders}", lambda x: (x["scores"]["posdis_eq2"] or 0) > THRESHOLD
    )
    return Share(f"Compositional seeds: {sample.experiment}", sample, (count, 10))


def _beats(first: str, second: str, theirs: str, score: str = "test_accuracy") -> Difference:
    label = f"{first} over {second}" + f", in {score}" * (score != "test_accuracy")
    return Difference(label, Sample(first, score), Sample(second, score), theirs)


def _equals(first: str, second: str, theirs: str) -> Difference:
    return Difference(f"{first} like {second}", Sample(first), Sample(second), theirs, False)


def bandwidth(talking: str, oracle: str, attributes: Sequence[str], paper: float) -> Correlation:
    return Correlation(
        f"Information sent against oracle accuracy, by attribute: {talking}",
        [Sample(oracle, f"test_accuracy/{name}") for name in attributes],
        [Sample(talking, information(index)) for index in range(len(attributes))],
        paper,
    )


def _of_compositional(score: str, *paper: float) -> Mean:
    value = PaperValue(paper[0], paper[1] if paper[1:] else None)
    return Mean(
        f"{score} of compositional seeds: {REUSE}", Sample(REUSE, score, compositional), value
    )


VISION_BANDWIDTH = bandwidth("cifar-six-symbols", "cifar-six-oracle", CIFAR_ATTRIBUTES, 0.964)
PHYSICS_BANDWIDTH = bandwidth("ramp-damping", "ramp-damping-oracle", DAMPING_ATTRIBUTES, math.nan)
"""Its three points are drawn, and not tested."""

CLAIMS = (
    Claim(
        "Compositional languages emerge about invisible physics, reliably with several senders, "
        "and need iterated learning",
        (
            _rate(ONE, 43, 80),
            _rate(FOUR, 80, 80),
            Difference(
                f"Compositional seeds over holistic ones: {ONE}",
                Sample(ONE, among=compositional),
                Sample(ONE, among=holistic),
                "+3.4 points, d = 0.59, p = 0.011",
            ),
            _beats(ONE, "ramp-no-iterated-learning", "0.444 against 0.311", "posdis_eq2"),
            _beats(ONE, "ramp-lazimpa", "0.444 against 0.165", "posdis_eq2"),
            _beats(FOUR, "ramp-eight-symbols", "claimed from four symbols", "posdis"),
            _of_compositional("cross_property_accuracy", 0.938, 0.007),
        ),
    ),
    Claim(
        "The backbone decides what can be said: video pretraining wins on collisions, at any size",
        (
            _beats(
                "collision-vjepa2-four-senders", "collision-four-senders", "+9.7 points, d = 2.74"
            ),
            _beats("collision-vjepa2-four-senders", "collision-large", "+12.8 points, d = 3.37"),
            _beats(
                "collision-vjepa2-four-senders", "collision-48-frames", "+15.8 points, d = 6.53"
            ),
            _beats(FOUR, "ramp-vjepa2-four-senders", "+3.2 points, d = 1.24, p = 0.001"),
            _equals(ONE, "ramp-vjepa2-one-sender", "p = 0.40"),
            _equals("collision-one-sender", "collision-vjepa2-one-sender", "p = 0.13"),
        ),
    ),
    Claim(
        "Across domains, senders specialise as the information allows, and say most about what is "
        "easiest to see",
        (
            _beats("spring-mass", "ramp-first-frames", "0.946 against 0.688", "specialisation"),
            _beats("spring-mass", "abstract-scenes", "0.946 against 0.582", "specialisation"),
            _beats("spring-mass", "cifar-two", "0.946 against 0.500", "specialisation"),
            VISION_BANDWIDTH,
        ),
    ),
    Claim(
        "It works for continuous properties, and fails for categories",
        (
            Share(
                "Seeds 5 points above chance: cifar-two",
                Sample("cifar-two", above_chance),
                (15, 15),
            ),
            _beats("cifar-categories-nearest", "cifar-categories", "+22.7 points"),
        ),
    ),
    Claim(
        "It carries over to real video",
        (
            Mean(
                "Held-out accuracy: physics101-spring",
                Sample("physics101-spring"),
                PaperValue(0.856, 0.058),
            ),
            _beats("physics101-spring-default-rates", "physics101-spring-still", "+11.2 points"),
            Difference(
                "Zeroing the main sender costs more than the other: physics101-spring",
                Sample("physics101-spring", "drop_without_main_sender"),
                Sample("physics101-spring", "drop_without_other_sender"),
                "+5.7 points, d = 1.87, p = 0.022",
            ),
            _beats("physics101-fall-4", "physics101-fall-1", "0.483 against 0.294", "posdis_eq2"),
        ),
    ),
)

OTHER_FIGURES: Sequence[Comparison] = (
    Mean(
        f"Accuracy of compositional seeds: {ONE}",
        Sample(ONE, among=compositional),
        PaperValue(0.793, 0.052),
    ),
    Mean(
        f"Accuracy of holistic seeds: {ONE}", Sample(ONE, among=holistic), PaperValue(0.759, 0.061)
    ),
    Correlation(f"Eq. 2 against accuracy: {ONE}", [Sample(ONE, "posdis_eq2")], [Sample(ONE)], 0.43),
    Correlation(
        f"Eq. 2 against TopSim: {ONE}. The paper pools three conditions; its 80 seeds give −0.50",
        [Sample(ONE, "posdis_eq2")],
        [Sample(ONE, "topsim_manhattan")],
        0.669,
    ),
    _beats(ONE, "ramp-holistic", "+5.5 points"),
    _beats(ONE, "ramp-fine-tuned", "+10.2 points, d = 1.35, p = 0.0002"),
    _equals(FOUR, "ramp-random-frames", "p > 0.05"),
    _rate("ramp-no-iterated-learning", 4, 20),
    _rate("ramp-lazimpa", 0, 20),
    _rate("ramp-200-epochs", 8, 20),
    _rate("ramp-fine-tuned", 8, 20),
    _rate("ramp-four-symbols", 7, 20),
    _rate("ramp-three-senders", 20, 20),
    _rate("ramp-random-frames", 20, 20),
    _rate("ramp-vjepa2-one-sender", 10, 20),
    _rate("ramp-vjepa2-four-senders", 20, 20),
    _rate("collision-one-sender", 9, 20),
    _rate("collision-four-senders", 20, 20),
    _rate("collision-vjepa2-one-sender", 10, 20),
    _rate("collision-vjepa2-four-senders", 20, 20),
    _real_rate(1, 2),
    _real_rate(2, 3),
    _real_rate(4, 9),
    _of_compositional("drop_without_elasticity_of_a", 0.147, 0.016),
    _of_compositional("drop_without_friction_of_a", 0.004, 0.019),
    _of_compositional("drop_without_elasticity_of_b", 0.029, 0.017),
    _of_compositional("drop_without_friction_of_b", 0.152, 0.008),
    *(
        Mean(
            f"Nats a position about {name}: ramp-damping",
            Sample("ramp-damping", information(index, np.mean)),
            PaperValue(nats),
        )
        for index, (name, nats) in enumerate(
            zip(DAMPING_ATTRIBUTES, (0.295, 0.278, 0.587), strict=True)
        )
    ),
    Mean(
        "Training accuracy on all three questions, 10 epochs after the third: ramp-adaptation",
        Sample("ramp-adaptation", training_accuracy_at_epoch_210),
        None,
    ),
    _beats("cifar-two", "cifar-two-holistic", "+1.0 points"),
    _beats("cifar-six-symbols", "cifar-six-holistic", "+5.0 points"),
    bandwidth("cifar-six-reweighted", "cifar-six-oracle", CIFAR_ATTRIBUTES, 0.953),
    _beats("collision-four-senders", "collision-large", "+3.1 points, p = 0.026"),
    _beats(
        "collision-vjepa2-messages",
        "collision-messages",
        "+10.2 points, d = 10.5",
        "outcome_accuracy",
    ),
    _beats(
        "collision-vjepa2-messages",
        "collision-vjepa2-continuous",
        "0.807 against 0.722",
        "selectivity",
    ),
    Mean(
        "Counterfactual r: collision-vjepa2-messages",
        Sample("collision-vjepa2-messages", "counterfactual_r"),
        None,
    ),
    Share(
        "Seeds 5 points above chance: collision-vjepa2-continuous",
        Sample("collision-vjepa2-continuous", above_chance),
        (15, 20),
    ),
)
