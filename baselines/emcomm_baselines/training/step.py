"""What a method's update works with."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn

from emcomm_baselines.training.gradient_checks import check_weights_are_owned
from emcomm_baselines.training.optimisers import Optimiser, clip, step_at
from emcomm_baselines.training.play import Played, Sampling
from emcomm_envs import Rounds
from emcomm_envs.checks import check_choice, check_number

if TYPE_CHECKING:
    from emcomm_baselines.training.trainer import Trainer


class Step:
    """What a method's update is given: the means to play rounds and to learn from them.

    Draw from its ``rng`` or from a global generator, as both are seeded.

    Args:
        trainer: The loop that makes the step. A method never makes one itself.
        number: The number of this update.
        rng: The generator of this update.
        members: Which member of each side is seated.
        learning: The sides that learn.

    >>> from dataclasses import replace
    >>> def update(step):
    ...     loss = step.play(temperature=2 - step.progress).answer_loss().mean()
    ...     step.log(loss=loss)
    ...     step.learn(loss, max_norm=1.0)
    >>> method = replace(METHODS["rnn-gumbel"], name="mine", update=update)
    >>> "loss" in train(method, "emcomm/signal-v0", rounds=512).curve
    True
    """

    def __init__(
        self,
        trainer: "Trainer",
        number: int,
        rng: np.random.Generator,
        members: dict[str, int],
        learning: tuple[str, ...],
    ) -> None:
        self._trainer, self._members, self._learning = trainer, members, learning
        self.number, self.rng = number, rng
        self.config: Any = trainer.config
        self.game, self.device = trainer.referee.game, trainer.referee.device
        self.progress = trainer.ledger.rounds / trainer.config.rounds
        """The share of the training that was done before this step."""
        self.memory = trainer.ledger.memory
        """Kept from step to step and in checkpoints: numbers, tensors, and lists and dicts."""
        self.notes = trainer.ledger.notes
        """Numbers and flags that are kept likewise, and that the seed's record states."""
        self.restarts = False
        self.agents: dict[str, nn.Module] = {}
        """Those that are seated, by a name such as ``"sender_0"``."""
        self.optimisers: dict[str, Optimiser] = {}
        """Those of the seated agents that learn in this step."""
        self.learned = False
        self._seat()

    def deal(self, count: int | None = None) -> Rounds:
        """Training rounds; by default ``batch_size`` of them. They share costly candidates."""
        return self.game.deal_batch(self.rng, self.config.batch_size if count is None else count)

    def play(
        self,
        rounds: Rounds | None = None,
        *,
        temperature: float = 1.0,
        hard: bool = False,
        gradients: bool | None = None,
        draw_answers: bool | None = None,
        greedy: bool = False,
    ) -> Played:
        """Play a new batch, or ``rounds``, through all turns. Each round counts as training.

        Args:
            temperature: That of the Gumbel-Softmax, where gradients pass through symbols.
            hard: Send one-hot symbols there, with the gradient of the relaxed ones.
            gradients: Whether they pass through the channel; by default if the track allows it.
            draw_answers: Whether answers are drawn, or are the likeliest. By default they are
                drawn on the track ``"reward"``.
            greedy: Draw nothing, as in evaluation.
        """
        track = self._trainer.method.track
        if gradients and track != "gradients":
            raise ValueError(f'No gradients pass through the channel on the track "{track}".')
        if temperature != 1 and track != "gradients":
            raise ValueError(
                f'temperature is that of the Gumbel-Softmax, which the track "{track}" does not '
                "use. To explore more, divide the logits in the agent, or reward their entropy."
            )
        if gradients := track == "gradients" and not greedy if gradients is None else gradients:
            check_number("temperature", temperature, positive=True)
        draw_answers = (track == "reward" if draw_answers is None else draw_answers) and not greedy
        relaxed = temperature if gradients else None
        sampling = Sampling(not greedy, draw_answers, relaxed, hard, self.config.frozen)
        rounds = self.deal() if rounds is None else rounds
        played = self._trainer.referee.play(self.agents, rounds, self.rng, sampling)
        for move in () if gradients or greedy else played.moves:
            for choice in (move.message, move.answer if draw_answers else None):
                if choice and not choice.drawn and move.agent in self.optimisers:
                    raise ValueError(
                        f"{move.agent} acts in a Box and gets no gradient through it, so it must "
                        "explore. Let it return torch.distributions.Normal(numbers, spread)."
                    )
        self._trainer.ledger.add_play(played)
        return played

    def learn(
        self,
        loss: Tensor | Mapping[str, Tensor],
        *,
        max_norm: float | None = None,
        rate_scale: float = 1.0,
    ) -> None:
        """Take one step of each agent's optimiser.

        Args:
            loss: One for all agents; or one for each role, which only that role's agents follow.
            max_norm: Clip each agent's gradient to this length.
            rate_scale: Multiplies the learning rates in this step, as in ``1 - step.progress``.
        """
        if max_norm is not None:
            check_number("max_norm", max_norm, positive=True)
        weights = {
            name: [x for group in each.param_groups for x in group["params"] if x.requires_grad]
            for name, each in self.optimisers.items()
        }
        specs, self.learned = self._trainer.population.specs, True
        if isinstance(loss, Mapping):
            for index, (role, each) in enumerate(loss.items(), 1):
                check_choice("role", role, self.game.roles)
                own = {name: x for name, x in weights.items() if specs[name].role == role}
                self._backward(each, own, again=index < len(loss))
        else:
            self._backward(loss, weights)
        for name, optimiser in self.optimisers.items():
            if gradients := [x.grad for x in weights[name] if x.grad is not None]:
                if max_norm is not None:
                    clip(gradients, max_norm)
                step_at(optimiser, rate_scale)
                for weight in weights[name]:
                    weight.grad = None

    def log(self, **values: float | Tensor) -> None:
        """Each name becomes a column of the learning curve, which holds its means."""
        for name, value in values.items():
            if name in ("round", "train_accuracy", "train_reward"):
                raise ValueError(f'The curve has its own column "{name}"; log under another name.')
            if isinstance(value, Tensor | np.ndarray) and math.prod(value.shape) != 1:
                raise ValueError(
                    f"step.log takes one number for {name}, such as a .mean(); got shape "
                    f"{tuple(value.shape)}."
                )
            self._trainer.ledger.add(name, value.item() if isinstance(value, Tensor) else value)

    def reset(self, *roles: str) -> None:
        """Replace the seated agents of these roles, or of all that learn, by untrained ones."""
        for role in roles:
            check_choice("role", role, self.game.roles)
        for spec in self._trainer.population.specs.values():
            if spec.side in self._learning and (spec.role in roles or not roles):
                self._trainer.replace(spec, self._members[spec.side])
        self._seat()

    def restart(self) -> None:
        """After this update, begin again with untrained agents and an empty ``memory``.

        They get all of ``rounds`` anew, and the rounds so far stay in the cost.
        """
        if self.config.start_from is not None:
            raise ValueError("A restart would throw away the agents of start_from.")
        self.restarts = True

    def stop(self) -> None:
        """End the training after this update."""
        self._trainer.ledger.stopped = True

    def _backward(
        self, loss: Tensor, weights: Mapping[str, list[Tensor]], again: bool = False
    ) -> None:
        if not isinstance(loss, Tensor) or loss.numel() != 1:
            got = f"shape {tuple(loss.shape)}" if isinstance(loss, Tensor) else f"{loss!r:.100}"
            raise ValueError(f"A loss is a tensor with one number, such as a .mean(); got {got}.")
        if not math.isfinite(value := loss.item()):
            raise FloatingPointError(
                f"The loss of update {self.number} is {value}. Look for a logarithm of 0 or a "
                "division by 0, or lower the rate."
            )
        if self.number.bit_count() <= 1:  # ever more rarely, as it walks the whole graph
            check_weights_are_owned(loss, self._trainer.population, self.memory)
        if loss.requires_grad and (inputs := [x for own in weights.values() for x in own]):
            torch.autograd.backward(loss, inputs=inputs, retain_graph=again)
        for name, own in weights.items():
            if own and all(weight.grad is None for weight in own):
                raise ValueError(
                    f"The loss has no gradient for {name}, which would never learn. Rewards have "
                    'none, and messages have one only on the track "gradients", so multiply the '
                    "reward by played.log_prob(seat). To train some roles alone, name them, as in "
                    'step.learn({"receiver": loss}).'
                )

    def _seat(self) -> None:
        trainer = self._trainer
        self.agents = trainer.population.seated(*self._members.values())
        for name, agent in self.agents.items():
            side = trainer.population.specs[name].side
            if agent.training != (learns := side in self._learning):
                agent.train(learns)
            if learns and (optimiser := trainer.optimisers.get((name, self._members[side]))):
                self.optimisers[name] = optimiser
