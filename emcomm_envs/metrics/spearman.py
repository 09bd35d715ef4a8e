"""Spearman's correlation of two distances over all pairs of rows, without holding the pairs."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from emcomm_envs.metrics.distances import Distance
from emcomm_envs.metrics.inputs import Array

_MAX_HISTOGRAM_CELLS = 2**22


class Tally(NamedTuple):
    """``pairs[i]`` pairs are at level ``x[i]`` of one distance and ``y[i]`` of the other."""

    x: Array
    y: Array
    pairs: Array


def spearman_over_pairs(x: Distance, y: Distance, copies: Array) -> float:
    """Correlate ``x`` with ``y``, where row ``i`` stands for ``copies[i]`` identical rows."""
    if x.levels * y.levels > _MAX_HISTOGRAM_CELLS:
        # Computing every distance twice is the price of bounded memory.
        return _correlate_ranks(lambda: _tiles(x, y, copies), x.levels, y.levels)
    histogram = _merge(_tiles(x, y, copies), x.levels, y.levels)
    return _correlate_ranks(lambda: [histogram], x.levels, y.levels)


def _tiles(x: Distance, y: Distance, copies: Array) -> Iterator[Tally]:
    """Tally every unordered pair of rows once."""
    side = min(x.tile_side, y.tile_side)
    ranges = [slice(start, start + side) for start in range(0, len(copies), side)]
    copies = copies.astype(np.float64)
    for index, a in enumerate(ranges):
        for b in ranges[index:]:
            pairs = np.outer(copies[a], copies[b])
            if a == b:
                # This tile holds each pair in both orders, and each row paired with itself.
                pairs = (pairs - np.diag(copies[a])) / 2
            yield Tally(x.between(a, b).ravel(), y.between(a, b).ravel(), pairs.ravel())


def _merge(tallies: Iterable[Tally], x_levels: int, y_levels: int) -> Tally:
    """Add tallies up into their joint histogram."""
    histogram = np.zeros(x_levels * y_levels)
    cell_type = np.min_scalar_type(histogram.size)
    for tally in tallies:
        np.add.at(histogram, tally.x.astype(cell_type) * y_levels + tally.y, tally.pairs)
    cells = np.flatnonzero(histogram)
    return Tally(cells // y_levels, cells % y_levels, histogram[cells])


def _correlate_ranks(tallies: Callable[[], Iterable[Tally]], x_levels: int, y_levels: int) -> float:
    """Go through the tallies twice: to rank the levels, then to correlate the ranks."""
    x_pairs, y_pairs = np.zeros(x_levels), np.zeros(y_levels)
    for tally in tallies():
        np.add.at(x_pairs, tally.x, tally.pairs)
        np.add.at(y_pairs, tally.y, tally.pairs)
    x_ranks, y_ranks = _centred_ranks(x_pairs), _centred_ranks(y_pairs)
    spread = np.sqrt((x_ranks * x_ranks @ x_pairs) * (y_ranks * y_ranks @ y_pairs))
    if spread == 0:
        return float("nan")
    covariance = sum(x_ranks[tally.x] * y_ranks[tally.y] @ tally.pairs for tally in tallies())
    return float(np.clip(covariance / spread, -1, 1))


def _centred_ranks(pairs_per_level: Array) -> Array:
    """Return the average rank of the pairs at each level, less the average of all ranks."""
    ranks: Array = np.cumsum(pairs_per_level) - (pairs_per_level + pairs_per_level.sum()) / 2
    return ranks
