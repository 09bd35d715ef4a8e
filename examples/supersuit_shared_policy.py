"""One PPO policy in every seat, through SuperSuit."""

import numpy as np
import supersuit
from stable_baselines3 import PPO
from stable_baselines3.common.utils import set_random_seed

import emcomm_envs

GAME = "emcomm/signal-v0"


def main(seed: int = 0, steps: int = 60_000) -> float:
    # Do not reset it yet: the copies would inherit its generator and all play alike.
    env = emcomm_envs.UniformSpaces(emcomm_envs.make(GAME))
    envs = supersuit.concat_vec_envs_v1(
        supersuit.pettingzoo_env_to_vec_env_v1(env), 64, base_class="stable_baselines3"
    )
    # SuperSuit lacks the method that PPO(seed=...) calls, so seed both sides by hand.
    envs.venv.reset(seed=seed)
    set_random_seed(seed)
    model = PPO(
        "MlpPolicy",
        envs,
        n_steps=8,
        batch_size=512,
        n_epochs=4,
        learning_rate=3e-3,
        ent_coef=0.05,
        device="cpu",
    ).learn(steps)

    successes = []
    observations = envs.reset()
    for _ in range(20):
        observations, _, _, infos = envs.step(model.predict(observations, deterministic=True)[0])
        successes += [info["success"] for info in infos if "success" in info]
    return float(np.mean(successes))


if __name__ == "__main__":
    print(f"accuracy {main():.2f}")
