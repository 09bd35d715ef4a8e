"""The graphical paper as its page shows it: its claims, and why rows differ."""

from collections.abc import Callable

from emcomm_benchmarks.papers.comparisons import Difference, Mean, Sample
from emcomm_benchmarks.papers.graphical.experiments import EXPERIMENTS
from emcomm_benchmarks.papers.paper import Cause, Claim, Paper
from emcomm_benchmarks.runs.experiment import PaperValue
from emcomm_benchmarks.runs.records import Record

MAIN = ONE_HOT, SHARED, UNSHARED = "greg-onehot", "greg-shared", "greg-unshared"
OBJECTIVES, REMEMBERED = "greg-unshared-objectives", "greg-onehot-remembered"
TITLES = {
    ONE_HOT: "One-hot features",
    SHARED: "Shared digits",
    UNSHARED: "Unshared digits",
    "greg-onehot-pixels": "One-hot features, no pen",
    "greg-unshared-pixels": "Unshared digits, no pen",
    REMEMBERED: "One-hot features, searches from remembered drawings",
    "greg-onehot-paper-search": "One-hot features, the paper's search",
    OBJECTIVES: "Unshared digits, three objectives of the search",
    "greg-shared-plus": "Shared digits, our recipe",
    "greg-unshared-plus": "Unshared digits, our recipe",
}
OBJECTIVE_NAMES = ("descriptive", "discriminative", "joint")
OF_OBJECTIVES = ("objective_accuracy", "objective_auto_accuracy")
COHERENCES = {"agent": "agents", "perspective": "perspectives", "referent": "referents"}
SHEETS = {name: f"{name}.png" for name in (*MAIN, "greg-unshared-plus")}
MAPS = {name: f"graphical-figure-{number}.png" for number, name in enumerate(MAIN, 19)}
PERSPECTIVES, EMBEDDINGS = "graphical-figures-14-18.png", "graphical-figures-23-24.png"


def _linked(experiment: str) -> str:
    return f"[{TITLES[experiment]}](#{experiment})"


def _distance(kind: str) -> Callable[[Record], float]:
    """The mean Hausdorff distance between drawings, at the end of the training."""

    def coherence(run: Record) -> float:
        return float(run["curve"][f"{kind}_coherence"][-1])

    return coherence


def _within(
    label: str, experiment: str, first: str, second: str, paper: float | None
) -> Difference:
    samples = Sample(experiment, first), Sample(experiment, second)
    return Difference(f"{label}: {_linked(experiment)}", *samples, paper, paired=True)


def _between(first: str, second: str, paper: float) -> Difference:
    label = f"Held-out accuracy: {_linked(first)} minus {_linked(second)}"
    return Difference(label, Sample(first), Sample(second), paper)


def _distinct(experiment: str) -> Difference:
    label = f"Distance between referents minus that between agents: {_linked(experiment)}"
    apart, alike = (Sample(experiment, _distance(kind)) for kind in ("referent", "agent"))
    return Difference(label, apart, alike, None, paired=True)


def _gain_over_describing(objective: str) -> Mean:
    def gain_from_objective(run: Record) -> float:
        scores = run["scores"]
        return float(
            scores[f"objective_accuracy/{objective}"] - scores["objective_accuracy/descriptive"]
        )

    label = f"Gain of the {objective} objective over the descriptive: {_linked(OBJECTIVES)}"
    return Mean(label, Sample(OBJECTIVES, gain_from_objective, like="gain_from_objective"), None)


CLAIMS = (
    Claim(
        "Two agents learn to name every single feature with a drawing",
        [
            Mean(f"Training accuracy: {_linked(x)}", Sample(x, "train_accuracy"), PaperValue(1.0))
            for x in MAIN
        ],
    ),
    Claim(
        "They draw one referent alike, and different referents differently",
        [_distinct(each) for each in MAIN],
    ),
    Claim(
        "They can name pairs of features that they never saw, above all one-hot ones",
        [
            *(
                _within(
                    "Held-out accuracy minus naming one feature",
                    name,
                    "test_accuracy",
                    "one_feature_accuracy",
                    accuracy - 0.25,
                )
                for name, accuracy in zip(MAIN, (0.991, 0.559, 0.388), strict=True)
            ),
            _between(ONE_HOT, SHARED, 0.432),
        ],
    ),
    Claim(
        "Drawing to tell the target from the others is no better than describing it",
        [
            _within(
                "Discriminative minus descriptive", x, "discriminative_accuracy", "test_accuracy", 0
            )
            for x in reversed(MAIN)
        ],
    ),
    Claim(
        "Agents that paint pixels, with no pen, generalise as well",
        [_between(f"{each}-pixels", each, 0) for each in (UNSHARED, ONE_HOT)],
    ),
)

