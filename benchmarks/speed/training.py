"""CPU time of one seed of gumbel-il, beside a plain module-per-agent loop of the same recipe.

python benchmarks/speed/training.py [--senders 4] [--share 1.0]
"""

import copy
import math
import time

import numpy as np
import torch
import tyro
from torch import Tensor, nn
from torch.nn import functional

import emcomm_baselines
import emcomm_envs
from emcomm_envs import Game
from emcomm_envs.memory import keep_freed_memory

LENGTH, SYMBOLS, BATCH = 2, 5, 32


def encoder(channels: int) -> nn.Module:
    return nn.Sequential(
        *(nn.Conv1d(channels, 256, 3, padding=1), nn.ReLU()),
        *(nn.Conv1d(256, 128, 3, padding=1), nn.ReLU()),
        *(nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(128, 128), nn.ReLU()),
    )


def mlp(first: int, *sizes: int) -> nn.Module:
    rest = (nn.ReLU(), mlp(*sizes)) if len(sizes) > 1 else ()
    return nn.Sequential(nn.Linear(first, sizes[0]), *rest)


class PlainLoop:
    """The recipe as one would first write it: a module and a call for every agent and head."""

    def __init__(self, game: Game) -> None:
        self.game, self.rng = game, np.random.default_rng(0)
        self.teaching = emcomm_envs.make_game("emcomm/ramp-v0", ties=True)
        features = torch.tensor(game.world.features)
        self.views = [features[:, list(view)].transpose(1, 2) for view in game.speaker_views]
        self.batches = len(game.referents.own) // BATCH

    def batch(self, size: int = BATCH) -> tuple[list[Tensor], Tensor]:
        rounds = self.teaching.deal(self.rng, size)
        seen = [view[side] for side in rounds.referents.T for view in self.views]
        return seen, torch.tensor(rounds.answers).float()

    def pretrain(self, epochs: int) -> list[nn.Module]:
        encoders = nn.ModuleList(encoder(view.shape[1]) for view in self.views * 2)
        hidden = (128,) if len(self.views) == 1 else (256, 128)
        head = mlp(128 * len(encoders), *hidden, 2)
        oracle = nn.ModuleList([encoders, head])
        optimiser = torch.optim.Adam(oracle.parameters(), 1e-3)
        for _ in range(epochs * self.batches):
            seen, targets = self.batch()
            logits = head(torch.cat([net(x) for net, x in zip(encoders, seen, strict=True)], 1))
            optimiser.zero_grad()
            (2 * functional.binary_cross_entropy_with_logits(logits, targets)).backward()
            nn.utils.clip_grad_norm_(oracle.parameters(), 1.0)
            optimiser.step()
        return [copy.deepcopy(net) for net in encoders[: len(self.views)]]

    def communicate(self, encoders: list[nn.Module], epochs: int) -> None:
        heads = [nn.ModuleList(nn.Linear(128, SYMBOLS) for _ in range(LENGTH)) for _ in encoders]
        senders = nn.ModuleList([*encoders, *heads])
        sender_optimiser = torch.optim.Adam(senders.parameters(), 1e-3)
        for epoch in range(epochs):
            if epoch % 40 == 0:
                heard = 2 * len(encoders) * LENGTH * SYMBOLS
                receivers = [mlp(heard, 128, 64, 2) for _ in range(3)]
                optimisers = [torch.optim.Adam(net.parameters(), 3e-3) for net in receivers]
            for _ in range(self.batches):
                seen, targets = self.batch()
                codes = [net(x) for net, x in zip(encoders * 2, seen, strict=True)]
                logits = [h(code) for own, code in zip(heads * 2, codes, strict=True) for h in own]
                temperature = 3 - 2 * epoch / (epochs - 1)
                said = [functional.gumbel_softmax(x, temperature, epoch >= 30) for x in logits]
                guesses = [receiver(torch.cat(said, 1)) for receiver in receivers]
                losses = [functional.binary_cross_entropy_with_logits(x, targets) for x in guesses]
                loss = 2 * torch.stack(losses).mean()
                for x in logits:
                    entropy = -(x.softmax(-1) * x.log_softmax(-1)).sum(-1).mean()
                    if entropy < 0.1 * math.log(SYMBOLS):
                        loss = loss - 0.03 * entropy
                for optimiser in (sender_optimiser, *optimisers):
                    optimiser.zero_grad()
                loss.backward()
                for network in (senders, *receivers):
                    nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                for optimiser in (sender_optimiser, *optimisers):
                    optimiser.step()


def main(senders: int = 4, share: float = 1.0) -> None:
    """Time ``share`` of the recipe's 100 + 400 epochs. Only ours also pays for model selection."""
    torch.set_num_threads(1)
    keep_freed_memory()  # which helps the plain loop as much as ours
    game = emcomm_envs.make_game("emcomm/ramp-v0", senders_per_scene=senders)
    oracle_epochs, epochs = round(100 * share), round(400 * share)
    plain = PlainLoop(game)
    plain.pretrain(1)  # so that torch's lazy imports are not timed
    start = time.process_time()
    plain.communicate(plain.pretrain(oracle_epochs), epochs)
    plain_seconds = time.process_time() - start
    print(f"plain loop          {plain_seconds:6.1f} CPU s")
    for precision in ("auto", "float32"):
        settings = {"epochs": epochs, "oracle_epochs": oracle_epochs, "precision": precision}
        start = time.process_time()
        emcomm_baselines.train("gumbel-il", game, **settings)
        seconds = time.process_time() - start
        print(f"gumbel-il, {precision:8} {seconds:6.1f} CPU s, {seconds / plain_seconds:.2f} of it")


if __name__ == "__main__":
    tyro.cli(main)
