"""The agents of the ``rnn-`` methods, and an update for each kind of feedback."""

from collections import Counter
from typing import Any

from torch import Tensor

from emcomm_baselines.agents import RecurrentAgent, bfloat16_products
from emcomm_baselines.methods.rnn.config import RnnConfig, RnnReinforceConfig
from emcomm_baselines.methods.stacked import is_halved
from emcomm_baselines.training.moves import Move
from emcomm_baselines.training.play import Played
from emcomm_baselines.training.spec import AgentSpec
from emcomm_baselines.training.step import Step
from emcomm_envs import BiasedCircle
from emcomm_envs.tasks.biased_circle import HALF_TURN
from emcomm_envs.turns import RECEIVER_ROLE, SENDER_ROLE


def build(spec: AgentSpec, config: RnnConfig) -> RecurrentAgent:
    hidden, embedding = config.hidden, config.embedding
    if spec.answer:
        hidden, embedding = config.receiver_hidden or hidden, config.receiver_embedding or embedding
    explores = isinstance(config, RnnReinforceConfig)
    return RecurrentAgent(spec, config.cell, hidden, embedding, explores)


def gumbel(step: Step) -> None:
    """The answer's loss flows back through relaxed messages."""
    config, task = step.config, step.game.task
    end = config.end_temperature or config.temperature
    temperature = config.temperature + step.progress * (end - config.temperature)
    played = _play(step, temperature=temperature, hard=config.straight_through)
    loss: Tensor | dict[str, Tensor]
    if isinstance(task, BiasedCircle):
        biases = {SENDER_ROLE: task.bias / HALF_TURN, RECEIVER_ROLE: 0.0}
        loss = {role: (_arc(played, x) + played.length_cost()).mean() for role, x in biases.items()}
    elif played.is_cooperative:
        loss = (_answer_loss(played) + played.length_cost()).mean()
    else:
        raise ValueError(
            "rnn-gumbel has all agents lower the answer's loss, but this task pays them for "
            "something else, which has no gradient. Use rnn-hybrid or rnn-reinforce."
        )
    step.learn(loss, max_norm=config.max_gradient_norm)


def hybrid(step: Step) -> None:
    """Answers learn from the right ones, and messages by policy gradient."""
    played = _play(step)
    loss, rewards = _answer_loss(played), played.rewards
    if step.config.message_reward == "loss" and played.is_cooperative:
        rewards = dict.fromkeys(rewards, -(loss.detach() + played.length_cost()))
    loss = loss + _policy_loss(step, played, rewards)
    step.learn(loss.mean(), max_norm=step.config.max_gradient_norm)


def reinforce(step: Step) -> None:
    """Messages and answers learn by policy gradient, from the game's reward alone."""
    played = _play(step)
    step.learn(
        _policy_loss(step, played, played.rewards).mean(), max_norm=step.config.max_gradient_norm
    )


def _play(step: Step, **sampling: Any) -> Played:
    if "bfloat16" not in step.notes:  # being in the checkpoint, the choice holds on any machine
        step.notes["bfloat16"] = is_halved(step.config.precision, step.device)
    with bfloat16_products(bool(step.notes["bfloat16"])):
        return step.play(**sampling)


def _policy_loss(step: Step, played: Played, rewards: dict[str, Tensor]) -> Tensor:
    """REINFORCE, with the batch's mean reward as its baseline, less the bonus for entropy."""
    config = step.config
    share = 1 + step.progress * (config.end_entropy_share - 1)
    terms = [(each.mean() - each) * played.log_prob(seat) for seat, each in rewards.items()]
    messages = Counter(move.seat for move in played.moves if move.message)
    for move in played.moves:
        if move.message and config.entropy_weight:
            weight = share * config.entropy_weight / messages[move.seat]
            terms.append(move.message.entropy * (-weight / _length(move)))
        if move.answer and move.answer.drawn:
            questions = len(step.game.role_of[move.seat].questions)
            terms.append(move.answer.entropy * (-share * config.answer_entropy_weight / questions))
    return sum(terms[1:], terms[0])


def _length(move: Move) -> Tensor | int:
    """Of its message, with the end symbol."""
    assert move.message
    spec = move.seen.spec
    if spec.eos is None:
        return spec.message_shape[0]
    return 1 + (move.message.value[:, :-1, spec.eos].cumsum(1) == 0).sum(1)


def _answer_loss(played: Played) -> Tensor:
    if isinstance(played.game.task, BiasedCircle):
        return _arc(played)
    return played.answer_loss() / len(played.game.dealer.questions)


def _arc(played: Played, bias: float = 0.0) -> Tensor:
    """The way round the circle from the answer to a target ``bias`` short of the receiver's."""
    answer = played.moves[-1].answer
    assert answer
    miss = answer.value - answer.value.new_tensor(played.transcript.rounds.answers) + bias
    return ((miss[:, 0] + 1) % 2 - 1).abs()