CAUSES = (
    Cause(
        "The authors' discriminative search has a second term",
        "Ours follows Eq. 6. Their code names all referents of a context together, and averages "
        "Eq. 6 with a cross-entropy over the other targets' utterances. Which of its tries a "
        f"speaker sends then depends on the luck of those others. In {_linked(OBJECTIVES)}, the "
        "same agents use each objective from the same starts. In each seed the joint objective "
        "does worse than Eq. 6, and no better than describing, as in the paper. But three shorter "
        "trainings cannot show that this is all of the gap; see the "
        "[gains](#other-figures-across-seeds).",
        dict.fromkeys(MAIN, ("discriminative",)),
    ),
    Cause(
        "One-hot agents need varied drawings",
        "An agent that starts each search from its latest drawings sees little else in training. "
        "Two such agents agree on five signs, but not on the drawings between them, which are "
        f"what names a pair. In {_linked(REMEMBERED)}, half of the seeds miss some pair; in "
        f"{_linked(ONE_HOT)}, with fresh starts and a wider search at scoring, one of twenty does. "
        "The narrower, careful search alone costs a little too, as its row there shows.",
        {REMEMBERED: ()},
    ),
)

DISCLOSURES = """\
- We search for a drawing far more cheaply than the paper does. The page of
  [curves](methods/curves.md#differences-from-the-paper-and-its-code) lists the differences. No seed
  on digits has been trained with the paper's search.
- Only the first experiment and the one on objectives score each seed on 1,000 rounds of its own. In
  the others all seeds play the same 200 rounds. On digits that alone gives a standard error of
  about 3.5 points, which the intervals here leave out. A rerun has rounds of its own.
- One-hot features have no fold for tuning. We chose the search for their training in a game with
  six features, and that for their scoring by the energy that speakers reach, both on seeds that are
  not recorded. Seeds 0 to 9 had also been scored with the earlier searches.
- The search for pixels was chosen on held-out rounds, so the rows without a pen are optimistic.
- The paper plots coherence and prints no figure for it, so only its direction is tested.
"""

PAPER = Paper(
    "The graphical paper, claim by claim",
    "Two agents name features by moving a pen, and are then asked to name pairs of them.",
    CLAIMS,
    CAUSES,
    DISCLOSURES,
    {"The experiments": EXPERIMENTS},
    TITLES,
    always_shown=(
        *("test_accuracy", "auto_accuracy", "discriminative_accuracy", "paper_search_accuracy"),
        *("one_feature_accuracy", "topographic_score", "search_accuracy/careful"),
        *(f"{score}/{name}" for score in OF_OBJECTIVES for name in OBJECTIVE_NAMES),
    ),
    figures={
        **{
            file: f"{TITLES[name]}: learning, lexicon and compositions, as in Figures 4 to 8"
            for name, file in SHEETS.items()
        },
        PERSPECTIVES: f"Figures 14 to 18, from the shorter training of `{OBJECTIVES}`",
        **{
            file: f"Figure {number}: the ten topographic maps on {TITLES[name].lower()}"
            for number, (name, file) in enumerate(MAPS.items(), 19)
        },
        EMBEDDINGS: "Figures 23 and 24, from that shorter training: t-SNE of the embeddings",
    },
    other_checks=[
        Mean(f"Distance between {among}: {_linked(name)}", Sample(name, _distance(kind)), None)
        for name in MAIN
        for kind, among in COHERENCES.items()
    ]
    + [_gain_over_describing(objective) for objective in OBJECTIVE_NAMES[1:]],
)
