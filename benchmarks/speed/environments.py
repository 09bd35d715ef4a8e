"""Environment steps per CPU second, resets included, beside two yardsticks.

pip install mpe2 vmas && python benchmarks/speed/environments.py
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import torch
import vmas
from mpe2 import simple_speaker_listener_v4
from rounds import play, some_actions
from timing import per_second

import emcomm_envs
from emcomm_envs import Game, make_aec

BATCH, LARGE_BATCH = 1_024, 16_384
PEER_STEPS = 25
REPEATS = 3
BESIDE_VMAS = ("signal", "task_and_talk", "repair", "circle")
IN_LONG_DIALOGUES, EXCHANGES = ("repair", "ramp"), (2, 10, 30)


def steps_per_second(env: Any, actions: dict[str, Any], steps: int | None = None) -> float:
    steps = steps or len(env.game.turns)
    return steps * getattr(env, "num_envs", 1) * per_second(partial(play, env, actions, steps))


def batched_rate(game: Game, size: int) -> float:
    return steps_per_second(emcomm_envs.make_batched(game, size), some_actions(game, size))


def copy_seconds(game: Game, size: int) -> float:
    """Of the observations of an average step. A round also returns them once at its reset."""
    observations = np.ones((size, sum(game.observation_sizes.values())), np.float32)
    return (1 + 1 / len(game.turns)) / per_second(observations.copy)


def row(env_id: str, mpe2: Callable[[], float]) -> str:
    """All take turns and each has its best, as the speed of a shared machine drifts."""
    game = emcomm_envs.make_game(env_id)
    envs = [*(emcomm_envs.make(game, split=x) for x in ("train", "test")), make_aec(game)]
    rates = [
        mpe2,
        *(partial(steps_per_second, env, some_actions(game)) for env in envs),
        partial(batched_rate, game, BATCH),
        lambda: BATCH / copy_seconds(game, BATCH),
    ]
    turns = [[rate() for rate in rates] for _ in range(REPEATS)]
    peer, train, test, aec, batched, copying = np.max(turns, axis=0)
    return (
        f"| `{env_id[7:-3]}` | {train:,.0f} | {test:,.0f} | {min(train, test) / peer:.1f} "
        f"| {aec:,.0f} | {batched:,.0f} | {copying / batched:.1f} |"
    )


def main() -> None:
    torch.set_num_threads(1)
    peer = simple_speaker_listener_v4.parallel_env(max_cycles=PEER_STEPS)
    mpe2 = partial(steps_per_second, peer, dict.fromkeys(peer.possible_agents, 0), PEER_STEPS)
    print("| Game | Parallel, train | test | × mpe2 | AEC | Batch of 1,024 | × time of a copy |")
    for env_id in emcomm_envs.ids():
        with suppress(FileNotFoundError):  # it needs outside data
            print(row(env_id, mpe2), flush=True)
    for size in (BATCH, LARGE_BATCH):
        peer = vmas.make_env("simple_speaker_listener", size, continuous_actions=False, seed=0)
        theirs = steps_per_second(peer, peer.get_random_actions(), PEER_STEPS)
        print(f"\nvmas, batch of {size:,}: {theirs:,.0f}")
        for name in BESIDE_VMAS:
            ours = batched_rate(emcomm_envs.make_game(f"emcomm/{name}-v0"), size)
            print(f"{name}: {ours:,.0f}, ratio {ours / theirs:.1f}")
    print("\n| Game | Exchanges | Observed numbers | µs a step of 1,024 | ns a number |")
    for name, exchanges in product(IN_LONG_DIALOGUES, EXCHANGES):
        game = emcomm_envs.make_game(f"emcomm/{name}-v0", exchanges=exchanges)
        numbers, seconds = sum(game.observation_sizes.values()), 1 / batched_rate(game, BATCH)
        costs = f"{1e6 * BATCH * seconds:,.0f} | {1e9 * seconds / numbers:.2f}"
        print(f"| `{name}` | {exchanges} | {numbers:,} | {costs} |")


if __name__ == "__main__":
    main()
