"""Stable-Baselines3 with one PPO for each role. They take turns to learn with each other."""

from collections.abc import Callable

import numpy as np
from stable_baselines3 import PPO

import emcomm_envs

GAME = "emcomm/signal-v0"
ROUNDS_A_TURN = 512


def main(seed: int = 0, turns: int = 40) -> float:
    models: dict[str, PPO] = {}
    seats = emcomm_envs.make_game(GAME).seats

    def policy(seat: str, greedy: bool) -> Callable[[np.ndarray], np.ndarray]:
        return lambda seen: models[seat].predict(seen, deterministic=greedy)[0]

    exploring = {seat: policy(seat, greedy=False) for seat in seats}
    for index, seat in enumerate(seats):
        envs = emcomm_envs.make_sb3(GAME, ROUNDS_A_TURN, seat=seat, partner=exploring)
        models[seat] = PPO(
            "MlpPolicy",
            envs,
            n_steps=1,
            batch_size=ROUNDS_A_TURN,
            n_epochs=4,
            learning_rate=3e-3,
            ent_coef=0.3,  # with too little, two objects often come to share a symbol
            seed=len(seats) * seed + index,
            device="cpu",
        )
    for _ in range(turns):
        for model in models.values():
            model.learn(ROUNDS_A_TURN)
    return emcomm_envs.evaluate(GAME, {seat: policy(seat, greedy=True) for seat in seats}).accuracy


if __name__ == "__main__":
    print(f"accuracy {main():.2f}")
