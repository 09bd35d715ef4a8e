"""How far several speakers say the same."""

import math
import statistics
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from emcomm_envs.checks import check_count
from emcomm_envs.metrics.distances import MAX_EDIT_LENGTH
from emcomm_envs.metrics.inputs import Array
from emcomm_envs.metrics.messages import NOT_SAID, as_languages

_FEW_MESSAGES = 64


def synchrony(*languages: ArrayLike, eos: int | None = None, senders: int = 1) -> float:
    """Speaker synchrony: the mean of ``1 - edit distance / longer length``.

    From Rita et al. (2022). Takes one (N, K) array of integers for each speaker, with row ``i`` of
    each about the same input, and averages over the rows and all pairs of speakers. K may differ
    between them, up to 1,000 symbols said. With several ``senders`` in a row, each part is edited
    apart, and edits and lengths are added up. The result lies in [0, 1]. Two empty messages agree,
    and a single speaker gives NaN. Equal constant languages score 1, so compare with
    ``permutation_null(synchrony, first, second)``.

    Args:
        languages: Each speaker's messages.

    >>> synchrony([[1, 2], [3, 4]], [[1, 2], [3]])
    0.75
    """
    check_count("the number of languages", len(languages))
    said = as_languages(languages, eos, senders)
    check_count("the length of a message", said.shape[-1], most=MAX_EDIT_LENGTH)
    by_position = np.ascontiguousarray(said.transpose(3, 0, 1, 2))
    lengths, similarities = (by_position != NOT_SAID).sum(axis=0), []
    for speaker in range(1, len(said)):
        own, earlier = lengths[speaker], lengths[:speaker]
        saved = _edits_saved(by_position[:, speaker], by_position[:, :speaker])
        edits, longer = (own + earlier - saved).sum(-1), np.maximum(own, earlier).sum(-1)
        similarities.extend((1 - (edits / np.maximum(longer, 1)).mean(axis=1)).tolist())
    return statistics.fmean(similarities) if similarities else math.nan


def _edits_saved(own: Array, others: Array) -> Array:
    """How many fewer edits it takes than deleting one message and inserting the other.

    Aligning two symbols saves one edit, or two if they are equal. Padding saves none, so the last
    cell of the table holds the answer whatever the lengths. The first axis is the position.
    """
    is_said = others != NOT_SAID
    saved = np.zeros((len(others) + 1, *others.shape[1:]), np.int16)
    cells = list(pairwise(saved))
    for symbols, has_symbol in zip(own, own != NOT_SAID, strict=True):
        aligned = saved[:-1] + (is_said & has_symbol) + ((others == symbols) & has_symbol)
        np.maximum(saved[1:], aligned, out=saved[1:])
        if symbols.size < _FEW_MESSAGES:
            np.maximum.accumulate(saved, out=saved)
        else:  # the same, several times faster on long rows
            for before, cell in cells:
                np.maximum(before, cell, out=cell)
    last: Array = saved[-1]
    return last
