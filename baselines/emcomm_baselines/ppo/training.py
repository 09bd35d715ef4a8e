"""One PPO for each role. Stable-Baselines3 is imported to train them, and never to play."""

from functools import partial

from emcomm_baselines.ppo.config import PPOConfig
from emcomm_baselines.rewards.agents import Agents
from emcomm_baselines.rewards.lockstep import check, train_in_lockstep
from emcomm_baselines.trial import Trained, Trial
from emcomm_envs import Game
from emcomm_envs.extras import needs_extra

__all__ = ["Agents", "check", "train"]


def train(game: Game, config: PPOConfig, trial: Trial) -> Trained:
    with needs_extra("train"):
        from emcomm_baselines.ppo.learner import PPOLearner

    return train_in_lockstep(game, config, trial, partial(PPOLearner, config=config))
