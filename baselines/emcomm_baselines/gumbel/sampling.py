"""The differentiable twin of the symbol channel, and the term that keeps it from freezing."""

import math

import numpy as np
import torch
from torch import Tensor


def gumbel_softmax(
    logits: Tensor, temperature: float, hard: bool, rng: np.random.Generator
) -> Tensor:
    """A relaxed one-hot sample; if ``hard``, a true one with the relaxed one's gradient."""
    # NumPy's Gumbel draws are always finite, and the same whatever the device.
    noise = torch.from_numpy(rng.gumbel(size=logits.shape)).to(logits.dtype).to(logits.device)
    soft = ((logits + noise) / temperature).softmax(-1)
    if not hard:
        return soft
    one_hot = torch.zeros_like(soft).scatter_(-1, soft.argmax(-1, keepdim=True), 1)
    return one_hot + (soft - soft.detach())


def low_entropy(logits: Tensor, floor: float) -> Tensor:
    """The summed entropy of the heads that are below ``floor`` times the greatest possible.

    ``logits`` are ``(..., batch, length, symbols)``. A head's entropy is the batch mean of its
    per-round entropy, so it measures the head's certainty and not how many symbols it uses.
    """
    log_probabilities = logits.log_softmax(-1)
    entropy = -(log_probabilities.exp() * log_probabilities).sum(-1).mean(-2)
    return (entropy * (entropy < floor * math.log(logits.shape[-1]))).sum()
