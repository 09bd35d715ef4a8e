"""The paper's claims, the tests that each rests on, and its other figures across seeds."""

import math
import statistics
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from emcomm_benchmarks.papers.comparisons import (
    Correlation,
    Difference,
    Mean,
    PaperCheck,
    Sample,
    Share,
)
from emcomm_benchmarks.papers.paper import Claim
from emcomm_benchmarks.papers.physics.senders import BY_ENCODER, MECHANISM
from emcomm_benchmarks.papers.physics.titles import linked
from emcomm_benchmarks.runs.experiment import PaperValue
from emcomm_benchmarks.runs.records import Record
from emcomm_benchmarks.scoring.labels import label_of
from emcomm_envs.worlds.cifar import ATTRIBUTES as CIFAR_ATTRIBUTES

THRESHOLD = 0.4
ONE, FOUR, REUSE = "ramp-one-sender", "ramp-four-senders", "ramp-reuse"
DAMPING_ATTRIBUTES = ("elasticity", "friction", "damping")
CIFAR_ORACLE = (0.864, 0.871, 0.822, 0.711, 0.856, 0.792)
TABLE_4 = {
    "drop_without_elasticity_of_a": (0.147, 0.016),
    "drop_without_friction_of_a": (0.004, 0.019),
    "drop_without_elasticity_of_b": (0.029, 0.017),
    "drop_without_friction_of_b": (0.152, 0.008),
}
NEEDED = ("drop_without_elasticity_of_a", "drop_without_friction_of_b")
TABLE_14 = ((0.336, 0.276, 0.531), (0.289, 0.283, 0.574), (0.260, 0.276, 0.655))


def compositional(run: Record) -> bool:
    """The paper's rule, in simulated scenes: Eq. 2 of the best sender is above 0.4."""
    return bool((run["scores"]["best_sender_posdis_eq2"] or 0) > THRESHOLD)


def holistic(run: Record) -> bool:
    return not compositional(run)


