"""What the loop needs of an optimiser, its default one, and the clipping of gradients."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import torch
from torch import Tensor

from emcomm_baselines.training.stored_state import Stateful


class Optimiser(Stateful, Protocol):
    """Any of ``torch.optim`` will do."""

    param_groups: list[dict[str, Any]]

    def step(self) -> object: ...


@torch.no_grad()
def adam_step(
    weights: Sequence[Tensor],
    gradients: Sequence[Tensor],
    means: Sequence[Tensor],
    squares: Sequence[Tensor],
    steps: Sequence[Tensor],
    rate: float,
    weight_decay: float = 0.0,
    betas: tuple[float, float] = (0.9, 0.999),
    decoupled: bool = True,
    divisor: Tensor | None = None,
) -> None:
    """One call of torch's fused kernel, which divides the gradients by ``divisor`` on its way.

    A ``decoupled`` decay shrinks the weights directly, as in AdamW, and not through the gradients.
    """
    counts = list(steps)
    torch._foreach_add_(counts, 1)
    (torch._fused_adamw_ if decoupled else torch._fused_adam_)(
        list(weights),
        list(gradients),
        list(means),
        list(squares),
        [],
        counts,
        lr=rate,
        beta1=betas[0],
        beta2=betas[1],
        weight_decay=weight_decay,
        eps=1e-8,
        amsgrad=False,
        maximize=False,
        grad_scale=divisor,
    )


class Adam:
    """The default optimiser: ``torch.optim.AdamW``'s fused kernel, without the Python around it.

    For small agents that Python costs several times what the kernel does, and its first use
    imports torch's compiler. Without ``weight_decay``, this is plain Adam.

    Args:
        weights: The parameters to train.
        rate: The learning rate.
        weight_decay: As in AdamW.
        betas: The decay rates of the two running averages.

    >>> layer = torch.nn.Linear(2, 1)
    >>> optimiser = Adam(layer.parameters(), rate=0.01)
    >>> layer(torch.ones(2)).backward()
    >>> optimiser.step()
    """

    def __init__(
        self,
        weights: Iterable[Tensor],
        rate: float,
        weight_decay: float = 0.0,
        betas: tuple[float, float] = (0.9, 0.999),
    ) -> None:
        self._weights, self._betas = list(weights), betas
        self.param_groups: list[dict[str, Any]] = [
            {"params": self._weights, "lr": rate, "weight_decay": weight_decay}
        ]
        self._state = [
            (torch.zeros_like(x), torch.zeros_like(x), torch.zeros((), device=x.device))
            for x in self._weights
        ]
        """For each weight, the two moments of its gradient and the number of its steps."""

    def step(self) -> None:
        pairs = zip(self._weights, self._state, strict=True)
        rows = [(x, x.grad, *state) for x, state in pairs if x.grad is not None]
        if not rows:
            return
        (group,), (weights, gradients, means, squares, steps) = (
            self.param_groups,
            zip(*rows, strict=True),
        )
        rate, decay = float(group["lr"]), group["weight_decay"]
        adam_step(weights, gradients, means, squares, steps, rate, decay, self._betas)

    def zero_grad(self) -> None:
        for weight in self._weights:
            weight.grad = None

    def state_dict(self) -> dict[str, Any]:
        (group,) = self.param_groups
        return {"state": self._state, "group": {x: group[x] for x in ("lr", "weight_decay")}}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.param_groups[0] |= state["group"]
        for own, stored in zip(self._state, state["state"], strict=True):
            torch._foreach_copy_(own, [x.to(own[0].device) for x in stored])


class Optimisers(dict[tuple[str, int], Optimiser]):
    """By an agent's name and its member's index. An agent without weights has none."""

    def state_dict(self) -> dict[str, Any]:
        return {f"{name}/{index}": each.state_dict() for (name, index), each in self.items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for (name, index), each in self.items():
            each.load_state_dict(state[f"{name}/{index}"])


def norm_of(gradients: Sequence[Tensor]) -> Tensor:
    """Of all of them as one vector. A dot product is several times faster than a norm on a CPU."""
    rows = [gradient.reshape(-1) for gradient in gradients]
    return torch.stack([row.dot(row) for row in rows]).sum().sqrt()


def clip(gradients: Sequence[Tensor], max_norm: float) -> None:
    """As ``clip_grad_norm_`` does."""
    norm = norm_of(gradients)
    torch._foreach_mul_(list(gradients), (max_norm / (norm + 1e-6)).clamp(max=1))


def step_at(optimiser: Optimiser, rate_scale: float) -> None:
    """One step, at a multiple of the optimiser's own rates."""
    rates = [group["lr"] for group in optimiser.param_groups]
    for group in optimiser.param_groups:
        group["lr"] = group["lr"] * rate_scale
    optimiser.step()
    for group, rate in zip(optimiser.param_groups, rates, strict=True):
        group["lr"] = rate
