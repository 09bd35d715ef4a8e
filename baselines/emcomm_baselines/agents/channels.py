"""Every channel in a form that gradients pass through.

A *message* here is a tensor with any leading axes. Over symbols it is one-hot, or a relaxed form
of that, ``(..., max_len, vocab_size)``. Over any other channel it is the sender's action itself.
"""

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor
from torch.nn import functional

from emcomm_baselines.training.seen import one_hot_of_largest
from emcomm_envs import Channel, Continuous, Drawing, Pixels, Symbols


def gumbel_softmax(
    logits: Tensor,
    temperature: float = 1.0,
    hard: bool = False,
    rng: np.random.Generator | None = None,
) -> Tensor:
    """Draw relaxed one-hot symbols, through which gradients can pass.

    Args:
        logits: With the symbols along the last axis.
        temperature: The lower it is, the nearer a sample comes to one-hot.
        hard: Give true one-hot symbols, with the gradient of the relaxed ones.
        rng: The source of the draws, which are then the same on any device. By default it is
            torch's generator.

    >>> gumbel_softmax(torch.tensor([0.0, 100.0, 0.0]), hard=True)
    tensor([0., 1., 0.])
    """
    soft = ((logits + gumbel_noise(logits, rng)) / temperature).softmax(-1)
    return one_hot_of_largest(soft) + (soft - soft.detach()) if hard else soft


def gumbel_noise(like: Tensor, rng: np.random.Generator | None = None) -> Tensor:
    """Finite draws. The largest of logits plus these is a sample from their softmax."""
    if rng is not None:
        return torch.from_numpy(rng.gumbel(size=like.shape)).to(like.dtype).to(like.device)
    uniform = torch.rand(like.shape, device=like.device).clamp_(min=1e-20)
    return uniform.log_().neg_().log_().neg_().to(like.dtype)


def bounded(outputs: Tensor, space: Box) -> Tensor:
    """Squeeze a network's outputs smoothly into a space.

    Args:
        outputs: Any numbers.
        space: Such as ``channel.action_space()``.

    >>> bounded(torch.tensor([0.0, 100.0]), emcomm_envs.Continuous(2).action_space())
    tensor([0., 1.])
    """
    low, high = outputs.new_tensor(space.low), outputs.new_tensor(space.high)
    return ((high + low) / 2 + (high - low) / 2 * outputs.tanh()).clamp(low, high)


def transmit(messages: Tensor, channel: Channel, rng: np.random.Generator | None = None) -> Tensor:
    """What a listener perceives, ``(..., *channel.percept_shape)``.

    Args:
        messages: One-hot or relaxed symbols, or the numbers of any other channel's actions.
        channel: Any of the four bundled kinds.
        rng: With one, the messages also go through the channel's noise and erasure.

    >>> transmit(torch.zeros(8, 20), emcomm_envs.Drawing()).shape
    torch.Size([8, 52, 52])
    """
    if isinstance(channel, Symbols):
        heard = _symbols(messages, channel, rng)
    else:
        heard = _percepts(messages, channel)
        if channel.noise and rng is not None:
            noise = torch.from_numpy(rng.standard_normal(heard.shape, np.float32))
            heard = (heard + channel.noise * noise.to(heard.device)).clamp(
                channel.lowest_percept, 1
            )
    if not channel.erasure or rng is None:
        return heard
    kept = rng.random(channel.erased_shape(heard.shape)) >= channel.erasure
    return heard * torch.from_numpy(kept).to(heard.device)


def sent(messages: Tensor, channel: Symbols) -> Tensor:
    """How far each position belongs to its message, which ends with the first end symbol.

    Its shape is ``(..., max_len, 1)``.

    Args:
        messages: One-hot or relaxed symbols, ``(..., max_len, vocab_size)``.
        channel: It gives the end symbol.

    >>> sent(torch.eye(5)[[4, 0, 2]], emcomm_envs.Symbols(3, 5, eos=0)).flatten()
    tensor([1., 1., 0.])
    """
    if channel.eos is None:
        return torch.ones_like(messages[..., :1])
    going_on = (1 - messages[..., :-1, channel.eos]).cumprod(-1)
    return functional.pad(going_on, (1, 0), value=1)[..., None]


def length_cost(messages: Tensor, channel: Symbols) -> Tensor:
    """What each message takes off the reward, in the shape of the leading axes.

    Args:
        messages: One-hot or relaxed symbols, ``(..., max_len, vocab_size)``.
        channel: It gives the end symbol and the cost of a symbol.

    >>> channel = emcomm_envs.Symbols(3, 5, eos=0, length_cost=0.25)
    >>> length_cost(torch.eye(5)[[4, 0, 2]], channel)
    tensor(0.5000)
    """
    if not channel.length_cost:
        return messages.new_zeros(messages.shape[:-2])
    return channel.length_cost * sent(messages, channel).sum((-2, -1))


def _symbols(messages: Tensor, channel: Symbols, rng: np.random.Generator | None) -> Tensor:
    if messages.shape[-2:] != channel.percept_shape:
        raise ValueError(
            f"Messages over symbols are one-hot, so their shape ends in {channel.percept_shape}; "
            f"got {tuple(messages.shape)}."
        )
    if channel.noise and rng is not None:
        symbols = torch.eye(channel.vocab_size, dtype=messages.dtype, device=messages.device)
        if channel.eos is not None:
            messages = torch.lerp(symbols[channel.eos], messages, sent(messages, channel))
        shape = messages.shape[:-1]
        hit = torch.from_numpy(rng.random((*shape, 1)) < channel.noise).to(messages.device)
        messages = torch.where(hit, symbols[rng.integers(channel.vocab_size, size=shape)], messages)
    return messages if channel.eos is None else messages * sent(messages, channel)


def _percepts(actions: Tensor, channel: Channel) -> Tensor:
    if isinstance(channel, Continuous):
        return actions
    shape = (*actions.shape[:-1], *channel.percept_shape)
    if isinstance(channel, Pixels):
        return actions.reshape(shape)
    if isinstance(channel, Drawing):
        from emcomm_baselines.agents.rasteriser import draw  # Numba is slow to import

        return draw(actions.reshape(-1, actions.shape[-1])).view(shape)
    raise ValueError(
        f"No differentiable form of {type(channel).__name__} is known. Write its transmit() in "
        "torch, or learn from rewards, which needs none."
    )
