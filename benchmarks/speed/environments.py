"""Environment steps per CPU second, resets included, beside two yardsticks.

pip install mpe2 vmas && python benchmarks/speed/environments.py
"""

from functools import partial
from typing import Any

import numpy as np
import torch
import vmas
from mpe2 import simple_speaker_listener_v4
from rounds import play, some_actions
from timing import per_second

import emcomm_envs
from emcomm_envs import Game

BATCH, LARGE_BATCH = 1_024, 16_384
PEER_STEPS = 25


def steps_per_second(env: Any, actions: dict[str, Any], steps: int = 2) -> float:
    return steps * getattr(env, "num_envs", 1) * per_second(partial(play, env, actions, steps))


def batched_rate(game: Game, size: int) -> float:
    return steps_per_second(emcomm_envs.make_batched(game, size), some_actions(game, size))


def main() -> None:
    torch.set_num_threads(1)
    peer = simple_speaker_listener_v4.parallel_env(max_cycles=PEER_STEPS)
    mpe2 = steps_per_second(peer, dict.fromkeys(peer.possible_agents, 0), PEER_STEPS)
    print(f"mpe2: {mpe2:,.0f}\n")
    print("| Game | Parallel, train | test | × mpe2 | AEC | Batch of 1,024 | × time of a copy |")
    for env_id in emcomm_envs.ids():
        try:
            game = emcomm_envs.make_game(env_id)
        except FileNotFoundError:  # it needs outside data
            continue
        actions = some_actions(game)
        train, test = (
            steps_per_second(emcomm_envs.make(game, split=split), actions)
            for split in ("train", "test")
        )
        aec, batched = (
            steps_per_second(emcomm_envs.make_aec(game), actions),
            batched_rate(game, BATCH),
        )
        # A round returns observations three times in its two steps.
        observations = np.ones((BATCH, sum(game.observation_sizes.values())), np.float32)
        copying = BATCH * per_second(observations.copy) * 2 / 3
        print(
            f"| `{env_id[7:-3]}` | {train:,.0f} | {test:,.0f} | {min(train, test) / mpe2:.1f} "
            f"| {aec:,.0f} | {batched:,.0f} | {copying / batched:.1f} |"
        )
    for size in (BATCH, LARGE_BATCH):
        peer = vmas.make_env("simple_speaker_listener", size, continuous_actions=False, seed=0)
        theirs = steps_per_second(peer, peer.get_random_actions(), PEER_STEPS)
        ours = batched_rate(emcomm_envs.make_game("emcomm/signal-v0"), size)
        print(
            f"batch of {size:,}: signal {ours:,.0f}, vmas {theirs:,.0f}, ratio {ours / theirs:.1f}"
        )


if __name__ == "__main__":
    main()
