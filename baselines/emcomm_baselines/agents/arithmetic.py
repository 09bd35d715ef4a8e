"""Products and activations in the forms that a CPU computes fastest."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor, nn
from torch.nn import functional

LARGE_PRODUCT = 2**24
"""With fewer multiplications than this, converting to bfloat16 costs more than it saves."""

_in_bfloat16 = ContextVar("in_bfloat16", default=False)


@contextmanager
def bfloat16_products(enabled: bool = True) -> Iterator[None]:
    """Within this, the parts multiply large matrices in bfloat16. All else stays in float32.

    Args:
        enabled: If not, they multiply in float32.

    >>> with bfloat16_products():
    ...     vectors = view_encoder((1, 384), 64)(torch.zeros(8, 1, 384))
    """
    token = _in_bfloat16.set(enabled)
    try:
        yield
    finally:
        _in_bfloat16.reset(token)


def bfloat16_is_on() -> bool:
    return _in_bfloat16.get()


def product_type(inputs: Tensor, weight: Tensor) -> torch.dtype | None:
    """That in which to multiply them; ``None`` for their own."""
    is_large = inputs.numel() * weight.shape[0] >= LARGE_PRODUCT
    return torch.bfloat16 if is_large and _in_bfloat16.get() else None


class Linear(nn.Linear):
    """Torch's layer, which also follows :func:`bfloat16_products`."""

    def forward(self, inputs: Tensor) -> Tensor:
        if dtype := product_type(inputs, self.weight):
            rounded = (each.to(dtype) for each in (inputs, self.weight, self.bias))
            return functional.linear(*rounded).float()
        return functional.linear(inputs, self.weight, self.bias)


def tanh(x: Tensor) -> Tensor:
    """On a CPU, torch's own takes ten times as long as its sigmoid."""
    return (2 * x).sigmoid_().mul(2).sub_(1) if x.is_cpu else x.tanh()
