"""How the general agents are fitted to a world, and one update for each kind of feedback."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch import Tensor, nn

from emcomm_baselines.methods.general.agent import GeneralAgent
from emcomm_baselines.methods.general.components import Components
from emcomm_baselines.methods.general.config import GeneralConfig
from emcomm_baselines.methods.general.layers import ChoiceAnswer
from emcomm_baselines.methods.general.retries import play_with_retries, restart_if_stalled
from emcomm_baselines.methods.general.vision import RATE_SHARE, Vision
from emcomm_baselines.methods.stacked import is_halved
from emcomm_baselines.training.method import Look
from emcomm_baselines.training.moves import IMPOSSIBLE, Choice, DiscreteChoice
from emcomm_baselines.training.optimisers import Adam, Optimiser
from emcomm_baselines.training.play import Played
from emcomm_baselines.training.spec import AgentSpec
from emcomm_baselines.training.step import Step
from emcomm_envs import Game

BETAS = (0.9, 0.99)
MOST_LOOKS = 4_096
"""The components are fitted to so many views, or to as many as hold ``MOST_NUMBERS``."""
MOST_NUMBERS = 2**23
PULL = 0.5
"""Of the penalty that keeps the numbers of a message from the edges of their box."""
PATIENCE, ENOUGH = 0.5, 0.9
"""After this share of the training, a listener that wins less than this is widened."""


def build(spec: AgentSpec, config: GeneralConfig) -> GeneralAgent:
    return GeneralAgent(spec, config)


def optimiser(agent: GeneralAgent, _spec: AgentSpec, config: GeneralConfig) -> Optimiser:
    seeing = [weight for vision in _visions(agent) for weight in vision.parameters()]
    if not seeing:
        return Adam(agent.parameters(), config.rate, config.weight_decay, BETAS)
    others = [x for x in agent.parameters() if all(x is not weight for weight in seeing)]
    adam = torch.optim.AdamW(others, config.rate, BETAS, weight_decay=config.weight_decay)
    adam.add_param_group({"params": seeing, "lr": RATE_SHARE * config.rate})
    return adam


def prepare(agent: GeneralAgent, _spec: AgentSpec, game: Game, look: Look) -> None:
    """Fit its components to its own frames of training referents."""
    for part in agent.modules():
        if isinstance(part, Components):
            rng = np.random.default_rng(0)
            count = min(MOST_LOOKS, max(2, MOST_NUMBERS // len(part.mean)))
            referents = rng.permutation(game.referents.own)[:count]
            if not game.world.looks_the_same:
                referents = np.resize(referents, count)
            rows = look(game.perspectives(rng, referents)).flatten(1)
            part.fit(nn.functional.pad(rows, (0, len(part.mean) - rows.shape[1])))  # blank frames


def reinforce(step: Step) -> None:
    """Messages and answers learn by policy gradient, from the game's reward alone."""
    played, retried = _play(step, draw_answers=True)
    _learn(step, played, played.rewards, retried)


def hybrid(step: Step) -> None:
    """Answers learn from the right ones, and messages earn the log-probability of those."""
    if not step.game.has_accuracy:  # nothing is right, and each role wants its own reward
        reinforce(step)
        return
    played, retried = _play(step, draw_answers=False)
    loss, rewards = played.answer_loss(), played.rewards
    if played.is_cooperative:
        rewards = dict.fromkeys(rewards, -(loss.detach() + played.length_cost()))
    _learn(step, played, rewards, retried, loss.mean())


def _play(step: Step, draw_answers: bool) -> tuple[Played, int]:
    for vision in (x for agent in step.agents.values() for x in _visions(agent)):
        # Being in the checkpoint, the choice holds on any machine.
        vision.halved = bool(step.notes.setdefault("bfloat16", is_halved("auto", step.device)))
    return play_with_retries(step, draw_answers)


