"""TorchRL with one PPO actor for each group of seats, on the PettingZoo environment."""

import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torch import nn
from torch.distributions import Categorical, Independent
from torchrl.envs import ExplorationType, PettingZooWrapper, set_exploration_type
from torchrl.modules import ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

import emcomm_envs

GAME = "emcomm/signal-v0"
ROUNDS_AN_UPDATE = 64


class Message(Independent[Categorical]):
    """A sender's action has a symbol for each position."""

    def __init__(self, logits: torch.Tensor) -> None:
        super().__init__(Categorical(logits=logits), 1)


def actor(group: str, network: nn.Module, distribution: type) -> ProbabilisticActor:
    return ProbabilisticActor(
        TensorDictModule(network, [(group, "observation")], [(group, "logits")]),
        in_keys={"logits": (group, "logits")},
        out_keys=[(group, "action")],
        distribution_class=distribution,
        return_log_prob=True,
        log_prob_key=(group, "log_prob"),
    )


def main(seed: int = 0, updates: int = 20) -> float:
    torch.manual_seed(seed)
    game = emcomm_envs.make_game(GAME)
    # Seats are grouped by the prefix of their names.
    env = PettingZooWrapper(emcomm_envs.make(game), seed=seed)
    sizes = game.observation_sizes
    speak = nn.Sequential(nn.Linear(sizes["sender_0"], 10), nn.Unflatten(-1, (1, 10)))
    answer = nn.Linear(sizes["receiver_0"], 5)
    actors = {
        "sender": actor("sender", speak, Message),
        "receiver": actor("receiver", answer, Categorical),
    }
    policy = TensorDictSequential(*actors.values())
    optimiser = torch.optim.Adam(policy.parameters(), lr=0.05)
    losses = {}
    for group in actors:
        losses[group] = ClipPPOLoss(actors[group], None, critic_coeff=None, entropy_coeff=0.05)
        losses[group].set_keys(action=(group, "action"), sample_log_prob=(group, "log_prob"))

    for _ in range(updates):
        with torch.no_grad(), set_exploration_type(ExplorationType.RANDOM):
            steps = env.rollout(2 * ROUNDS_AN_UPDATE, policy, break_when_any_done=False)
        # Each group learns from its own turn alone, with the reward that ends the round.
        turns = {"sender": steps[0::2], "receiver": steps[1::2]}
        reward = turns["receiver"]["next", "receiver", "reward"]
        for _ in range(8):
            optimiser.zero_grad()
            for group, turn in turns.items():
                loss = losses[group](turn.set("advantage", reward - reward.mean()))
                (loss["loss_objective"] + loss["loss_entropy"]).backward()
            optimiser.step()

    policies = {
        "sender_0": lambda seen: speak(torch.from_numpy(seen)).argmax(-1).numpy(),
        "receiver_0": lambda seen: answer(torch.from_numpy(seen)).argmax(-1).numpy(),
    }
    return emcomm_envs.evaluate(game, policies).accuracy


if __name__ == "__main__":  # TorchRL makes multiprocessing import this file again
    print(f"accuracy {main():.2f}")
