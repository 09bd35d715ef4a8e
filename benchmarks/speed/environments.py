"""Environment steps per CPU second, resets included, through each interface.

python benchmarks/speed/environments.py
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

import emcomm_envs

BATCHES = (64, 1_024)
NAMES = ("ramp", "collision", "spring_mass", "greg_onehot", "greg_unshared")


def per_second(function: Callable[[], object], seconds: float = 0.3) -> float:
    function()
    calls, start = 0, time.thread_time()
    while time.thread_time() - start < seconds:
        function()
        calls += 1
    return calls / (time.thread_time() - start)


def steps_per_second(env: Any, actions: dict[str, Any]) -> float:
    def play() -> None:
        env.reset()
        if not hasattr(env, "agent_iter"):
            env.step(actions)
            env.step(actions)
            return
        for seat in env.agent_iter():
            env.step(None if env.last()[2] else actions[seat])

    return 2 * getattr(env, "num_envs", 1) * per_second(play)


def main() -> None:
    print(f"{'':14}", *(f"{x:>11}" for x in ("parallel", "AEC", *BATCHES, "copy alone")))
    for name in NAMES:
        game = emcomm_envs.make_game(f"emcomm/{name}-v0")
        actions = {seat: game.action_space(seat).sample() for seat in game.seats}
        makers = (emcomm_envs.make, emcomm_envs.make_aec)
        rates = [steps_per_second(make(game), actions) for make in makers]
        for size in BATCHES:
            stacked = {seat: np.stack([action] * size) for seat, action in actions.items()}
            rates.append(steps_per_second(emcomm_envs.make_batched(game, size), stacked))
        # The limit: copying what the seats observe on their turns, at the largest batch size.
        observed = np.ones((size, sum(game.observation_sizes.values())), np.float32)
        rates.append(2 * size * per_second(observed.copy))
        print(f"{name:14}", *(f"{rate:11,.0f}" for rate in rates))


if __name__ == "__main__":
    main()
