"""REINFORCE for both seats, as a plain PyTorch loop on the batched game."""

import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

import emcomm_envs

GAME = "emcomm/signal-v0"
ENTROPY_BONUS = 0.1  # with too little, two objects often come to share a symbol


def main(seed: int = 0, updates: int = 300) -> float:
    torch.manual_seed(seed)
    envs = emcomm_envs.make_batched(GAME, num_envs=256)
    sizes = envs.game.observation_sizes
    networks = nn.ModuleDict(
        {
            # The sender's logits are (batch, message length, symbols).
            "sender_0": nn.Sequential(nn.Linear(sizes["sender_0"], 10), nn.Unflatten(1, (1, 10))),
            "receiver_0": nn.Linear(sizes["receiver_0"], 5),
        }
    )
    optimiser = torch.optim.Adam(networks.parameters(), lr=0.05)

    def choices(seat: str, observations: np.ndarray) -> Categorical:
        return Categorical(logits=networks[seat](torch.from_numpy(observations)))

    for update in range(updates):
        observations, _ = envs.reset(seed=seed if update == 0 else None)
        log_probability = entropy = torch.zeros(())
        while envs.agents:
            actions = {}
            for seat in envs.active_agents:
                choice = choices(seat, observations[seat])
                action = choice.sample()
                log_probability = log_probability + choice.log_prob(action).flatten()
                entropy = entropy + choice.entropy().mean()
                actions[seat] = action.numpy()
            observations, rewards, *_ = envs.step(actions)
        reward = torch.from_numpy(rewards["receiver_0"])
        loss = -((reward - reward.mean()) * log_probability).mean() - ENTROPY_BONUS * entropy
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    policies = {s: lambda seen, s=s: choices(s, seen).mode.numpy() for s in networks}
    return emcomm_envs.evaluate(GAME, policies).accuracy


if __name__ == "__main__":
    print(f"accuracy {main():.2f}")
