"""A linear layer over feature maps that differ from one blank map only in a band of rows."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor


def band_product(
    blank: Tensor, changes: Tensor, weight: Tensor, starts: Sequence[int], counts: Sequence[int]
) -> Tensor:
    """``maps @ weight``, where each flat map is ``blank`` plus its row of ``changes``.

    The first ``counts[0]`` rows are added from the feature ``starts[0]`` on, and so forth.
    """
    product: Tensor = _BandProduct.apply(blank, changes, weight, starts, counts)  # type: ignore[no-untyped-call]
    return product


class _BandProduct(torch.autograd.Function):
    """Left to itself, the way back would fill a whole matrix of zeros for each band."""

    @staticmethod
    def forward(
        context: Any,
        blank: Tensor,
        changes: Tensor,
        weight: Tensor,
        starts: Sequence[int],
        counts: Sequence[int],
    ) -> Tensor:
        context.save_for_backward(blank, changes, weight)
        context.bands = [slice(start, start + changes.shape[1]) for start in starts]
        context.counts = counts
        parts = zip(context.bands, changes.split(list(counts)), strict=True)
        return torch.cat([part @ weight[band] for band, part in parts]).add_(blank @ weight)

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        blank, changes, weight = context.saved_tensors
        total = upstream.sum(0)
        of_weight, of_changes = torch.outer(blank, total), torch.empty_like(changes)
        parts = (each.split(context.counts) for each in (changes, of_changes, upstream))
        for band, part, of_part, own in zip(context.bands, *parts, strict=True):
            of_weight[band].addmm_(part.T, own)
            torch.mm(own, weight[band].T, out=of_part)
        return weight @ total, of_changes, of_weight, None, None
