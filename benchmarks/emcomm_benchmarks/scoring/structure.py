"""The further metrics that ``emcomm analyze`` gives for a file. Records do without them."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emcomm_benchmarks.scoring.symbols import LANGUAGE_SAMPLE
from emcomm_envs import metrics
from emcomm_envs.metrics.messages import NOT_SAID, as_messages

PERMUTATIONS = 20
SLOW_PERMUTATIONS = 3
"""For TRE, which solves many linear programmes, and for segmentation, which is quadratic."""
MAX_TRE_WORK = 2 * 10**7
"""Distinct meanings times attributes times (position, symbol) pairs."""
LABELS = {
    "ami": "AMI",
    "context_independence_lowe": "Context independence, Lowe",
    "context_independence_korbak": "Context independence, Korbak",
    "conflict_count": "Conflict count (lower is better)",
    "tre": "TRE (lower is better)",
    "harris_boundaries": "Harris boundaries a message",
}

Metric = Callable[..., float]


def score_structure(
    messages: NDArray[np.int64], bins: NDArray[np.int64], senders: int, eos: int | None
) -> dict[str, Any]:
    """Scores and nulls on the sample of `score_language`, and notes on any that are left out."""
    sample = np.random.default_rng(0).permutation(len(bins))[:LANGUAGE_SAMPLE]
    said = as_messages(messages[sample], eos, senders).reshape(len(sample), -1)
    bins = bins[sample]
    # Segmentation ignores the meanings and the order of the rows, so its null shuffles symbols.
    boundaries = partial(_boundaries, is_said=said != NOT_SAID)
    measures: dict[str, tuple[Metric, NDArray[Any], int]] = {
        "ami": (metrics.ami, said, PERMUTATIONS),
        "concept_best_matching": (metrics.concept_best_matching, said, PERMUTATIONS),
        "context_independence_lowe": (metrics.context_independence, said, PERMUTATIONS),
        "context_independence_korbak": (_korbak, said, PERMUTATIONS),
        "conflict_count": (metrics.conflict_count, said, PERMUTATIONS),
        "tre": (_bounded_tre, said, SLOW_PERMUTATIONS),
        "harris_boundaries": (boundaries, said[said != NOT_SAID], SLOW_PERMUTATIONS),
    }
    scores, nulls, notes = {"ami": math.nan}, {"ami": math.nan}, []
    # Such an AMI is 0 whatever was said, and an exported language has each meaning just once.
    if len(np.unique(bins, axis=0)) == len(bins):
        del measures["ami"]
        notes.append("AMI needs meanings that repeat, and here each occurs once.")
    for name, (metric, shuffled, permutations) in measures.items():
        bound = partial(metric, eos=NOT_SAID, senders=senders)
        try:
            null = metrics.permutation_null(bound, shuffled, bins, permutations)
        except ValueError as error:  # the language is well formed, so it is past a limit
            notes.append(f"Left out {name}, as the language is too large: {error}")
        else:
            scores[name], nulls[name] = null.observed, null.mean
    if "ami" in measures and math.isnan(scores["ami"]):
        notes.append("AMI needs messages or meanings that repeat, and that vary.")
    if math.isnan(scores["conflict_count"]):
        notes.append("The conflict count needs a position for each attribute.")
    return {"scores": scores, "nulls": nulls, "notes": notes}


_korbak = partial(metrics.context_independence, variant="korbak")


def _bounded_tre(said: NDArray[Any], bins: NDArray[np.int64], **layout: Any) -> float:
    pairs = sum(len(np.unique(position)) for position in said.T)
    if np.unique(bins, axis=0).size * pairs > MAX_TRE_WORK:
        raise ValueError("it could take minutes. Call emcomm_envs.metrics.tre for it.")
    return metrics.tre(said, bins, **layout)


def _boundaries(symbols: NDArray[Any], _: object, is_said: NDArray[Any], **layout: Any) -> float:
    said = np.full(is_said.shape, NOT_SAID, symbols.dtype)
    said[is_said] = symbols
    return metrics.harris_segmentation(said, **layout).mean_boundaries