def _learn(
    step: Step, played: Played, rewards: Mapping[str, Tensor], retried: int, *losses: Tensor
) -> None:
    gains = [
        _advantages(step, seat, each, retried).dot(played.log_prob(seat)) / len(each)
        for seat, each in rewards.items()
    ]
    left = 1 - step.progress
    gains += [left * bonus for bonus in _bonuses(step, played)]
    step.learn(sum(losses) - torch.stack(gains).sum(), rate_scale=min(1, 2 * left))
    won = played.success
    if step.progress >= PATIENCE and (won is None or won[retried:].mean() < ENOUGH):
        for part in (x for name in step.optimisers for x in step.agents[name].modules()):
            if isinstance(part, ChoiceAnswer):
                part.widen()
    if step.progress + step.config.batch_size / step.config.rounds >= 1 and _may_restart(step):
        restart_if_stalled(step)


def _may_restart(step: Step) -> bool:
    """Agents that take turns can settle on asking too little, and then never get further.

    That shows only where every round can be won: with exact views, over clean channels.
    """
    game, config = step.game, step.config
    channels = [role.channel for role in game.roles.values() if role.channel]
    is_exact = not any(map(_measures, step.agents.values()))
    is_clean = not any(channel.noise or channel.erasure for channel in channels)
    is_one_pair = config.senders == config.receivers == 1 and config.start_from is None
    return game.has_accuracy and not game.is_one_shot and is_exact and is_clean and is_one_pair


def _advantages(step: Step, seat: str, rewards: Tensor, retried: int) -> Tensor:
    """Retries and first tries each have their own mean as a baseline.

    The unit is the largest deviation so far. The batch's own would shrink as the agents improve,
    and so end their exploration early.
    """
    centred = torch.cat([x - x.mean() for x in rewards.tensor_split([retried])])
    key = f"deviation/{seat}"
    step.memory[key] = unit = max(step.memory.get(key, 1e-6), centred.std().item())
    return centred / unit


def _bonuses(step: Step, played: Played) -> Iterator[Tensor]:
    """Those that keep the agents exploring. Each is a mean over a role's seats and positions."""
    config, won = step.config, played.success
    speeches: dict[tuple[str, int], list[Choice]] = defaultdict(list)
    measuring = {name for name, agent in step.agents.items() if _measures(agent)}
    on_a_line = {move.seen.spec.role for move in played.moves if move.agent in measuring}
    for move in played.moves:
        if move.message and move.message.drawn:
            speeches[move.seen.spec.role, move.seen.step].append(move.message)
        if isinstance(move.answer, DiscreteChoice) and move.answer.drawn:
            # Unlike entropy's, this gradient does not vanish where an agent is sure and wrong.
            log_probs = move.answer.log_probs
            yield config.barrier_weight * log_probs.where(log_probs > IMPOSSIBLE / 2, 0).mean()
    for (role, _), messages in speeches.items():
        symbols = [x.log_probs for x in messages if isinstance(x, DiscreteChoice)]
        if not symbols:
            yield -PULL * torch.stack([x.logits for x in messages]).square().mean()
            continue
        log_probs = torch.stack(symbols) if symbols[1:] else symbols[0][None]
        probs, choices = log_probs.exp(), log_probs.shape[-1]
        usage = probs.mean(1)
        yield -config.entropy_weight * choices * (probs * log_probs).mean()
        yield -config.variety_weight * choices * (usage * (usage + 1e-12).log()).mean()
        if won is not None and role not in on_a_line:
            # Only lost rounds are moved, or a word that works would take a free symbol as well.
            lost = (won == 0).view(-1, *[1] * (probs.ndim - 2))
            usage = probs.where(lost, probs.detach()).mean(1)
            yield config.novelty_weight * (usage + 1e-20).log().mean()


def _visions(agent: nn.Module) -> list[Vision]:
    return [part for part in agent.children() if isinstance(part, Vision)]


def _measures(agent: nn.Module) -> bool:
    return isinstance(agent, GeneralAgent) and bool(agent.view and agent.view.measured)
