"""What can be read from messages or features. Each probe is fitted on the training split alone.

``inputs`` have a row for every referent of the game's world, as from :func:`heard_messages` or
:func:`mean_features`. Their columns are standardised, so their units do not matter.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from emcomm_baselines.agents.units import standardised
from emcomm_baselines.analysis.interventions import Policies
from emcomm_envs import Comparison, Game, language, message_format
from emcomm_envs.checks import check_count
from emcomm_envs.extras import needs_extra
from emcomm_envs.worlds.world import FeatureTable

with needs_extra("train"):
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.metrics import roc_auc_score
    from sklearn.neural_network import MLPClassifier, MLPRegressor

TEST_PAIRS = 2_000


def heard_messages(game: Game, policies: Policies) -> NDArray[np.float32]:
    """Each referent's whole message, as a receiver perceives it: symbols are one-hot.

    Args:
        game: The one that the agents play.
        policies: The agents, by seat.

    >>> agents = emcomm_baselines.load("signal")
    >>> heard_messages(agents.game, agents).shape
    (5, 10)
    """
    messages, _ = language(game, policies)
    speeches = messages.reshape(len(messages), message_format(game)["senders"], -1)
    return game.channel.transmit(speeches).reshape(len(messages), -1)


def mean_features(game: Game) -> NDArray[np.float32]:
    """Each referent's features, averaged over its frames.

    Args:
        game: One whose world is a table of features.

    >>> mean_features(emcomm_envs.make_game("emcomm/ramp-v0")).shape
    (300, 384)
    """
    if not isinstance(game.world, FeatureTable):
        raise ValueError("This world's referents have no fixed features.")
    return np.reshape(game.world.features.mean(1, np.float32), (len(game.world.labels), -1))


def fit(
    inputs: ArrayLike,
    targets: ArrayLike,
    hidden: tuple[int, ...] = (64,),
    epochs: int = 100,
    seed: int = 0,
) -> Any:
    """A small network on :func:`prepared` inputs: a regressor for floats, and else a classifier."""
    kind = MLPRegressor if np.asarray(targets).dtype.kind == "f" else MLPClassifier
    batch_size = min(32, len(np.asarray(targets)))
    # The schedule is fixed, so there is no early stop, and no convergence to warn about.
    network = kind(
        hidden_layer_sizes=hidden,
        batch_size=batch_size,
        max_iter=epochs,
        n_iter_no_change=epochs,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return network.fit(inputs, targets)


def prepared(game: Game, inputs: ArrayLike) -> NDArray[Any]:
    """Standardised by the training referents; but a paper's features and symbols as they are."""
    table, world = _by_referent(game, inputs), game.world
    if world.in_papers_units:
        one_hot = np.isin(table, (0, 1)).all()
        if one_hot or (
            isinstance(world, FeatureTable) and np.array_equal(table, mean_features(game))
        ):
            return table
    return standardised(table, game.on("train").referents.own)


def label_probe(game: Game, inputs: ArrayLike, labels: ArrayLike, **training: Any) -> float:
    """The held-out accuracy of a small network that reads a label from one referent's inputs.

    Args:
        game: It gives the splits.
        inputs: A row for each referent, as from :func:`heard_messages` or :func:`mean_features`.
        labels: A class for each referent.
        training: The network's ``hidden`` widths, ``epochs`` and ``seed``.

    >>> game = emcomm_envs.make_game("emcomm/ramp-v0")
    >>> accuracy = label_probe(game, mean_features(game), game.world.labels.bins[:, 1], epochs=5)
    """
    return held_out_accuracy(game, prepared(game, inputs), labels, **training)


def held_out_accuracy(game: Game, table: NDArray[Any], labels: ArrayLike, **training: Any) -> float:
    """:func:`label_probe` on inputs that are prepared already."""
    classes = _by_referent(game, labels)
    train, test = (game.on(split).referents.own for split in ("train", "test"))
    classes = np.unique(classes, return_inverse=True)[1]
    return float(fit(table[train], classes[train], **training).score(table[test], classes[test]))


@dataclass(frozen=True)
class PairScores:
    accuracy: float
    """The share of held-out pairs that are wholly right."""
    auc: float
    """The area under the ROC curve, averaged over the questions."""


def pair_probe(
    game: Game,
    inputs: ArrayLike,
    hidden: tuple[int, ...] = (64,),
    steps: int = 200,
    batch_size: int = 64,
    seed: int = 0,
) -> PairScores:
    """Answer a comparison straight from both referents' inputs, with no channel.

    Args:
        game: A comparison.
        inputs: A row for each referent, as from :func:`heard_messages` or :func:`mean_features`.
        hidden: The widths of the network's hidden layers.
        steps: How many batches it learns from.
        batch_size: How many pairs a batch has.
        seed: Decides the pairs and the first weights.

    >>> game = emcomm_envs.make_game("emcomm/ramp-v0")
    >>> scores = pair_probe(game, mean_features(game), steps=20)
    >>> print(scores.accuracy, scores.auc)
    """
    if not isinstance(game.task, Comparison):
        raise ValueError("A pair probe needs a comparison game.")
    check_count("steps", steps)
    table, rng = prepared(game, inputs), np.random.default_rng(seed)
    questions = len(game.dealer.questions)
    # Only an instance keeps its state from one partial fit to the next.
    network = MLPClassifier(hidden, batch_size=batch_size, random_state=np.random.RandomState(seed))
    pairs = game.on("train").deal(rng, steps * batch_size)
    for rows in np.array_split(np.arange(steps * batch_size), steps):
        answers = pairs.answers[rows] if questions > 1 else pairs.answers[rows, 0]
        both = table[pairs.referents[rows]].reshape(batch_size, -1)
        network.partial_fit(both, answers, classes=np.arange(max(questions, 2)))
    test = game.on("test").deal(rng, TEST_PAIRS)
    probabilities = network.predict_proba(table[test.referents].reshape(TEST_PAIRS, -1))[
        :, -questions:
    ]
    columns = zip(test.answers.T, probabilities.T, test.decided.T, strict=True)
    areas = [
        roc_auc_score(right[asked], probability[asked]) for right, probability, asked in columns
    ]
    return PairScores(float(game.success(test, probabilities > 0.5).mean()), float(np.mean(areas)))


def _by_referent(game: Game, rows: ArrayLike) -> NDArray[Any]:
    table = np.asarray(rows)
    if table.shape[:1] != (len(game.world.labels),):
        raise ValueError(
            f"Expected a row for each of {len(game.world.labels):,} referents; got {table.shape}."
        )
    return table