def best_of_five(run: Record) -> bool:
    """The paper's choice of a sender to reuse: the highest Eq. 2 of five seeds, on all scenes."""
    scores = Sample(REUSE, "posdis_eq2").by_seed()
    five = [seed for seed in scores if seed // 5 == run["seed"] // 5]
    return bool(run["seed"] == max(five, key=scores.__getitem__))


def left_after(drop: str) -> Callable[[Record], float]:
    def accuracy_left(run: Record) -> float:
        return float(run["scores"]["cross_property_accuracy"] - run["scores"][drop])

    return accuracy_left


def information(attribute: int, positions: int | slice = slice(None)) -> Callable[[Record], float]:
    """In nats, as in the paper, summed over ``positions``."""

    def nats(run: Record) -> float:
        bits = np.array(run["language"]["mutual_information"])[positions, attribute]
        return math.log(2) * float(bits.sum())

    return nats


def mean_information(attribute: int) -> Callable[[Record], float]:
    def nats(run: Record) -> float:
        return information(attribute)(run) / len(run["language"]["mutual_information"])

    return nats


def _informative_positions(run: Record) -> NDArray[np.float64]:
    """Each one's information about the attributes, the greatest first."""
    bits = -np.sort(-np.array(run["language"]["mutual_information"]))
    return np.asarray(bits[bits[:, 0] > 0])


def papers_bosdis(run: Record) -> float:
    """It has no bag of symbols: this is the share of a position's information in its largest."""
    bits = _informative_positions(run)
    return float(np.mean(bits[:, 0] / bits.sum(axis=1)))


def specialisation_by_position(run: Record) -> float:
    first, second = _informative_positions(run).T[:2]
    return float(np.mean((first - second) / (first + second)))


def training_accuracy_at_epoch_210(run: Record) -> float:
    return float(run["curve"]["train_accuracy"][run["curve"]["epoch"].index(210)])


def collapsed(run: Record) -> bool:
    return bool(run["scores"]["test_accuracy"] <= run["nulls"]["test_accuracy"] + 0.05)


def skipped_steps(run: Record) -> float:
    return float(run["notes"]["skipped_steps"])


def above_threshold(run: Record) -> bool:
    """The paper's rule elsewhere: Eq. 2 of the whole message is above 0.4."""
    return bool((run["scores"]["posdis_eq2"] or 0) > THRESHOLD)


def _rate(
    experiment: str, count: int, seeds: int, rule: Callable[[Record], bool] = compositional
) -> Share:
    label = f"Compositional seeds: {linked(experiment)}"
    return Share(label, Sample(experiment, rule), (count, seeds))


def _beats(
    first: str, second: str, paper: float | None, score: str = "test_accuracy", paired: bool = False
) -> Difference:
    label = f"{label_of(score)}: {linked(first)} minus {linked(second)}"
    return Difference(label, Sample(first, score), Sample(second, score), paper, paired)


def _level(experiment: str, mean: float, std: float) -> Mean:
    score, value = "test_accuracy", PaperValue(mean, std)
    return Mean(f"{label_of(score)}: {linked(experiment)}", Sample(experiment, score), value)


def _among(
    experiment: str,
    score: str,
    mean: float,
    std: float | None = None,
    among: Callable[[Record], bool] = compositional,
) -> Mean:
    label = f"{label_of(score)}, in {among.__name__} seeds: {linked(experiment)}"
    return Mean(label, Sample(experiment, score, among), PaperValue(mean, std))


def _at_threshold(threshold: float, count: int) -> tuple[PaperCheck, ...]:
    """Section 4.1 says that its findings hold at other thresholds than 0.4."""

    def above(run: Record) -> bool:
        return bool((run["scores"]["posdis_eq2"] or 0) > threshold)

    lead = f"Held-out accuracy, seeds above {threshold} in Eq. 2 minus the others: {linked(ONE)}"
    share = f"Seeds above {threshold} in Eq. 2: {linked(ONE)}"
    return (
        Share(share, Sample(ONE, above), (count, 80), recomputed=True),
        Difference(lead, Sample(ONE, among=above), Sample(ONE, among=lambda x: not above(x)), None),
    )


def _compositional_lead(experiment: str, score: str, paper: float | None) -> Difference:
    label = f"{label_of(score)}, compositional minus holistic seeds: {linked(experiment)}"
    first, second = (Sample(experiment, score, among) for among in (compositional, holistic))
    return Difference(label, first, second, paper)


def bandwidth(talking: str, oracle: str, attributes: Sequence[str], paper: float) -> Correlation:
    return Correlation(
        f"Information sent against oracle accuracy, by attribute: {linked(talking)}",
        [Sample(oracle, f"test_accuracy/{name}") for name in attributes],
        [Sample(talking, information(index)) for index in range(len(attributes))],
        paper,
    )


VISION_BANDWIDTH = bandwidth("cifar-six-symbols", "cifar-six-oracle", CIFAR_ATTRIBUTES, 0.964)
PHYSICS_BANDWIDTH = bandwidth("ramp-damping", "ramp-damping-oracle", DAMPING_ATTRIBUTES, math.nan)
"""Its three points are drawn, and not tested."""
STILLS, VIDEO = "collision-four-senders", "collision-vjepa2-four-senders"
SPRINGS, NO_RESETS = "physics101-spring", "ramp-no-iterated-learning"

CLAIMS = (
    Claim(
        "Compositional languages about invisible physics emerge, and reliably so with four senders",
        (
            _rate(FOUR, 80, 80),
            _rate(ONE, 43, 80),
            _beats(FOUR, "ramp-four-symbols", 0.654, "best_sender_posdis_eq2"),
            _among(REUSE, "cross_property_accuracy", 0.938, 0.007),
        ),
    ),
    Claim(
        "They need iterated learning, and they generalise better than holistic ones",
        (
            _beats(ONE, NO_RESETS, 0.133, "posdis_eq2"),
            _beats(ONE, "ramp-lazimpa", 0.279, "posdis_eq2"),
            _compositional_lead(ONE, "test_accuracy", 0.034),
        ),
    ),
    Claim(
        "A video backbone wins on collisions, and an image backbone on the ramp",
        (
            _beats(VIDEO, STILLS, 0.097),
            _beats(FOUR, "ramp-vjepa2-four-senders", 0.032),
            _beats(VIDEO, "collision-large", 0.128),
            _beats(VIDEO, "collision-48-frames", 0.158),
        ),
    ),
    Claim(
        "A larger image backbone does worse, as do more frames, and with one sender the backbone "
        "makes no difference",
        (
            _beats(STILLS, "collision-large", 0.031),
            _beats(STILLS, "collision-48-frames", 0.061),
            _beats(ONE, "ramp-vjepa2-one-sender", 0),
            _beats("collision-one-sender", "collision-vjepa2-one-sender", 0),
        ),
    ),
    Claim(
        "Senders specialise as the domain allows, and say most about what is easiest to see",
        (
            VISION_BANDWIDTH,
            _beats("spring-mass", "ramp-first-frames", 0.258, "specialisation"),
            *MECHANISM,
        ),
    ),
    Claim(
        "It works for continuous properties, and fails for categories",
        (
            _beats("cifar-categories-nearest", "cifar-categories", 0.227),
            _level("cifar-two", 0.759, 0.01),
        ),
    ),
    Claim(
        "It carries over to real video",
        (
            _level(SPRINGS, 0.856, 0.058),
            _beats(f"{SPRINGS}-default-rates", f"{SPRINGS}-still", 0.112, paired=True),
            Difference(
                f"Zeroing the main sender costs more than the other: {linked(SPRINGS)}",
                Sample(SPRINGS, "drop_without_main_sender"),
                Sample(SPRINGS, "drop_without_other_sender"),
                0.057,
                paired=True,
            ),
            _beats("physics101-fall-4", "physics101-fall-1", 0.189, "posdis_eq2", paired=True),
        ),
    ),
)

OTHER_FIGURES: Sequence[PaperCheck] = (
    _among(ONE, "test_accuracy", 0.793, 0.052),
    _among(ONE, "test_accuracy", 0.759, 0.061, among=holistic),
    _among(ONE, "posdis_eq2", 0.617, 0.15),
    _among(ONE, "posdis_eq2", 0.244, 0.09, among=holistic),
    *(
        Correlation(
            f"Eq. 2 against {name}: {linked(ONE)}", [Sample(ONE, "posdis_eq2")], [Sample(ONE, x)], r
        )
        for name, x, r in (
            ("accuracy", "test_accuracy", 0.43),
            ("TopSim", "topsim_manhattan", 0.669),
        )
    ),
    Correlation(
        f"TopSim against accuracy: {linked(ONE)}",
        [Sample(ONE, "topsim_manhattan")],
        [Sample(ONE)],
        0.43,
    ),
    _compositional_lead(ONE, "topsim_manhattan", None),
    *_at_threshold(0.3, 54),
    *_at_threshold(0.5, 29),
    _among(REUSE, "symbol_entropy", 0.962),
    _among(REUSE, "symbol_entropy", 0.966, among=holistic),
    Difference(
        f"Training minus held-out accuracy: {linked(NO_RESETS)}",
        Sample(NO_RESETS, "train_accuracy"),
        Sample(NO_RESETS),
        0.159,
        paired=True,
    ),
    *(
        Mean(f"The paper's BosDis: {linked(name)}", Sample(name, papers_bosdis), PaperValue(value))
        for name, value in ((FOUR, 0.993), (VIDEO, 0.948), (STILLS, 0.855))
    ),
    _compositional_lead("flat-drop-authors-transfer", "flat_drop_accuracy", 0.028),
    _beats(ONE, "ramp-holistic", 0.055),
    _beats(ONE, "ramp-fine-tuned", 0.102),
    _beats(FOUR, "ramp-random-frames", 0),
    _beats(FOUR, "ramp-eight-symbols", None, "posdis"),
    _rate(NO_RESETS, 4, 20),
    _rate("ramp-lazimpa", 0, 20),
    _rate("ramp-200-epochs", 8, 20),
    _rate("ramp-fine-tuned", 8, 20),
    _rate("ramp-four-symbols", 7, 20),
    _rate("ramp-three-senders", 20, 20),
    _rate("ramp-random-frames", 20, 20),
    _rate("ramp-vjepa2-one-sender", 10, 20),
    _rate("ramp-vjepa2-four-senders", 20, 20),
    _rate("collision-one-sender", 9, 20),
    _rate(STILLS, 20, 20),
    _rate("collision-vjepa2-one-sender", 10, 20),
    _rate(VIDEO, 20, 20),
    _rate("collision-large", 13, 20, above_threshold),
    _rate("physics101-fall-1", 2, 10, above_threshold),
    _rate("physics101-fall-2", 3, 10, above_threshold),
    _rate("physics101-fall-4", 9, 10, above_threshold),
    *(_among(REUSE, score, *value) for score, value in TABLE_4.items()),
    *(
        Mean(
            f"{label_of(score)}, in the best of each five seeds, chosen with the held-out scenes: "
            f"{linked(REUSE)}",
            Sample(REUSE, score, best_of_five),
            PaperValue(*TABLE_4[score]),
        )
        for score in NEEDED
    ),
    *(
        Mean(
            f"Accuracy left after the {label_of(score).removeprefix('… ')}: {linked(REUSE)}",
            Sample(REUSE, left_after(score), like="cross_property_accuracy"),
            PaperValue(0.938 - TABLE_4[score][0]),
        )
        for score in NEEDED
    ),
    *BY_ENCODER,
    *(
        Difference(
            f"Oracle accuracy, damping minus {name}: {linked('ramp-damping-oracle')}",
            Sample("ramp-damping-oracle", "test_accuracy/damping"),
            Sample("ramp-damping-oracle", f"test_accuracy/{name}"),
            lead,
            paired=True,
            recomputed=True,
        )
        for name, lead in (("elasticity", 0.133), ("friction", 0.112))
    ),
    *(
        Mean(
            f"Nats about {name} in the average position: {linked('ramp-damping')}",
            Sample("ramp-damping", mean_information(index)),
            PaperValue(statistics.mean(row[index] for row in TABLE_14)),
        )
        for index, name in enumerate(DAMPING_ATTRIBUTES)
    ),
    *(
        Mean(
            f"Nats about {name} in position {position}: {linked('ramp-damping')}",
            Sample("ramp-damping", information(index, position)),
            PaperValue(nats),
        )
        for position, row in enumerate(TABLE_14)
        for index, (name, nats) in enumerate(zip(DAMPING_ATTRIBUTES, row, strict=True))
    ),
    Mean(
        f"Training accuracy, 10 epochs after the new question: {linked('ramp-adaptation')}",
        Sample("ramp-adaptation", training_accuracy_at_epoch_210, like="train_accuracy"),
        None,
    ),
    Mean(
        f"Specialisation, by position: {linked('cifar-six-symbols')}",
        Sample("cifar-six-symbols", specialisation_by_position),
        PaperValue(0.196),
    ),
    _beats("cifar-two", "cifar-two-holistic", 0.01),
    _beats("cifar-six-symbols", "cifar-six-holistic", 0.05),
    *(
        Mean(
            f"Training steps that are not finite: {linked(name)}",
            Sample(name, skipped_steps),
            PaperValue(count, recomputed=True),
        )
        for name, count in (("cifar-six-symbols", 11.5), ("cifar-six-holistic", 37.7))
    ),
    *(
        Mean(
            f"Oracle accuracy on {name.replace('_', ' ')}: {linked('cifar-six-oracle')}",
            Sample("cifar-six-oracle", f"test_accuracy/{name}"),
            PaperValue(accuracy, recomputed=True),
        )
        for name, accuracy in zip(CIFAR_ATTRIBUTES, CIFAR_ORACLE, strict=True)
    ),
    bandwidth("cifar-six-reweighted", "cifar-six-oracle", CIFAR_ATTRIBUTES, 0.953),
    _beats("collision-vjepa2-messages", "collision-messages", 0.102, "outcome_accuracy"),
    _beats("collision-vjepa2-messages", "collision-vjepa2-continuous", 0.085, "selectivity"),
    *(
        Share(
            f"Seeds that collapse to chance: {linked(name)}", Sample(name, collapsed), (count, 20)
        )
        for name, count in (("collision-vjepa2-continuous", 5), ("collision-vjepa2-messages", 0))
    ),
)
